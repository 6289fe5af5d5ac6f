package main

import (
	"fmt"
	"image/color"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/blr/blr/basis"
	"github.com/blr/blr/blrplot"
)

func panels(spread, onlyOne, parabola sample) [][]*plot.Plot {
	rows := make([][]*plot.Plot, 3)
	for _, n := range sizes {
		rows[0] = append(rows[0], curve("x uniform", spread.first(n), line), ellipses(spread.first(n)))
		rows[1] = append(rows[1], curve("only x = 1", onlyOne.first(n), line), ellipses(onlyOne.first(n)))
		rows[2] = append(rows[2], curve("0.5 − x²", parabola.first(n), line))
	}
	residuals := func(b basis.Basis) *plot.Plot {
		return must(blrplot.Residuals(parabola.validate(b), parabola.x, parabola.y))
	}
	rows[2] = append(rows[2], residuals(line), curve("a quadratic", parabola, quadratic), residuals(quadratic))
	// One legend of each kind is enough.
	for i, row := range rows {
		for j, p := range row {
			if i > 0 || j < 4 {
				p.Legend = plot.NewLegend()
			}
		}
	}
	return rows
}

func curve(title string, s sample, b basis.Basis) *plot.Plot {
	p := must(blrplot.Fit(s.fit(b), s.x, s.y, blrplot.Curve{Basis: &b, From: -1, To: 1, Draws: 6}))
	p.Title.Text = fmt.Sprintf("%s, N = %d", title, len(s.x))
	p.Y.Min, p.Y.Max = -2, 2
	return p
}

func ellipses(s sample) *plot.Plot {
	p := must(blrplot.Ellipses(s.fit(line), 0, 1, []string{"intercept", "slope"}))
	truth := must(plotter.NewScatter(plotter.XYs{{X: intercept, Y: slope}}))
	truth.GlyphStyle = draw.GlyphStyle{Shape: draw.PlusGlyph{}, Radius: 7, Color: color.NRGBA{R: 200, A: 255}}
	p.Add(truth)
	p.Legend.Add("truth", truth)
	p.Title.Text = fmt.Sprintf("its posterior, N = %d", len(s.x))
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -1.3, 0.7, -0.5, 1.5
	return p
}

func save(name string, plots [][]*plot.Plot) {
	image := vgimg.New(17*vg.Inch, 8*vg.Inch)
	tiles := draw.Tiles{Rows: len(plots), Cols: len(plots[0]), PadX: 12, PadY: 12, PadTop: 6, PadRight: 6}
	for i, row := range plot.Align(plots, tiles, draw.New(image)) {
		for j, canvas := range row {
			plots[i][j].Draw(canvas)
		}
	}
	file := must(os.Create(name))
	must(vgimg.PngCanvas{Canvas: image}.WriteTo(file))
	must(0, file.Close())
}
