package storage

import (
	"math"
	"slices"
	"sync"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
)

// layout places the sparse columns first, then the dense ones, and last any intercept. Keeping that
// as a column stands in for centring the sparse ones: A is the Schur complement that eliminating it
// would leave, so A⁻¹ is the leading block of the whole inverse.
type layout struct {
	totals  *data.Totals
	dense   []int32
	columns []int32 // the feature at each position
}

// SparseGram is a Gram of sparse rows.
type SparseGram struct {
	layout
	sparse         sparse.Upper
	border, corner linalg.Matrix
}

// NewSparseGram consumes a scatter. It also returns a way to the diagonal of G over the dense columns.
func NewSparseGram(a linalg.Arithmetic, s *data.SparseScatter, l *prior.Root) (*SparseGram, func() []float64) {
	dense := l.Select(a, s.Dense)
	g := &SparseGram{layout{new(s.Totals), s.Dense, slices.Concat(s.Sparse.Order, s.Dense)}, s.Sparse, dense.MixRows(a, s.Border), dense.Congruence(a, s.Corner)}
	return g, func() []float64 {
		diagonal := linalg.Float64.Vector(s.Features())
		diagonal.Scatter(s.Dense, linalg.Of(a.Diagonal(g.corner)))
		return diagonal.Hi
	}
}

// Scaled implements Gram.
func (g *SparseGram) Scaled(linalg.Arithmetic, *prior.Root) (linalg.Matrix, bool) {
	return linalg.Matrix{}, false
}

// Factorize implements Gram.
func (g *SparseGram) Factorize(a linalg.Arithmetic, l *prior.Root, ridge dd.Float, roundoff []float64, _ bool) (Cholesky, accuracy.Health) {
	placed := a.Floats(g.sparse.Side() + g.corner.Rows)
	linalg.Of(placed).SetGathered(linalg.Of(roundoff), g.columns)
	if g.totals.Centred {
		placed[len(g.columns)] = 2 * a.Unit() * g.totals.Weight.Hi
	}
	factor := g.factorize(a, l, ridge, nil)
	failed := factor == nil
	if failed && a.Precise() {
		// A little more than the roundoff lets the weak direction be found, which names the cause.
		factor = g.factorize(a, l, ridge, placed)
	}
	if factor == nil {
		return nil, accuracy.Health{RelErrBound: math.Inf(1)}
	}
	health := accuracy.Assess(factor, placed)
	if health.Weak != nil {
		weak := linalg.Float64.Vector(len(g.columns))
		weak.Scatter(g.columns, linalg.Of(health.Weak))
		health.Weak = weak.Hi
	}
	if failed {
		health.RelErrBound = math.Inf(1)
	}
	return newSparseFactor(a, g.layout, l, factor), health
}

func (g *SparseGram) factorize(a linalg.Arithmetic, l *prior.Root, ridge dd.Float, roundoff []float64) *sparse.Bordered {
	const margin = 1e3 // over the roundoff, which makes a semidefinite matrix safely definite
	side, border, corner := g.sparse.Side(), a.Clone(g.border), a.CloneUpper(g.corner)
	var scales linalg.Vector
	if l.Scales.Len() > 0 {
		scales = a.Vector(side + corner.Rows)
		scales.Hi[scales.Len()-1] = 1 // the intercept's, if there is one
		scales.SetGathered(l.Scales, g.columns)
		dense := scales.Slice(side, scales.Len())
		corner.ScaleSymmetric(dense)
		border.ScaleBoth(scales, dense)
		scales = scales.Slice(0, side)
	}
	s := g.sparse.Scaled(a, scales)
	for _, span := range l.Spans {
		for j := span.From; j < span.To && !span.Flat; j++ {
			if at := s.Position[j]; at >= 0 {
				s.AddToDiagonal(int(at), ridge)
			}
		}
	}
	addRidge(corner, l.Select(a, g.dense), ridge)
	for at, d := range roundoff {
		if more := dd.Of(margin*d + accuracy.Underflow); at < side {
			s.AddToDiagonal(at, more)
		} else {
			linalg.Factor{Matrix: corner}.Part(at-side, at-side+1).AddDiagonal(more)
		}
	}
	return sparse.NewBordered(a, s, border, corner)
}

type sparseFactor struct {
	layout
	l       *prior.Root
	r       *sparse.Bordered
	inverse func() *sparse.Inverse
}

func newSparseFactor(a linalg.Arithmetic, y layout, l *prior.Root, r *sparse.Bordered) *sparseFactor {
	return &sparseFactor{y, l, r, sync.OnceValue(func() *sparse.Inverse { return r.Inverse(a) })}
}

func (f *sparseFactor) Forward(a linalg.Arithmetic, v linalg.Matrix) linalg.Matrix {
	h := a.Like(v, f.r.Size())
	h.SetGatheredRows(v, f.columns)
	f.r.SolveT(h)
	return h
}

func (f *sparseFactor) Backward(a linalg.Arithmetic, h linalg.Matrix) linalg.Matrix {
	f.r.Solve(h)
	v := a.Like(h, len(f.columns))
	v.ScatterRows(f.columns, h)
	return v
}

