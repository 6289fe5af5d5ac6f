package linalg

import "github.com/blr/blr/internal/dd"

// Columns is a matrix V whose leading columns are consecutive columns of the identity, which it
// does not store. Methods that return a matrix may return Dense itself.
type Columns struct {
	First, Units int    // the unit vectors First to First+Units−1
	Dense        Matrix // the remaining columns; its Rows is set even if it has none
}

// Len returns the number of columns.
func (v *Columns) Len() int { return v.Units + v.Dense.Cols }

// Append adds the columns of m.
func (v *Columns) Append(a Arithmetic, m Matrix) {
	old := v.Dense
	v.Dense = a.Matrix(old.Rows, old.Cols+m.Cols)
	if old.Cols > 0 {
		v.Dense.CopyFrom(old)
	}
	v.Dense.View(0, old.Cols, m.Rows, m.Cols).CopyFrom(m)
}

// Explicit returns V.
func (v *Columns) Explicit(a Arithmetic) Matrix {
	if v.Units == 0 {
		return v.Dense
	}
	m := v.beside(a, v.Dense)
	for j := range v.Units {
		m.Set(v.First+j, j, dd.Of(1))
	}
	return m
}

// beside returns zeros in place of the unit columns, followed by right.
func (v *Columns) beside(a Arithmetic, right Matrix) Matrix {
	m := a.Matrix(right.Rows, v.Len())
	if right.Cols > 0 {
		m.View(0, v.Units, right.Rows, right.Cols).CopyFrom(right)
	}
	return m
}

// Times returns ZV.
func (v *Columns) Times(a Arithmetic, z Matrix) Matrix {
	m := a.Like(v.Dense, z.Rows)
	m.AddProduct(1, z, v.Dense)
	if v.Units > 0 {
		m = v.beside(a, m)
		m.CopyFrom(z.View(0, v.First, z.Rows, v.Units))
	}
	return m
}

// Solved returns R⁻ᵀV, without its first First rows if those are all zero.
func (v *Columns) Solved(a Arithmetic, r Factor) Matrix {
	m := v.Explicit(a)
	if v.Dense.Cols == 0 {
		skip := v.First &^ (block - 1)
		m, r = m.View(skip, 0, m.Rows-skip, m.Cols), r.Part(skip, r.Rows)
	}
	r.SolveT(m)
	return m
}

// Squares returns the squared norm of each column.
func (v *Columns) Squares(a Arithmetic) Vector {
	squares := a.Vector(v.Len())
	for j := range v.Units {
		squares.Hi[j] = 1
	}
	if v.Dense.Cols > 0 {
		squares.Slice(v.Units, v.Len()).AddColumnSquares(v.Dense)
	}
	return squares
}

// Gram returns VᵀV.
func (v *Columns) Gram(a Arithmetic) Matrix {
	k := v.Dense.Cols
	corner := a.Matrix(k, k)
	corner.AddSymmetric(1, v.Dense, v.Dense)
	if v.Units == 0 {
		return corner
	}
	g := a.Matrix(v.Len(), v.Len())
	g.View(0, 0, v.Units, v.Units).AddDiagonal(dd.Of(1))
	if k > 0 {
		g.View(0, v.Units, v.Units, k).CopyFrom(v.Dense.View(v.First, 0, v.Units, k))
		g.View(v.Units, v.Units, k, k).CopyFrom(corner)
	}
	return g
}
