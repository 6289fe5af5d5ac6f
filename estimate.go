package blr

// Each form's estimate of the rounding in its solution. Package accuracy explains dust.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// estimate follows from the penalty being a quadratic form in (θ, 1): its error is the dust,
// weighted by their squares.
func (f *precision) estimate(a linalg.Arithmetic, s solution) accuracy.Estimate {
	t := &f.totals
	dust := t.Dust[f.features()] + accuracy.Weighted(t.Dust, s.theta.Hi) +
		f.unit*(f.responseSize()+accuracy.Weighted(f.sizes, s.u.Hi))
	// The coefficients' size is taken both with the columns scaled alike and as they are, when
	// the faintest column has the largest error.
	var faintest, length float64
	for j, theta := range s.theta.Hi {
		square, damped := t.Squares[j], t.Squares[j]+f.ridge.Hi/f.cov.Variance(j)
		if spread := square / damped / damped; spread > faintest {
			faintest = spread
		}
		length += theta * theta
	}
	scaled := accuracy.Weighted(t.Squares, s.theta.Hi)
	relative := f.Amplified * math.Sqrt(max(accuracy.Ratio(dust, scaled), accuracy.Ratio(dust*faintest, length))/f.unit)
	if a.Precise() && relative > accuracy.Tolerance {
		// Before that bound refuses a fit, see where some rounding would really go.
		relative = 0
		for trial := range 3 {
			shift := f.cov.Colour(a, f.apply(a, accuracy.Probe(a, f.dust, trial)))
			shift.Scale(dd.Of(10 * math.Sqrt(dust)))
			relative = max(relative, math.Sqrt(max(accuracy.Ratio(accuracy.Weighted(t.Squares, shift.Hi), scaled), accuracy.Ratio(shift.Dot(shift).Hi, length))))
		}
	}
	return accuracy.Estimate{Variance: f.Amplified, Mean: math.Sqrt(f.Amplified) * math.Sqrt(dust), Relative: relative, Penalty: dust}
}

// estimateRefined follows a pass that found residuals of the given norm. Each is one short sum,
// which rounds far less than a sum over the rows.
func (f *precision) estimateRefined(old accuracy.Estimate, residual float64) accuracy.Estimate {
	rounding := math.Sqrt(f.unit) * math.Sqrt(old.Penalty) / 8
	mean := rounding + math.Sqrt(f.Amplified*f.unit)*residual + f.Amplified*old.Mean
	return accuracy.Estimate{
		Variance: old.Variance,
		Mean:     mean,
		Relative: old.Relative * accuracy.Ratio(mean, old.Mean),
		Penalty:  (2*residual+rounding)*rounding + f.Amplified*old.Mean*old.Mean,
	}
}

// estimate follows from the error δM·α that rounding leaves in Mα = r.
func (f *woodbury) estimate(alpha linalg.Vector, s solution) accuracy.Estimate {
	norm := func(v linalg.Vector) float64 { return floats.Norm(v.Hi, 2) }
	var largest, total, weighted float64
	for i, dust := range f.dust {
		largest, total = max(largest, dust), total+dust
		weighted = math.Hypot(weighted, math.Sqrt(dust)*alpha.Hi[i])
	}
	ridge, response := f.ridge.Hi, f.arith.Unit()*math.Sqrt(f.responseSize())
	// This is the rounding of v − Zᵀw, beside the least that the data leave of v. A row of float64
	// values lies either in the span of the data, where that enters squared, or 1e-17 outside it.
	left := math.Sqrt(f.Amplified * total / ridge)
	return accuracy.Estimate{
		Variance: f.Amplified + min(left, left*left+1e17*math.Sqrt(f.Amplified*f.arith.Unit())),
		Mean:     math.Sqrt(largest)*weighted + response,
		Relative: accuracy.Ratio(math.Sqrt(f.Amplified)*weighted, math.Sqrt(s.u.Dot(s.u).Hi)) + accuracy.Ratio(response, norm(f.r)),
		Penalty:  ridge*weighted*weighted + 2*ridge*norm(alpha)*response,
	}
}
