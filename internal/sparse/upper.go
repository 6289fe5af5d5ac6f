package sparse

import (
	"runtime"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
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
	from, sorted := e.spare[:0], true
	for k, j := range index {
		if position[j] >= 0 {
			sorted = sorted && (len(from) == 0 || position[index[from[len(from)-1]]] < position[j])
			from = append(from, int32(k))
		}
	}
	if !sorted {
		slices.SortFunc(from, func(k, l int32) int { return int(position[index[k]] - position[index[l]]) })
	}
	for _, k := range from {
		e.at = append(e.at, position[index[k]])
	}
	if e.values.Precise() && !values.Precise() {
		clear(e.values.Lo()[:len(from)])
	}
	e.values.SetGathered(values, from)
}

// fromTail returns positions in the tail as indices of Dense. The result lasts until the next call.
func (e *entries) fromTail(at []int32, head int) []int32 {
	if head == 0 {
		return at
	}
	for k, i := range at {
		e.spare[k] = i - int32(head)
	}
	return e.spare[:len(at)]
}

// AddGram adds XᵀWX to u, which is double-double. Nil weights are all ones.
func (u *Upper) AddGram(x *Matrix, weights []float64) {
	// Each part of the result is summed in the order of the rows, whichever core takes it.
	work := float64(x.Len()) * float64(x.Len()) / float64(x.Rows()) * denseAdvantage
	parts := min(runtime.GOMAXPROCS(0), 1+x.Len()/x.Rows()/2)
	parallel.For(parts, work, func(part int) {
		var e entries
		for i := range x.Rows() {
			w := dd.Of(1)
			if weights != nil {
				w.Hi = weights[i]
			}
			if index, values := x.Row(i); w.Hi > 0 && len(index) > 0 {
				e.set(linalg.DoubleDouble, u.Position, index, values)
				u.addOuter(&e, w, part, parts)
			}
		}
	})
}

// addOuter adds w·eeᵀ to the rows of u that belong to one part.
func (u *Upper) addOuter(e *entries, w dd.Float, part, parts int) {
	const run = 64 // rows that stay together, so that cores share no cache line
	h, n := u.Diagonal.Len(), len(e.at)
	for k, i := range e.at {
		if parts > 1 && uint32(i/run)%uint32(parts) != uint32(part) {
			continue
		}
		alpha := e.values.At(k)
		if w.Hi != 1 {
			alpha = alpha.Mul(w)
		}
		if int(i) >= h {
			u.tailRow(int(i)).AddAt(e.fromTail(e.at[k:], h), alpha, e.values.Slice(k, n))
			continue
		}
		u.Diagonal.AddAt(e.at[k:k+1], alpha, e.values.Slice(k, n))
		if k+1 < n {
			index, values := u.row(int(i))
			locate(e.spare, index, e.at[k+1:])
			values.AddAt(e.spare[:n-k-1], alpha, e.values.Slice(k+1, n))
		}
	}
}
