package storage

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
)

// Scaled is Z = HTD, with zeros in place of its flat columns.
type Scaled struct {
	*Design
	Scales linalg.Vector // empty if they are all ones
	flat   []int32
}

// Scaled returns the design under the prior's present scales.
func (d *Design) Scaled(a linalg.Arithmetic, l *prior.Root) Scaled {
	z := Scaled{d, l.Scales, l.Flat}
	if len(l.Flat) > 0 {
		z.Scales = a.Copy(l.Scales)
		TakeRows(a, z.Scales.Column(), l.Flat)
	}
	return z
}

// Mul returns ZV.
func (z *Scaled) Mul(a linalg.Arithmetic, v linalg.Matrix) linalg.Matrix {
	if z.Scales.Len() > 0 {
		v = a.Clone(v)
		v.ScaleRows(z.Scales)
	}
	return z.Design.Mul(a, v)
}

// MulT returns ZᵀW. If shared is true it may use every core, and allocate.
func (z *Scaled) MulT(a linalg.Arithmetic, w linalg.Matrix, shared bool) linalg.Matrix {
	out := z.Design.MulT(a, w, shared)
	if z.Scales.Len() > 0 {
		out.ScaleRows(z.Scales)
	}
	return out
}

// Combinations returns WZ.
func (z *Scaled) Combinations(a linalg.Arithmetic, w linalg.Matrix) linalg.Matrix {
	if z.Sparse() {
		return a.Transposed(z.MulT(a, a.Transposed(w), true))
	}
	out := a.Matrix(w.Rows, z.dense.Cols)
	if out.AddProduct(1, w, z.dense); z.Scales.Len() > 0 {
		out.ScaleBoth(linalg.Vector{}, z.Scales)
	}
	return out
}

// SubT subtracts ZᵀW from V, which is a whole matrix.
func (z *Scaled) SubT(a linalg.Arithmetic, v, w linalg.Matrix) {
	if z.Scales.Len() == 0 && !z.Sparse() {
		v.AddTProduct(-1, z.dense, w)
	} else {
		v.Flat().Sub(z.MulT(a, w, false).Flat())
	}
}

// Project returns the Projection of V, and leaves zeros in its flat rows.
func (z *Scaled) Project(a linalg.Arithmetic, v *linalg.Columns) (p Projection) {
	isFlat := func(j int32) bool { _, found := slices.BinarySearch(z.flat, j); return found }
	if len(z.flat) > 0 && slices.ContainsFunc(v.Units, isFlat) {
		*v = linalg.Columns{Dense: v.Explicit(a)}
	}
	if len(v.Units) == 0 {
		p.Flat, p.Products = TakeRows(a, v.Dense, z.flat), z.Mul(a, v.Dense)
	} else {
		p.Flat, p.Products = a.Matrix(len(z.flat), len(v.Units)), z.Columns(a, v.Units, z.Scales)
		if v.Dense.Cols > 0 {
			p.Flat, p.Products = a.Beside(p.Flat, TakeRows(a, v.Dense, z.flat)), a.Beside(p.Products, z.Mul(a, v.Dense))
		}
	}
	p.Squares = v.Squares(a)
	return p
}

// Learned returns zᵀPz for each scaled column z of X, where P is a full symmetric matrix. It is NaN
// for a dense column, and where one less it would cancel.
func (d *Design) Learned(a linalg.Arithmetic, p linalg.Matrix, scale linalg.Vector) linalg.Vector {
	learned, left, sizes := a.Vector(d.x.Cols), linalg.Float64.Vector(d.x.Cols), make([]float64, d.x.Cols)
	for j := range learned.Hi {
		rows, values := d.xT.Row(j)
		var sum dd.Float
		for k, i := range rows {
			sum = sum.Add(a.DotAt(p.Row(int(i)), rows, values).Mul(values.At(k)))
			sizes[j] += math.Abs(values.Hi[k]) * math.Sqrt(p.At(int(i), int(i)).Hi)
		}
		if scale.Len() > 0 {
			sum, sizes[j] = sum.Mul(scale.At(j)).Mul(scale.At(j)), sizes[j]*scale.Hi[j]
		}
		learned.Set(j, sum)
		left.Hi[j], sizes[j] = dd.Of(1).Sub(sum).Hi, sizes[j]*sizes[j]
	}
	discardCancelled(a, left, sizes)
	for j, v := range left.Hi {
		if math.IsNaN(v) {
			learned.Hi[j] = v
		}
	}
	for _, j := range d.columns {
		learned.Hi[j] = math.NaN()
	}
	return learned
}

