package linalg

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
)

// From these sides on, it is faster to reduce a matrix to a band first, with matrix products on
// every core. BenchmarkTridiagonal measures them.
const twoStageSide, preciseTwoStageSide = 900, 350

// Up to scalarSide, waiting on each of the kernels takes longer than the arithmetic.
const scalarSide = 14

// Tridiagonal finds an orthogonal Q that makes T = QᵀGQ tridiagonal and Qᵀb a multiple of the
// first unit vector. It returns the diagonal of T, and the squares of the couplings: first ‖b‖²,
// then those of T's off-diagonal. It destroys g, whose elements must be of moderate size.
//
// gonum's Dsytrd cannot carry b along, and has no double-double form.
func (a Arithmetic) Tridiagonal(g Matrix, b Vector) (diagonal, couplings Vector) {
	switch {
	case g.Rows >= twoStageSide || a.precise && g.Rows >= preciseTwoStageSide:
		diagonal, couplings = a.twoStages(g, b)
	case g.Rows <= scalarSide && !a.precise:
		diagonal, couplings = a.scalarHouseholder(g, b.Hi)
	default:
		diagonal, couplings = a.householder(g, b, Matrix{})
	}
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

// twoStages returns what householder does, up to signs, by way of a band matrix.
func (a Arithmetic) twoStages(g Matrix, b Vector) (diagonal, offDiagonal Vector) {
	length := a.reduceToBand(g, b)
	diagonal, offDiagonal = a.chaseBulges(g)
	offDiagonal.Set(0, length)
	return diagonal, offDiagonal
}

// householder reduces G by one reflection for each row, of which the first maps b onto
// offDiagonal[0] times the first unit vector. It keeps the reflections in q, if that has rows.
func (a Arithmetic) householder(g Matrix, b Vector, q Matrix) (diagonal, offDiagonal Vector) {
	n := g.Rows
	diagonal, offDiagonal = a.Vector(n), a.Vector(n)
	g.Mirror()
	g.clearPadding()
	// Step k reflects by I − vvᵀ, so that G loses vwᵀ + wvᵀ. Each pass over G applies the last
	// step's update, held as the rows v, w, v, and forms Gv for this step's.
	steps := a.Matrix(6, n)
	last, this := steps.View(0, 0, 3, n), steps.View(3, 0, 3, n)
	this.Row(0).CopyFrom(b)
	for k := range n {
		v, w, first := this.Row(0), this.Row(1), k&^(block-1)
		liveV, liveW := v.Slice(first, n), w.Slice(first, n)
		offDiagonal.Set(k, reflector(liveV, k-first))
		if q.Rows > 0 {
			q.Row(k).CopyFrom(v)
		}
		liveW.Clear()
		g.View(first, first, n-first, n-first).updateAndMultiply(last.View(0, first, 3, n-first), liveV, liveW)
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

// scalarHouseholder is householder for a small matrix in float64.
func (a Arithmetic) scalarHouseholder(g Matrix, b []float64) (diagonal, offDiagonal Vector) {
	n := g.Rows
	diagonal, offDiagonal = a.Vector(n), a.Vector(n)
	var vs, ws [scalarSide]float64
	for k, next := 0, b; k < n; k++ {
		v, w, square := vs[:n-k], ws[:n-k], 0.0
		for i := range v {
			v[i], w[i], square = next[i], 0, square+next[i]*next[i]
		}
		upper := func(i int) []float64 { return g.Hi[(k+i)*g.Stride+k:][:len(v)] }
		if square >= negligibleSquare {
			norm := math.Copysign(math.Sqrt(square), v[0])
			v[0], offDiagonal.Hi[k] = v[0]+norm, -norm
			tau, along := 1/(v[0]*norm), 0.0 // the reflection is I − τvvᵀ
			for i, x := range v {
				row := upper(i)
				sum := w[i] + row[i]*x
				for j := i + 1; j < len(row); j++ {
					sum, w[j] = sum+row[j]*v[j], w[j]+row[j]*x
				}
				w[i] = tau * sum
				along += w[i] * x
			}
			for i, x := range v {
				w[i] -= tau * along / 2 * x
			}
			for i, x := range v {
				for j, row, y := i, upper(i), w[i]; j < len(row); j++ {
					row[j] -= x*w[j] + y*v[j]
				}
			}
		}
		diagonal.Hi[k], next = upper(0)[0], upper(0)[1:]
	}
	return diagonal, offDiagonal
}

// updateAndMultiply subtracts vwᵀ + wvᵀ from the symmetric m, where update has the rows v, w, v,
// and adds the new mx to y. The blocks on the diagonal must be whole, and all padding zero.
func (m Matrix) updateAndMultiply(update Matrix, x, y Vector) {
	n := m.Rows
	if !m.Precise() {
		whole := wholeTiles(n)
		kernel.Reflect(m.Hi, m.Stride, update.Hi, update.Hi[update.Stride:], x.Hi[:whole], y.Hi[:whole])
		return
	}
	// Each band of rows stays in the cache for its three uses.
	for top := 0; top < n; top += block {
		end := min(n, top+block)
		band := m.View(top, top, end-top, n-top)
		band.AddTProduct(-1, update.View(0, top, 2, band.Rows), update.View(1, top, 2, band.Cols))
		y.Slice(top, end).addDots(1, band, x.Slice(top, n))
		y.Slice(end, n).addCombination(1, m.View(top, end, band.Rows, n-end), x.Slice(top, end))
	}
}
