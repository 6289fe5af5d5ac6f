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
	// Step k reflects by I − vvᵀ, so that G loses vwᵀ + wvᵀ. Each pass over G applies one step's
	// update, held as the rows (v, w) of left and (w, v) of right, and forms Gv for the next.
	left, right := a.Matrix(2, n), a.Matrix(2, n)
	v, w := a.Copy(b), a.Vector(n)
	for k := range n {
		tail := v.Slice(k, n)
		couplings.Set(k, reflector(tail))
		for top := k &^ (block - 1); top < n; top += block {
			rows := min(block, n-top)
			band := g.View(top, top, rows, n-top)
			band.AddTProduct(-1, left.View(0, top, 2, rows), right.View(0, top, 2, n-top))
			if k == 0 {
				band.View(0, 0, rows, rows).Mirror()
			}
			w.Slice(top, top+rows).addDots(1, band, v.Slice(top, n))
			w.Slice(top+rows, n).addCombination(1, band.View(0, rows, rows, n-top-rows), v.Slice(top, top+rows))
		}
		w.Slice(0, k).Clear()
		w.Add(tail.Dot(w.Slice(k, n)).Mul(dd.Of(-0.5)), v)
		left.Row(0).CopyFrom(v)
		left.Row(1).CopyFrom(w)
		right.Row(0).CopyFrom(w)
		right.Row(1).CopyFrom(v)
		w.Clear()

		tail.CopyFrom(g.Upper(k))
		tail.Add(left.At(0, k).Neg(), right.Row(0).Slice(k, n))
		tail.Add(left.At(1, k).Neg(), right.Row(1).Slice(k, n))
		diagonal.Set(k, v.At(k))
		v.Set(k, dd.Float{})
	}
	return diagonal, couplings
}

// reflector returns ‖x‖², and replaces x by the v for which I − vvᵀ maps x onto the first axis.
func reflector(x Vector) dd.Float {
	square := x.Dot(x)
	if square.Hi < 1e-200 {
		x.Clear()
		return dd.Float{}
	}
	norm := square.Sqrt()
	if x.Hi[0] < 0 {
		norm = norm.Neg()
	}
	head := x.At(0).Add(norm)
	x.Set(0, head)
	x.Scale(head.Mul(norm).Sqrt().Inv())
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
