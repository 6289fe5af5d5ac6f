package linalg

import (
	"slices"

	"github.com/blr/blr/internal/dd"
)

// Columns is a matrix V whose leading columns are distinct columns of the identity, which it does
// not store. Methods that return a matrix may return Dense itself.
type Columns struct {
	Units []int32
	Dense Matrix // the remaining columns; its Rows is set even if it has none
}

// UnitColumns returns those columns of the identity of side n.
func UnitColumns(n int, index []int32) Columns { return Columns{index, Matrix{Rows: n}} }

// Len returns the number of columns.
func (v *Columns) Len() int { return len(v.Units) + v.Dense.Cols }

// Explicit returns V.
func (v *Columns) Explicit(a Arithmetic) Matrix {
	if len(v.Units) == 0 {
		return v.Dense
	}
	m := a.Matrix(v.Dense.Rows, v.Len())
	if v.Dense.Cols > 0 {
		m.View(0, len(v.Units), m.Rows, v.Dense.Cols).CopyFrom(v.Dense)
	}
	for k, j := range v.Units {
		m.Set(int(j), k, dd.Of(1))
	}
	return m
}

// Solved returns R⁻ᵀV, without any leading rows that are all zero.
func (v *Columns) Solved(a Arithmetic, r Factor) Matrix {
	m := v.Explicit(a)
	if v.Dense.Cols == 0 {
		skip := int(slices.Min(v.Units)) &^ (block - 1)
		m, r = m.Band(skip, m.Rows), r.Part(skip, r.Rows)
	}
	r.SolveT(m)
	return m
}

// Squares returns the squared norm of each column.
func (v *Columns) Squares(a Arithmetic) Vector {
	squares := a.Vector(v.Len())
	for k := range v.Units {
		squares.Hi[k] = 1
	}
	if v.Dense.Cols > 0 {
		squares.Slice(len(v.Units), v.Len()).AddColumnSquares(v.Dense)
	}
	return squares
}

// Gram returns VᵀV.
func (v *Columns) Gram(a Arithmetic) Matrix {
	units, k := len(v.Units), v.Dense.Cols
	corner := a.Matrix(k, k)
	corner.AddSymmetric(1, v.Dense, v.Dense)
	if units == 0 {
		return corner
	}
	g := a.Matrix(v.Len(), v.Len())
	g.View(0, 0, units, units).AddDiagonal(dd.Of(1))
	if k > 0 {
		g.View(0, units, units, k).CopyFrom(a.GatherRows(v.Dense, v.Units))
		g.View(units, units, k, k).CopyFrom(corner)
	}
	return g
}

// Beside returns the columns of left, and then those of right.
func (a Arithmetic) Beside(left, right Matrix) Matrix {
	m := a.Matrix(left.Rows, left.Cols+right.Cols)
	if left.Cols > 0 {
		m.CopyFrom(left)
	}
	m.View(0, left.Cols, m.Rows, right.Cols).CopyFrom(right)
	return m
}

// Stacked returns the rows of top, and then those of bottom. If that has none, it returns top itself.
func (a Arithmetic) Stacked(top, bottom Matrix) Matrix {
	if bottom.Rows == 0 {
		return top
	}
	m := a.Like(top, top.Rows+bottom.Rows)
	m.SetBand(0, top)
	m.SetBand(top.Rows, bottom)
	return m
}
