// Package storage holds each form's matrices, either dense or by their non-zeros. The forms are
// written once, over what it provides, and cannot tell which they have.
package storage

import (
	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
)

// Gram is the precision form's matrix G = TᵀHᵀHT, where the prior's factor is L = TD.
type Gram interface {
	// Factorize factors DGD, with the ridge on each column that is not flat. If inPlace is true it
	// may consume G. The factor is usable only if its health is.
	Factorize(a linalg.Arithmetic, l *prior.Root, ridge dd.Float, roundoff []float64, inPlace bool) (Cholesky, accuracy.Health)
	// Scaled returns a copy of DGD, unless it is sparse.
	Scaled(a linalg.Arithmetic, l *prior.Root) (linalg.Matrix, bool)
}

// Cholesky is a factor of the precision form's matrix A = RᵀR. R may have more rows than A, in any
// order. Methods may overwrite their argument and return it.
type Cholesky interface {
	// Forward returns R⁻ᵀV, and Backward R⁻¹H.
	Forward(a linalg.Arithmetic, v linalg.Matrix) linalg.Matrix
	Backward(a linalg.Arithmetic, h linalg.Matrix) linalg.Matrix
	// Their twins take one vector, which stays in registers as a matrix does not.
	ForwardVector(a linalg.Arithmetic, v linalg.Vector, by Solver) linalg.Vector
	BackwardVector(a linalg.Arithmetic, h linalg.Vector, by Solver) linalg.Vector
	// ForwardColumns is Forward, but may leave out rows of zeros.
	ForwardColumns(a linalg.Arithmetic, v linalg.Columns) linalg.Matrix
	// Extra returns how many more rows R has than A.
	Extra() int
	// Cost returns the multiply-adds in one Forward.
	Cost() float64
	// LogDet returns the logarithm of the determinant of A/unit.
	LogDet(unit float64) float64
	// EachInverse visits each row of one triangle of A⁻¹: its diagonal, and other elements with
	// their columns. It reports whether that was all of them.
	EachInverse(a linalg.Arithmetic, visit RowVisitor) bool
	// Triangle returns R, if it is dense.
	Triangle() (linalg.Factor, bool)
	// Shortcuts returns nil for a dense factor.
	Shortcuts() Shortcuts
	Save(r *format.Posterior)
}

// Solver says what solves the diagonal blocks of a dense factor in float64.
type Solver bool

// A fit's mean is gonum's to solve. The kernels are faster, and do what is asked for again and again.
const (
	Gonum   Solver = false
	Kernels Solver = true
)

// RowVisitor takes part of row i of a symmetric matrix, and must not keep the slices.
type RowVisitor func(i int, diagonal dd.Float, columns []int32, values []float64)

// Shortcuts find variances at the cost of the non-zeros. A variance that they cannot give to eight
// digits is NaN.
type Shortcuts interface {
	// Diagonal returns that of A⁻¹.
	Diagonal(a linalg.Arithmetic) linalg.Vector
	// RowVariances returns the variance of b + x·θ for each row at unit noise, or of x·θ alone if
	// the totals given are not Centred.
	RowVariances(a linalg.Arithmetic, rows *sparse.Matrix, t *data.Totals) linalg.Vector
}

// Dense is a Gram, and once it is factored in place a Cholesky.
type Dense struct{ R linalg.Factor }

// Scaled implements Gram.
func (d *Dense) Scaled(a linalg.Arithmetic, l *prior.Root) (linalg.Matrix, bool) {
	m := a.CloneUpper(d.R.Matrix)
	m.ScaleSymmetric(l.Scales)
	return m, true
}

// Factorize implements Gram.
func (d *Dense) Factorize(a linalg.Arithmetic, l *prior.Root, ridge dd.Float, roundoff []float64, inPlace bool) (_ Cholesky, health accuracy.Health) {
	if !inPlace {
		d = &Dense{R: linalg.Factor{Matrix: a.CloneUpper(d.R.Matrix)}}
	}
	d.R.ScaleSymmetric(l.Scales)
	addRidge(d.R.Matrix, l, ridge)
	d.R, health = accuracy.Factorize(d.R.Matrix, roundoff)
	return d, health
}

func addRidge(m linalg.Matrix, l *prior.Root, ridge dd.Float) {
	for _, s := range l.Spans {
		if n := s.To - s.From; !s.Flat {
			m.View(s.From, s.From, n, n).AddDiagonal(ridge)
		}
	}
}

// Forward implements Cholesky.
func (d *Dense) Forward(_ linalg.Arithmetic, v linalg.Matrix) linalg.Matrix {
	d.R.SolveT(v)
	return v
}

// Backward implements Cholesky.
func (d *Dense) Backward(_ linalg.Arithmetic, h linalg.Matrix) linalg.Matrix {
	d.R.Solve(h)
	return h
}

// ForwardVector implements Cholesky.
func (d *Dense) ForwardVector(_ linalg.Arithmetic, v linalg.Vector, by Solver) linalg.Vector {
	if by == Gonum {
		d.R.ForwardMean(v)
	} else {
		d.R.SolveTVector(v)
	}
	return v
}

// BackwardVector implements Cholesky.
func (d *Dense) BackwardVector(_ linalg.Arithmetic, h linalg.Vector, by Solver) linalg.Vector {
	if by == Gonum {
		d.R.BackwardMean(h)
	} else {
		d.R.SolveVector(h)
	}
	return h
}

// ForwardColumns implements Cholesky.
func (d *Dense) ForwardColumns(a linalg.Arithmetic, v linalg.Columns) linalg.Matrix {
	return v.Solved(a, d.R)
}

// Extra implements Cholesky.
func (d *Dense) Extra() int { return 0 }

// Cost implements Cholesky.
func (d *Dense) Cost() float64 { return float64(d.R.Rows) * float64(d.R.Rows) }

// LogDet implements Cholesky.
func (d *Dense) LogDet(unit float64) float64 { return d.R.LogDet(unit) }

// EachInverse implements Cholesky.
func (d *Dense) EachInverse(a linalg.Arithmetic, visit RowVisitor) bool {
	inverse, columns := a.Inverse(d.R), linalg.Sequence(0, d.R.Rows)
	for i := range inverse.Rows {
		visit(i, inverse.At(i, i), columns[i+1:], inverse.Upper(i).Hi[1:])
	}
	return true
}

// Triangle implements Cholesky.
func (d *Dense) Triangle() (linalg.Factor, bool) { return d.R, true }

// Shortcuts implements Cholesky.
func (d *Dense) Shortcuts() Shortcuts { return nil }

// Save implements Cholesky.
func (d *Dense) Save(r *format.Posterior) { r.Factor = d.R.Matrix }
