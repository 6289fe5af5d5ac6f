package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/sparse"
)

// addProducts adds the products of the sparse columns with each other to gram, and returns those
// with [dense y 1] − origin, a row for each position. All are double-double, and the first as
// accurate as a needs.
func (r *Rows) addProducts(a linalg.Arithmetic, gram *sparse.Upper, positions int, origin linalg.Vector) linalg.Matrix {
	s, dense := r.split, r.denseRows()
	cross, origin := precise.Packed(positions, len(s.dense)+2), precise.Copy(origin)
	parallel.For(2, 64*float64(s.x.Len()), func(task int) {
		if task == 0 {
			gram.AddGram(a, s.x, r.Weights)
			return
		}
		const narrow = 4 // up to this width, a scalar loop beats a call to a kernel
		buffer, all := precise.Matrix(dense.X.BlockRows(), cross.Cols), linalg.Sequence(0, cross.Cols)
		for first := 0; first < r.X.Rows; first += buffer.Rows {
			block := buffer.Band(0, min(buffer.Rows, r.X.Rows-first))
			dense.load(block, first, origin, linalg.Vector{})
			for i := range block.Rows {
				index, values := s.x.Row(first + i)
				w, row := dd.Of(r.Weight(first+i)), block.Row(i)
				for k, j := range index {
					at, alpha := int(gram.Position[j]), values.At(k)
					if w.Hi != 1 {
						alpha = alpha.Mul(w)
					}
					if at >= 0 && cross.Cols <= narrow {
						cross.Row(at).AddAt(all, 0, alpha, row)
					} else if at >= 0 {
						cross.Row(at).Add(alpha, row)
					}
				}
			}
		}
	})
	return cross
}

// sparseRoundoff returns the roundoff of a sparse column's sums, which are at least as accurate as a.
func (s *split) sparseRoundoff(a linalg.Arithmetic, j int32, square float64) float64 {
	if s.counts[j] == 0 {
		return 0
	}
	return max(accuracy.Underflow, square*max(a.Unit(), precise.Unit()*math.Sqrt(float64(s.counts[j]))))
}

// sparseSquares returns Σ wx² for each sparse column, or an error if one is out of range.
func (r *Rows) sparseSquares(already func(j int) float64) ([]float64, error) {
	squares := make([]float64, r.X.Cols)
	for i := range r.X.Rows {
		index, values := r.split.x.Row(i)
		for k, j := range index {
			squares[j] += r.Weight(i) * values.Hi[k] * values.Hi[k]
		}
	}
	for j, square := range squares {
		if r.split.counts[j] > 0 && !(square+already(j) <= accuracy.MaxSquare) {
			return nil, r.OutOfRange(j)
		}
	}
	return squares, nil
}

// addSparse adds split rows to double-double moments whose origin is zero in the sparse columns.
// The dense columns are summed in the arithmetic a. It changes nothing if it fails.
func (m *Moments) addSparse(a linalg.Arithmetic, r *Rows) error {
	s, p := r.split, m.Features()
	others := append(slices.Clip(s.dense), int32(p), int32(p+1))
	origin := a.Gather(m.Origin, others[:len(others)-1])
	dense, err := r.denseRows().momentsAbout(a, origin)
	if err != nil {
		return err
	}
	for k, j := range others {
		if !(m.Sums.At(int(j), int(j)).Hi+dense.Sums.At(k, k).Hi <= accuracy.MaxSquare) {
			return ColumnRange(int(j), p)
		}
	}
	if _, err := r.sparseSquares(func(j int) float64 { return m.Sums.At(j, j).Hi }); err != nil {
		return err
	}
	gram := sparse.Over(m.Sums, s.active)
	cross := r.addProducts(precise, &gram, p, origin)
	add := func(i, j int32, sum dd.Float) {
		row, column := int(min(i, j)), int(max(i, j))
		m.Sums.Set(row, column, m.Sums.At(row, column).Add(sum))
	}
	for k, j := range others {
		for l := k; l < len(others); l++ {
			add(j, others[l], dense.Sums.At(k, l))
		}
		for _, i := range s.active {
			add(i, j, cross.At(int(i), k))
		}
		m.Roundoff[j] += dense.Roundoff[k]
	}
	for _, j := range s.active {
		m.Roundoff[j] += s.sparseRoundoff(precise, j, m.Sums.At(int(j), int(j)).Hi)
	}
	m.Count, m.LogWeight = m.Count+dense.Count, m.LogWeight+dense.LogWeight
	return nil
}

