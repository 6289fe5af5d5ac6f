package linalg

import "github.com/blr/blr/internal/dd"

// Tridiagonal finds an orthogonal Q that makes T = QᵀGQ tridiagonal and Qᵀb a multiple of the
// first unit vector. It returns the diagonal of T, and the squares of the couplings: first ‖b‖²,
// then those of T's off-diagonal. It destroys g, whose elements must be of moderate size.
//
// gonum's Dsytrd cannot carry b along, and has no double-double form.
func (a Arithmetic) Tridiagonal(g Matrix, b Vector) (diagonal, couplings Vector) {
	diagonal, couplings = a.householder(g, b, Matrix{})
	couplings.Mul(couplings)
	return diagonal, couplings
}

// Tridiagonalize finds an orthogonal Q that makes T = QᵀGQ tridiagonal. Element i of offDiagonal
// is T[i−1][i], and element 0 is zero. It destroys g, whose elements must be of moderate size.
func (a Arithmetic) Tridiagonalize(g Matrix) (diagonal, offDiagonal Vector, q Reflectors) {
	q = Reflectors{a.Matrix(g.Rows, g.Rows)}
	diagonal, offDiagonal = a.householder(g, a.Vector(g.Rows), q.v)
	return diagonal, offDiagonal, q
}

// householder reduces G by one reflection for each row, of which the first maps b onto
// offDiagonal[0] times the first unit vector. It keeps the reflections in q, if that has rows.
func (a Arithmetic) householder(g Matrix, b Vector, q Matrix) (diagonal, offDiagonal Vector) {
	n := g.Rows
	diagonal, offDiagonal = a.Vector(n), a.Vector(n)
	g.Mirror()
	// Step k reflects by I − vvᵀ, so that G loses vwᵀ + wvᵀ. Each pass over G applies the last
	// step's update, held as the rows v, w, v, and forms Gv for this step's.
	steps := a.Matrix(6, n)
	last, this := steps.View(0, 0, 3, n), steps.View(3, 0, 3, n)
	this.Row(0).CopyFrom(b)
	height := 2 * block // of a band, which should stay in the cache for its three uses
	for k := range n {
		v, w, first := this.Row(0), this.Row(1), k&^(block-1)
		liveV, liveW := v.Slice(first, n), w.Slice(first, n)
		offDiagonal.Set(k, reflector(liveV, k-first))
		if q.Rows > 0 {
			q.Row(k).CopyFrom(v)
		}
		liveW.Clear()
		for top := first; top < n; top += height - top%height {
			end := min(n, top+height-top%height)
			band := g.View(top, top, end-top, n-top)
			band.AddTProduct(-1, last.View(0, top, 2, band.Rows), last.View(1, top, 2, band.Cols))
			w.Slice(top, end).addDots(1, band, v.Slice(top, n))
			if end < n {
				w.Slice(end, n).addCombination(1, g.View(top, end, band.Rows, n-end), v.Slice(top, end))
			}
		}
		w.Slice(first, k).Clear()
		liveW.Add(liveV.Dot(liveW).Mul(dd.Of(-0.5)), liveV)
		this.Row(2).CopyFrom(v)

		// Row k, once updated, is the next vector to reflect.
		next := last.Row(0)
		live := next.Slice(first, n)
		live.CopyFrom(g.Row(k).Slice(first, n))
		live.Add(v.At(k).Neg(), liveW)
		live.Add(w.At(k).Neg(), liveV)
		diagonal.Set(k, next.At(k))
		next.Slice(0, k+1).Clear()
		last, this = this, last
	}
	return diagonal, offDiagonal
}
