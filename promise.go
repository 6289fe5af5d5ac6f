package blr

// This file keeps the promise of eight digits: it estimates the errors of a solution, judges them,
// and explains a refusal. docs/accuracy.md describes the method.

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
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

// checkRange refuses a noise variance so far from the prior's that their ratio cannot be used.
func (p *problem) checkRange() error {
	inRange := func(v float64) bool { return v >= 1e-280 && v <= 1e280 }
	least, most := p.cov.Range()
	switch ridge := p.ridge.Hi; {
	case p.cov.Kind != prior.Flat && !(inRange(ridge) && inRange(ridge/least) && inRange(ridge/most)):
		return fault.New(ErrIllConditioned, "NoiseVar and the variances in PriorCov differ by more than float64 can hold; change the units of x or y")
	case p.totals.Centred && !inRange(p.totals.Weight.Hi):
		return fault.Range("the sum of the weights")
	}
	return nil
}

// flaw is what keeps a solution from eight digits.
type flaw int

const (
	sound      flaw = iota
	collinear       // the factor itself
	roughPrior      // the last bits of a dense prior
	cancelling      // the mean or the penalty
	overflown
)

const (
	// exactFit is the share of the response's sum of squares below which a penalty that rounding
	// hides is taken for an exact fit, and not refused.
	exactFit = 1e-22
)

// adopt makes s the posterior's solution, and judges it.
func (p *Posterior) adopt(s solution) flaw {
	errs, n := s.errors, p.features()
	if !(errs.Variance <= accuracy.Tolerance) {
		return collinear
	}
	// Under a proper prior only a constant response fits exactly, since any coefficient is penalised.
	unmeasurable := p.arith.Precise() && p.cov.Kind == prior.Flat && errs.Penalty <= exactFit*p.responseSize()
	constant := p.totals.Dust[n] == 0 && errs.Penalty == 0
	p.exact = p.noise.Reference() && s.penalty.Hi <= 4*errs.Penalty && (unmeasurable || constant)
	if p.exact {
		// The noise is as small as can be told, but never zero, so that every result stays finite.
		s.penalty = dd.Of(max(s.penalty.Hi, cmp.Or(errs.Penalty, 1e-200)))
	}
	s.penalty = dd.Of(max(s.penalty.Hi, 0))
	p.solution = s
	p.variance, p.df = p.noise.Posterior(s.penalty.Hi, p.free())
	p.level = p.totals.MeanY()
	terms := 0.0
	if p.totals.Centred {
		p.level = p.level.Sub(s.theta.Dot(p.totals.MeanX()))
		for j, theta := range s.theta.Hi {
			terms += math.Abs(theta * p.totals.Mean.Hi[j])
		}
	}
	if !fault.Finite(p.level.Hi+errs.Mean+errs.Penalty+p.variance+floats.Sum(s.theta.Hi)) || p.noise.Unknown && p.variance < 1e-270 {
		return overflown
	}

	sd := math.Sqrt(p.variance)
	if p.cov.Kind == prior.Dense {
		rounding, loss := p.cov.Errors(p.arith, p.totals.Squares[:n], p.ridge.Hi)
		// What the prior leaves out moves the mean as far as the data pull against it.
		pull := min(1e3, math.Sqrt(1+accuracy.Ratio(s.penalty.Hi, p.variance*float64(n))))
		if rounding > accuracy.Tolerance || loss*pull > 5*accuracy.Tolerance {
			return roughPrior
		}
		errs.Mean += rounding * math.Sqrt(s.penalty.Hi) / 8
	}
	if p.arith.Precise() {
		least := p.leastRounding()
		if least > 1e-20 {
			// Sums taken in float64 cannot be taken again, so where NoiseVar understates the
			// scatter of the data, a mean is judged by that scatter.
			sd = max(sd, math.Sqrt(min(s.penalty.Hi, p.totals.Squares[n])/max(1, p.totals.Count)))
		}
		// Coefficients that are all zero have no relative digits, and that alone is no fault.
		if errs.Relative > 100*accuracy.Tolerance && errs.Variance > 1e6*least {
			return collinear
		}
	} else if errs.Relative > accuracy.Tolerance || errs.Relative*terms > 10*accuracy.Tolerance*max(sd, math.Abs(p.level.Hi)) {
		return cancelling
	}
	if !p.exact && !(errs.Mean <= accuracy.Tolerance*sd && p.keepsPenalty(errs.Penalty)) {
		return cancelling
	}
	return sound
}