// Projection is what the Woodbury form needs of some whitened targets V.
type Projection struct {
	Products linalg.Matrix // ZV, over the columns that are not flat
	Squares  linalg.Vector // the squared norm of each target, over the same
	Flat     linalg.Matrix // their rows for the flat columns
}

// Centre is the Projection of the means of the sparse columns.
type Centre struct {
	product linalg.Vector
	Square  dd.Float
}

// Centre takes O(p) time, so that Project need not.
func (d *Design) Centre(a linalg.Arithmetic, t *data.Totals, l *prior.Root) Centre {
	mean := linalg.DoubleDouble.Copy(t.Mean)
	mean.Scatter(d.columns, linalg.DoubleDouble.Vector(len(d.columns)))
	scales := linalg.DoubleDouble.Copy(l.Scales)
	if scales.Len() > 0 {
		mean.Mul(scales)
	}
	square := mean.Dot(mean)
	if scales.Len() > 0 {
		mean.Mul(scales)
	}
	return Centre{d.Mul(a, mean.Column().In(a)).Flat(), square}
}

// ProjectRows returns the Projection of the targets Lᵀ(x − mean), for sparse rows x.
func (d *Design) ProjectRows(a linalg.Arithmetic, rows *sparse.Matrix, t *data.Totals, l *prior.Root, centre Centre) Projection {
	out := Projection{Squares: a.Vector(rows.Rows())}
	products := a.Matrix(rows.Rows(), d.x.Rows())
	for i := range products.Rows {
		index, values := rows.Row(i)
		square := centre.Square
		for k, j := range index {
			if _, dense := slices.BinarySearch(d.columns, j); dense {
				continue
			}
			alpha, mean := values.At(k), t.Mean.At(int(j))
			if l.Scales.Len() > 0 {
				alpha = alpha.Mul(l.Scales.At(int(j))).Mul(l.Scales.At(int(j)))
			}
			square = square.Add(alpha.Mul(values.At(k).Sub(mean).Sub(mean)))
			at, column := d.xT.Row(int(j))
			products.Row(i).AddAt(at, 0, alpha, column)
		}
		out.Squares.Set(i, square)
	}
	out.Products = d.Helmert.Mul(a, a.Transposed(products))
	ones := a.Copy(linalg.Ones(rows.Rows()))
	for i := 0; i < d.Rows() && t.Centred; i++ {
		out.Products.Row(i).Add(centre.product.At(i).Neg(), ones)
	}
	if out.Flat = a.Matrix(0, rows.Rows()); len(d.columns) > 0 {
		dense, selected := a.Transposed(whitenDense(a, rows, d.columns, t, l)), l.Select(a, d.columns)
		out.Flat = TakeRows(a, dense, selected.Flat)
		if out.Squares.AddColumnSquares(dense); selected.Scales.Len() > 0 {
			dense.ScaleRows(selected.Scales)
		}
		out.Products.AddProduct(1, d.dense, dense)
	}
	return out
}

// TakeRows returns the rows of m at the indices, and leaves zeros in their place.
func TakeRows(a linalg.Arithmetic, m linalg.Matrix, index []int32) linalg.Matrix {
	if len(index) == 0 {
		return m.Band(0, 0)
	}
	rows := a.GatherRows(m, index)
	for _, i := range index {
		m.Row(int(i)).Clear()
	}
	return rows
}