// SparseScatter is a Scatter whose sparse columns are not centred, since that would fill them in.
// If the rest are, a column of ones follows them, whose elimination centres the sparse ones too.
type SparseScatter struct {
	Totals
	Response       Response
	Sparse         sparse.Upper
	Dense          []int32
	Border, Corner linalg.Matrix // sparse by dense, and dense by dense
}

// SparseScatter sums rows that have been split.
func (r *Rows) SparseScatter(a linalg.Arithmetic, centred bool) (*SparseScatter, error) {
	s, p := r.split, r.X.Cols
	if s.pattern == nil {
		r.Analyse(MostEdges)
	}
	q := len(s.dense)
	moments, err := r.denseRows().Moments(a, centred)
	if err != nil {
		return nil, err
	}
	dense := moments.scatterOfCopy(a, centred)
	out := &SparseScatter{Response: dense.Response, Sparse: sparse.NewUpper(precise, s.pattern), Dense: s.dense}
	out.Totals = s.widen(&dense.Totals, p)
	out.Response.Vector = a.Vector(p)
	out.Response.Vector.Scatter(s.dense, dense.Response.Vector)
	cross := r.addProducts(a, &out.Sparse, s.pattern.Side(), moments.Origin)

	offset, width := precise.Vector(q+1), q
	if centred {
		offset, width = precise.Copy(moments.offset(a).Slice(0, q+1)), q+1
	}
	out.Border, out.Corner = a.Matrix(cross.Rows, width), a.Matrix(width, width)
	out.Corner.CopyFrom(dense.Matrix)
	if centred {
		out.Corner.Set(q, q, out.Weight)
	}
	for at, j := range s.pattern.Order {
		row, square := cross.Row(at), out.Sparse.DiagonalAt(at)
		if !(square.Hi <= accuracy.MaxSquare) {
			return nil, r.OutOfRange(int(j))
		}
		out.Roundoff[j] = s.sparseRoundoff(a, j, square.Hi)
		sum := row.At(q + 1)
		if centred && sum.Hi != 0 {
			row.Slice(0, q+1).Add(sum.Neg(), offset)
			out.Mean.Set(int(j), sum.Div(out.Weight))
			square = square.Sub(sum.Mul(out.Mean.At(int(j))))
		}
		out.Squares[j] = math.Abs(square.Hi)
		out.Response.Vector.Set(int(j), row.At(q))
		row.Set(q, sum)
		out.Border.Row(at).CopyFrom(row.Slice(0, width))
	}
	return out, nil
}

// widen returns the totals of all p columns, given those of the dense ones. The rest are zero.
func (s *split) widen(dense *Totals, p int) Totals {
	t := *dense
	t.Mean, t.Squares, t.Roundoff = precise.Vector(p), make([]float64, p), make([]float64, p)
	t.Mean.Scatter(s.dense, dense.Mean)
	linalg.Of(t.Squares).Scatter(s.dense, linalg.Of(dense.Squares))
	linalg.Of(t.Roundoff).Scatter(s.dense, linalg.Of(dense.Roundoff))
	return t
}

// sparseTotals is widen, with a pass over the non-zeros for the rest.
func (r *Rows) sparseTotals(a linalg.Arithmetic, dense *Totals) (Totals, error) {
	s := r.split
	t := s.widen(dense, r.X.Cols)
	sums, squares := precise.Vector(r.X.Cols), precise.Vector(r.X.Cols)
	scratch := precise.Borrow()
	defer scratch.Release()
	for i := range r.X.Rows {
		index, values := s.x.Row(i)
		w, squared := dd.Of(r.Weight(i)), scratch.Copy(values)
		if squared.Mul(squared); t.Centred {
			sums.AddAt(index, 0, w, values)
		}
		squares.AddAt(index, 0, w, squared)
		scratch.Reset()
	}
	for _, j := range s.active {
		square := squares.At(int(j))
		if !(square.Hi <= accuracy.MaxSquare) {
			return t, r.OutOfRange(int(j))
		}
		if t.Roundoff[j] = s.sparseRoundoff(a, j, square.Hi); t.Centred {
			mean := sums.At(int(j)).Div(t.Weight)
			t.Mean.Set(int(j), mean)
			square = square.Sub(mean.Mul(sums.At(int(j))))
		}
		t.Squares[j] = math.Abs(square.Hi)
	}
	return t, nil
}