// leastRounding returns the error that variances would have if the columns were orthogonal.
func (p *problem) leastRounding() float64 {
	least := p.arith.Unit()
	for j, square := range p.totals.Squares {
		least = max(least, min(1, accuracy.Ratio(p.totals.Dust[j], square)))
	}
	return least
}

// keepsPenalty reports whether the noise variance and the evidence can bear an error in the penalty.
func (p *Posterior) keepsPenalty(err float64) bool {
	share := accuracy.Ratio(err, p.variance)
	if p.noise.Unknown && !(share <= accuracy.Tolerance*p.df) {
		return false
	}
	tolerance, floor := accuracy.Tolerance, max(1, p.totals.Count/100)
	if p.arith.Precise() {
		tolerance *= 10 // there is nothing left to try
	}
	return share/2 <= tolerance*floor || share/2 <= tolerance*math.Abs(p.LogEvidence())
}

// explain turns a flaw into an error that says what to change.
func (p *Posterior) explain(f flaw) error {
	switch f {
	case overflown:
		return fault.Range("a coefficient or the response")
	case roughPrior:
		return fault.New(ErrIllConditioned, "PriorCov is singular but for rounding, and the data are precise enough to see that rounding; add a small multiple of the identity to it, or raise NoiseVar")
	case cancelling:
		return fault.New(ErrIllConditioned, "y, or x times PriorMean, is so large beside the noise that the residuals are lost to rounding%s; subtract the known part from y, or raise NoiseVar", p.history())
	}
	health := p.form.factored().Health
	if form, ok := p.form.(*woodbury); ok {
		rows := accuracy.Culprits(health.Weak)
		for i, contrast := range rows {
			rows[i] = form.helmert.Row(contrast)
		}
		if health.Amplified <= accuracy.Tolerance {
			return fault.New(ErrIllConditioned, "PriorCov is too vague beside NoiseVar for the Woodbury form; use a smaller prior variance, or lighter weights")
		}
		return fault.New(ErrIllConditioned, "rows %v of x are nearly combinations of others, and PriorCov is too vague beside NoiseVar to tell them apart; merge repeated rows, or use a smaller prior variance", rows)
	}
	columns := p.blame(health.Weak)
	switch {
	case p.cov.Kind == prior.Flat && p.free() < 0:
		return p.tooFewRows()
	case p.cov.Kind == prior.Flat && health.Amplified > 1e-3 && p.history() == "" && p.arith.Precise():
		return fault.New(ErrImproper, "%s, so a flat prior leaves their coefficients open; drop one, or use a proper prior such as Standardized", columns)
	}
	return fault.New(ErrIllConditioned, "%s, or nearly so%s, and PriorCov is too vague to settle their coefficients; drop one, centre or rescale them, or use a smaller prior variance", columns, p.history())
}

// blame names the columns behind a weak direction of the precision form.
func (p *Posterior) blame(weak []float64) string {
	if p.cov.Kind == prior.Dense {
		u := linalg.Float64.Vector(p.features())
		for _, k := range accuracy.Culprits(weak) {
			u.Hi[k] = 1 / math.Sqrt(p.form.factored().dust[k])
		}
		weak = p.cov.Colour(linalg.Float64, u).Hi
		for j := range weak {
			weak[j] *= math.Sqrt(p.totals.Squares[j])
		}
	}
	columns := accuracy.Culprits(weak)
	if p.cov.Kind == prior.Dense {
		return fmt.Sprintf("columns %v of x, as PriorCov mixes them, swamp the others or are linearly dependent", columns)
	}
	if len(columns) == 1 {
		return fmt.Sprintf("column %d of x is constant or vanishes", columns[0])
	}
	return fmt.Sprintf("columns %v of x are linearly dependent", columns)
}

// history says so if the sums carry far more rounding than their present size would give them.
func (p *Posterior) history() string {
	for j, dust := range p.totals.Dust {
		if dust > accuracy.Tolerance*1e-3*p.totals.Squares[j] {
			return " (the sums for " + data.ColumnName(j, p.features()) + " are mostly rounding, from underflow or from far larger rows since removed: rescale it, or start again from the rows that remain)"
		}
	}
	return ""
}
