package blr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestDirectionsDiagonalisePriorAndPosterior(t *testing.T) {
	for _, c := range plainProblems() {
		n, p := c.x.Dims()
		_, cov := c.textbook()
		for _, c.model.Form = range bothForms {
			directions := must(must(c.model.Fit(c.x, c.y, c.weights)).Directions())
			if len(directions) != min(n, p) {
				t.Fatalf("%d directions for %d × %d in the %v form", len(directions), n, p, c.model.Form)
			}
			for k, d := range directions {
				v, next := mat.NewVecDense(p, d.Vector), directions[min(k+1, len(directions)-1)]
				near(t, "length", v.Norm(2), 1, 1e-14)
				near(t, "Remaining", d.Remaining, mat.Inner(v, cov, v)/mat.Inner(v, c.sigma, v), 1e-9)
				if u := mat.NewVecDense(p, next.Vector); k+1 < len(directions) && (d.Remaining > next.Remaining || math.Abs(mat.Inner(v, c.sigma, u))+math.Abs(mat.Inner(v, cov, u)) > 1e-9) {
					t.Errorf("directions %d and %d are out of order or correlated", k, k+1)
				}
			}
		}
	}
}

func TestDirectionsWhenOnlyOneInputIsSeen(t *testing.T) {
	x, y := rowsOf(slices.Repeat([]vec{{1, 1}}, 50)...), make(vec, 50)
	for _, lambda := range []float64{1, 1e14} {
		d := must(must(Model{PriorCov: Isotropic(lambda), NoiseVar: 0.04}.Fit(x, y, nil)).Directions())
		near(t, "the sum", d[0].Vector[0]*d[0].Vector[1], 0.5, 1e-12)
		near(t, "what is left of it", d[0].Remaining, 1/(1+2500*lambda), 1e-9)
		near(t, "the difference", d[1].Vector[0]*d[1].Vector[1], -0.5, 1e-12)
		near(t, "what is left of it", d[1].Remaining, 1, 1e-9)
	}
}

func TestDirectionsLeaveOutWhatHasNoPriorVariance(t *testing.T) {
	x, y := simulate(seeded(1), 5, 3)
	for _, cov := range []Covariance{Diagonal(vec{1, 0, 2}), Full(mat.NewSymDense(3, vec{1, 1, 0, 1, 1, 0, 0, 0, 1}))} {
		for _, form := range bothForms {
			if d := must(must(Model{PriorCov: cov, NoiseVar: 1, Form: form}.Fit(x, y, nil)).Directions()); len(d) != 2 {
				t.Errorf("a prior of rank 2 has %d directions in the %v form", len(d), form)
			}
		}
	}
	refused(t, errorOf(must(Model{PriorCov: Flat(), NoiseVar: 1}.Fit(x, y, nil)).Directions()), ErrValue, "Flat")
}
