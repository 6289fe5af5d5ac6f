package sparse

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Factor is the Cholesky factor R of a symmetric Upper.
type Factor struct {
	Upper
	reciprocals linalg.Vector // of the head's pivots
	columns     Matrix        // the head, transposed
	independent int           // the leading rows that have nothing above them
}

// NewFactor returns the factor that u holds.
func NewFactor(a linalg.Arithmetic, u Upper) *Factor {
	f := &Factor{Upper: u, reciprocals: a.Vector(u.Diagonal.Len()), columns: u.above}
	f.columns.Value = a.Gather(u.Values, u.source)
	for i, pivot := range u.Diagonal.Hi {
		if a.Precise() {
			f.reciprocals.Set(i, u.Diagonal.At(i).Inv())
		} else {
			f.reciprocals.Hi[i] = 1 / pivot
		}
	}
	for f.independent < u.Diagonal.Len() && u.above.Start[f.independent+1] == 0 {
		f.independent++
	}
	return f
}

// foldRows is how many rows of the head are subtracted from a row before a float64 sum is folded.
// It is as deep as a dense product's strips.
const foldRows = 128

// Cholesky overwrites u with its factor, row by row:
//
//	R[i][i]·R[i][i:] = A[i][i:] − Σ R[k][i]·R[k][i:]        over the k < i with R[k][i] ≠ 0
//
// It returns nil if u is not positive definite.
func (u Upper) Cholesky(a linalg.Arithmetic) *Factor {
	h := u.Diagonal.Len()
	var e entries
	for i := range h {
		if u.above.Start[i] < u.above.Start[i+1] {
			u.updateHead(a, i, &e)
		}
		if !(u.Diagonal.Hi[i] > 0) {
			return nil
		}
		u.Diagonal.Slice(i, i+1).Sqrt()
		if index, values := u.row(i); len(index) > 0 {
			values.Scale(u.Diagonal.At(i).Inv())
		}
	}
	work := float64(u.Head.Len()) * float64(u.Head.Len()) / float64(h+1) * scalarCost
	parallel.Blocks(u.Tail(), 32, work, func(from, to int) {
		for i := h + from; i < h+to; i++ {
			u.tailRow(i).AddFolded(len(u.above.Columns(i)), foldRows, func(sum linalg.Vector, k int) {
				at, values := u.rightOf(i, k)
				sum.AddAt(at, h, values.At(0).Neg(), values)
			})
		}
	})
	if _, done := u.Dense.Cholesky(); done < u.Tail() {
		return nil
	}
	return NewFactor(a, u)
}

// rightOf returns the k-th of the rows that have an element in column i, from that element on.
func (u *Upper) rightOf(i, k int) ([]int32, linalg.Vector) {
	k += u.above.Start[i]
	from, to := int(u.source[k]), u.Head.Start[u.above.Index[k]+1]
	return u.Head.Index[from:to], u.Values.Slice(from, to)
}

// updateHead subtracts the rows above from row i of the head.
func (u *Upper) updateHead(a linalg.Arithmetic, i int, e *entries) {
	index, values := u.row(i)
	n := len(index)
	e.reserve(a, n+1)
	row := e.values.Slice(0, n+1) // with the diagonal last
	row.CopyFrom(values)
	row.Set(n, u.Diagonal.At(i))
	row.AddFolded(len(u.above.Columns(i)), foldRows, func(sum linalg.Vector, k int) {
		at, values := u.rightOf(i, k)
		e.spare[0] = int32(n)
		locate(e.spare[1:], index, at[1:])
		sum.AddAt(e.spare[:len(at)], 0, values.At(0).Neg(), values)
	})
	values.CopyFrom(row.Slice(0, n))
	u.Diagonal.Set(i, row.At(n))
}

// SolveT replaces B by R⁻ᵀB.
func (f *Factor) SolveT(b linalg.Matrix) {
	b.Band(0, f.independent).ScaleRows(f.reciprocals)
	for i := f.independent; i < f.Side(); i++ {
		index, values := f.columns.Row(i)
		if b.AddRowsAt(i, -1, &b, index, values); i < f.Diagonal.Len() {
			b.Row(i).Scale(f.reciprocals.At(i))
		}
	}
	solveDense(f.Dense, b, f.Diagonal.Len(), true)
}

