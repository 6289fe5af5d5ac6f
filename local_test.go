package blr

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr/basis"
)

func logUniform(rng *rand.Rand, lo, hi float64) float64 { return lo * math.Pow(hi/lo, rng.Float64()) }

// barelyTouched returns rows of a basis on the unit cube, from a random part of it.
func barelyTouched(rng *rand.Rand, n, inputs int, b basis.Basis) *mat.Dense {
	side := math.Pow(logUniform(rng, 0.02, 0.8), 1/float64(inputs))
	corner := fill(inputs, func(int) float64 { return (1 - side) * rng.Float64() })
	return table(n, func() vec {
		return must(b.Row(nil, fill(inputs, func(j int) float64 { return corner[j] + side*rng.Float64() })))
	})
}

// concentrationTable returns log-normal columns in random units, the first of them as tall as a spline.
func concentrationTable(rng *rand.Rand, n, p int, detected float64) *mat.Dense {
	shared, sd := 0.9*rng.Float64(), logUniform(rng, 0.5, 1.8)
	units := append(vec{0.05}, fill(p-1, func(int) float64 { return logUniform(rng, 1e-7, 0.05) })...)
	return table(n, func() vec {
		common := rng.NormFloat64()
		return fill(p, func(j int) float64 {
			if rng.Float64() > detected {
				return 0
			}
			return units[j] * math.Exp(sd*(math.Sqrt(1-shared)*rng.NormFloat64()+math.Sqrt(shared)*common))
		})
	})
}

// With -v, this prints the table of docs/priors.md.
func TestStandardizedTellsBasesFromMeasurements(t *testing.T) {
	designs := 2000
	if testing.Short() {
		designs = 200
	}
	rng := seeded(11)
	for _, kind := range []struct {
		name      string
		basis     bool
		mostWrong float64
		design    func(n, p int) *mat.Dense
	}{
		{"B-splines", true, 0, func(n, p int) *mat.Dense { return barelyTouched(rng, n, 1, basis.BSpline(p, 3, 0, 1)) }},
		{"bumps on a line", true, 0.01, func(n, p int) *mat.Dense {
			return barelyTouched(rng, n, 1, basis.Radial(column(floats.Span(make(vec, p), 0, 1)...), logUniform(rng, 0.5, 4)/float64(p)))
		}},
		{"bumps scattered in a plane", true, 0.05, func(n, p int) *mat.Dense {
			centres := table(p, func() vec { return vec{rng.Float64(), rng.Float64()} })
			return barelyTouched(rng, n, 2, basis.Radial(centres, logUniform(rng, 0.5, 2)/math.Sqrt(float64(p))))
		}},
		{"concentrations", false, 0.01, func(n, p int) *mat.Dense { return concentrationTable(rng, n, p, 1) }},
		{"concentrations, mostly zero", false, 0.01, func(n, p int) *mat.Dense { return concentrationTable(rng, n, p, 0.4) }},
	} {
		wrong := 0
		for range designs {
			x := kind.design(int(logUniform(rng, 15, 400)), int(logUniform(rng, 8, 60)))
			n, p := x.Dims()
			cov := must(Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: true}.Fit(x, make(vec, n), nil)).Model().PriorCov
			own := fill(p, func(j int) float64 { return stat.PopVariance(mat.Col(nil, j, x), nil) })
			for j := range own {
				// A prior sd is 100 times that of the best covered function, or a tenth of the column's own.
				if kind.basis && cov.Variance(j)*floats.Max(own) > 1e4 || !kind.basis && own[j] > 0 && cov.Variance(j)*own[j] < 0.01 {
					wrong++
					break
				}
			}
		}
		t.Logf("%s: %d of %d", kind.name, wrong, designs)
		if float64(wrong) > kind.mostWrong*float64(designs) {
			t.Errorf("%s: %d of %d designs have a column that was mistaken", kind.name, wrong, designs)
		}
	}
}