func (f *sparseFactor) ForwardVector(a linalg.Arithmetic, v linalg.Vector, _ Solver) linalg.Vector {
	return f.Forward(a, v.Column()).Flat()
}

func (f *sparseFactor) BackwardVector(a linalg.Arithmetic, h linalg.Vector, _ Solver) linalg.Vector {
	return f.Backward(a, h.Column()).Flat()
}

func (f *sparseFactor) ForwardColumns(a linalg.Arithmetic, v linalg.Columns) linalg.Matrix {
	return f.Forward(a, v.Explicit(a))
}

func (f *sparseFactor) Extra() int { return f.r.Size() - len(f.columns) }

func (f *sparseFactor) Cost() float64 {
	return float64(f.r.Head.Len()) + float64(f.r.Tail())*float64(f.r.Tail()) + float64(f.r.Size())*float64(f.r.Corner.Rows+1)
}

func (f *sparseFactor) LogDet(unit float64) float64 {
	a := linalg.Float64.Borrow()
	defer a.Release()
	var sum dd.LogSum
	scale := 1 / math.Sqrt(unit)
	for _, pivot := range f.r.Pivots(a) {
		sum.Add(pivot * scale)
	}
	if f.totals.Centred {
		sum.Add(1 / (math.Sqrt(f.totals.Weight.Hi) * scale))
	}
	return 2 * sum.Value()
}

func (f *sparseFactor) EachInverse(_ linalg.Arithmetic, visit RowVisitor) bool {
	var columns []int32
	f.inverse().EachRow(func(i int, diagonal dd.Float, at []int32, values []float64) {
		columns = columns[:0]
		for _, j := range at {
			if int(j) < len(f.columns) { // the intercept comes last, and is no part of A
				columns = append(columns, f.columns[j])
			}
		}
		if i < len(f.columns) {
			visit(int(f.columns[i]), diagonal, columns, values)
		}
	})
	return f.r.Head.Rows() == 0
}

func (f *sparseFactor) Triangle() (linalg.Factor, bool) { return linalg.Factor{}, false }

func (f *sparseFactor) Shortcuts() Shortcuts { return f }

func (f *sparseFactor) Diagonal(a linalg.Arithmetic) linalg.Vector {
	diagonal, inverse := a.Vector(len(f.columns)), f.inverse()
	for at, j := range f.columns {
		diagonal.Set(int(j), inverse.WholeDiagonalAt(at))
	}
	return diagonal
}

func (f *sparseFactor) RowVariances(a linalg.Arithmetic, rows *sparse.Matrix, t *data.Totals) linalg.Vector {
	border := a.Matrix(rows.Rows(), f.r.Corner.Rows)
	border.CopyFrom(whitenDense(a, rows, f.dense, t, f.l))
	for i := 0; i < border.Rows && t.Centred; i++ {
		border.Set(i, len(f.dense), dd.Of(1))
	}
	variances, sizes := f.inverse().Quadratics(a, rows, f.l.Scales, border)
	discardCancelled(a, variances, sizes)
	return variances
}

// whitenDense returns the rows' dense columns, centred and times L.
func whitenDense(a linalg.Arithmetic, rows *sparse.Matrix, dense []int32, t *data.Totals, l *prior.Root) linalg.Matrix {
	out := a.Matrix(rows.Rows(), len(dense))
	if len(dense) == 0 {
		return out
	}
	exact := a.With(linalg.DoubleDouble)
	mean, row := exact.Gather(t.Mean, dense), exact.Vector(len(dense))
	for i := range out.Rows {
		index, values := rows.Row(i)
		leading := 0 // the columns that are in the same place in both
		for leading < min(len(index), len(dense)) && index[leading] == dense[leading] {
			leading++
		}
		row.Clear()
		row.CopyFrom(values.Slice(0, leading))
		for k, slot := leading, leading; k < len(index) && slot < len(dense); {
			switch {
			case index[k] < dense[slot]:
				k++
			case index[k] == dense[slot]:
				row.Set(slot, values.At(k))
				fallthrough
			default:
				slot++
			}
		}
		row.Sub(mean)
		out.Row(i).CopyFrom(row)
	}
	l = l.Select(a, dense)
	if out = l.MixRows(a, out); l.Scales.Len() > 0 {
		out.ScaleBoth(linalg.Vector{}, l.Scales)
	}
	return out
}

// discardCancelled replaces by NaN each value that is too small beside the size of its terms.
func discardCancelled(a linalg.Arithmetic, values linalg.Vector, sizes []float64) {
	for i, size := range sizes {
		if !(a.Unit()/accuracy.ShortSum*size <= accuracy.Tolerance*values.Hi[i]) {
			values.Hi[i] = math.NaN()
		}
	}
}

func (f *sparseFactor) Save(r *format.Posterior) {
	head := f.r.Head
	head.Value = f.r.Values
	r.Sparse, r.DenseColumns, r.NonZeros, r.Order = true, f.dense, compressed(&head), f.r.Order
	r.Diagonal, r.Tail, r.Border, r.Factor = f.r.Diagonal, f.r.Dense, f.r.Border, f.r.Corner
}
