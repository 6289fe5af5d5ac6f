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

// faded mixes c with white. It stays opaque, since EPS and PDF darken a translucent colour.
func faded(c color.NRGBA, strength float64) color.NRGBA {
	mix := func(v uint8) uint8 { return 0xff - uint8(strength*float64(0xff-v)) }
	return color.NRGBA{R: mix(c.R), G: mix(c.G), B: mix(c.B), A: 0xff}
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
	p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks{}, roundTicks{}
	p.TextHandler = literal{text.Plain{Fonts: font.DefaultCache}}
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Handler, style.Font.Variant = p.TextHandler, "Sans"
	}
	p.Legend.Top, p.Legend.TextStyle.Font.Size, p.Legend.ThumbnailWidth, p.Legend.Padding = true, 9, 12, 2
	p.Add(legendMargin{})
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
	area := &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour, LineStyle: draw.LineStyle{Color: colour}}
	c.add(area, finite(outline))
	return area
}

// Dots are drawn smaller from these counts on, so that they do not hide what lies under them.
const manyDots, crowdedDots = 50, 1000

func (c *canvas) dots(points plotter.XYs, colour color.NRGBA) {
	style := draw.GlyphStyle{Shape: draw.CircleGlyph{}, Color: colour, Radius: 2.5}
	if len(points) > manyDots {
		style.Color, style.Radius = faded(colour, 0.75), 1.3
	}
	if len(points) > crowdedDots {
		style.Radius = 0.7
	}
	c.add(&plotter.Scatter{XYs: points, GlyphStyle: style}, finite(points))
}

func points(n int, at func(i int) (x, y float64)) plotter.XYs {
	xys := make(plotter.XYs, n)
	for i := range xys {
		xys[i].X, xys[i].Y = at(i)
	}
	return xys
}

func finite(points plotter.XYs) error {
	_, err := plotter.CopyXYs(points)
	return err
}

func (c *canvas) done() (*plot.Plot, error) {
	if c.err != nil {
		return nil, c.err
	}
	for _, axis := range []*plot.Axis{&c.X, &c.Y} {
		widen(axis)
		if axis.Min <= axis.Max && !fault.Finite(axis.Max-axis.Min) {
			return nil, fault.New(fault.ErrValue, "an axis from %g to %g is too long for float64; change its units", axis.Min, axis.Max)
		}
	}
	return c.Plot, nil
}