// Solve replaces B by R⁻¹B.
func (f *Factor) Solve(b linalg.Matrix) {
	solveDense(f.Dense, b, f.Diagonal.Len(), false)
	for i := f.Diagonal.Len() - 1; i >= f.independent; i-- {
		index, values := f.row(i)
		b.AddRowsAt(i, -1, &b, index, values)
		b.Row(i).Scale(f.reciprocals.At(i))
	}
	for i := 0; i < f.independent && f.Head.Len() > 0; i++ {
		index, values := f.row(i)
		b.AddRowsAt(i, -1, &b, index, values)
	}
	b.Band(0, f.independent).ScaleRows(f.reciprocals)
}

// solveDense solves with a dense factor for the rows of b from first on.
func solveDense(r, b linalg.Matrix, first int, transposed bool) {
	if r.Rows == 0 {
		return
	}
	a := b.Arithmetic().Borrow()
	defer a.Release()
	factor, part := linalg.Factor{Matrix: r}, a.Clone(b.Band(first, first+r.Rows))
	switch vector := b.Stride == 1; {
	case vector && transposed:
		factor.ForwardMean(part.Flat())
	case vector:
		factor.BackwardMean(part.Flat())
	case transposed:
		factor.SolveT(part)
	default:
		factor.Solve(part)
	}
	b.SetBand(first, part)
}

// Bordered is the factor of a sparse matrix S with a border of dense columns:
//
//	⎡S  C⎤       ⎡R  B⎤
//	⎣Cᵀ E⎦ has   ⎣0  T⎦        B = R⁻ᵀC        TᵀT = E − BᵀB
type Bordered struct {
	*Factor
	Border, Corner linalg.Matrix
}

// NewBordered overwrites S, C and E with their factor. It returns nil if there is none.
func NewBordered(a linalg.Arithmetic, s Upper, c, e linalg.Matrix) *Bordered {
	f := s.Cholesky(a)
	if f == nil {
		return nil
	}
	if e.Rows > 0 {
		f.SolveT(c)
		e.AddUpper(dd.Of(-1), a.Gram(c.Rows, c.Cols, func(block linalg.Matrix, first int) {
			block.CopyFrom(c.Band(first, first+block.Rows))
		}))
	}
	if _, done := e.Cholesky(); done < e.Rows {
		return nil
	}
	return &Bordered{f, c, e}
}

// Size returns the side of the whole matrix.
func (f *Bordered) Size() int { return f.Side() + f.Corner.Rows }

// Pivots returns the diagonal of the factor, rounded.
func (f *Bordered) Pivots(a linalg.Arithmetic) []float64 {
	pivots := a.Floats(f.Size())
	copy(pivots[copy(pivots, f.Diagonal.Hi):], a.Diagonal(f.Dense))
	copy(pivots[f.Side():], a.Diagonal(f.Corner))
	return pivots
}

// SolveT replaces B by the inverse of the factor's transpose, times B.
func (f *Bordered) SolveT(b linalg.Matrix) {
	if f.Factor.SolveT(b); f.Corner.Rows == 0 {
		return
	}
	a := b.Arithmetic().Borrow()
	defer a.Release()
	const depth = 1024 // of a float64 sum, as in a dense product
	rest := a.Clone(b.Band(f.Side(), f.Size()))
	rest.Flat().AddFolded((f.Side()+depth-1)/depth, 1, func(sum linalg.Vector, k int) {
		from, to := k*depth, min(f.Side(), (k+1)*depth)
		scratch := a.Borrow()
		defer scratch.Release()
		part := scratch.Like(rest, rest.Rows)
		part.AddTProduct(-1, f.Border.Band(from, to), b.Band(from, to))
		sum.Add(dd.Of(1), part.Flat())
	})
	b.SetBand(f.Side(), rest)
	solveDense(f.Corner, b, f.Side(), true)
}

// Solve replaces B by the inverse of the factor, times B.
func (f *Bordered) Solve(b linalg.Matrix) {
	if f.Corner.Rows > 0 {
		solveDense(f.Corner, b, f.Side(), false)
		a := b.Arithmetic().Borrow()
		defer a.Release()
		// The product may spill into the rows below, so those are put back after it.
		rest := a.Clone(b.Band(f.Side(), f.Size()))
		b.Band(0, f.Side()).AddProduct(-1, f.Border, rest)
		b.SetBand(f.Side(), rest)
	}
	f.Factor.Solve(b)
}

// Precise reports whether the factor is double-double.
func (f *Bordered) Precise() bool { return f.Diagonal.Precise() }
