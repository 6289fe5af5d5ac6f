package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Root is the factor L = TD of a covariance. D is diagonal, and is all that tuning changes. T is the
// identity, but for the Triangle of each dense block, across which D is constant.
//
// The products with L may overwrite their argument and return it.
type Root struct {
	Spans  []Span
	Scales linalg.Vector // the diagonal of D; empty if it is all ones
	Flat   []int32       // the columns whose prior is flat
	mixed  []float64     // the diagonal of TTᵀ; nil if T is the identity
}

// Span is the columns [From, To) of one block.
type Span struct {
	From, To int
	Flat     bool
	*Triangle
}

// Root returns the factor of a resolved covariance of p features.
func (c *Cov) Root(a linalg.Arithmetic, p int) Root {
	if c.Kind == Isotropic {
		return Root{Spans: []Span{{To: p}}}
	}
	var l Root
	if c.Kind == Diagonal || c.Kind == Blocks {
		l.Scales = a.Vector(p)
	}
	for from, b := range c.All(p) {
		span := Span{from, from + b.Columns, b.Cov.Kind == Flat, b.Cov.Triangle}
		if l.Spans = append(l.Spans, span); span.Flat {
			l.Flat = append(l.Flat, linalg.Sequence(from, span.To)...)
		}
		if span.Triangle != nil {
			if l.mixed == nil {
				l.mixed = slices.Repeat([]float64{1}, p)
			}
			copy(l.mixed[from:], b.Cov.Variances)
		}
		if l.Scales.Len() == 0 {
			continue
		}
		scales, root := l.Scales.Slice(from, span.To), dd.Of(1)
		if c.Kind == Blocks {
			root = dd.Of(b.Cov.Scale).Sqrt()
		}
		if b.Cov.Kind == Diagonal {
			copy(scales.Hi, b.Cov.Variances)
			scales.Sqrt()
			scales.Scale(root)
		}
		for j := 0; j < b.Columns && b.Cov.Kind != Diagonal; j++ {
			scales.Set(j, root)
		}
	}
	return l
}

// Features returns the side of L.
func (l *Root) Features() int { return l.Spans[len(l.Spans)-1].To }

// Mixes reports whether any block is dense.
func (l *Root) Mixes() bool { return l.mixed != nil }

// Scale returns element j of D.
func (l *Root) Scale(j int) float64 {
	if l.Scales.Len() == 0 {
		return 1
	}
	return l.Scales.Hi[j]
}

// Variance returns element j of the diagonal of LLᵀ.
func (l *Root) Variance(j int) float64 {
	if l.mixed == nil {
		return l.Scale(j) * l.Scale(j)
	}
	return l.Scale(j) * l.mixed[j] * l.Scale(j)
}

// SpanOf returns the index of the block that has column j.
func (l *Root) SpanOf(j int) int {
	k, _ := slices.BinarySearchFunc(l.Spans, j, func(s Span, j int) int { return s.To - 1 - j })
	return k
}

// Trace returns Σ squares[j]·(LLᵀ)[j][j] over one block: the size of its whitened data.
func (l *Root) Trace(s Span, squares []float64) (trace float64) {
	for j := s.From; j < s.To; j++ {
		trace += squares[j] * l.Variance(j)
	}
	return trace
}

// Range returns the least positive variance and the greatest, or ones if none is positive.
func (l *Root) Range() (least, most float64) {
	least = math.Inf(1)
	for j := range max(l.Scales.Len(), len(l.mixed)) {
		v := l.Variance(j)
		if v < least && v > 0 {
			least = v
		}
		if v > most {
			most = v
		}
	}
	if most == 0 {
		return 1, 1
	}
	return least, most
}

