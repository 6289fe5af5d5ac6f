// Package blrplot draws posteriors and their checks with gonum/plot. Each function returns a plot
// that can be edited further, and saved in any format that gonum/plot has.
//
// Errors wrap those of package blr.
package blrplot

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/blr/blr/internal/fault"
)

// level is the probability of every interval and band.
const level = 0.95

var (
	blue  = color.NRGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: 0xff}
	amber = color.NRGBA{R: 0xe0, G: 0x7b, B: 0x00, A: 0xff}
	black = color.NRGBA{R: 0x20, G: 0x20, B: 0x20, A: 0xff}

	errNoPosterior = fault.New(fault.ErrShape, "the posterior is nil or empty")
)

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// canvas is a plot in the making. It keeps the first error, which gonum/plot gives for a
// coordinate that is not finite.
type canvas struct {
	*plot.Plot
	err error
}

func newCanvas(xLabel, yLabel string) *canvas {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	p.Legend.Top, p.Legend.Left = true, true
	// Whatever the application's default, a name such as "$x" must not be read as LaTeX.
	p.TextHandler = text.Plain{Fonts: font.DefaultCache}
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Handler, style.Font.Variant = p.TextHandler, "Sans"
	}
	p.Legend.TextStyle.Font.Size = 10
	return &canvas{Plot: p}
}

func (c *canvas) add(p plot.Plotter, err error) {
	if err == nil {
		c.Add(p)
	} else if c.err == nil {
		c.err = fault.New(fault.ErrValue, "a coordinate to plot is not finite (%v)", err)
	}
}

func (c *canvas) line(points plotter.XYs, colour color.Color, width vg.Length, dashes ...vg.Length) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: width, Dashes: dashes}}
	c.add(line, finite(points))
	return line
}

func (c *canvas) area(outline plotter.XYs, colour color.Color) *plotter.Polygon {
	area := &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour, LineStyle: draw.LineStyle{Color: color.Transparent}}
	c.add(area, finite(outline))
	return area
}

// dots draws smaller and fainter dots the more there are.
func (c *canvas) dots(points plotter.XYs, colour color.NRGBA) {
	style := draw.GlyphStyle{Shape: draw.CircleGlyph{}, Color: colour, Radius: 2.5}
	if len(points) > 50 {
		style.Color, style.Radius = faded(colour, 0.6), 1.3
	}
	if len(points) > 1000 {
		style.Radius = 0.7
	}
	c.add(&plotter.Scatter{XYs: points, GlyphStyle: style}, finite(points))
}

func finite(points plotter.XYs) error {
	_, err := plotter.CopyXYs(points)
	return err
}

func (c *canvas) done() (*plot.Plot, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.Plot, nil
}
