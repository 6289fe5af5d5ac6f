package tune

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// curve is the objective as a function of the ridge, measured in units of about the trace.
//
// It holds T + floor·I factored from the bottom up. The factor at any larger ridge follows from
// that one without a subtraction, so float64 serves even if the reduction needed double-double.
type curve struct {
	Problem
	unit, norm, floor float64
	pivots, carries   []float64 // a row's pivot, and what it takes from the diagonal of the row above
	residual          float64   // the penalty at the floor, for tall data
	rounding          float64   // of the penalty, for tall data
	known             float64   // the penalty that known noise would lead one to expect
}

// trial is the curve at one ridge.
type trial struct {
	ridge, penalty float64
	variance       float64 // of the noise
	slope, push    float64 // the slope of the objective in log ridge, and that without the penalty's part
	inverse        float64 // the trace of (T + ridge·I)⁻¹
}

// reduce reports whether it found a floor.
func (c *curve) reduce(a linalg.Arithmetic) bool {
	p := &c.Problem
	_, exponent := math.Frexp(p.Trace)
	c.unit = math.Ldexp(1, exponent)
	if !p.Noise.Unknown {
		c.known = p.Noise.Var * p.Rows
	}
	p.Gram.ScaleUpper(dd.Of(1 / c.unit))
	rhs, size := p.RHS, max(p.Response, 1e-300)
	scale := dd.Of(size).Sqrt().Inv()
	if !p.Wide {
		scale, c.rounding = scale.Div(dd.Of(c.unit).Sqrt()), 10*a.Unit()*p.Response
	}
	rhs.Scale(scale)
	diagonal, couplings := a.Tridiagonal(p.Gram, rhs)
	couplings.Set(0, couplings.At(0).Mul(dd.Of(size)))

	n := diagonal.Len()
	c.pivots, c.carries = a.Floats(n), a.Floats(n)
	c.norm = max(2*slices.Max(diagonal.Hi), p.Largest/c.unit)
	// Dust in a summary can leave the matrix a little further from definite than rounding here does.
	for c.floor = 1e3 * a.Unit() * c.norm; c.floor < 1e-6; c.floor *= 100 {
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
			c.residual = max(0, p.Total.Sub(carry).Hi)
			return true
		}
	}
	return false
}

// at raises each pivot by the added ridge and by what the row below no longer takes.
func (c *curve) at(ridge float64) trial {
	t, added := trial{ridge: ridge}, ridge-c.floor
	var released, growth, reciprocal float64 // growth is the derivative of released
	for i := len(c.pivots) - 1; i >= 0; i-- {
		raise, rate := added+released, 1+growth
		reciprocal = 1 / (c.pivots[i] + raise)
		t.inverse += rate * reciprocal
		taken := c.carries[i] * reciprocal
		released, growth = taken*raise, taken*(c.pivots[i]*reciprocal)*rate
	}
	t.penalty = c.residual + released
	if c.Wide {
		solved := c.carries[0] * (c.pivots[0] * reciprocal)
		t.penalty, growth = ridge*solved, solved-ridge*growth
	}
	t.variance, _ = c.Noise.Posterior(t.penalty, c.Free)
	t.push = (float64(len(c.pivots)) - ridge*t.inverse) / 2
	if c.Balanced {
		t.push += 2*c.share(ridge) - 1
	}
	t.slope = t.push - ridge*growth/t.variance/2
	return t
}

// share returns h = s/(s + σ²), where s is the prior variance of x·θ averaged over the rows.
func (c *curve) share(ridge float64) float64 { return 1 / (1 + c.odds(ridge)) }

func (c *curve) odds(ridge float64) float64 { return c.Rows * ridge * (c.unit / c.Trace) }

// objective errs low, so that a maximum made of rounding cannot beat a real one.
func (c *curve) objective(t trial) float64 {
	var logDet dd.LogSum
	released := 0.0
	for i := len(c.pivots) - 1; i >= 0; i-- {
		raise := t.ridge - c.floor + released
		logDet.Add((c.pivots[i] + raise) / t.ridge)
		released = c.carries[i] * (raise / (c.pivots[i] + raise))
	}
	value := c.Noise.LogDensity(max(t.penalty+c.rounding, 1e-300), c.Free) - logDet.Value()/2
	if c.Balanced {
		value += math.Log(c.odds(t.ridge) * c.share(t.ridge) * c.share(t.ridge))
	}
	return value
}
