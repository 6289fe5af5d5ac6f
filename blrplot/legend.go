package blrplot

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legendGap separates the data from the legend.
const legendGap vg.Length = 6

// legendMargin draws nothing, but claims a strip beside the data for the legend. The strip is
// measured when the plot is drawn, so it follows the caller's changes to the legend.
type legendMargin struct{}

func (legendMargin) Plot(draw.Canvas, *plot.Plot) {}

func (legendMargin) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	width := p.Legend.Rectangle(draw.Canvas{}).Size().X
	switch {
	case width == 0:
		return nil
	case p.Legend.Left:
		return []plot.GlyphBox{{X: 0, Rectangle: vg.Rectangle{Min: vg.Point{X: -width - legendGap}}}}
	}
	return []plot.GlyphBox{{X: 1, Rectangle: vg.Rectangle{Max: vg.Point{X: width + legendGap}}}}
}