// Select returns the factor of only some columns, which are sorted and include every dense block.
// It has the same blocks, though some may be empty.
func (l *Root) Select(a linalg.Arithmetic, columns []int32) *Root {
	out := &Root{Spans: slices.Clone(l.Spans)}
	for k, s := range l.Spans {
		out.Spans[k].From, _ = slices.BinarySearch(columns, int32(s.From))
		out.Spans[k].To, _ = slices.BinarySearch(columns, int32(s.To))
	}
	for k, j := range columns {
		if _, flat := slices.BinarySearch(l.Flat, j); flat {
			out.Flat = append(out.Flat, int32(k))
		}
	}
	if l.Scales.Len() > 0 {
		out.Scales = a.Gather(l.Scales, columns)
	}
	if l.mixed != nil {
		out.mixed = linalg.Float64.Gather(linalg.Of(l.mixed), columns).Hi
	}
	return out
}

// MulLT returns LᵀV.
func (l *Root) MulLT(a linalg.Arithmetic, v linalg.Matrix) linalg.Matrix {
	return l.mulD(l.mulT(a, v, linalg.Matrix.AddTProduct))
}

// MulL returns LU.
func (l *Root) MulL(a linalg.Arithmetic, u linalg.Matrix) linalg.Matrix {
	return l.mulT(a, l.mulD(u), linalg.Matrix.AddProduct)
}

// MulLTVector returns Lᵀv.
func (l *Root) MulLTVector(a linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	if l.mixed != nil {
		return l.MulLT(a, v.Column()).Flat()
	}
	if l.Scales.Len() > 0 {
		v.Mul(l.Scales)
	}
	return v
}

// MulLVector returns Lu.
func (l *Root) MulLVector(a linalg.Arithmetic, u linalg.Vector) linalg.Vector {
	if l.mixed != nil {
		return l.MulL(a, u.Column()).Flat()
	}
	return l.MulLTVector(a, u)
}

// Identity reports whether L is I.
func (l *Root) Identity() bool { return l.mixed == nil && l.Scales.Len() == 0 }

func (l *Root) mulD(v linalg.Matrix) linalg.Matrix {
	if l.Scales.Len() > 0 {
		v.ScaleRows(l.Scales)
	}
	return v
}

// mulT returns TV or TᵀV, as the product has it.
func (l *Root) mulT(a linalg.Arithmetic, v linalg.Matrix, product func(m linalg.Matrix, sign float64, a, b linalg.Matrix)) linalg.Matrix {
	for k := 0; l.mixed != nil && k < len(l.Spans); k++ {
		if s := &l.Spans[k]; s.Triangle != nil {
			out := a.Like(v, s.To-s.From)
			if product(out, 1, s.L, v.Band(s.From, s.To)); out.Rows == v.Rows {
				return out
			}
			v.SetBand(s.From, out)
		}
	}
	return v
}

// MixRows returns HT.
func (l *Root) MixRows(a linalg.Arithmetic, h linalg.Matrix) linalg.Matrix {
	for _, s := range l.Spans {
		if s.Triangle != nil {
			part, out := h.View(0, s.From, h.Rows, s.To-s.From), a.Matrix(h.Rows, s.To-s.From)
			if out.AddProduct(1, part, s.L); out.Cols == h.Cols {
				return out
			}
			part.CopyFrom(out)
		}
	}
	return h
}

// Congruence returns TᵀST, for symmetric S.
func (l *Root) Congruence(a linalg.Arithmetic, s linalg.Matrix) linalg.Matrix {
	if l.mixed == nil {
		return s
	}
	s.Mirror()
	return l.mulT(a, l.MixRows(a, s), linalg.Matrix.AddTProduct)
}

// Sizes returns Σⱼ sizes[j]·L[j][k]² for each k: the size of the terms of whitened column k,
// whether or not they cancel. It leaves sizes alone.
func (l *Root) Sizes(a linalg.Arithmetic, sizes []float64) []float64 {
	out := a.With(linalg.Float64).Copy(linalg.Of(sizes))
	for i := 0; l.mixed != nil && i < len(l.Spans); i++ {
		if s := &l.Spans[i]; s.Triangle != nil {
			block := out.Hi[s.From:s.To]
			clear(block)
			for j, size := range sizes[s.From:s.To] {
				for k, t := range s.L.Row(j).Hi {
					block[k] += size * t * t
				}
			}
		}
	}
	if l.Scales.Len() > 0 {
		out.Mul(l.Scales)
		out.Mul(l.Scales)
	}
	return out.Hi
}

