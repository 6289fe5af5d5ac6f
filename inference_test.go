package blr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

var leastSquares = Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}

func TestContrastsAndTestsFollowFromTheCovariance(t *testing.T) {
	for i, c := range plainProblems() {
		c.model.Intercept, c.model.Form = i%2 == 0, bothForms[i/2%2]
		post := must(c.model.Fit(c.x, c.y, c.weights))
		cov, mean, weights := covarianceOf(post), post.Mean(nil), gaussians(seeded(i), post.Dim())
		v := mat.NewVecDense(post.Dim(), weights)
		sameDist(t, "Contrast", must(post.Contrast(weights)), Dist{Mean: floats.Dot(weights, mean), Scale: math.Sqrt(mat.Inner(v, cov, v))}, 1e-9)

		tested := slices.Compact([]int{post.Dim() - 1, post.Dim() / 2, 0})
		var part mat.SymDense
		part.SubsetSym(cov, tested)
		m := mat.NewVecDense(len(tested), fill(len(tested), func(k int) float64 { return mean[tested[k]] }))
		want := mat.Inner(m, inverse(&part), m)
		f, p, err := post.Test(tested...)
		ok(t, err)
		near(t, "χ²/k", f, want/float64(len(tested)), 1e-8)
		near(t, "its p-value", p, distuv.ChiSquared{K: float64(len(tested))}.Survival(want), 1e-7)
	}
}

func TestTestIsTheComparisonOfNestedModels(t *testing.T) {
	x, y := simulate(seeded(1), 30, 5)
	x.SetCol(4, fill(30, func(i int) float64 { return x.At(i, 3) + 1e-7*x.At(i, 4) }))
	full := must(leastSquares.Fit(x, y, nil))
	noise, df := full.Noise()
	rest, restDF := must(leastSquares.Fit(x.Slice(0, 30, 0, 3), y, nil)).Noise()
	want := (rest*restDF - noise*df) / 2 / noise
	f, p, err := full.Test(4, 3)
	ok(t, err)
	near(t, "F", f, want, 1e-9)
	near(t, "its p-value", p, math.Pow(1+2*want/df, -df/2), 1e-8)
}

func TestBadContrastsAndTests(t *testing.T) {
	post := must(Model{PriorCov: Diagonal(vec{1, 0}), NoiseVar: 1, Intercept: true}.Fit(rowsOf(vec{1, 2}, vec{3, 5}), vec{1, 2}, nil))
	test := func(coefficients ...int) error { _, _, err := post.Test(coefficients...); return err }
	refused(t, errorOf(post.Contrast(vec{1, 2})), ErrShape, "intercept")
	refused(t, errorOf(post.Contrast(vec{1, math.NaN(), 0})), ErrValue, "c[1]")
	refused(t, test(), ErrShape)
	refused(t, test(3), ErrShape, "coefficient 3")
	refused(t, test(0, 2, 0), ErrValue, "twice")
	refused(t, test(0, 1), ErrValue, "coefficient 1")
}

// The effective size of the whole model is the sum of the leverages, here from the hat matrix itself.
func TestLeverageAndEffectiveSizes(t *testing.T) {
	for _, c := range plainProblems()[2:12] {
		_, cov := c.textbook()
		for _, c.model.Form = range bothForms {
			v := must(c.model.LeaveOneOut(c.x, c.y, c.weights))
			for i, h := range v.Leverage {
				near(t, "leverage", h, c.weights[i]*mat.Inner(c.x.RowView(i), cov, c.x.RowView(i))/c.model.NoiseVar, 1e-8)
			}
			component := must(c.model.Fit(c.x, c.y, c.weights)).Components()[0]
			near(t, "EDF", component.EDF, floats.Sum(v.Leverage), 1e-8)
			near(t, "variance", component.Variance, mat.Trace(c.sigma)/float64(c.sigma.SymmetricDim()), 1e-9)
		}
	}
}

// An outlier's test is that of an indicator for its row.
func TestOutlierAndR2(t *testing.T) {
	x, y := simulate(seeded(2), 25, 2)
	y[7] += 5
	v := must(leastSquares.LeaveOneOut(x, y, nil))
	var marked mat.Dense
	marked.Augment(x, mat.NewDense(25, 1, nil))
	marked.Set(7, 2, 1)
	near(t, "Outlier", v.Outlier, 25*2*must(leastSquares.Fit(&marked, y, nil)).Coef(2).CDF(0), 1e-9)
	near(t, "R2", v.R2, stat.RSquaredFrom(fill(25, func(i int) float64 { return v.Predictions[i].Latent.Mean }), y, nil), 1e-12)
}

func TestAutocorrelationIsCalibratedAndHasPower(t *testing.T) {
	const trials = 300
	rng := seeded(3)
	designs := map[string]func() (*mat.Dense, Model){
		"a trend": func() (*mat.Dense, Model) { return column(floats.Span(make(vec, 100), 0, 1)...), Default() },
		"sorted groups": func() (*mat.Dense, Model) {
			x, _ := oneWay(rng, 30, 5, 0)
			return x, Model{PriorCov: Isotropic(100), NoiseVar: 1, UnknownNoise: true}
		},
		"wide": func() (*mat.Dense, Model) {
			x, _ := simulate(rng, 60, 100)
			return x, Model{PriorCov: Isotropic(0.01), NoiseVar: 1, Intercept: true}
		},
	}
	for _, name := range []string{"a trend", "sorted groups", "wide"} {
		flagged := func(phi float64) (share float64) {
			for range trials {
				x, m := designs[name]()
				n, p := x.Dims()
				theta, e := gaussians(rng, p), 0.0
				floats.Scale(math.Sqrt(m.PriorCov.Variance(0)), theta)
				y := fill(n, func(i int) float64 {
					e = phi*e + rng.NormFloat64()
					return floats.Dot(x.RawRowView(i), theta) + e
				})
				if must(m.LeaveOneOut(x, y, nil)).Autocorrelation < 0.05 {
					share += 1.0 / trials
				}
			}
			return share
		}
		if alarms, caught := flagged(0), flagged(0.8); alarms > 0.09 || caught < 0.8 {
			t.Errorf("%s: flagged %.3f of independent noise at the 5%% level, and %.3f of serial noise", name, alarms, caught)
		}
	}
}

func TestSurvivalKeepsItsDigits(t *testing.T) {
	near(t, "normal", Dist{Mean: 1, Scale: 2}.Survival(41), math.Erfc(20/math.Sqrt2)/2, 1e-12)
	near(t, "Cauchy", Dist{Scale: 1, DF: 1}.Survival(1e20), 1e-20/math.Pi, 1e-12)
	near(t, "below the mean", Dist{Scale: 1, DF: 1}.Survival(-1), 0.75, 1e-14)
	near(t, "a point", Dist{Mean: 3}.Survival(3)+Dist{Mean: 3}.Survival(4), 0, 0)
	near(t, "below a point", Dist{Mean: 3}.Survival(2), 1, 0)
}

func TestASlopeAndTheInterceptCanBeTestedTogetherOnTimestamps(t *testing.T) {
	rng := seeded(5)
	x, y := column(fill(50, func(i int) float64 { return 1.7e9 + float64(i%10) })...), gaussians(rng, 50)
	post := must(Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}.Fit(x, y, nil))
	noise, df := post.Noise()
	f, _, err := post.Test(0, 1)
	near(t, "F", must(f, err), (floats.Dot(y, y)-noise*df)/2/noise, 1e-8)
}
