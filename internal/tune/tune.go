// Package tune finds the ridges that the evidence prefers.
//
// With one block to tune, a scan finds the global maximum. With several, or a sparse factor,
// Newton's method climbs to one. Relevance then gives single columns a variance of their own.
package tune

import (
	"errors"
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
)

// Search is the tuning of one response.
type Search struct {
	System   fit.System
	Response data.Response
	Rows     func() *data.Rows // returns nil for a summary
	// Balanced adds log h(1−h) + ½Σ log(sₖ/s) to the log evidence, where s is the prior variance
	// of x·θ, sₖ is block k's part of it, and h = s/(s + σ²).
	Balanced bool
	// Shared, if not nil, is the reduction that a scan starts from.
	Shared *Reduction

	df    float64 // the residual degrees of freedom, less any rows that are copies
	close bool    // the best fit leaves next to nothing of the response
}

// ending says how a search ended.
type ending int

const (
	found       ending = iota
	zeroNoise          // the objective rises all the way to a ridge of zero
	unresolved         // the maximum may lie where the arithmetic cannot see
	outOfRange         // the Gram matrix overflows or underflows
	unconverged        // Newton's method ran out of steps
)

type outcome struct {
	fit.Ridges
	ending
	rss  float64
	rank float64 // of the columns, if the ridge is too small to shrink any of them; otherwise zero
}

// Solver returns the result at some ridges. If last is true, the system will not be used again.
type Solver func(r fit.Ridges, last bool) (*fit.Result, error)

// Tune returns the result at the best ridges. Where the fit is all but exact, and those would lose
// its digits, they are raised to about the least that keep them.
func (s *Search) Tune(solve Solver) (*fit.Result, error) {
	ridges, err := s.from(fit.Ridges{})
	if err != nil {
		return nil, err
	}
	adjustable := s.close && s.Balanced && s.System.Untuned().Arith.Precise()
	r, err := solve(ridges, !adjustable)
	for k := 0; k < accuracy.MostRaises && adjustable && errors.Is(err, fault.ErrIllConditioned); k++ {
		ridges.Ridge.Hi *= accuracy.RidgeRaise
		r, err = solve(ridges, false)
	}
	return r, err
}

// from holds any extra variances as they are, and starts from the rest if they are set.
func (s *Search) from(start fit.Ridges) (fit.Ridges, error) {
	p := s.System.Untuned()
	if s.df == 0 {
		s.df = p.ResidualDF()
	}
	if !s.Balanced && p.Noise.Reference() && s.df <= 1 {
		return start, fit.TooFewRows(p.Totals.Count, p.Totals.Count-s.df+2) // one row cannot tell signal from noise
	}
	best := s.maximize(start)
	if honest := s.honestDF(&best); honest < s.df {
		s.df = honest
		best = s.maximize(start)
	}
	switch s.close = best.rss <= zeroShare*s.Response.Total.Hi; {
	case best.ending == outOfRange:
		return start, fault.Range("x, times the prior's standard deviations,")
	case best.ending == unresolved:
		return start, s.explain()
	case best.ending == unconverged:
		return start, fault.New(fault.ErrIllConditioned, "the search for the blocks' variances did not converge; merge blocks that say the same thing, or set their variances and use TuneNone")
	case best.ending == zeroNoise && !s.Balanced:
		return start, fault.New(fault.ErrImproper, "the evidence is greatest at zero noise, where intervals mean nothing; use TuneScale")
	}
	return best.Ridges, nil
}

// explain says why no maximum could be resolved. Flat columns may be dependent at any ridges.
func (s *Search) explain() error {
	if p := s.System.Untuned(); len(p.L.Flat) > 0 && p.Arith.Precise() {
		f := s.System.Factorize(p.Arith, s.neutral(), false)
		if _, flaw := fit.Solve(f, s.Response, s.Rows); flaw == accuracy.Collinear {
			return f.Explain()
		}
	}
	return fault.New(fault.ErrIllConditioned, "the best scale for PriorCov is too large beside the noise to be found; use Standardized if the columns differ greatly in size, or Flat")
}