// Targets returns V such that each of these coefficients, less its prior mean, is its Scale times
// its column of V, times u.
func (l *Root) Targets(a linalg.Arithmetic, index []int32) linalg.Columns {
	if l.mixed == nil || !slices.ContainsFunc(index, l.Mixed) {
		return linalg.UnitColumns(l.Features(), index)
	}
	rows := a.Matrix(len(index), l.Features())
	for k, j := range index {
		if s := l.Spans[l.SpanOf(int(j))]; s.Triangle != nil {
			rows.Row(k).Slice(s.From, s.To).CopyFrom(s.L.Row(int(j) - s.From))
		} else {
			rows.Set(k, int(j), dd.Of(1))
		}
	}
	return linalg.Columns{Dense: a.Transposed(rows)}
}

// Mixed reports whether column j is in a dense block.
func (l *Root) Mixed(j int32) bool {
	return l.mixed != nil && l.Spans[l.SpanOf(int(j))].Triangle != nil
}

// Dual returns, for each row v of the float64 matrix m, a row w with Lᵀw = v, so that w·θ is
// v·u plus a constant. A row that lies where the prior has no variance gives zero.
func (l *Root) Dual(a linalg.Arithmetic, m linalg.Matrix) linalg.Matrix {
	inverse := linalg.Float64.Vector(l.Scales.Len())
	for j, scale := range l.Scales.Hi {
		if scale > 0 {
			inverse.Hi[j] = 1 / scale
		}
	}
	for i := 0; i < m.Rows && inverse.Len() > 0; i++ {
		m.Row(i).Mul(inverse)
	}
	for _, s := range l.Spans {
		if s.Triangle == nil {
			continue
		}
		rank, part := len(s.Pivots), m.View(0, s.From, m.Rows, s.To-s.From)
		triangle, w := a.Matrix(rank, rank), a.Clone(linalg.Float64.Transposed(part)).Band(0, rank)
		for k, j := range s.Pivots {
			triangle.SetColumn(k, s.L.Row(j).Slice(0, k+1))
		}
		linalg.Factor{Matrix: triangle}.Solve(w)
		for i := range part.Rows {
			part.Row(i).Clear()
		}
		for k, j := range s.Pivots {
			part.SetColumn(j, w.Row(k))
		}
	}
	return m
}

// RowSizes returns the squared size of the terms of each row of HT, over one dense block.
func (l *Root) RowSizes(s Span, h linalg.Matrix) []float64 {
	sizes := make([]float64, h.Rows)
	for i := range sizes {
		sizes[i] = accuracy.Weighted(l.mixed[s.From:s.To], h.Row(i).Hi[s.From:s.To])
	}
	return sizes
}

// Errors returns the relative errors in a fit that come from rounding T to the arithmetic a, and
// from its Truncation. Either matters only as far as data with these sums of squares can see it.
func (l *Root) Errors(a linalg.Arithmetic, squares []float64, ridge float64) (rounding, truncation float64) {
	for k := 0; l.mixed != nil && k < len(l.Spans); k++ {
		s, seen := l.Spans[k], 0.0
		if s.Triangle == nil {
			continue
		}
		for j := s.From; j < s.To; j++ {
			seen = math.Hypot(seen, squares[j]*l.Variance(j)/ridge) // the truncation has random signs
		}
		rounding = max(rounding, a.Unit()*math.Sqrt(min(s.Condition, l.Trace(s, squares)/ridge)))
		truncation = math.Hypot(truncation, s.Truncation*seen)
	}
	return rounding, truncation
}
