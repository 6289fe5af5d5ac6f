package blrplot

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/label"
	"github.com/blr/blr/terms"
)

// Predictions draws a prediction for each row of t, with its 95% band for an observation, along a
// column of numbers or times. Rows that have a response are dots, so t can run on into the future.
func Predictions(predictions []blr.Prediction, t terms.Table, along, response string) (*plot.Plot, error) {
	table := frame.New(t)
	x, errX := table.Column(along)
	y, errY := table.Column(response)
	switch {
	case errX != nil || errY != nil:
		return nil, cmp.Or(errX, errY)
	case x.Kind.HasLevels() || y.Kind.HasLevels():
		return nil, fault.New(fault.ErrValue, "columns %q and %q hold %v and %v, and levels cannot be drawn along an axis", along, response, x.Kind, y.Kind)
	case len(predictions) != table.Rows:
		return nil, fault.New(fault.ErrShape, "there are %d predictions, but the table has %d rows", len(predictions), table.Rows)
	}
	var order []int
	var data plotter.XYs
	for i, v := range x.Values {
		if math.IsNaN(v) {
			continue
		}
		if order = append(order, i); !y.Missing(i) {
			data = append(data, plotter.XY{X: v, Y: y.Values[i]})
		}
	}
	if len(order) == 0 {
		return nil, fault.New(fault.ErrShape, "column %q has no values to draw along", along)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(x.Values[i], x.Values[j]) })
	grid := make([]float64, len(order))
	for k, i := range order {
		grid[k] = x.Values[i]
	}

	c := canvasAlong(x, label.Text(response))
	band := c.band(grid, func(k int) blr.Dist { return predictions[order[k]].Observed }, faded(blue, 0.25))
	c.dots(data, black)
	c.Legend.Add("mean", c.line(points(len(grid), func(k int) (float64, float64) { return grid[k], predictions[order[k]].Observed.Mean }), blue, 1))
	c.Legend.Add("95% predictive", band)
	return c.done()
}

func canvasAlong(x *frame.Column, yLabel string) *canvas {
	c := newCanvas(label.Text(x.Name), yLabel)
	if x.Kind == frame.Time {
		c.X.Tick.Marker = timeTicks{}
	}
	return c
}
