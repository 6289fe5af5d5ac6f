package linalg

import (
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

// SolveT replaces B by R⁻ᵀB.
func (r Factor) SolveT(b Matrix) {
	switch n := r.Rows; {
	case b.isVector():
		r.solveTVector(b.Flat())
	case n > panelSide:
		top, rest := b.View(0, 0, panelSide, b.Cols), b.View(panelSide, 0, n-panelSide, b.Cols)
		r.Part(0, panelSide).SolveT(top)
		rest.AddTProduct(-1, r.View(0, panelSide, panelSide, n-panelSide), top)
		r.Part(panelSide, n).SolveT(rest)
	case b.Cols > patchRows && b.cost(float64(n*n/2)*float64(b.Cols)) >= parallel.Worthwhile:
		r.solveTShared(b)
	default:
		r.solveTPanel(b)
	}
}

func (r Factor) solveTShared(b Matrix) {
	parallel.Blocks(b.Cols, patchRows, parallel.Worthwhile, func(from, to int) {
		r.solveTPanel(b.View(0, from, b.Rows, to-from))
	})
}

// solveTPanel takes one tile's height of rows at a time: it subtracts the rows already solved,
// then substitutes within the tile.
func (r Factor) solveTPanel(b Matrix) {
	lanes := kernel.Lanes()
	job := product{c: b, a: r.Matrix, b: b, aRow: 1, aStep: r.Stride, sign: -1}
	for j := 0; j < b.Cols; j += patchRows {
		width := min(patchRows, (b.Cols-j+lanes-1)&-lanes)
		for i := 0; i < r.Rows; i += lanes {
			if i > 0 {
				job.tile(i, j, 0, width, i)
			}
			if b.Lo == nil {
				kernel.Substitute(width, r.Hi[i*r.Stride+i:], r.Stride, b.Hi[i*b.Stride+j:], b.Stride)
				continue
			}
			for k := i; k < min(i+lanes, r.Rows); k++ {
				r.substituteRow(b.View(0, j, b.Rows, width), k, i, k, true)
			}
		}
	}
}

// substituteRow solves for row k of B, given its rows [from, to).
func (r Factor) substituteRow(b Matrix, k, from, to int, transposed bool) {
	row := b.Row(k)
	for i := from; i < to; i++ {
		x := r.At(k, i)
		if transposed {
			x = r.At(i, k)
		}
		row.Add(x.Neg(), b.Row(i))
	}
	row.Scale(r.At(k, k).Inv())
}

// Solve replaces B by R⁻¹B.
func (r Factor) Solve(b Matrix) {
	switch n := r.Rows; {
	case b.isVector():
		r.solveVector(b.Flat())
	case n <= block:
		for k := n - 1; k >= 0; k-- {
			r.substituteRow(b, k, k+1, n, false)
		}
	default:
		k := split(n)
		top, rest := b.View(0, 0, k, b.Cols), b.View(k, 0, n-k, b.Cols)
		r.Part(k, n).Solve(rest)
		top.AddProduct(-1, r.View(0, k, k, n-k), rest)
		r.Part(0, k).Solve(top)
	}
}

func (r *Factor) solveTVector(v Vector) {
	n := r.Rows
	if v.Lo != nil {
		for k := range n {
			row := r.Upper(k)
			x := v.At(k).Div(row.At(0))
			v.Slice(k, n).Add(x.Neg(), row)
			v.Set(k, x)
		}
		return
	}
	for i := 0; i < n; i += block {
		end := min(i+block, n)
		x := v.Hi[i:end]
		for k := range x {
			row := r.Hi[(i+k)*r.Stride+i:][:len(x)]
			solved := x[k] * (1 / row[k]) // the division does not wait for x[k]
			x[k] = solved
			for j := k + 1; j < len(x); j++ {
				x[j] -= solved * row[j]
			}
		}
		if end < n {
			kernel.Combine(v.Hi[end:n], -1, r.Hi[i*r.Stride+end:], r.Stride, x)
		}
	}
}

func (r *Factor) solveVector(v Vector) {
	n := r.Rows
	if v.Lo != nil {
		for k := n - 1; k >= 0; k-- {
			known := v.Slice(k+1, n).Dot(r.Row(k).Slice(k+1, n))
			v.Set(k, v.At(k).Sub(known).Div(r.At(k, k)))
		}
		return
	}
	for i := padded(n) - block; i >= 0; i -= block {
		end := min(i+block, n)
		x := v.Hi[i:end]
		if end < n {
			kernel.Dots(x, -1, r.Hi[i*r.Stride+end:], r.Stride, v.Hi[end:n])
		}
		for k := len(x) - 1; k >= 0; k-- {
			row, rest := r.Hi[(i+k)*r.Stride+i:][:len(x)], x[k]
			for j := len(x) - 1; j > k; j-- {
				rest -= x[j] * row[j]
			}
			x[k] = rest * (1 / row[k])
		}
	}
}
