package blrplot

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
	"github.com/blr/blr/internal/fault"
)

// Curve says how to draw a model of one input. The zero value suits a straight line.
type Curve struct {
	// Basis made the features from the input. If it is not set, the input is the one feature.
	Basis *basis.Basis
	// From and To are the range to draw. If they are equal, it is the range of the data.
	From, To float64
	// Draws is the number of curves to draw from the posterior, at most 1,000.
	Draws int
	// Src is their source. Nil gives the same curves every time.
	Src rand.Source
}

// Fit draws the data, the posterior mean, its 95% credible band, and the 95% band for a new
// observation. The data may be empty if the curve has a range.
func Fit(post *blr.Posterior, x, y []float64, curve Curve) (*plot.Plot, error) {
	if post == nil {
		return nil, errNoPosterior
	}
	grid, features, err := curve.grid(x, y)
	if err != nil {
		return nil, err
	}
	predictions, err := post.PredictRows(nil, features)
	if err != nil {
		return nil, err
	}
	trace := func(at func(i int) float64) plotter.XYs {
		return points(len(grid), func(i int) (float64, float64) { return grid[i], at(i) })
	}
	band := func(of func(blr.Prediction) blr.Dist) plotter.XYs {
		back := trace(func(i int) float64 { return of(predictions[i]).Quantile((1 - level) / 2) })
		slices.Reverse(back)
		return append(trace(func(i int) float64 { return of(predictions[i]).Quantile((1 + level) / 2) }), back...)
	}

	c := newCanvas("x", "y")
	observed := c.area(band(func(p blr.Prediction) blr.Dist { return p.Observed }), faded(blue, 0.15))
	latent := c.area(band(func(p blr.Prediction) blr.Dist { return p.Latent }), faded(blue, 0.3))
	c.dots(points(len(x), func(i int) (float64, float64) { return x[i], y[i] }), black)
	src := cmp.Or[rand.Source](curve.Src, rand.NewPCG(1, 2))
	var sampled *plotter.Line
	for range curve.Draws {
		theta, intercept := append(post.Rand(nil, src), 0), features.RawMatrix().Cols
		sampled = c.line(trace(func(i int) float64 {
			return floats.Dot(features.RawRowView(i), theta[:intercept]) + theta[intercept]
		}), faded(amber, 0.8), 0.6)
	}
	c.Legend.Left = predictions[0].Latent.Mean <= predictions[len(grid)-1].Latent.Mean // the emptier corner
	c.Legend.Add("mean", c.line(trace(func(i int) float64 { return predictions[i].Latent.Mean }), blue, 1))
	c.Legend.Add("95% credible", latent)
	c.Legend.Add("95% predictive", observed)
	if sampled != nil {
		c.Legend.Add("draws", sampled)
	}
	return c.done()
}

// grid checks the arguments, and returns the inputs to draw at and their features.
func (c Curve) grid(x, y []float64) (grid []float64, features *mat.Dense, err error) {
	if err := cmp.Or(fault.AllFinite("x", x), fault.AllFinite("y", y)); err != nil {
		return nil, nil, err
	}
	if c.From == c.To && len(x) > 0 {
		c.From, c.To = floats.Min(x), floats.Max(x)
	}
	switch {
	case len(x) != len(y):
		return nil, nil, fault.New(fault.ErrShape, "x has %d elements, but y has %d", len(x), len(y))
	case !(c.From < c.To) || !fault.Finite(c.To-c.From):
		return nil, nil, fault.New(fault.ErrValue, "there is no range to draw from %v to %v; set From and To", c.From, c.To)
	case c.Draws < 0 || c.Draws > 1000:
		return nil, nil, fault.New(fault.ErrValue, "Draws is %d; it must lie between 0 and 1,000", c.Draws)
	}
	grid = floats.Span(make([]float64, 1000), c.From, c.To)
	features, err = cmp.Or(c.Basis, new(basis.Linear(1))).Matrix(mat.NewVecDense(len(grid), grid))
	return grid, features, err
}

func points(n int, at func(i int) (x, y float64)) plotter.XYs {
	xys := make(plotter.XYs, n)
	for i := range xys {
		xys[i].X, xys[i].Y = at(i)
	}
	return xys
}
