// Wide fits far more features than rows in both forms, which give one answer at different costs.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
)

func main() {
	const n, p = 80, 3000
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(n, p, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = 3*x.At(i, 0) - 2*x.At(i, 1) + 0.5*rng.NormFloat64()
	}

	fmt.Printf("%d rows, %d features\n", n, p)
	for _, form := range []blr.Form{blr.WoodburyForm, blr.PrecisionForm} {
		start := time.Now()
		post, err := blr.Model{PriorCov: blr.Isotropic(13.0 / p), NoiseVar: 0.25, Form: form}.Fit(x, y, nil)
		if err != nil {
			log.Fatal(err)
		}
		elapsed, first := time.Since(start), post.Coef(0)
		fmt.Printf("%-9s form: first coefficient %.8f ± %.8f, log evidence %.6f, in %v\n",
			form, first.Mean, first.StdDev(), post.LogEvidence(), elapsed.Round(10*time.Microsecond))
	}

	// One variance for all spreads the signal over every feature. The default finds the few.
	post, err := blr.Default().Fit(x, y, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Default chose features %v: first coefficient %.2f ± %.2f (it is 3)\n", post.Relevant(), post.Coef(0).Mean, post.Coef(0).StdDev())
}
