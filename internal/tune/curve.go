package tune

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// curve is the objective as a function of the ridge, measured in units of about the trace.
//
// It holds T + floor·I factored from the bottom up. The factor at any larger ridge follows from
// that one without a subtraction, so float64 serves even if the reduction needed double-double.
type curve struct {
	sizes
	wide, balanced bool
	noise          prior.Noise
	rows, df       float64
	signal         float64
	total          float64 // rᵀr
	response       float64 // the size of its terms

	unit, norm, floor float64
	pivots, carries   []float64 // a row's pivot, and what it takes from the diagonal of the row above
	residual          float64   // the penalized RSS at the floor, for tall data
	rounding          float64   // of the same
	placeholders      float64

	// The right-hand side is a multiple of the first unit vector, unless the reduction is shared.
	rhs, offDiagonal []float64
}

// trial is the curve at one ridge.
type trial struct {
	ridge, rss  float64
	variance    float64 // of the noise
	slope, push float64 // the slope of the objective in log ridge, and that without the RSS's part
	inverse     float64 // the trace of (T + ridge·I)⁻¹
}

func powerOfTwo(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, exponent)
}

// reduce makes the regression tridiagonal, and destroys it. If the ridge has no effect, it leaves
// the trace zero.
func (c *curve) reduce(a linalg.Arithmetic, r *regression) ending {
	switch {
	case !(r.trace <= accuracy.MaxVariance):
		return outOfRange
	case !(r.blur <= accuracy.Resolution):
		return unresolved
	case r.trace <= fadedShare*c.signal || r.trace < leastTrace:
		return found
	}
	c.sizes, c.wide, c.total, c.unit = r.sizes, r.Wide, r.total.Hi, powerOfTwo(r.trace)
	c.placeholders = float64(r.placeholders)
	r.Gram.ScaleUpper(dd.Of(1 / c.unit))
	size := max(c.response, accuracy.Underflow)
	scale := dd.Of(size).Sqrt().Inv()
	if !c.wide {
		scale = scale.Div(dd.Of(c.unit).Sqrt())
	}
	r.rhs.Scale(scale)
	diagonal, couplings := a.Tridiagonal(r.Gram, r.rhs)
	couplings.Set(0, couplings.At(0).Mul(dd.Of(size)))
	return c.findFloor(a, diagonal, couplings, r.total)
}

// findFloor factors T at the least ridge that its rounding allows.
func (c *curve) findFloor(a linalg.Arithmetic, diagonal, couplings linalg.Vector, total dd.Float) ending {
	// The first floor is this multiple of the rounding. Roundoff in a summary can leave the matrix
	// further from definite, so it is raised in steps, up to where it would bias the search.
	const firstFloor, floorStep, highestFloor, rssMargin = 1e3, 100, 1e-6, 10
	n := diagonal.Len()
	c.pivots, c.carries = a.Floats(n), a.Floats(n)
	c.norm = max(2*slices.Max(diagonal.Hi), c.largest/c.unit)
	if !c.wide {
		c.rounding = rssMargin * a.Unit() * c.response
	}
	for c.floor = firstFloor * a.Unit() * c.norm; c.floor < highestFloor; c.floor *= floorStep {
		var carry dd.Float
		i := n - 1
		for ; i >= 0; i-- {
			pivot := diagonal.At(i).Add(dd.Of(c.floor)).Sub(carry)
			if !(pivot.Hi > 0) {
				break
			}
			carry = couplings.At(i).Div(pivot)
			c.pivots[i], c.carries[i] = pivot.Hi, carry.Hi
		}
		if i < 0 {
			c.residual = max(0, total.Sub(carry).Hi)
			return found
		}
	}
	return unresolved
}

// at raises each pivot by the added ridge and by what the row below no longer takes.
func (c *curve) at(ridge float64) trial {
	added := ridge - c.floor
	var inverse, released, growth, reciprocal float64 // growth is the derivative of released
	var form, formSlope, passed, passedSlope float64
	for i := len(c.pivots) - 1; i >= 0; i-- {
		raise, rate := added+released, 1+growth
		reciprocal = 1 / (c.pivots[i] + raise)
		inverse += rate * reciprocal
		taken := c.carries[i] * reciprocal
		released, growth = taken*raise, taken*(c.pivots[i]*reciprocal)*rate
		if c.rhs != nil {
			// Elimination gives the form bᵀ(T + ridge·I)⁻¹b, and its derivative.
			b := c.rhs[i] - passed
			x := b * reciprocal
			xSlope := -(passedSlope + x*rate) * reciprocal
			form, formSlope = form+b*x, formSlope+b*xSlope-passedSlope*x
			passed, passedSlope = c.offDiagonal[i]*x, c.offDiagonal[i]*xSlope
		}
	}
	if c.rhs == nil {
		form, formSlope = c.carries[0]*(c.pivots[0]*reciprocal), -growth
	}
	t := trial{ridge: ridge, inverse: inverse}
	switch {
	case c.wide:
		t.rss, growth = ridge*form, form+ridge*formSlope
	case c.rhs == nil:
		t.rss = c.residual + released
	default:
		t.rss, growth = max(0, c.total-form/c.unit), -formSlope/c.unit
	}
	t.variance, _ = c.noise.Posterior(t.rss, c.df)
	if c.placeholders > 0 {
		t.inverse -= c.placeholders / (c.largest/c.unit + ridge)
	}
	t.push = c.edf(&t) / 2
	if c.balanced {
		t.push += 2*c.share(ridge) - 1
	}
	t.slope = t.push - ridge*growth/t.variance/2
	return t
}

// edf returns the effective number of coefficients.
func (c *curve) edf(t *trial) float64 {
	return float64(len(c.pivots)) - c.placeholders - t.ridge*t.inverse
}

// share returns h = s/(s + σ²), where s is the prior variance of x·θ averaged over the rows.
func (c *curve) share(ridge float64) float64 { return 1 / (1 + c.odds(ridge)) }

func (c *curve) odds(ridge float64) float64 { return c.rows * ridge * (c.unit / c.signal) }

// objective errs low, so that a maximum made of rounding cannot beat a real one.
func (c *curve) objective(t trial) float64 {
	var logDet dd.LogSum
	released := 0.0
	for i := len(c.pivots) - 1; i >= 0; i-- {
		raise := t.ridge - c.floor + released
		logDet.Add((c.pivots[i] + raise) / t.ridge)
		released = c.carries[i] * (raise / (c.pivots[i] + raise))
	}
	value := c.noise.LogDensity(max(t.rss+c.rounding, accuracy.Underflow), c.df) - logDet.Value()/2
	if c.placeholders > 0 {
		value += c.placeholders * math.Log1p(c.largest/c.unit/t.ridge) / 2
	}
	if c.balanced {
		value += math.Log(c.odds(t.ridge) * c.share(t.ridge) * c.share(t.ridge))
	}
	return value
}
