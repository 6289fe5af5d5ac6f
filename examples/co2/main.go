// Co2 fits a trend and a season to the Mauna Loa record up to 1990, forecasts the rest, and reports
// how well the intervals held. It writes co2.png.
package main

import (
	"fmt"
	"log"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/blr/blr/blrplot"
	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

const firstShown, cutoff, step = 1980, 1990, 3

func main() {
	x, ppm, _ := dataset.Load("co2")
	years := x.RawMatrix().Data
	row := func(year float64) int {
		i, _ := slices.BinarySearch(years, year)
		return i
	}
	between := func(from, to float64) terms.Table {
		return terms.Table{"year": years[row(from):row(to)], "ppm": ppm[row(from):row(to)]}
	}

	model := terms.Model{Response: "ppm", Terms: []terms.Term{terms.Trend("year"), terms.Season("year", 1)}}
	fit := must(model.Fit(between(0, cutoff)))
	fmt.Printf("%v\n\n", fit)

	for year := float64(cutoff); row(year) < len(years); year += step {
		forecast := must(fit.Predict(between(year, year+step)))
		var inside, miss, reach float64
		for i, p := range forecast {
			truth := ppm[row(year)+i]
			lo, hi := p.Observed.Interval(0.95)
			if miss, reach = miss+truth-p.Observed.Mean, reach+(hi-lo)/2; lo <= truth && truth <= hi {
				inside++
			}
		}
		weeks := float64(len(forecast))
		fmt.Printf("%v to %v: 95%% intervals of ±%4.1f ppm hold %3.0f%% of the weeks, and the mean error is %+.1f\n",
			year, year+step-1, reach/weeks, 100*inside/weeks, miss/weeks)
	}

	shown := between(firstShown, math.Inf(1))
	p := must(blrplot.Predictions(must(fit.Predict(shown)), shown, "year", "ppm"))
	p.Title.Text = "Carbon dioxide at Mauna Loa: fitted up to the dashed line, forecast after it"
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
