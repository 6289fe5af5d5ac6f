package prior

import (
	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// The products with L. Each may overwrite its argument and return it.

// Whiten returns LᵀV.
func (c *Cov) Whiten(a linalg.Arithmetic, v linalg.Matrix) linalg.Matrix {
	switch c.Kind {
	case Diagonal:
		v.ScaleRows(c.roots)
	case Dense:
		out := a.Like(v, v.Rows)
		out.AddTProduct(1, c.L, v)
		return out
	}
	return v
}

// Colour returns Lu.
func (c *Cov) Colour(a linalg.Arithmetic, u linalg.Vector) linalg.Vector {
	if c.Kind != Dense {
		return c.Whiten(a, u.Column()).Flat()
	}
	out := a.Vector(u.Len())
	out.Column().AddProduct(1, c.L, u.Column())
	return out
}

// WhitenRows returns HL.
func (c *Cov) WhitenRows(a linalg.Arithmetic, h linalg.Matrix) linalg.Matrix {
	switch c.Kind {
	case Diagonal:
		parallel.Blocks(h.Rows, 8, 8*float64(h.Rows)*float64(h.Cols), func(from, to int) {
			for i := from; i < to; i++ {
				h.Row(i).Mul(c.roots)
			}
		})
	case Dense:
		z := a.Matrix(h.Rows, h.Cols)
		z.AddProduct(1, h, c.L)
		return z
	}
	return h
}

// Sandwich returns LᵀSL, for symmetric S.
func (c *Cov) Sandwich(a linalg.Arithmetic, s linalg.Matrix) linalg.Matrix {
	switch c.Kind {
	case Diagonal:
		for i := range s.Rows {
			s.Upper(i).Scale(c.roots.At(i))
			s.Upper(i).Mul(c.roots.Slice(i, s.Cols))
		}
	case Dense:
		s.Mirror()
		right, out := a.Matrix(s.Rows, s.Rows), a.Matrix(s.Rows, s.Rows)
		right.AddProduct(1, s, c.L)
		out.AddSymmetric(1, c.L, right)
		return out
	}
	return s
}

// Spread returns Σⱼ sizes[j]·L[j][k]² for each k: the size of the terms of whitened column k,
// whether or not they cancel. It leaves sizes alone.
func (c *Cov) Spread(a linalg.Arithmetic, sizes []float64) []float64 {
	out := a.Floats(len(sizes))
	for j, size := range sizes {
		if c.Kind != Dense {
			out[j] = size * c.Variance(j)
			continue
		}
		for k, l := range c.L.Row(j).Hi {
			out[k] += size * l * l
		}
	}
	return out
}

// Targets returns V and s such that coefficient from+j is s(j) times column j of V, times u.
func (c *Cov) Targets(a linalg.Arithmetic, p, from, to int) (linalg.Columns, func(j int) float64) {
	if c.Kind == Dense {
		return linalg.Columns{Dense: a.Transposed(c.L.View(from, 0, to-from, p).In(a))}, func(int) float64 { return 1 }
	}
	return linalg.Columns{First: from, Units: to - from, Dense: linalg.Matrix{Rows: p}}, func(j int) float64 {
		if c.Kind == Diagonal {
			return c.roots.Hi[from+j]
		}
		return 1
	}
}

// Dual returns, for each row v of the float64 matrix m, a row w with Lᵀw = v, so that w·θ is
// v·u plus a constant. A row that lies where the prior has no variance gives zero.
func (c *Cov) Dual(a linalg.Arithmetic, m linalg.Matrix) linalg.Matrix {
	switch c.Kind {
	case Diagonal:
		inverse := linalg.Float64.Vector(m.Cols)
		for j, root := range c.roots.Hi {
			if root > 0 {
				inverse.Hi[j] = 1 / root
			}
		}
		for i := range m.Rows {
			m.Row(i).Mul(inverse)
		}
	case Dense:
		rank := len(c.Pivots)
		triangle, w := a.Matrix(rank, rank), a.Clone(linalg.Float64.Transposed(m)).View(0, 0, rank, m.Rows)
		for k, j := range c.Pivots {
			triangle.SetColumn(k, c.L.Row(j).Slice(0, k+1))
		}
		linalg.Factor{Matrix: triangle}.Solve(w)
		clear(m.Hi)
		for k, j := range c.Pivots {
			m.SetColumn(j, w.Row(k))
		}
	}
	return m
}

// RowSizes returns the squared size of the terms of each row of HL, given the squared norms of
// those rows. Only a dense L has terms that can cancel, and only then is h read.
func (c *Cov) RowSizes(h linalg.Matrix, norms []float64) []float64 {
	if c.Kind == Dense {
		for i, norm := range norms {
			norms[i] = max(norm, accuracy.Weighted(c.Variances, h.Row(i).Hi))
		}
	}
	return norms
}
