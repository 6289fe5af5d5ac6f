package blrbeam_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/blr/blr"
	"github.com/blr/blr/blrbeam"
)

func init() {
	register.Function1x2(fit)
	register.Function2x1(predict)
}

func fit(s blr.Summary) (*blr.Posterior, error) {
	return blr.Model{PriorCov: blr.Flat(), NoiseVar: 1, Intercept: true}.FitSummary(&s)
}

func predict(x float64, post *blr.Posterior) error {
	p, err := post.Predict([]float64{x})
	if err == nil {
		fmt.Printf("at %v: %.1f\n", x, p.Latent.Mean)
	}
	return err
}

// This fits a line to some rows, and passes the posterior as a side input to a step that predicts.
func Example() {
	beam.Init()
	pipeline, s := beam.NewPipelineWithRoot()
	rows := beam.Create(s,
		blrbeam.Row{X: []float64{1}, Y: 3},
		blrbeam.Row{X: []float64{2}, Y: 5},
		blrbeam.Row{X: []float64{4}, Y: 9})
	posterior := beam.ParDo(s, fit, blrbeam.Summarize(s, rows))
	beam.ParDo0(s, predict, beam.Create(s, 10.0), beam.SideInput{Input: posterior})
	if _, err := prism.Execute(context.Background(), pipeline); err != nil {
		log.Fatal(err)
	}
	// Output: at 10: 21.0
}

func init() { register.Function1x1(printSlope) }

func printSlope(s blr.Summary) error {
	post, err := fit(s)
	if err == nil {
		fmt.Printf("slope %.2f\n", post.Coef(0).Mean)
	}
	return err
}

func ExampleSummarize() {
	beam.Init()
	p, s := beam.NewPipelineWithRoot()
	rows := beam.Create(s, blrbeam.Row{X: []float64{1}, Y: 3}, blrbeam.Row{X: []float64{2}, Y: 5}, blrbeam.Row{X: []float64{4}, Y: 9})
	beam.ParDo0(s, printSlope, blrbeam.Summarize(s, rows))
	if _, err := prism.Execute(context.Background(), p); err != nil {
		log.Fatal(err)
	}
	// Output: slope 2.00
}
