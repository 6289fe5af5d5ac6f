// Learning shows a posterior as data arrive: closing in on a true line, learning only one
// direction when only x = 1 is seen, and growing sure of a line that is wrong. It writes learning.png.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
)

const intercept, slope, noise = -0.3, 0.5, 0.2

var (
	// The intercept is an ordinary coefficient here, so that it takes the prior N(0, I) too.
	model     = blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: noise * noise}
	line      = basis.Concat(basis.Constant(), basis.Linear(1))
	quadratic = basis.Concat(basis.Constant(), basis.Polynomial(2, -1, 1))
	sizes     = []int{2, 10, 200}
)

type sample struct{ x, y []float64 }

func simulate() (spread, onlyOne, parabola sample) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func(input func() float64, truth func(float64) float64) (s sample) {
		for range sizes[len(sizes)-1] {
			x := input()
			s.x, s.y = append(s.x, x), append(s.y, truth(x)+noise*rng.NormFloat64())
		}
		return s
	}
	uniform := func() float64 { return 2*rng.Float64() - 1 }
	straight := func(x float64) float64 { return intercept + slope*x }
	return draw(uniform, straight), draw(func() float64 { return 1 }, straight), draw(uniform, func(x float64) float64 { return 0.5 - x*x })
}

func (s sample) first(n int) sample { return sample{s.x[:n], s.y[:n]} }

func (s sample) features(b basis.Basis) *mat.Dense {
	return must(b.Matrix(mat.NewVecDense(len(s.x), s.x)))
}

func (s sample) fit(b basis.Basis) *blr.Posterior { return must(model.Fit(s.features(b), s.y, nil)) }

func (s sample) validate(b basis.Basis) *blr.Validation {
	return must(model.LeaveOneOut(s.features(b), s.y, nil))
}

func main() {
	spread, onlyOne, parabola := simulate()
	fmt.Printf("The truth is %v + %v·x.\n%s\n", intercept, slope, spread.fit(line).Table([]string{"intercept", "slope"}))
	fmt.Println("With only x = 1:")
	for _, d := range must(onlyOne.fit(line).Directions()) {
		fmt.Printf("  %+.2f·intercept %+.2f·slope keeps %.2f%% of its prior variance\n", d.Vector[0], d.Vector[1], 100*d.Remaining)
	}
	fmt.Println("\nWith data from 0.5 − x²:")
	fmt.Printf("  line:      Misfit %.2g, log evidence %.1f\n", parabola.validate(line).Misfit, parabola.fit(line).LogEvidence())
	fmt.Printf("  quadratic: Misfit %.2g, log evidence %.1f\n", parabola.validate(quadratic).Misfit, parabola.fit(quadratic).LogEvidence())
	save("learning.png", panels(spread, onlyOne, parabola))
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
