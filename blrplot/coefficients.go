package blrplot

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/label"
)

func featuresOf(post *blr.Posterior) int {
	if post.Model().Intercept {
		return post.Dim() - 1
	}
	return post.Dim()
}

// mostNames is as many lines of text as fit down a page.
const mostNames = 40

// Coefficients draws each feature's coefficient with its 95% interval, and leaves out the
// intercept. Up to 40 are listed by name; more run along the horizontal axis by index.
func Coefficients(post *blr.Posterior, names []string) (*plot.Plot, error) {
	if post == nil || post.Dim() == 0 {
		return nil, errNoPosterior
	}
	n := featuresOf(post)
	return intervalList(n, "feature", "coefficient", func(j int) (string, blr.Dist) { return label.Coefficient(names, j, n), post.Coef(j) })
}

// intervalList draws n means and intervals: down the page by name, or if they are many, across it.
func intervalList(n int, indexLabel, valueLabel string, item func(j int) (name string, d blr.Dist)) (*plot.Plot, error) {
	valueLabel += ", with 95% interval"
	c, weight := newCanvas(indexLabel, valueLabel), 0.45
	at := func(j, value float64) plotter.XY { return plotter.XY{X: j, Y: value} }
	if n <= mostNames {
		c, weight = newCanvas(valueLabel, ""), 1
		at = func(j, value float64) plotter.XY { return plotter.XY{X: value, Y: -j} }
		var ticks plot.ConstantTicks
		for j := range n {
			name, _ := item(j)
			ticks = append(ticks, plot.Tick{Value: -float64(j), Label: label.Text(name)})
		}
		c.Y.Tick.Marker = ticks
	}
	c.line(plotter.XYs{at(-0.5, 0), at(float64(n)-0.5, 0)}, faded(black, 0.5), 0.5, 3, 3)
	var means plotter.XYs
	for j := range n {
		_, d := item(j)
		lo, hi := d.Interval(level)
		c.line(plotter.XYs{at(float64(j), lo), at(float64(j), hi)}, faded(blue, weight), 1.5)
		means = append(means, at(float64(j), d.Mean))
	}
	c.dots(means, black)
	return c.done()
}

// Ellipses draws the regions that hold 50% and 95% of the posterior of coefficients i and j.
// The intercept is the last coefficient.
func Ellipses(post *blr.Posterior, i, j int, names []string) (*plot.Plot, error) {
	if post == nil {
		return nil, errNoPosterior
	}
	if min(i, j) < 0 || max(i, j) >= post.Dim() || i == j {
		return nil, fault.New(fault.ErrValue, "i and j are %d and %d; they must be two of the %d coefficients", i, j, post.Dim())
	}
	r, err := correlation(post, i, j)
	if err != nil {
		return nil, err
	}
	a, b, n := post.Coef(i), post.Coef(j), featuresOf(post)
	c := newCanvas(label.Coefficient(names, i, n), label.Coefficient(names, j, n))
	for k, mass := range []float64{level, 0.5} {
		radius := math.Sqrt(-2 * math.Log1p(-mass))
		if a.DF > 0 {
			radius = math.Sqrt(a.DF * math.Expm1(radius*radius/a.DF))
		}
		outline := points(201, func(k int) (x, y float64) {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / 200)
			return a.Mean + radius*a.Scale*cos, b.Mean + radius*b.Scale*(r*cos+math.Sqrt(1-r*r)*sin)
		})
		c.Legend.Add(fmt.Sprintf("%.0f%%", 100*mass), c.area(outline, faded(blue, 0.2+0.3*float64(k))))
		c.line(outline, blue, 0.6)
	}
	return c.done()
}

// correlation needs nothing p×p: the variance of a/sd(a) + b/sd(b) is 2(1 + r).
func correlation(post *blr.Posterior, i, j int) (float64, error) {
	a, b := post.Coef(i).Scale, post.Coef(j).Scale
	if a == 0 || b == 0 {
		return 0, nil
	}
	weights := make([]float64, post.Dim())
	weights[i], weights[j] = 1/a, 1/b
	sum, err := post.Contrast(weights)
	return min(1, sum.Scale*sum.Scale/2-1), err
}
