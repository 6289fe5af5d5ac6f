package blrplot

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
)

var errNoValidation = fault.New(fault.ErrShape, "the validation is nil or empty")

// Residuals draws each leave-one-out error, over its scale; y is the response that was validated.
// Under a right model the cloud has no shape, and 95% of it lies between the dashed lines.
//
// The horizontal axis is x, such as one feature or the time. If x is nil it is the prediction,
// which suits only a model with some signal: leaving a row out moves the prediction away from it.
func Residuals(v *blr.Validation, x, y []float64) (*plot.Plot, error) {
	if v == nil || len(v.Predictions) == 0 {
		return nil, errNoValidation
	}
	n, c := len(v.Predictions), newCanvas("x", "scaled error")
	if x == nil {
		c.X.Label.Text = "leave-one-out prediction"
		for _, p := range v.Predictions {
			x = append(x, p.Observed.Mean)
		}
	}
	if len(x) != n || len(y) != n {
		return nil, fault.New(fault.ErrShape, "x has %d elements and y has %d, but there are %d predictions", len(x), len(y), n)
	}
	c.Title.Text = fmt.Sprintf("Misfit p = %.2g", v.Misfit)
	c.dots(points(n, func(i int) (float64, float64) {
		d := v.Predictions[i].Observed
		return x[i], (y[i] - d.Mean) / d.Scale
	}), blue)
	lo, hi := blr.Dist{Scale: 1, DF: v.Predictions[0].Observed.DF}.Interval(level)
	across := func(y float64) plotter.XYs { return plotter.XYs{{X: c.X.Min, Y: y}, {X: c.X.Max, Y: y}} }
	c.line(across(0), black, 0.5)
	c.line(across(lo), black, 0.5, 3, 3)
	c.line(across(hi), black, 0.5, 3, 3)
	return c.done()
}

// Calibration draws the share of responses inside their leave-one-out intervals against the
// probability of those intervals. Honest intervals follow the diagonal, mostly within its band.
func Calibration(v *blr.Validation) (*plot.Plot, error) {
	if v == nil || len(v.Predictions) == 0 {
		return nil, errNoValidation
	}
	const steps = 100
	c := newCanvas("probability of the interval", "share inside")
	chance := c.area(points(2*steps+1, func(i int) (float64, float64) {
		p := 1 - math.Abs(float64(i-steps))/steps
		reach := math.Copysign(1.96, float64(i-steps)) * math.Sqrt(p*(1-p)/float64(len(v.Predictions)))
		return p, min(1, max(0, p+reach))
	}), faded(black, 0.15))
	c.line(plotter.XYs{{}, {X: 1, Y: 1}}, black, 0.5, 3, 3)
	c.Legend.Add("observed", c.line(points(steps+1, func(i int) (float64, float64) {
		return float64(i) / steps, v.Coverage(float64(i) / steps)
	}), blue, 1.5))
	c.Legend.Add("within chance", chance)
	return c.done()
}
