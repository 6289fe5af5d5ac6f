// Groups fits the investment of 11 firms over 20 years, with a level and a slope for each firm.
// It shows what pooling the firms gains when each has few years, and writes groups.png.
package main

import (
	"fmt"
	"log"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/blr/blr/blrplot"
	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

func main() {
	table := dataset.Columns("grunfeld")
	// On a log scale, small and large firms have noise of one size, and a slope is an elasticity.
	// A firm's own slope pivots about a zero of capital, so that is put at a typical size.
	for name, unit := range map[string]float64{"invest": 1, "value": 500, "capital": 100} {
		column := table[name].([]float64)
		for i, v := range column {
			column[i] = math.Log(v / unit)
		}
	}
	common := terms.Fixed("value", "capital")
	pooled := terms.Model{Response: "invest", Terms: []terms.Term{common, terms.Group("firm"), terms.Group("firm").By("capital")}}
	fit := must(pooled.Fit(table))
	fmt.Printf("%v\n\n", fit)

	for _, firm := range []string{"IBM", "Acme"} {
		row := terms.Table{"firm": []string{firm}, "value": []float64{0}, "capital": []float64{0}}
		lo, hi := must(fit.Predict(row))[0].Observed.Interval(0.95)
		fmt.Printf("worth 500 with a capital of 100, %s invests between %.0f and %.0f\n", firm, math.Exp(lo), math.Exp(hi))
	}

	// Hiding a response skips its row, so the same table serves to fit and to test.
	truth, years := table["invest"].([]float64), table["year"].([]float64)
	hidden := slices.Clone(truth)
	for i, year := range years {
		if int(year)%7 != 0 {
			hidden[i] = math.NaN()
		}
	}
	table["invest"] = hidden
	fmt.Println("\nfitted to every seventh year, the error in the other years is")
	for _, rival := range []struct {
		name  string
		terms []terms.Term
	}{
		{"all firms alike", []terms.Term{common}},
		{"each firm on its own", []terms.Term{common, terms.Fixed("firm"), terms.Fixed("capital").By("firm")}},
		{"the firms as a group", pooled.Terms},
	} {
		var squares, count float64
		for i, p := range must(must(terms.Model{Response: "invest", Terms: rival.terms}.Fit(table)).Predict(table)) {
			if miss := truth[i] - p.Observed.Mean; math.IsNaN(hidden[i]) {
				squares, count = squares+miss*miss, count+1
			}
		}
		fmt.Printf("  %.2f with %s\n", math.Sqrt(squares/count), rival.name)
	}

	p := must(blrplot.Levels(fit, terms.Group("firm")))
	p.Title.Text = "How each firm's log investment differs from the average"
	must(0, p.Save(6*vg.Inch, 3.5*vg.Inch, "groups.png"))
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
