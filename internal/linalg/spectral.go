package linalg

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

// Tridiagonal finds an orthogonal Q that makes T = QᵀGQ tridiagonal and Qᵀb a multiple of the
// first unit vector. It returns the diagonal of T, and the squares of the couplings: first ‖b‖²,
// then those of T's off-diagonal. It destroys g, whose elements must be of moderate size.
//
// gonum's Dsytrd cannot carry b along, and has no double-double form.
func (a Arithmetic) Tridiagonal(g Matrix, b Vector) (diagonal, couplings Vector) {
	n := g.Rows
	diagonal, couplings = a.Vector(n), a.Vector(n)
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
		couplings.Set(k, reflector(liveV, k-first))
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
	return diagonal, couplings
}

// reflector returns ‖x‖², and replaces x by the v for which I − vvᵀ maps x onto axis k.
func reflector(x Vector, k int) dd.Float {
	square := x.Dot(x)
	if square.Hi < 1e-200 {
		x.Clear()
		return dd.Float{}
	}
	norm := square.Sqrt()
	if x.Hi[k] < 0 {
		norm = norm.Neg()
	}
	head := x.At(k).Add(norm)
	scale := head.Mul(norm).Sqrt().Inv()
	x.Scale(scale)
	x.Set(k, head.Mul(scale))
	return square
}

// Orthogonalize rotates the rows of the float64 matrix m until they are orthogonal, which leaves
// each an eigenvector of mᵀm whose squared norm is its eigenvalue. This is one-sided Jacobi: unlike
// a tridiagonal method, it finds small eigenvalues to full relative accuracy beside large ones.
func (m Matrix) Orthogonalize() {
	const group, maxSweeps = 16, 60
	groups := (m.Rows + group - 1) / group
	turned := make([]bool, groups)
	squares := make([]float64, m.Rows)
	work := 2 * float64(m.Rows) * group * float64(m.Cols)
	for range maxSweeps {
		for i := range squares {
			squares[i] = m.Row(i).Dot(m.Row(i)).Hi
		}
		// The pairs of groups whose indices have one sum, modulo their number, share no row.
		for sum := range groups {
			parallel.For(groups, work, func(g int) {
				h := (sum - g + groups) % groups
				for i := g * group; g <= h && i < min((g+1)*group, m.Rows); i++ {
					for j := max(i+1, h*group); j < min((h+1)*group, m.Rows); j++ {
						turned[g] = m.orthogonalizePair(squares, i, j) || turned[g]
					}
				}
			})
		}
		settled := true
		for g := range turned {
			settled, turned[g] = settled && !turned[g], false
		}
		if settled {
			return
		}
	}
}

func (m *Matrix) orthogonalizePair(squares []float64, i, j int) (turned bool) {
	x, y := m.Row(i).Hi, m.Row(j).Hi
	cross := kernel.Dot(x, y)
	if math.Abs(cross) <= 1e-14*math.Sqrt(squares[i])*math.Sqrt(squares[j]) {
		return false
	}
	zeta := (squares[j] - squares[i]) / (2 * cross)
	t := math.Copysign(1/(math.Abs(zeta)+math.Hypot(1, zeta)), zeta)
	c := 1 / math.Sqrt(1+t*t)
	kernel.Rotate(x, y, c, -c*t, c*t)
	if before := min(squares[i], squares[j]); math.Abs(t*cross) > before/2 {
		squares[i], squares[j] = kernel.Dot(x, x), kernel.Dot(y, y) // the update below would cancel
	} else {
		squares[i], squares[j] = squares[i]-t*cross, squares[j]+t*cross
	}
	return true
}
