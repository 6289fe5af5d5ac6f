package tune

// The search over one ridge. One orthogonal reduction makes the Gram matrix tridiagonal, after which
// the evidence and its slope cost O(n) at any ridge. The slope is scanned over the whole range,
// since there can be several maxima.

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

const (
	scanStep   = 2      // between the ridges at which the slope is scanned
	leastTrace = 1e-250 // below it, the least ridge that is tried would underflow
	// A Gram matrix that is this small a share of the signal has been forgotten, and says nothing.
	fadedShare = 1e-30

	// Without the balancing term, a ridge of this many times the trace is as good as infinity.
	unbalancedTop = 1e8

	// The objective has levelled off towards zero noise if the fit leaves less than closeShare of the
	// response, and the slope at a ridge levelSpan times smaller is under levelSlope.
	closeShare, levelSpan, levelSlope = 1e-6, 16, 0.01
	// The noise is zero if the fit at the least ridge leaves less than this share of the response.
	zeroShare = 1e-12
	// A column within this factor of the least ridge may hide a maximum below it.
	hiddenSpan = 1e4
	// At zero noise the ridge is this multiple of the Gram matrix's rounding, so that the fit keeps
	// its digits. The trace stands for that matrix, up to safeSpread times its smallest column.
	safeRidge, safeSpread = 1e11, 1e6
)

// scan tunes block k, and reports whether the system is dense enough for that.
func (s *Search) scan(k int, extra []fit.Extra) (outcome, bool) {
	p := s.System.Untuned()
	a := p.Arith.Borrow()
	defer a.Release()
	c := curve{noise: p.Noise, df: s.df, rows: p.Totals.Count, signal: p.Signal[k], balanced: s.Balanced, response: p.ResponseSize(&s.Response)}
	var ending ending
	if s.Shared != nil && extra == nil {
		ending = s.Shared.start(a, &c, s)
	} else if r, ok := newRegression(a, s.System); ok {
		r.setResponse(a, p, &s.Response)
		r.integrate(a, p, extra)
		ending = c.reduce(a, &r)
	} else {
		return outcome{}, false
	}
	out := outcome{ending: ending, rss: s.Response.Total.Hi}
	ridge := c.signal / c.rows
	if ending == found && c.trace > 0 {
		var best trial
		best, out.ending = c.search(a)
		ridge, out.rss = best.ridge*c.unit, best.rss
		if best.rss <= collapsedShare*s.Response.Total.Hi {
			out.rank = c.rank(best)
		}
	}
	out.Ridges = ridges(p, []int{k}, []float64{1 / ridge}, extra)
	return out, true
}

// search returns the best ridge, in the curve's unit.
func (c *curve) search(a linalg.Arithmetic) (trial, ending) {
	floor, unit := c.at(c.floor), a.Unit()
	best, atFloor := c.maximum(floor)
	// An objective that levels off towards zero noise has maxima made of rounding alone.
	if c.noise.Reference() && best.rss <= closeShare*c.total {
		atFloor = atFloor || c.at(max(c.floor, best.ridge/levelSpan)).slope < levelSlope
	}
	switch {
	case !a.Precise():
		blurred := func(t trial) bool { return unit*c.norm*t.inverse > accuracy.Resolution }
		// Eigenvalues lost in the rounding may hide a better maximum below the floor.
		hidden := blurred(floor) && (floor.slope < 0 || c.smallest < hiddenSpan*c.floor*c.unit)
		expected := best.rss + c.noise.DF*c.noise.Var
		if !c.noise.Unknown {
			expected += c.noise.Var * c.rows
		}
		cancelled := !c.wide && unit*c.response > accuracy.Resolution*expected
		if atFloor || hidden || blurred(best) || cancelled {
			return best, unresolved
		}
	case atFloor && c.noise.Reference() && floor.rss <= zeroShare*c.total:
		return c.at(max(c.floor, safeRidge*unit*min(c.trace, safeSpread*c.smallest)/c.unit)), zeroNoise
	case atFloor:
		return best, unresolved
	}
	return best, found
}

// rank returns the effective number of columns, or zero if a smaller ridge would raise it.
func (c *curve) rank(t trial) float64 {
	if c.edf(new(c.at(max(c.floor, t.ridge/levelSpan))))-c.edf(&t) > unshrunk {
		return 0
	}
	return c.edf(&t)
}

// maximum returns the best of the local maxima and the ends of the range.
func (c *curve) maximum(floor trial) (best trial, atFloor bool) {
	const flatSlope, plateau = 1e-6, 1e-9 // on a plateau, rounding makes maxima of its own
	peaks := make([]trial, 0, 2)          // there are seldom more
	top := unbalancedTop * c.trace / c.unit
	if c.balanced {
		// The slope is at most edf/2 + 2h − 1, where edf < trace/ridge and h < signal/(rows·ridge).
		top = max(scanStep*c.floor, (c.trace/2+2*c.signal/c.rows)/c.unit)
	}
	high := c.at(top)
	if high.slope >= 0 {
		peaks = append(peaks, high)
	}
	for high.ridge > c.floor && !c.risesTo(high, floor) {
		low := c.at(max(c.floor, high.ridge/scanStep))
		if low.slope > 0 && high.slope <= 0 {
			peaks = append(peaks, c.root(low, high))
		}
		high = low
	}
	best, atFloor = floor, true
	highest := math.Inf(-1)
	if floor.slope <= flatSlope {
		highest = c.objective(floor)
		highest += plateau * (1 + math.Abs(highest))
	} else if len(peaks) == 1 {
		return peaks[0], false
	}
	for _, peak := range peaks {
		if value := c.objective(peak); value > highest {
			best, highest, atFloor = peak, value, false
		}
	}
	return best, atFloor
}

// risesTo reports whether the slope is sure to be positive all the way from the floor to t. What
// pushes it up only grows at smaller ridges, and the penalized RSS is concave, which bounds the rest:
// by its rise over the least noise variance, or by itself over its own.
func (c *curve) risesTo(t, floor trial) bool {
	return t.slope > 0 && floor.slope > 0 && (t.push*floor.variance > t.rss-floor.rss || 2*t.push*t.variance > t.rss)
}

// root finds where the slope changes sign, by regula falsi with Anderson and Björck's rule.
func (c *curve) root(a, b trial) trial {
	const mostSteps, leastStep = 60, 1e-12 // bisection would need fewer, and rounding allows no less
	for i := 0; i < mostSteps && b.slope != 0; i++ {
		step := b.slope * (b.ridge - a.ridge) / (b.slope - a.slope)
		if !(math.Abs(step) > leastStep*b.ridge) {
			break
		}
		next := c.at(b.ridge - step)
		if shrink := 1 - next.slope/b.slope; shrink > 1 {
			a = b
		} else if shrink > 0 {
			a.slope *= shrink
		} else {
			a.slope /= 2
		}
		b = next
	}
	return b
}
