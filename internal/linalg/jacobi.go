package linalg

import (
	"math"

	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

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
