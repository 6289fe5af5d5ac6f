package storage

import (
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
)

// Design is the Woodbury form's matrix HT, where the prior's factor is L = TD. It is never scaled in
// place, so any number of factors can share it.
//
// Sparse columns are held as KX: the rows X as they came, and the operator K that takes their
// contrasts. Columns that are flat, or in a dense block, are never among them.
type Design struct {
	Helmert *data.Helmert
	dense   linalg.Matrix
	columns []int32        // of dense, if any are sparse
	x, xT   *sparse.Matrix // nil if none is
	terms   [][]float64    // for each dense block, the size of the terms of each row
}

// NewDesign consumes the contrasts.
func NewDesign(a linalg.Arithmetic, c *data.Contrasts, l *prior.Root) *Design {
	d := &Design{Helmert: c.Helmert, columns: c.Dense, x: c.Sparse}
	if d.x != nil {
		d.xT, l = d.x.Transposed(), l.Select(a, c.Dense)
	}
	for k := 0; k < len(l.Spans) && l.Mixes(); k++ {
		if d.terms = append(d.terms, nil); l.Spans[k].Triangle != nil {
			d.terms[k] = l.RowSizes(l.Spans[k], c.H)
		}
	}
	d.dense = l.MixRows(a, c.H)
	return d
}

// Plain returns H itself, to be used only until a Design consumes the contrasts.
func Plain(c *data.Contrasts) *Design {
	return &Design{Helmert: c.Helmert, dense: c.H, columns: c.Dense, x: c.Sparse}
}

// Rows returns the number of contrasts.
func (d *Design) Rows() int { return d.dense.Rows }

// Sparse reports whether any column is.
func (d *Design) Sparse() bool { return d.x != nil }

// Cost returns the multiply-adds in a product with one vector.
func (d *Design) Cost() float64 {
	cost := float64(d.dense.Rows) * float64(d.dense.Cols)
	if d.x != nil {
		cost += float64(d.x.Len() + d.x.Cols)
	}
	return cost
}

// slot returns how many dense columns come before column j.
func (d *Design) slot(j int) int {
	if d.x == nil {
		return j
	}
	slot, _ := slices.BinarySearch(d.columns, int32(j))
	return slot
}

// DenseSquares returns the squared norm of each dense column, and zero for the others.
func (d *Design) DenseSquares() []float64 {
	squares := linalg.Float64.Vector(d.dense.Cols)
	if squares.AddColumnSquares(d.dense); d.x == nil {
		return squares.Hi
	}
	all := linalg.Float64.Vector(d.x.Cols)
	all.Scatter(d.columns, squares)
	return all.Hi
}

// Mul returns the design times V.
func (d *Design) Mul(a linalg.Arithmetic, v linalg.Matrix) (out linalg.Matrix) {
	if d.x == nil {
		out = a.Like(v, d.Rows())
	} else {
		out = a.Like(v, d.x.Rows())
		d.x.AddProduct(out, 1, v)
		out, v = d.Helmert.Mul(a, out), a.GatherRows(v, d.columns)
	}
	if d.dense.Cols > 0 {
		out.AddProduct(1, d.dense, v)
	}
	return out
}

// MulT returns the design's transpose times W. If shared is true it may use every core, and allocate.
func (d *Design) MulT(a linalg.Arithmetic, w linalg.Matrix, shared bool) (dense linalg.Matrix) {
	if shared && w.Stride == 1 {
		dense = a.Combination(d.dense, w.Flat()).Column()
	} else if dense = a.Like(w, d.dense.Cols); dense.Rows > 0 {
		dense.AddTProduct(1, d.dense, w)
	}
	if d.x == nil {
		return dense
	}
	out := a.Like(w, d.x.Cols)
	d.xT.AddProduct(out, 1, d.Helmert.MulT(a, w))
	out.ScatterRows(d.columns, dense)
	return out
}

// Columns returns the columns at the indices, each times its scale. An empty scale is all ones.
func (d *Design) Columns(a linalg.Arithmetic, index []int32, scale linalg.Vector) (out linalg.Matrix) {
	if d.x == nil {
		out = a.GatherColumns(d.dense, index)
	} else {
		out = a.Matrix(d.x.Rows(), len(index))
		for k, j := range index {
			rows, values := d.xT.Row(int(j))
			for n, i := range rows {
				out.Set(int(i), k, values.At(n))
			}
		}
		out = d.Helmert.Mul(a, out)
		for k, j := range index {
			slot, dense := slices.BinarySearch(d.columns, j)
			for i := 0; dense && i < out.Rows; i++ {
				out.Set(i, k, d.dense.At(i, slot))
			}
		}
	}
	if scale.Len() > 0 {
		out.ScaleBoth(linalg.Vector{}, a.Gather(scale, index))
	}
	return out
}

// Gram returns ZZᵀ, where Z is the columns [from, to) times their scales.
func (d *Design) Gram(a linalg.Arithmetic, from, to int, scale linalg.Vector) linalg.Matrix {
	first, last := d.slot(from), d.slot(to)
	dense, denseScale := d.dense.View(0, first, d.Rows(), last-first), scale
	if d.x != nil && scale.Len() > 0 {
		denseScale = a.Gather(scale, d.columns)
	}
	if denseScale.Len() > 0 {
		denseScale = denseScale.Slice(first, last)
	}
	if last-first == to-from {
		return a.ScaledRowGram(dense, denseScale)
	}
	gram, symmetric := a.Matrix(d.x.Rows(), d.x.Rows()), d.Helmert.Identity()
	parallel.Blocks(gram.Rows, 16, 64*float64(d.x.Len()), func(top, bottom int) {
		for i := top; i < bottom; i++ {
			index, values := d.x.Row(i)
			for k, j := range index {
				if int(j) < from || int(j) >= to {
					continue
				}
				alpha := values.At(k)
				if scale.Len() > 0 {
					alpha = alpha.Mul(scale.At(int(j))).Mul(scale.At(int(j)))
				}
				rows, column := d.xT.Row(int(j))
				gram.Row(i).AddAt(rows, 0, alpha, column)
			}
		}
	})
	if !symmetric {
		scratch := a.Borrow()
		defer scratch.Release()
		half := d.Helmert.Mul(scratch, scratch.Transposed(d.Helmert.Mul(scratch, gram)))
		gram = gram.View(0, 0, half.Rows, half.Cols)
		gram.CopyFrom(half)
	}
	if dense.Cols > 0 {
		gram.AddUpper(dd.Of(1), a.ScaledRowGram(dense, denseScale))
	}
	return gram
}

// RowSizes turns the squared norm of each scaled row into the squared size of the terms that it was
// made from, which may have cancelled.
func (d *Design) RowSizes(norms []float64, l *prior.Root) {
	sizes := linalg.Float64.Vector(len(norms) * min(1, len(d.terms)))
	for k, terms := range d.terms {
		if scale := l.Scale(l.Spans[k].From); terms != nil {
			sizes.Add(dd.Of(scale*scale), linalg.Of(terms))
		}
	}
	for i, size := range sizes.Hi {
		norms[i] = max(norms[i], size)
	}
	if d.dense.Cols > 0 {
		d.Helmert.Inherit(norms)
	}
	if d.x == nil {
		return
	}
	rows := make([]float64, d.x.Rows())
	for i := range rows {
		index, values := d.x.Row(i)
		for k, j := range index {
			rows[i] += values.Hi[k] * l.Variance(int(j)) * values.Hi[k]
		}
		rows[i] *= max(1, float64(len(index))/linalg.PlainTerms)
	}
	d.Helmert.AddSizes(norms, rows)
}
