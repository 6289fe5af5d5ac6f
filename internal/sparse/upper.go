package sparse

import (
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Upper is an upper triangle on a Pattern: of a symmetric matrix, of its factor, or of its inverse.
type Upper struct {
	*Pattern
	Diagonal, Values linalg.Vector // of the head
	Dense            linalg.Matrix // the tail
}

// NewUpper returns zeros.
func NewUpper(a linalg.Arithmetic, p *Pattern) Upper {
	return Upper{p, a.Vector(p.Head.Rows()), a.Vector(p.Head.Len()), a.Matrix(p.Tail(), p.Tail())}
}

// Over views a dense matrix as an Upper that has only those of its columns.
func Over(m linalg.Matrix, columns []int32) Upper {
	p := &Pattern{Position: slices.Repeat([]int32{-1}, m.Cols)}
	for _, j := range columns {
		p.Position[j] = j
	}
	return Upper{Pattern: p, Dense: m}
}

// row returns row i of the head, right of the diagonal.
func (u *Upper) row(i int) ([]int32, linalg.Vector) {
	from, to := u.Head.Start[i], u.Head.Start[i+1]
	return u.Head.Index[from:to], u.Values.Slice(from, to)
}

// tailRow views row i, which lies in the tail.
func (u *Upper) tailRow(i int) linalg.Vector { return u.Dense.Row(i - u.Diagonal.Len()) }

// DiagonalAt returns element (i, i).
func (u *Upper) DiagonalAt(i int) dd.Float {
	if h := u.Diagonal.Len(); i >= h {
		return u.Dense.At(i-h, i-h)
	}
	return u.Diagonal.At(i)
}

// AddToDiagonal adds x to element (i, i).
func (u *Upper) AddToDiagonal(i int, x dd.Float) {
	if h := u.Diagonal.Len(); i >= h {
		u.Dense.Set(i-h, i-h, u.Dense.At(i-h, i-h).Add(x))
	} else {
		u.Diagonal.Set(i, u.Diagonal.At(i).Add(x))
	}
}

// Scaled returns diag(d)·u·diag(d). An empty d is all ones.
func (u *Upper) Scaled(a linalg.Arithmetic, d linalg.Vector) Upper {
	s, h := Upper{u.Pattern, a.Copy(u.Diagonal), a.Copy(u.Values), a.CloneUpper(u.Dense)}, u.Diagonal.Len()
	if d.Len() == 0 {
		return s
	}
	s.Diagonal.Mul(d)
	s.Diagonal.Mul(d)
	s.Values.Mul(a.Gather(d, u.Head.Index))
	for i := range h {
		if index, values := s.row(i); len(index) > 0 {
			values.Scale(d.At(i))
		}
	}
	s.Dense.ScaleSymmetric(d.Slice(h, d.Len()))
	return s
}

// entries is a sparse vector, by position.
type entries struct {
	at     []int32
	values linalg.Vector // has room for more than at
	spare  []int32
}

// reserve makes room for n entries, and keeps none.
func (e *entries) reserve(a linalg.Arithmetic, n int) {
	if e.at = e.at[:0]; e.values.Len() < n {
		e.at, e.values, e.spare = make([]int32, 0, 2*n), a.Vector(2*n), make([]int32, 2*n)
	}
}

// set keeps the elements of a row that have a position, in order of position.
func (e *entries) set(a linalg.Arithmetic, position, index []int32, values linalg.Vector) {
	e.reserve(a, len(index))
	e.at = e.at[:place(e.at[:len(index)], e.values, position, index, values)]
}

// place stores the elements of a row that have a position, in order of position, and returns how many.
func place(at []int32, out linalg.Vector, position, index []int32, values linalg.Vector) (n int) {
	const short = 32 // up to this length, inserting each in its place beats a sort
	if len(index) > short {
		first := max(0, slices.IndexFunc(index, func(j int32) bool { return position[j] >= 0 }))
		index, values = index[first:], values.Slice(first, len(index)) // past any leading dense columns
	}
	if len(index) > short && !slices.IsSortedFunc(index, func(j, k int32) int { return int(position[j] - position[k]) }) {
		order := linalg.Sequence(0, len(index))
		slices.SortFunc(order, func(k, l int32) int { return int(position[index[k]] - position[index[l]]) })
		for _, k := range order {
			if at[n] = position[index[k]]; at[n] >= 0 {
				out.Set(n, values.At(int(k)))
				n++
			}
		}
		return n
	}
	for k, j := range index {
		to := position[j]
		if to < 0 {
			continue
		}
		slot := n
		for ; slot > 0 && at[slot-1] > to; slot-- {
			at[slot] = at[slot-1]
			out.Set(slot, out.At(slot-1))
		}
		at[slot], n = to, n+1
		out.Set(slot, values.At(k))
	}
	return n
}