// active lists the blocks that there is anything to tune in.
func active(p *fit.Problem) (blocks []int) {
	for k, signal := range p.Signal {
		if signal != 0 {
			blocks = append(blocks, k)
		}
	}
	return blocks
}

func (s *Search) maximize(start fit.Ridges) outcome {
	p := s.System.Untuned()
	blocks, rss := active(p), s.Response.Total.Hi
	for _, k := range blocks {
		if !(p.Signal[k] <= accuracy.MaxVariance && p.Signal[k] >= leastTrace) {
			return outcome{ending: outOfRange}
		}
	}
	switch {
	case len(blocks) == 0:
		return outcome{Ridges: s.neutral(), rss: rss}
	case rss == 0 && p.Noise.Reference():
		return outcome{Ridges: s.neutral(), ending: zeroNoise}
	case len(blocks) == 1:
		if out, ok := s.scan(blocks[0], start.Extra); ok {
			return out
		}
	}
	return s.newton(blocks, start)
}

// ridges returns those that give the listed blocks these variances, as multiples of σ². In any other
// block that is not flat, a coefficient of unit variance moves y as much as a typical row's noise.
func ridges(p *fit.Problem, blocks []int, variances []float64, extra []fit.Extra) fit.Ridges {
	idle, largest := p.Totals.Count/p.Totals.Weight.Hi, 0.0
	if !fault.Finite(idle) {
		idle = 1
	}
	for _, v := range variances {
		largest = max(largest, v)
	}
	if largest == 0 {
		largest = idle
	}
	r := fit.Ridges{Ridge: dd.Of(1 / largest), Extra: extra}
	if len(p.L.Spans) == 1 && (len(blocks) == 0 || variances[0] > 0) {
		return r
	}
	r.Factors = make([]float64, len(p.L.Spans))
	for k, span := range p.L.Spans {
		if r.Factors[k] = idle / largest; span.Flat {
			r.Factors[k] = 1
		}
	}
	for i, k := range blocks {
		r.Factors[k] = variances[i] / largest
	}
	return r
}

// even returns the variances at which the blocks share equally in a signal as large as the noise.
func even(p *fit.Problem, blocks []int) []float64 {
	variances := make([]float64, len(blocks))
	for i, k := range blocks {
		variances[i] = p.Totals.Count / (float64(len(blocks)) * p.Signal[k])
	}
	return variances
}

func (s *Search) neutral() fit.Ridges {
	p := s.System.Untuned()
	return ridges(p, active(p), even(p, active(p)), nil)
}

const (
	// The noise has collapsed if it leaves less than this share of the response, which is as much as
	// copies of a row would leave if their y had been rounded to two or three digits.
	collapsedShare = 1e-4
	// Short of zero noise, it takes a rank of this share of the rows to show copies, and not just
	// features that are smooth.
	copiesShare = 0.25
	// The ridge shrinks no column if it takes less than this from their effective number.
	unshrunk = 0.1
)

// honestDF returns the degrees of freedom with copied rows counted once. Wide data fit any response
// exactly, so that repeated rows are the only sign of zero noise, and are more likely copies.
func (s *Search) honestDF(best *outcome) float64 {
	p := s.System.Untuned()
	if !s.Balanced || !p.Noise.Unknown || best.ending > zeroNoise || !(best.rss <= collapsedShare*s.Response.Total.Hi) {
		return s.df
	}
	varying, rank := p.Totals.Varying(), math.Round(best.rank)
	if float64(varying) >= p.Totals.Count && rank >= 1 && (best.ending == zeroNoise || rank >= copiesShare*s.df) {
		return rank
	}
	if rows := s.Rows(); best.ending == zeroNoise && rows != nil {
		most := min(rows.Count, varying)
		if distinct := rows.Distinct(most); distinct < most {
			return max(1, p.ResidualDF()-float64(rows.Count-distinct))
		}
	}
	return s.df
}
