package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

const (
	// epsilon is the spacing of float64 numbers at one.
	epsilon = 0x1p-52
	// leastEigenvalue, as a share of the largest, is the least that a tridiagonal method resolves
	// with some digits to spare. Below it the basis could mix rows of very different lengths, and
	// the rounding of the longer would swamp the shorter.
	leastEigenvalue = 1e-12
	// maxQRSteps bounds the steps for each eigenvalue, which are seldom more than three.
	maxQRSteps = 30
	// rotationCols is how many columns are rotated together: as many as the kernel holds in registers.
	rotationCols = 64
)

// rotateToEigenbasis multiplies the float64 matrix m on the left by the eigenvectors of mmᵀ, as a
// tridiagonal method finds them, unless that would lose the small eigenvalues. The cosine between
// two rows is then about ε·λmax/√(λᵢλⱼ).
func (m Matrix) rotateToEigenbasis() {
	gram := Float64.RowGram(m)
	squares := Float64.Diagonal(gram)
	if !resolved(squares) {
		return // the eigenvalues are spread at least as widely
	}
	gram.ScaleUpper(dd.Of(1 / floats.Sum(squares)))
	diagonal, offDiagonal, q := Float64.Tridiagonalize(gram)
	steps := diagonalize(diagonal.Hi, offDiagonal.Hi)
	if !resolved(diagonal.Hi) {
		return
	}
	q.MulT(m)
	// There are about as many rotations as elements of the Gram matrix, at four operations a column.
	parallel.Blocks(m.Cols, rotationCols, m.cost(4*float64(m.Rows)*float64(m.Rows)*float64(m.Cols)), func(from, to int) {
		for _, s := range steps {
			kernel.RotateRows(m.Hi[s.first*m.Stride+from:], m.Stride, to-from, s.cos, s.sin)
		}
	})
}

func resolved(eigenvalues []float64) bool {
	return slices.Min(eigenvalues) > leastEigenvalue*slices.Max(eigenvalues)
}

// rotations mix each row from first on with the next, in turn.
type rotations struct {
	first    int
	cos, sin []float64
}

// diagonalize replaces the diagonal d of a tridiagonal matrix of trace one by its eigenvalues, and
// returns the rotations that did so. It destroys e, where e[i] couples i−1 and i. This is the
// implicit QR method; gonum's Dsteqr would apply the rotations itself, on one core and unvectorised.
func diagonalize(d, e []float64) (steps []rotations) {
	for last := len(d) - 1; last > 0 && len(steps) < maxQRSteps*len(d); {
		first := last
		for first > 0 && math.Abs(e[first]) > epsilon*max(leastEigenvalue, math.Abs(d[first-1])+math.Abs(d[first])) {
			first--
		}
		if first == last {
			last--
		} else {
			steps = append(steps, qrStep(d, e, first, last))
		}
	}
	return steps
}

// qrStep makes one step with Wilkinson's shift on the rows from first to last.
func qrStep(d, e []float64, first, last int) rotations {
	r := rotations{first, make([]float64, 0, last-first), make([]float64, 0, last-first)}
	half := (d[last-1] - d[last]) / 2
	shift := d[last] - e[last]*e[last]/(half+math.Copysign(math.Hypot(half, e[last]), half))
	x, bulge := d[first]-shift, e[first+1]
	for k := first; k < last; k++ {
		square := x*x + bulge*bulge
		if square < negligibleSquare {
			break
		}
		length := math.Sqrt(square)
		c, s := x/length, bulge/length
		r.cos, r.sin = append(r.cos, c), append(r.sin, s)
		if k > first {
			e[k] = length
		}
		t := (d[k+1]-d[k])*s + 2*c*e[k+1]
		d[k], d[k+1], e[k+1] = d[k]+s*t, d[k+1]-s*t, c*t-e[k+1]
		if x = e[k+1]; k+1 < last {
			bulge, e[k+2] = s*e[k+2], c*e[k+2]
		}
	}
	return r
}
