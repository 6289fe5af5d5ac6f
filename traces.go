package blr

// Each form's traces of W = I − ρA⁻¹, which Newton's method and the effective sizes need.

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// Traces sums the elements of the inverse.
func (f *precision) Traces(a linalg.Arithmetic) fit.Traces {
	blocks, shares := make([]int32, f.Features()), a.Floats(f.Features())
	for k, span := range f.L.Spans {
		for j := span.From; j < span.To && !span.Flat; j++ {
			blocks[j], shares[j] = int32(k), 1
		}
	}
	for _, e := range f.Extra {
		shares[e.Column] = f.Share(e)
	}
	n := len(f.L.Spans)
	t := fit.Traces{Trace: make([]float64, n), Squares: linalg.Float64.Matrix(n, n)}
	t.Exact = f.r.EachInverse(a, func(i int, diagonal dd.Float, columns []int32, values []float64) {
		k, w := int(blocks[i]), shares[i]*dd.Of(1).Sub(f.Ridge.Mul(diagonal)).Hi
		squares := t.Squares.Row(k).Hi
		t.Trace[k], squares[k] = t.Trace[k]+w, squares[k]+w*w/2
		for m := 0; m < len(columns); {
			l, sum := blocks[columns[m]], 0.0
			for ; m < len(columns) && blocks[columns[m]] == l; m++ {
				w := f.Ridge.Hi * values[m]
				sum += shares[columns[m]] * w * w
			}
			squares[l] += shares[i] * sum
		}
	})
	// Each element stood for its mirror image too.
	t.Squares.AddUpper(dd.Of(1), linalg.Float64.Transposed(t.Squares))
	return t
}

// mostTraceElements bounds the memory of one N×N matrix for each block. Past it, the products
// between blocks are left out.
const mostTraceElements = 1 << 25

// Traces uses Wₖₗ = ZₖᵀM⁻¹Zₗ. With Bₖ = R⁻ᵀZₖZₖᵀR⁻¹, tr Wₖₖ is tr Bₖ, and ‖Wₖₗ‖² is the inner product of Bₖ and Bₗ.
func (f *woodbury) Traces(a linalg.Arithmetic) fit.Traces {
	n, side := len(f.L.Spans), f.r.Rows
	t := fit.Traces{Trace: make([]float64, n), Squares: linalg.Float64.Matrix(n, n), Exact: float64(n)*float64(side)*float64(side) <= mostTraceElements}
	scales := a.Copy(f.z.Scales)
	for _, e := range f.Extra {
		scales.Set(int(e.Column), scales.At(int(e.Column)).Mul(dd.Of(math.Sqrt(f.Share(e)))))
	}
	kept := make([]linalg.Matrix, n)
	for k, span := range f.L.Spans {
		if span.Flat {
			continue
		}
		scratch := a.Borrow()
		b := f.blockGram(scratch, k, scales)
		for _, d := range scratch.Diagonal(b) {
			t.Trace[k] += d
		}
		if kept[k] = b; t.Exact {
			kept[k] = a.With(linalg.Float64).CloneUpper(b)
		}
		for l, other := range kept[:k+1] {
			if other.Hi != nil && (t.Exact || l == k) {
				t.Squares.Set(l, k, dd.Of(symmetricDot(other, b)))
			}
		}
		scratch.Release()
	}
	return t
}

// blockGram returns Bₖ, with the flat columns projected out.
func (f *woodbury) blockGram(a linalg.Arithmetic, k int, scales linalg.Vector) linalg.Matrix {
	solve := func(m linalg.Matrix) linalg.Matrix {
		f.r.SolveT(m)
		f.flat.project(a, m)
		return m
	}
	span := f.L.Spans[k]
	if span.To-span.From < f.r.Rows {
		return a.RowGram(solve(f.z.Columns(a, linalg.Sequence(span.From, span.To), scales)))
	}
	var gram linalg.Matrix
	if f.grams != nil && f.grams[k].Hi != nil {
		gram = a.CloneUpper(f.grams[k])
		gram.ScaleUpper(dd.Of(f.Factor(k)))
	} else {
		gram = f.z.Gram(a, span.From, span.To, scales)
	}
	gram.Mirror()
	return solve(a.Transposed(solve(gram)))
}

func symmetricDot(x, y linalg.Matrix) (sum float64) {
	for i := range x.Rows {
		row, other := linalg.Of(x.Upper(i).Hi), y.Upper(i)
		sum += 2*row.Dot(other).Hi - row.Hi[0]*other.Hi[0]
	}
	return sum
}
