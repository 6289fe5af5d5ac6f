// Package tune finds the ridge ρ = σ²/λ that the evidence prefers.
//
// One orthogonal reduction makes the Gram matrix tridiagonal, after which the evidence and its
// slope cost O(n) at any ridge. The slope is scanned over the whole range, since there can be
// several maxima.
package tune

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// Problem is a ridge regression of r on Z, as either form holds it.
type Problem struct {
	Wide  bool
	Gram  linalg.Matrix // ZZᵀ if Wide, or else ZᵀZ; it is destroyed
	RHS   linalg.Vector // r if Wide, or else Zᵀr; so is this
	Total dd.Float      // rᵀr

	Trace    float64 // of the Gram matrix
	Largest  float64 // element of its diagonal
	Smallest float64 // squared norm of a column of Z, but for zero
	Response float64 // the size of the terms of Total
	Blur     float64 // the relative error that Whiten left

	Rows, Free float64
	Noise      prior.Noise
	// Balanced adds log h(1−h) to the log evidence, where h is the signal's share of the prior variance.
	Balanced bool
}

// Outcome says what a search found.
type Outcome int

// The outcomes.
const (
	Found      Outcome = iota
	ZeroNoise          // the objective rises all the way to a ridge of zero
	Unresolved         // the maximum may lie where the arithmetic cannot see
	OutOfRange         // the Gram matrix overflows or underflows
)

const (
	scanStep   = 2    // between the ridges at which the slope is scanned
	resolution = 1e-7 // the largest rounding of the objective at which a maximum is believed
)

// Ridge returns the best ridge. At ZeroNoise it returns the least that can safely be fitted.
func Ridge(a linalg.Arithmetic, p Problem) (float64, Outcome) {
	switch {
	case !(p.Trace <= 1e280) || p.Trace > 0 && p.Trace < 1e-250:
		return 0, OutOfRange
	case p.Blur > resolution:
		return 0, Unresolved
	case p.Trace <= 0:
		return 1, Found // no feature varies, so the ridge has no effect
	case p.Total.Hi == 0 && p.Noise.Reference():
		return p.Trace / p.Rows, ZeroNoise
	}
	c := curve{Problem: p}
	if !c.reduce(a) {
		return 0, Unresolved
	}
	floor, unit := c.at(c.floor), a.Unit()
	best, atFloor := c.maximum(floor)
	// An objective that levels off towards zero noise has maxima made of rounding alone.
	atFloor = atFloor || p.Noise.Reference() && best.penalty <= 1e-6*p.Total.Hi && c.at(max(c.floor, best.ridge/16)).slope < 0.01
	blurred := func(t trial) bool { return unit*c.norm*t.inverse > resolution }
	switch {
	case !a.Precise():
		// Eigenvalues lost in the rounding may hide a better maximum below the floor.
		hidden := blurred(floor) && (floor.slope < 0 || p.Smallest < 1e4*c.floor*c.unit)
		if atFloor || hidden || blurred(best) || !p.Wide && unit*p.Response > resolution*(best.penalty+p.Noise.DF*p.Noise.Var+c.known) {
			return 0, Unresolved
		}
	case atFloor && p.Noise.Reference() && floor.penalty <= 1e-12*p.Total.Hi:
		return max(c.floor*c.unit, 1e11*unit*min(p.Trace, 1e6*p.Smallest)), ZeroNoise
	case atFloor:
		return 0, Unresolved
	}
	return best.ridge * c.unit, Found
}

// maximum returns the best of the local maxima and the ends of the range.
func (c *curve) maximum(floor trial) (best trial, atFloor bool) {
	best, atFloor = floor, true
	highest := math.Inf(-1)
	if floor.slope <= 1e-6 {
		highest = c.objective(floor)
		highest += 1e-9 * (1 + math.Abs(highest)) // on a plateau, rounding makes maxima of its own
	}
	consider := func(peak trial) {
		if value := c.objective(peak); value > highest {
			best, highest, atFloor = peak, value, false
		}
	}
	// Under the balancing term no maximum lies above 4. Without it, 1e8 is as good as infinity.
	top := 1e8 * c.Trace / c.unit
	if c.Balanced {
		top = 4
	}
	high := c.at(top)
	if high.slope >= 0 {
		consider(high)
	}
	for high.ridge > c.floor && !c.risesTo(high, floor) {
		low := c.at(max(c.floor, high.ridge/scanStep))
		if low.slope > 0 && high.slope <= 0 {
			consider(c.root(low, high))
		}
		high = low
	}
	return best, atFloor
}

// risesTo reports whether the slope is sure to be positive all the way from the floor to t. What
// pushes it up only grows at smaller ridges, and the penalty is concave, which bounds the rest.
func (c *curve) risesTo(t, floor trial) bool {
	return t.slope > 0 && floor.slope > 0 && t.push*floor.variance > t.penalty-floor.penalty
}

// root finds where the slope changes sign, by regula falsi with Anderson and Björck's rule.
func (c *curve) root(a, b trial) trial {
	for i := 0; i < 60 && b.slope != 0; i++ {
		step := b.slope * (b.ridge - a.ridge) / (b.slope - a.slope)
		if !(math.Abs(step) > 1e-12*b.ridge) {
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
