package blrplot_test

import (
	"bytes"
	"fmt"
	"log"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/blr/blr"
	"github.com/blr/blr/blrplot"
	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExampleFit() {
	x, y := []float64{1, 2, 3, 4, 5, 6}, []float64{2.9, 5.2, 6.8, 9.1, 11.2, 12.8}
	post := must(blr.Default().Fit(mat.NewVecDense(len(x), x), y, nil))

	p := must(blrplot.Fit(post, x, y, blrplot.Curve{From: 0, To: 10, Draws: 5}))
	p.Title.Text = "Dose and response"

	// Or p.Save(5*vg.Inch, 3*vg.Inch, "fit.png").
	var svg bytes.Buffer
	must(must(p.WriterTo(5*vg.Inch, 3*vg.Inch, "svg")).WriteTo(&svg))
	fmt.Println(strings.Contains(svg.String(), "Dose and response"))
	// Output: true
}

func ExampleEffect() {
	table := dataset.Columns("grunfeld")
	fit := must(terms.Model{Response: "invest"}.Fit(table))

	curve := must(blrplot.Effect(fit, terms.Smooth("capital"), table))
	firms := must(blrplot.Levels(fit, terms.Group("firm")))
	slopes := must(blrplot.Standardized(fit))

	fmt.Printf("%s\n%s\n%s\n", curve.Y.Label.Text, firms.X.Label.Text, slopes.X.Label.Text)
	// Output:
	// effect of Smooth(capital)
	// Group(firm), with 95% interval
	// effect of a level or of one sd, with 95% interval
}
