package fit

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
)

// Result is a factor and one response's solution. It never changes.
type Result struct {
	*Problem
	Form     Factor
	Response data.Response
	Solution

	Intercept    dd.Float
	NoiseVar, DF float64 // DF is zero if the noise is known
	Exact        bool    // the residuals are too small to measure

	centre dd.Float // meanEffect, if the rows were sparse, so that predicting one is not O(p)
	// The relative errors that come from the factor of a dense prior.
	priorRounding, priorTruncation float64
}

// NewResult is the one way to make a Result, for fits, streams and decoding alike. Whether it can
// be trusted is for Check to say.
func NewResult(f Factor, y data.Response, s Solution) (r Result) {
	r.Problem, r.Form, r.Response, r.Solution, r.Intercept = f.Base().Problem, f, y, s, y.Mean
	rss := max(s.PenalizedRSS.Hi, 0)
	if r.Exact = r.fitsExactly(); r.Exact {
		// The noise is as small as can be told, but never zero, so that every result stays finite.
		rss = max(rss, cmp.Or(s.Errors.PenalizedRSS, accuracy.Negligible))
	}
	r.PenalizedRSS = dd.Of(rss)
	r.NoiseVar, r.DF = r.Noise.Posterior(rss, r.ResidualDF())
	if r.Totals.Centred {
		r.Intercept = r.Intercept.Sub(s.Theta.Dot(r.Totals.Mean))
	}
	if f.Shortcuts() != nil {
		r.centre = r.meanEffect()
	}
	if r.L.Mixes() {
		r.priorRounding, r.priorTruncation = r.L.Errors(r.Arith, r.Totals.Squares, r.Ridge.Hi)
		r.Errors.Mean += r.priorRounding * math.Sqrt(rss) / accuracy.ShortSum
	}
	return r
}

// Solve returns the result for one response, and judges it. It asks for the rows only if it
// would pass over them again; there may be none.
func Solve(f Factor, y data.Response, rows func() *data.Rows) (Result, accuracy.Flaw) {
	base := f.Base()
	if !base.Usable() {
		return Result{Problem: base.Problem, Form: f}, accuracy.Collinear
	}
	return Judge(f, y, f.Solve(base.Arith, y), rows)
}

// Judge is the rest of Solve, given the solution from a factor that is Usable.
func Judge(f Factor, y data.Response, s Solution, rows func() *data.Rows) (Result, accuracy.Flaw) {
	r := NewResult(f, y, s)
	flaw := r.Check()
	if flaw != accuracy.Cancelling && !r.Exact {
		return r, flaw
	}
	if again := rows(); again != nil {
		if s, ok := f.Refine(again, y, r.Solution); ok {
			r = NewResult(f, y, s)
			flaw = r.Check()
		}
	}
	return r, flaw
}

const (
	// A sum of squares is too small to measure if it is within this multiple of its own error.
	unmeasurable = 4
	// That makes a fit exact only if the error is this small a share of the response, so that
	// rounding left by rows that have gone does not pass for one.
	exactShare = 1e-22
	// Coefficients whose effect is this small a share of the response are zero, to 12 digits.
	noEffectShare = 1e-24
	// What a dense prior's factor leaves out moves the mean as far as the data pull against the
	// prior, in its sds, up to this many.
	mostPull = 1e3
)

// fitsExactly reports whether the noise has no prior, and the residuals are too small to measure.
// Only flat coefficients can make such a fit, since any other is penalised.
func (r *Result) fitsExactly() bool {
	if !r.Noise.Reference() {
		return false
	}
	rounding := r.Errors.PenalizedRSS
	if spare := r.Form.Base().Spare * (rounding - r.Response.Roundoff); r.PenalizedRSS.Hi > unmeasurable*(rounding-spare) {
		return false
	}
	if constant := r.Response.Roundoff == 0 && rounding == 0; constant {
		return true
	}
	size, penalised := r.ResponseSize(&r.Response), 0.0
	for _, span := range r.L.Spans {
		for j := span.From; j < span.To && !span.Flat && r.U.Len() > 0; j++ {
			penalised += r.Totals.Squares[j] * r.L.Variance(j) * r.U.Hi[j] * r.U.Hi[j]
		}
	}
	return r.Arith.Precise() && len(r.L.Flat) > 0 && max(rounding, penalised) <= exactShare*size
}

// Finite reports whether every figure is in range.
func (r *Result) Finite() bool {
	const leastNoise = accuracy.MinVariance / accuracy.Tolerance / 0.1 // so that its own error is in range
	sum := r.Intercept.Hi + r.Errors.Mean + r.Errors.PenalizedRSS + r.NoiseVar + r.DF + floats.Sum(r.Theta.Hi)
	return fault.Finite(sum) && !(r.Noise.Unknown && r.NoiseVar < leastNoise)
}

// Check returns what keeps the result from eight digits, if anything.
func (r *Result) Check() accuracy.Flaw {
	if !(r.Errors.Variance <= accuracy.Tolerance) {
		return accuracy.Collinear
	}
	if !r.Finite() {
		return accuracy.OutOfRange
	}
	if r.L.Mixes() {
		pull := min(mostPull, math.Sqrt(1+accuracy.Ratio(r.PenalizedRSS.Hi, r.NoiseVar*float64(r.Features()))))
		if r.priorRounding > accuracy.Tolerance || r.priorTruncation*pull > accuracy.Promise/2 {
			return accuracy.RoughPrior
		}
	}
	t := &r.Totals
	report := accuracy.Report{Estimate: r.Errors, NoiseVar: r.NoiseVar, DF: r.DF, Rows: t.Count, Exact: r.Exact, LogEvidence: r.LogEvidence}
	if !r.Arith.Precise() {
		terms := 0.0
		for j, theta := range r.Theta.Hi {
			terms += math.Abs(theta * t.Mean.Hi[j])
		}
		return report.Float64(r.Intercept.Hi, terms)
	}
	least := max(r.Arith.Unit(), min(1, accuracy.Ratio(r.Response.Roundoff, r.Response.Squares)))
	for j, square := range t.Squares {
		least = max(least, min(1, accuracy.Ratio(t.Roundoff[j], square)))
	}
	scatter := min(r.PenalizedRSS.Hi, r.Response.Squares) / max(1, t.Count)
	return report.LastResort(least, scatter, accuracy.Weighted(t.Squares, r.Theta.Hi) <= noEffectShare*r.Response.Squares)
}

// LogEvidence returns the log density of the response.
func (r *Result) LogEvidence() float64 {
	logDet := r.Form.LogDet() - r.Totals.LogWeight
	if r.Totals.Centred {
		logDet += math.Log(r.Totals.Weight.Hi)
	}
	return r.Noise.LogDensity(r.PenalizedRSS.Hi, r.ResidualDF()) - logDet/2
}
