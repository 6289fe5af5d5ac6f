package accuracy

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Health describes the factorization of a matrix A with a given roundoff d.
//
// With E = diag(√d), rounding has changed A by EΔE, where ‖Δ‖ is about one. To first order that
// changes a variance xᵀA⁻¹x by (EA⁻¹x)ᵀΔ(EA⁻¹x), which is at most ‖EA⁻¹E‖ times the variance.
type Health struct {
	// RelErrBound is ‖EA⁻¹E‖. It is infinite if the matrix was not positive definite.
	RelErrBound float64
	// Weak is the direction that the matrix determines least well, times E. It is kept only if a
	// double-double factor's bound is over the Tolerance, for the error to name its cause.
	Weak []float64
}

// Usable reports whether the factor itself has kept its digits.
func (h *Health) Usable() bool { return h.RelErrBound <= Tolerance }

// Factorize overwrites m with its Cholesky factor, and assesses it.
func Factorize(m linalg.Matrix, roundoff []float64) (linalg.Factor, Health) {
	r, done := m.Cholesky()
	switch {
	case done == r.Rows:
		return r, Assess(r, roundoff)
	case !m.Precise():
		return r, Health{RelErrBound: math.Inf(1)} // double-double will say why
	}
	// With a tiny pivot in place of the failed one, the weak direction names the cause.
	r.Set(done, done, dd.Of(math.Sqrt(roundoff[done])))
	health := Assess(r.Part(0, done+1), roundoff[:done+1])
	if health.Weak == nil {
		health.Weak = make([]float64, done+1)
	}
	if health.RelErrBound = math.Inf(1); !(math.Abs(health.Weak[done]) > 0) {
		health.Weak[done] = math.Inf(1)
	}
	return r, health
}

// Triangle is a Cholesky factor, however it is stored.
type Triangle interface {
	SolveT(b linalg.Matrix)
	Solve(b linalg.Matrix)
	Pivots(a linalg.Arithmetic) []float64
	Precise() bool
}

// Assess estimates the health of RᵀR by a step and a half of the power method: three solves.
func Assess[T Triangle](r T, roundoff []float64) Health {
	a := linalg.Float64.Borrow()
	defer a.Release()
	pivots := r.Pivots(a)
	e := a.Copy(linalg.Of(roundoff[:len(pivots)]))
	e.Sqrt()
	v, worstPivot := Probe(a, e.Hi, 0), 0.0
	for i, pivot := range pivots {
		if e.Hi[i] > worstPivot*pivot {
			worstPivot = e.Hi[i] / pivot
		}
	}
	r.SolveT(v.Column())
	r.Solve(v.Column())
	v.Mul(e)
	first := v.Dot(v).Hi
	e.Mul(v)
	r.SolveT(e.Column())
	bound := max(worstPivot*worstPivot, Ratio(e.Dot(e).Hi, first))
	if math.IsNaN(bound) {
		bound = math.Inf(1)
	}
	if bound <= Tolerance || !r.Precise() {
		return Health{RelErrBound: bound}
	}
	return Health{bound, slices.Clone(v.Hi)}
}

// Probe returns the sizes times numbers of size about one, in no pattern that data would share.
// Each trial has its own.
func Probe(a linalg.Arithmetic, sizes []float64, trial int) linalg.Vector {
	v := a.Vector(len(sizes))
	for i := range v.Hi {
		h := (uint64(i+1) + uint64(trial)<<32) * 0x9e3779b97f4a7c15
		x := float64(int64((h^h>>29)*0xbf58476d1ce4e5b9)) * 0x1p-63
		v.Hi[i] = sizes[i] * (x + math.Copysign(0.5, x))
	}
	return v
}

// Culprits returns the indices of the few largest elements of a weak direction, in order.
func Culprits(weak []float64) []int {
	const most, leastShare = 8, 0.01 // more would not help a reader
	var order []int
	largest := 0.0
	for i, v := range weak {
		if math.IsInf(v, 0) && len(order) < most {
			order = append(order, i)
		} else if math.Abs(v) <= math.MaxFloat64 {
			largest = max(largest, math.Abs(v))
		}
	}
	for share := 1.0; share > leastShare; share /= 2 {
		for i, v := range weak {
			if v := math.Abs(v); len(order) < most && v <= share*largest && v > share*largest/2 {
				order = append(order, i)
			}
		}
	}
	slices.Sort(order)
	return order
}
