// Package accuracy estimates what rounding has done to a fit.
//
// Rounding is described by dust: element (i, j) of a matrix A is off by about √(dust[i]·dust[j]).
// With E = diag(√dust), a variance xᵀA⁻¹x is then off by the fraction ‖EA⁻¹E‖ at most, which this
// package calls the amplified dust. One rule thus serves float64, double-double, and sums that
// have been added to and subtracted from for months.
package accuracy

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Tolerance is the largest estimated error that is accepted: a tenth of the promise.
const Tolerance = 1e-9

// Health describes a factorization.
type Health struct {
	// Amplified is the amplified dust. It is infinite if the matrix was not positive definite.
	Amplified float64
	// Weak is the direction that the matrix determines least well, in units of the dust.
	Weak []float64
}

// Factorize overwrites m with its Cholesky factor, and assesses it.
func Factorize(a linalg.Arithmetic, m linalg.Matrix, dust []float64) (linalg.Factor, Health) {
	r, done := m.Cholesky()
	if done == r.Rows {
		return r, Assess(a, r, dust)
	}
	// With a tiny pivot in place of the failed one, the weak direction names the cause.
	r.Set(done, done, dd.Of(math.Sqrt(dust[done])))
	health := Assess(a, r.Part(0, done+1), dust)
	health.Amplified, health.Weak[done] = math.Inf(1), math.Inf(1)
	return r, health
}

// Assess estimates the amplified dust of RᵀR by a step and a half of the power method, in O(n²).
func Assess(a linalg.Arithmetic, r linalg.Factor, dust []float64) Health {
	a, r.Matrix = a.With(linalg.Float64), r.In(linalg.Float64)
	e, v := a.Vector(r.Rows), Probe(a, dust[:r.Rows], 0)
	pivots := 0.0
	for i := range e.Hi {
		e.Hi[i] = math.Sqrt(dust[i])
		pivots = max(pivots, e.Hi[i]/r.At(i, i).Hi)
	}
	r.SolveT(v.Column())
	r.Solve(v.Column())
	v.Mul(e)
	first := v.Dot(v).Hi
	e.Mul(v)
	r.SolveT(e.Column())
	amplified := max(pivots*pivots, Ratio(e.Dot(e).Hi, first))
	if math.IsNaN(amplified) {
		amplified = math.Inf(1)
	}
	return Health{amplified, v.Hi}
}

// Probe returns √dust times numbers of size about one, in no pattern that data would share.
// Each trial has its own.
func Probe(a linalg.Arithmetic, dust []float64, trial int) linalg.Vector {
	v := a.Vector(len(dust))
	for i := range v.Hi {
		h := (uint64(i+1) + uint64(trial)<<32) * 0x9e3779b97f4a7c15
		x := float64(int64((h^h>>29)*0xbf58476d1ce4e5b9)) * 0x1p-63
		v.Hi[i] = math.Sqrt(dust[i]) * (x + math.Copysign(0.5, x))
	}
	return v
}

// Culprits returns the indices of the few largest elements of a weak direction, in order.
func Culprits(weak []float64) []int {
	const most = 8
	var order []int
	largest := 0.0
	for i, v := range weak {
		if math.IsInf(v, 0) {
			order = append(order, i)
		} else if !math.IsNaN(v) {
			largest = max(largest, math.Abs(v))
		}
	}
	for share := 1.0; share > 0.01; share /= 2 {
		for i, v := range weak {
			if v := math.Abs(v); len(order) < most && v <= share*largest && v > share*largest/2 {
				order = append(order, i)
			}
		}
	}
	slices.Sort(order)
	return order
}

// Estimate gives the errors of a solution.
type Estimate struct {
	Variance float64 // of any variance, relative to itself
	Mean     float64 // of any mean, in its standard deviations at unit noise
	Relative float64 // of the coefficients, relative to their own size
	Penalty  float64 // of the penalised sum of squares
}

// Weighted returns Σ weights[i]·v[i]².
func Weighted(weights, v []float64) (sum float64) {
	for i, x := range v {
		sum += weights[i] * x * x
	}
	return sum
}

// Ratio returns a/b, where 0/0 is 0.
func Ratio(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / b
}
