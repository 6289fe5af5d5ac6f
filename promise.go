package blr

// The judgement that keeps the promise of eight digits, which docs/accuracy.md states.

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/prior"
)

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
	outOfRange      // a magnitude
)

// adopt makes s the posterior's solution, and judges it.
func (p *Posterior) adopt(s solution) flaw {
	errs := &s.errors
	if !(errs.Variance <= accuracy.Tolerance) {
		return collinear
	}
	if p.exact = p.fitsExactly(&s); p.exact {
		// The noise is as small as can be told, but never zero, so that every result stays finite.
		s.penalty = dd.Of(max(s.penalty.Hi, cmp.Or(errs.Penalty, 1e-200)))
	}
	s.penalty = dd.Of(max(s.penalty.Hi, 0))
	p.solution, p.level = s, p.totals.MeanY()
	p.variance, p.df = p.noise.Posterior(s.penalty.Hi, p.free())
	if p.totals.Centred {
		p.level = p.level.Sub(s.theta.Dot(p.totals.MeanX()))
	}
	if !fault.Finite(p.level.Hi+errs.Mean+errs.Penalty+p.variance+floats.Sum(s.theta.Hi)) || p.noise.Unknown && p.variance < 1e-270 {
		return outOfRange
	}
	if p.cov.Kind == prior.Dense {
		rounding, loss := p.cov.Errors(p.arith, p.totals.Squares[:p.features()], p.ridge.Hi)
		// What the prior's factor leaves out moves the mean as far as the data pull against it.
		pull := min(1e3, math.Sqrt(1+accuracy.Ratio(s.penalty.Hi, p.variance*float64(p.features()))))
		if rounding > accuracy.Tolerance || loss*pull > 5*accuracy.Tolerance {
			return roughPrior
		}
		errs.Mean += rounding * math.Sqrt(s.penalty.Hi) / 8
	}
	if p.arith.Precise() {
		return p.judgeLastResort(errs)
	}
	return p.judgeFloat64(errs)
}

// fitsExactly reports whether the noise has no prior, and the residuals are too small to measure.
// Under a proper prior only a constant response is such, since any coefficient is penalised.
func (p *problem) fitsExactly(s *solution) bool {
	if !p.noise.Reference() || s.penalty.Hi > 4*s.errors.Penalty {
		return false
	}
	constant := p.totals.Dust[p.features()] == 0 && s.errors.Penalty == 0
	return constant || p.arith.Precise() && p.cov.Kind == prior.Flat && s.errors.Penalty <= 1e-22*p.responseSize()
}

// judgeFloat64 can afford to ask for more than the promise: that the coefficients and the
// intercept be accurate beside their own sizes, however wide their distributions are.
func (p *Posterior) judgeFloat64(errs *accuracy.Estimate) flaw {
	sd, terms := math.Sqrt(p.variance), 0.0
	for j, theta := range p.theta.Hi {
		terms += math.Abs(theta * p.totals.Mean.Hi[j])
	}
	if errs.Relative > accuracy.Tolerance || errs.Relative*terms > 10*accuracy.Tolerance*max(sd, math.Abs(p.level.Hi)) {
		return cancelling
	}
	return p.judgeSolution(errs, sd, accuracy.Tolerance)
}

func (p *Posterior) judgeLastResort(errs *accuracy.Estimate) flaw {
	// This is the error that variances would have if the columns were orthogonal.
	least := p.arith.Unit()
	for j, square := range p.totals.Squares {
		least = max(least, min(1, accuracy.Ratio(p.totals.Dust[j], square)))
	}
	// Coefficients that are all zero have no relative digits, and that alone is no fault.
	noEffect := accuracy.Weighted(p.totals.Squares, p.theta.Hi) <= 1e-24*p.totals.Squares[p.features()]
	if errs.Relative > 100*accuracy.Tolerance && errs.Variance > 1e6*least && !noEffect {
		return collinear
	}
	sd := math.Sqrt(p.variance)
	if least > 1e-20 {
		// A summary's float64 sums cannot be taken again, so where NoiseVar understates the
		// scatter of the data, a mean is judged by that scatter.
		sd = max(sd, math.Sqrt(min(p.penalty.Hi, p.totals.Squares[p.features()])/max(1, p.totals.Count)))
	}
	return p.judgeSolution(errs, sd, 10*accuracy.Tolerance)
}

// judgeSolution holds the means to the noise's sd, and the penalty to what the noise variance and
// the evidence can bear.
func (p *Posterior) judgeSolution(errs *accuracy.Estimate, sd, evidenceTolerance float64) flaw {
	share := accuracy.Ratio(errs.Penalty, p.variance)
	mean := errs.Mean <= accuracy.Tolerance*sd
	noise := !p.noise.Unknown || share <= accuracy.Tolerance*p.df
	evidence := share/2 <= evidenceTolerance*max(1, p.totals.Count/100) || share/2 <= evidenceTolerance*math.Abs(p.LogEvidence())
	if p.exact || mean && noise && evidence {
		return sound
	}
	return cancelling
}
