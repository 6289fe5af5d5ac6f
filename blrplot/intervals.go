package blrplot

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/blr/blr"
)

// band fills the intervals of a distribution along a grid.
func (c *canvas) band(grid []float64, at func(i int) blr.Dist, colour color.Color) *plotter.Polygon {
	outline := make(plotter.XYs, 2*len(grid))
	for i, x := range grid {
		lo, hi := at(i).Interval(level)
		outline[i], outline[len(outline)-1-i] = plotter.XY{X: x, Y: hi}, plotter.XY{X: x, Y: lo}
	}
	return c.area(outline, colour)
}

type bar struct{ x, lo, hi float64 }

// bars draws upright intervals, cut to the vertical axis.
type bars []bar

var barStyle = draw.LineStyle{Color: observedTint, Width: 3}

func (b bars) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	for _, bar := range b {
		x, lo, hi := toX(bar.x), max(bar.lo, p.Y.Min), min(bar.hi, p.Y.Max)
		if c.ContainsX(x) && lo < hi {
			c.StrokeLine2(barStyle, x, toY(lo), x, toY(hi))
		}
	}
}

func (bars) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(barStyle, c.Center().X, c.Min.Y, c.Center().X, c.Max.Y)
}

// stretch lengthens the axis to hold the bars, but at most doubles it, so that a row of tiny weight
// cannot flatten the picture.
func (b bars) stretch(axis *plot.Axis) {
	room := (axis.Max - axis.Min) / 2
	lowest, highest := axis.Min-room, axis.Max+room
	for _, bar := range b {
		axis.Min, axis.Max = max(lowest, min(axis.Min, bar.lo)), min(highest, max(axis.Max, bar.hi))
	}
}
