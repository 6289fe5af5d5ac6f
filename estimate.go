package blr

// Each form's estimate of the rounding in its solution. Package accuracy defines a column's
// roundoff d, and the factor's bound κ = ‖EA⁻¹E‖ for E = diag(√d).

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// estimate follows from the penalized RSS being the least value of a quadratic form in (θ, −1).
//
// Its error is therefore the roundoff weighted by their squares, D = Σ dⱼθⱼ² + d_y. The equations
// for u are off by EΔ√D, where ‖Δ‖ is about one, so any mean vᵀu is off by vᵀA⁻¹EΔ√D. That is at
// most √(κD) times its standard deviation √(vᵀA⁻¹v). And Eu is off by κ√D, which gives Relative,
// and the error in the intercept's term mean·θ.
func (f *precision) estimate(a linalg.Arithmetic, y *data.Response, s *fit.Solution) accuracy.Estimate {
	t := &f.Totals
	roundoff := y.Roundoff + accuracy.Weighted(t.Roundoff, s.Theta.Hi) + f.unit*(f.ResponseSize(y)+accuracy.Weighted(f.sizes, s.U.Hi))
	// The coefficients' size is taken both with the columns scaled alike and as they are, when
	// the faintest column has the largest error.
	var faintest, reach float64
	for _, span := range f.L.Spans {
		ridge, means := f.Ridge.Hi, t.Mean.Hi
		if span.Flat {
			ridge = 0
		}
		for j, squares := span.From, t.Squares; j < span.To; j++ {
			damped := squares[j] + ridge
			if !span.Flat && !f.L.Identity() {
				damped = squares[j] + ridge/f.L.Variance(j)
			}
			if squares[j] > faintest*damped*damped {
				faintest = squares[j] / damped / damped
			}
			if means[j] != 0 && squares[j] > 0 {
				reach += means[j] / damped * means[j]
			}
		}
	}
	theta := linalg.Of(s.Theta.Hi)
	scaled, length := accuracy.Weighted(t.Squares, theta.Hi), theta.Dot(theta).Hi
	relative := f.RelErrBound * math.Sqrt(max(accuracy.Ratio(roundoff, scaled), accuracy.Ratio(roundoff*faintest, length))/f.unit)
	if a.Precise() && relative > accuracy.Tolerance {
		// Before that bound refuses a fit, see where some rounding would really go.
		const probes, margin = 3, 10
		sizes := a.With(linalg.Float64).Copy(linalg.Of(f.Roundoff))
		sizes.Sqrt()
		relative = 0
		for trial := range probes {
			shift := f.L.MulLVector(a, f.Apply(a, accuracy.Probe(a, sizes.Hi, trial)))
			shift.Scale(dd.Of(margin * math.Sqrt(roundoff)))
			relative = max(relative, math.Sqrt(max(accuracy.Ratio(accuracy.Weighted(t.Squares, shift.Hi), scaled), accuracy.Ratio(shift.Dot(shift).Hi, length))))
		}
	}
	return accuracy.Estimate{
		Variance:     f.RelErrBound,
		Mean:         math.Sqrt(f.RelErrBound) * math.Sqrt(roundoff),
		Relative:     relative,
		Intercept:    f.RelErrBound * math.Sqrt(roundoff/f.unit*reach),
		PenalizedRSS: roundoff,
	}
}

// estimateRefined follows a pass that found residuals of the given norm.
//
// The residuals are off by the rounding of their terms, whose size was D/unit. Their products with
// the columns are off by E√unit times that norm. And the step keeps the share κ of the old error.
func (f *precision) estimateRefined(old accuracy.Estimate, residual float64) accuracy.Estimate {
	rounding := math.Sqrt(f.unit) * math.Sqrt(old.PenalizedRSS) / accuracy.ShortSum
	mean := rounding + math.Sqrt(f.RelErrBound*f.unit)*residual + f.RelErrBound*old.Mean
	return accuracy.Estimate{
		Variance:     old.Variance,
		Mean:         mean,
		Relative:     old.Relative * accuracy.Ratio(mean, old.Mean),
		Intercept:    old.Intercept * accuracy.Ratio(mean, old.Mean),
		PenalizedRSS: (2*residual+rounding)*rounding + f.RelErrBound*old.Mean*old.Mean,
	}
}

// estimate follows from the error EΔEα that rounding leaves in Mα = r, where E is now over the rows.
//
// It is as if r were off by that much, and a change in r moves no mean by more than its norm times
// the mean's standard deviation. The RSS is ρrᵀα, and u = Zᵀα is off by √κ‖Eα‖.
func (f *woodbury) estimate(a linalg.Arithmetic, y *data.Response, alpha linalg.Vector, s *fit.Solution) accuracy.Estimate {
	norm := func(v linalg.Vector) float64 { return floats.Norm(v.Hi, 2) }
	var largest, total, weighted float64
	for i, d := range f.Roundoff {
		largest, total = max(largest, d), total+d
		weighted = math.Hypot(weighted, math.Sqrt(d)*alpha.Hi[i])
	}
	size := f.ResponseSize(y)
	for _, j := range f.L.Flat {
		size += f.Totals.Squares[j] * s.Theta.Hi[j] * s.Theta.Hi[j]
	}
	ridge, response := f.Ridge.Hi, a.Unit()*math.Sqrt(size)
	// This is the rounding of v − Zᵀw, beside the least that the data leave of v. A row of float64
	// values lies either in the span of the data, where that enters squared, or this far outside it.
	const leastOutside = 1e-17
	left := math.Sqrt(f.RelErrBound * total / ridge)
	e := accuracy.Estimate{
		Variance:     f.RelErrBound + min(left, left*left+math.Sqrt(f.RelErrBound*a.Unit())/leastOutside),
		Mean:         math.Sqrt(largest)*weighted + response,
		Relative:     accuracy.Ratio(math.Sqrt(f.RelErrBound)*weighted, math.Sqrt(s.U.Dot(s.U).Hi)) + accuracy.Ratio(response, norm(y.Vector)),
		PenalizedRSS: ridge*weighted*weighted + 2*ridge*norm(alpha)*response,
	}
	if len(f.L.Flat) > 0 {
		// The rounding of F is magnified by both factors, and meets the residuals. What the flat
		// columns add to a variance has the rounding of w at first order.
		both := math.Sqrt(f.RelErrBound * f.flat.RelErrBound)
		e.Variance = f.RelErrBound + left + both + f.flat.RelErrBound
		e.Mean += both * math.Sqrt(s.PenalizedRSS.Hi)
		e.Relative += both
	}
	return e
}
