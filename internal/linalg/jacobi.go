package linalg

import (
	"math"

	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

const (
	// eigenbasisRows is the number of rows from which a start from the eigenbasis saves time.
	// BenchmarkOrthogonalize measures it.
	eigenbasisRows = 12
	// jacobiGroup is how many rows are paired with as many others while both stay in the cache.
	jacobiGroup = 16
	// maxSweeps is a guard. Even from a cold start, a dozen sweeps are enough.
	maxSweeps = 60
	// orthogonalCosine is a little above the rounding in an inner product of unit vectors.
	orthogonalCosine = 1e-14
)

// Orthogonalize rotates the rows of the float64 matrix m until they are orthogonal, which leaves
// each an eigenvector of mᵀm whose squared norm is its eigenvalue. This is one-sided Jacobi: unlike
// a tridiagonal method, it finds small eigenvalues to full relative accuracy beside large ones.
// Starting from that method's answer leaves it a sweep or two to do.
func (m Matrix) Orthogonalize() {
	if m.Rows >= eigenbasisRows {
		m.rotateToEigenbasis()
	}
	groups := (m.Rows + jacobiGroup - 1) / jacobiGroup
	turned := make([]bool, groups)
	squares := make([]float64, m.Rows)
	work := 2 * float64(m.Rows) * jacobiGroup * float64(m.Cols)
	for range maxSweeps {
		for i := range squares {
			squares[i] = m.Row(i).Dot(m.Row(i)).Hi
		}
		// The pairs of groups whose indices have one sum, modulo their number, share no row.
		for sum := range groups {
			parallel.For(groups, work, func(g int) {
				h := (sum - g + groups) % groups
				for i := g * jacobiGroup; g <= h && i < min((g+1)*jacobiGroup, m.Rows); i++ {
					for j := max(i+1, h*jacobiGroup); j < min((h+1)*jacobiGroup, m.Rows); j++ {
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
	if math.Abs(cross) <= orthogonalCosine*math.Sqrt(squares[i])*math.Sqrt(squares[j]) {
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
