package blrplot

import (
	"cmp"
	"math/rand/v2"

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
	// Weights are those of the data, after a weighted fit. No one band then suits every row, so
	// each gets a bar for its own predictive interval. A row of weight zero gets none.
	Weights []float64
}

const (
	// gridSize gives a curve about one point for each pixel.
	gridSize = 1000
	// mostDraws is far more curves than the eye can tell apart.
	mostDraws = 1000
)

var observedTint, latentTint = faded(blue, 0.18), faded(blue, 0.4)

// Fit draws the data, the posterior mean, its 95% credible band, and the 95% band for a new
// observation of weight one. After a weighted fit, set the curve's Weights. The data may be empty
// if the curve has a range.
func Fit(post *blr.Posterior, x, y []float64, curve Curve) (*plot.Plot, error) {
	if post == nil {
		return nil, errNoPosterior
	}
	if err := curve.check(x, y); err != nil {
		return nil, err
	}
	grid, err := curve.grid(x)
	if err != nil {
		return nil, err
	}
	features, predictions, err := curve.predict(post, grid)
	if err != nil {
		return nil, err
	}
	bars, err := curve.bars(post, x)
	if err != nil {
		return nil, err
	}

	c := newCanvas("x", "y")
	var observed plot.Thumbnailer = bars
	if len(curve.Weights) == 0 {
		observed = c.band(grid, func(i int) blr.Dist { return predictions[i].Observed }, observedTint)
	} else {
		c.Add(bars)
	}
	latent := c.band(grid, func(i int) blr.Dist { return predictions[i].Latent }, latentTint)
	c.dots(points(len(x), func(i int) (float64, float64) { return x[i], y[i] }), black)
	sampled := c.draws(post, grid, features, curve)
	mean := c.line(points(len(grid), func(i int) (float64, float64) { return grid[i], predictions[i].Latent.Mean }), blue, 1)
	bars.stretch(&c.Y)

	c.Legend.Add("mean", mean)
	if sampled != nil {
		c.Legend.Add("draws", sampled)
	}
	c.Legend.Add("95% credible", latent)
	c.Legend.Add("95% predictive", observed)
	if len(curve.Weights) == 0 {
		// A posterior does not say whether its rows had weights, so the picture states what it assumes.
		c.Legend.Add("at weight 1")
	}
	return c.done()
}

func (c Curve) check(x, y []float64) error {
	switch {
	case len(x) != len(y):
		return fault.New(fault.ErrShape, "x has %d elements, but y has %d", len(x), len(y))
	case len(c.Weights) != 0 && len(c.Weights) != len(x):
		return fault.New(fault.ErrShape, "x has %d elements, but Weights has %d", len(x), len(c.Weights))
	case c.Draws < 0 || c.Draws > mostDraws:
		return fault.New(fault.ErrValue, "Draws is %d; it must lie between 0 and %d", c.Draws, mostDraws)
	}
	return cmp.Or(fault.AllFinite("x", x), fault.AllFinite("y", y), fault.AllNonNegative("Weights", c.Weights))
}

// grid returns the inputs to draw at.
func (c Curve) grid(x []float64) ([]float64, error) {
	if c.From == c.To && len(x) > 0 {
		c.From, c.To = floats.Min(x), floats.Max(x)
	}
	if !(c.From < c.To) || !fault.Finite(c.To-c.From) {
		return nil, fault.New(fault.ErrValue, "there is no range to draw from %v to %v; set From and To", c.From, c.To)
	}
	return floats.Span(make([]float64, gridSize), c.From, c.To), nil
}

func (c Curve) predict(post *blr.Posterior, inputs []float64) (*mat.Dense, []blr.Prediction, error) {
	features, err := cmp.Or(c.Basis, new(basis.Linear(1))).Matrix(mat.NewVecDense(len(inputs), inputs))
	if err != nil {
		return nil, nil, err
	}
	predictions, err := post.PredictRows(nil, features)
	return features, predictions, err
}

// bars returns the predictive interval of each weighted row.
func (c Curve) bars(post *blr.Posterior, x []float64) (bars, error) {
	if len(c.Weights) == 0 {
		return nil, nil
	}
	_, predictions, err := c.predict(post, x)
	if err != nil {
		return nil, err
	}
	var all bars
	for i, weight := range c.Weights {
		if weight == 0 {
			continue
		}
		lo, hi := post.Observed(predictions[i].Latent, weight).Interval(level)
		all = append(all, bar{x[i], lo, hi})
	}
	return all, nil
}

// draws adds curves from the posterior, and returns the last.
func (c *canvas) draws(post *blr.Posterior, grid []float64, features *mat.Dense, curve Curve) (last *plotter.Line) {
	src, n := cmp.Or[rand.Source](curve.Src, rand.NewPCG(1, 2)), features.RawMatrix().Cols
	for range curve.Draws {
		theta := append(post.Rand(nil, src), 0) // theta[n] is the intercept, or else this zero
		last = c.line(points(len(grid), func(i int) (float64, float64) {
			return grid[i], floats.Dot(features.RawRowView(i), theta[:n]) + theta[n]
		}), faded(amber, 0.8), 0.6)
	}
	return last
}
