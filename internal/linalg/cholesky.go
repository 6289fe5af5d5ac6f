package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
)

// Factor is the upper triangular R of a Cholesky factorization RᵀR. Whatever lies below its
// diagonal is ignored.
type Factor struct{ Matrix }

const (
	leafSide  = 16  // the largest block that gonum factors; beyond it, the tile kernel is faster
	panelSide = 128 // the most rows that are eliminated at once
)

// split returns the size of the leading block of a matrix of side n.
func split(n int) int { return min(padded(n/2), panelSide) }

// Cholesky overwrites the symmetric matrix m with its factor, and returns the number of pivots
// that are known to be positive. If that is less than the side, only the columns up to and
// including the next are meaningful; in double-double, that next is the one that failed.
func (m Matrix) Cholesky() (Factor, int) {
	n := m.Rows
	if n <= leafSide {
		return Factor{m}, m.factorLeaf()
	}
	k := split(n)
	top, done := m.View(0, 0, k, k).Cholesky()
	if done < k {
		return Factor{m}, done
	}
	panel, rest := m.View(0, k, k, n-k), m.View(k, k, n-k, n-k)
	top.SolveT(panel)
	rest.AddSymmetric(-1, panel, panel)
	_, done = rest.Cholesky()
	return Factor{m}, k + done
}

func (m Matrix) factorLeaf() int {
	if !m.Precise() && m.Rows > 0 {
		// Potrf promises nothing of the matrix when it fails, so the whole block is in doubt.
		if _, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: m.Rows, Stride: m.Stride, Data: m.Hi}); !ok {
			return 0
		}
		return m.Rows
	}
	for k := range m.Rows {
		pivot := m.At(k, k)
		if !(pivot.Hi > 0) {
			return k
		}
		row := m.Upper(k)
		row.Scale(pivot.Sqrt().Inv())
		for i := 1; i < row.Len(); i++ {
			m.Upper(k+i).Add(row.At(i).Neg(), row.Slice(i, row.Len()))
		}
	}
	return m.Rows
}

// Part returns the diagonal block [from, to).
func (r Factor) Part(from, to int) Factor { return Factor{r.View(from, from, to-from, to-from)} }

// LogDet returns the logarithm of the determinant of RᵀR/unit.
func (r Factor) LogDet(unit float64) float64 {
	var sum dd.LogSum
	scale := 1 / math.Sqrt(unit)
	for i := range r.Rows {
		sum.Add(r.Hi[i*r.Stride+i] * scale)
	}
	return 2 * sum.Value()
}

// Update turns R into the factor of RᵀR + sign·vvᵀ by plane rotations, destroying v. The sign is
// ±1, and the result must be positive definite.
func (r Factor) Update(sign float64, v Vector) {
	if r.Precise() {
		r.updateDD(sign, v)
		return
	}
	for k, next := 0, v.Hi[0]; k < r.Cols; k++ {
		x, row, after := next, r.Hi[k*r.Stride:][:r.Cols], min(k+1, r.Cols-1)
		if next = v.Hi[after]; x == 0 {
			continue
		}
		pivot := row[k]
		square := pivot*pivot + sign*x*x
		inverse := math.Sqrt(square) * (1 / square) // the two slow operations overlap
		c, s := pivot*inverse, x*inverse
		next = c*next - s*row[after] // so that the next rotation need not wait for the kernel
		// Rotating from the start of the block keeps loads and stores whole and aligned. What it
		// does to the earlier elements of v and to the lower triangle does not matter.
		from := k &^ (block - 1)
		kernel.Rotate(row[from:], v.Hi[from:], c, sign*s, -s)
	}
}

func (r Factor) updateDD(sign float64, v Vector) {
	scratch := DoubleDouble.Borrow()
	defer scratch.Release()
	saved := scratch.Vector(r.Cols)
	for k := range v.Hi {
		row, tail := r.Upper(k), v.Slice(k, r.Cols)
		pivot, x := row.At(0), tail.At(0)
		signed := x.Mul(dd.Of(sign))
		inverse := pivot.Mul(pivot).Add(signed.Mul(x)).Sqrt().Inv()
		c := pivot.Mul(inverse)
		saved.CopyFrom(row)
		row.Scale(c)
		row.Add(signed.Mul(inverse), tail)
		tail.Scale(c)
		tail.Add(x.Mul(inverse).Neg(), saved)
	}
}

// Pivots returns the diagonal of R, rounded.
func (r Factor) Pivots(a Arithmetic) []float64 { return a.Diagonal(r.Matrix) }

// Precise reports whether R is double-double.
func (r Factor) Precise() bool { return r.gap != 0 }
