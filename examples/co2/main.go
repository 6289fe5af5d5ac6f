// Co2 fits a trend and seasons to the Mauna Loa record up to 1990, forecasts the rest, and reports
// how far the intervals can be believed. It writes co2.png.
package main

import (
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
	"github.com/blr/blr/blrplot"
	"github.com/blr/blr/internal/dataset"
)

const cutoff = 1990

func main() {
	x, ppm, _ := dataset.Load("co2")
	years := mat.Col(nil, 0, x)
	n, _ := slices.BinarySearch(years, cutoff)

	// Bumps a year apart let the level wander from the parabola. Past the data their coefficients
	// keep their prior, so the forecast admits that it will wander again.
	centres := mat.NewVecDense(46, nil)
	for k := range centres.Len() {
		centres.SetVec(k, 1958+float64(k))
	}
	curves := basis.Concat(basis.Polynomial(2, 1958, 2002), basis.Fourier(3, 1), basis.Radial(centres, 1))
	variances := slices.Concat(slices.Repeat([]float64{1e4}, 2+6), slices.Repeat([]float64{1}, centres.Len()))
	model := blr.Model{PriorCov: blr.Diagonal(variances), UnknownNoise: true, Intercept: true, Tuning: blr.TuneScale}

	h := must(curves.Matrix(x))
	past := h.Slice(0, n, 0, curves.Len())
	post, loo := must(model.Fit(past, ppm[:n], nil)), must(model.LeaveOneOut(past, ppm[:n], nil))
	fmt.Printf("95%% intervals hold %.0f%% of weeks left out one at a time before %d\n", 100*loo.Coverage(0.95), cutoff)

	predictions := must(post.PredictRows(nil, h))
	for year := cutoff; year < 2002; year += 3 {
		var weeks, inside, miss float64
		for i := n; i < len(years); i++ {
			if d := predictions[i].Observed; (int(years[i])-cutoff)/3 == (year-cutoff)/3 {
				weeks, miss = weeks+1, miss+ppm[i]-d.Mean
				if lo, hi := d.Interval(0.95); lo <= ppm[i] && ppm[i] <= hi {
					inside++
				}
			}
		}
		fmt.Printf("and %3.0f%% of the weeks of %d to %d, where the mean error is %+.1f ppm\n", 100*inside/weeks, year, year+2, miss/weeks)
	}
	fmt.Println("The intervals allow for wandering about the parabola, but not for the parabola being wrong.")

	from, _ := slices.BinarySearch(years, 1980)
	p := must(blrplot.Fit(post, years[from:], ppm[from:], blrplot.Curve{Basis: &curves}))
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Carbon dioxide at Mauna Loa: fitted up to the dashed line, forecast after it", "year", "ppm"
	divider := must(plotter.NewLine(plotter.XYs{{X: cutoff, Y: p.Y.Min}, {X: cutoff, Y: p.Y.Max}}))
	divider.Dashes = []vg.Length{3, 3}
	p.Add(divider)
	must(0, p.Save(9*vg.Inch, 3.6*vg.Inch, "co2.png"))
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
