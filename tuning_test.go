package blr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr/internal/dataset"
)

// The figures are NIST's certified values for Longley's data, whose response is here in full units.
func TestFlatWithUnknownNoiseIsLeastSquares(t *testing.T) {
	x, y, _ := dataset.Load("longley")
	post := must(Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}.Fit(x, y, nil))
	sameDist(t, "year", post.Coef(5), Dist{1829.15146461355, 455.478499142212, 9}, 1e-9)
	sameDist(t, "intercept", post.Intercept(), Dist{-3482258.63459582, 890420.383607373, 9}, 1e-9)
	noise, _ := post.Noise()
	near(t, "residual sd", math.Sqrt(noise), 304.854073561965, 1e-9)
}

// The figures are the REML variances from mixed.solve in rrBLUP 4.6.3.
func TestTuneEvidenceIsREML(t *testing.T) {
	x, y, _ := dataset.Load("diabetes")
	for _, form := range bothForms {
		tuned := must(Model{PriorCov: Isotropic(1), UnknownNoise: true, Intercept: true, Tuning: TuneEvidence, Form: form}.Fit(x, y, nil)).Model()
		near(t, "prior variance", tuned.PriorCov.Variance(0), 12.078393, 2e-4)
		near(t, "noise variance", tuned.NoiseVar, 3093.4568, 2e-4)
	}
}

// objective evaluates the definition of a tuning, by an untuned fit at the given factor.
func objective(m Model, how Tuning, x *mat.Dense, y, w vec, sigma mat.Symmetric, factor float64) float64 {
	n, p := x.Dims()
	var scaled mat.SymDense
	scaled.ScaleSym(factor, sigma)
	m.PriorCov, m.Tuning = Full(&scaled), TuneNone
	value := must(m.Fit(x, y, w)).LogEvidence()
	if how == TuneEvidence {
		return value
	}
	signal := 0.0
	for i := range n {
		d := mat.NewVecDense(p, mat.Row(nil, i, x))
		for j := 0; j < p && m.Intercept; j++ {
			d.SetVec(j, d.AtVec(j)-stat.Mean(mat.Col(nil, j, x), w))
		}
		signal += w[i] * mat.Inner(d, &scaled, d) / float64(n)
	}
	return value + math.Log(signal*m.NoiseVar) - 2*math.Log(signal+m.NoiseVar)
}

func TestTuningFindsTheGlobalMaximumOfItsDefinition(t *testing.T) {
	rng := seeded(1)
	for i := range 48 {
		n, p := 12+rng.IntN(10), 2+rng.IntN(7)
		x, y := simulate(rng, n, p)
		// Columns of very different sizes give the evidence several maxima.
		x.Apply(func(_, j int, v float64) float64 { return v * math.Pow(10, float64(j%3*(i%5))) }, x)
		w := positives(rng, n)
		m := Model{PriorMean: gaussians(rng, p), NoiseVar: 1, UnknownNoise: i%3 > 0, NoiseDF: float64(i % 3 / 2 * 4), Intercept: i%7 > 2, Form: bothForms[i/4%2]}
		if i%5 > 0 {
			m.PriorMean = nil
		}
		var sigma *mat.SymDense
		m.PriorCov, sigma = randomPrior(rng, i, p)
		m.Tuning = []Tuning{TuneScale, TuneEvidence}[i/8%2]
		post := must(m.Fit(x, y, w))
		tuned := post.Model()
		samePosterior(t, must(tuned.Fit(x, y, w)), post, 1e-9)

		factor := tuned.PriorCov.Variance(0) / sigma.At(0, 0)
		best := objective(tuned, m.Tuning, x, y, w, sigma, factor)
		for _, power := range append(floats.Span(make(vec, 41), -20, 2), math.Log10(factor)-1e-3, math.Log10(factor)+1e-3) {
			if value := objective(tuned, m.Tuning, x, y, w, sigma, math.Pow(10, power)); value > best+1e-7 {
				t.Errorf("case %d: factor 1e%.3f scores %v, and the tuned %g only %v", i, power, value, factor, best)
			}
		}
	}
}

func TestTuneEvidenceRefusesZeroNoise(t *testing.T) {
	m := Model{PriorCov: Isotropic(1), UnknownNoise: true, Tuning: TuneEvidence}
	refused(t, errorOf(m.Fit(column(1, 2, 3), vec{2, 4, 6}, nil)), ErrImproper, "TuneScale")
	refused(t, errorOf(m.Fit(rowsOf(vec{1, 0, 0}, vec{0, 3, 0}), vec{0.1, 5}, nil)), ErrImproper, "TuneScale")
	refused(t, errorOf(m.Fit(column(0.3), vec{0.1}, nil)), ErrImproper, "at least 2 rows")
}

func TestDefaultIgnoresUnits(t *testing.T) {
	for _, s := range [][2]int{{40, 5}, {15, 40}} {
		x, y := simulate(seeded(2), s[0], s[1])
		w := positives(seeded(2), s[0])
		want := must(must(Default().Fit(x, y, w)).Predict(x.RawRowView(0))).Latent
		x.Apply(func(_, j int, v float64) float64 { return (v + 100) * math.Pow(10, float64(4*(j%5)-8)) }, x)
		floats.Scale(1e6, y)
		floats.Scale(1e-3, w)
		got := must(must(Default().Fit(x, y, w)).Predict(x.RawRowView(0))).Latent
		sameDist(t, "prediction", got, Dist{1e6 * want.Mean, 1e6 * want.Scale, want.DF}, 1e-9)
	}
}

func TestDefaultFindsAnyLevelOfNoise(t *testing.T) {
	rng := seeded(3)
	x, _ := simulate(rng, 2000, 3)
	for _, sd := range []float64{1e3, 1, 1e-4, 1e-7, 1e-10} {
		y := fill(2000, func(i int) float64 { return x.At(i, 0) - x.At(i, 1) + sd*rng.NormFloat64() })
		noise, _ := must(Default().Fit(x, y, nil)).Noise()
		near(t, "noise sd", math.Sqrt(noise), sd, 0.06)
	}
}

func TestDegenerateDataGiveFiniteSensibleResults(t *testing.T) {
	relevant, flat := Default(), Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}
	relevant.Tuning = TuneRelevance
	for _, s := range [][2]int{{30, 4}, {10, 25}} {
		n := s[0]
		x, _ := simulate(seeded(4), n, s[1])
		models := []Model{Default(), relevant}
		if n > s[1] {
			models = append(models, flat)
		}
		for name, y := range map[string]vec{
			"zero": make(vec, n), "constant": slices.Repeat(vec{7.1}, n), "noise": gaussians(seeded(5), n),
			"exact": fill(n, func(i int) float64 { return 1 + 0.3*x.At(i, 0) }),
		} {
			for _, m := range models {
				var summary Summary
				ok(t, summary.AddRows(x, y, nil))
				for _, post := range []*Posterior{must(m.Fit(x, y, nil)), must(m.FitSummary(&summary))} {
					d, v := must(post.Predict(x.RawRowView(0))).Observed, must(m.LeaveOneOut(x, y, nil))
					total := post.LogEvidence() + d.LogProb(y[0]) + v.RMSE + v.LogScore + v.Misfit + floats.Sum(post.Rand(nil, seeded(1)))
					if math.IsNaN(total) || math.IsInf(total, 0) || math.Abs(d.Mean-y[0]) > 4*d.Scale+1e-15 || name != "noise" && n > s[1] && d.Scale > 1e-6 {
						t.Errorf("%s response on %d × %d, tuning %d: %+v for %v, total %v", name, n, s[1], m.Tuning, d, y[0], total)
					}
				}
			}
		}
	}
	post := must(Default().Fit(column(5, 5, 5, 5), vec{1, 2, 3, 6}, nil))
	sameDist(t, "a constant column", post.Coef(0), Dist{0, math.Sqrt(14.0 / 3 * 4 / 25), 3}, 1e-14)
	sameDist(t, "the mean beside it", must(post.Predict(vec{5})).Latent, Dist{3, math.Sqrt(14.0 / 3 / 4), 3}, 1e-14)
	refused(t, errorOf(Default().Fit(column(1), vec{1}, nil)), ErrImproper, "at least 2 rows")
}

// If the truth is drawn from the prior, its place in the posterior is uniform.
func TestSimulationBasedCalibration(t *testing.T) {
	const trials = 3000
	rng := seeded(6)
	for _, s := range [][2]int{{6, 3}, {4, 9}} {
		n, p := s[0], s[1]
		m := Model{PriorCov: Isotropic(2), NoiseVar: 0.5, UnknownNoise: true, NoiseDF: 4, Intercept: true}
		var places [3]vec
		for range trials {
			sd := math.Sqrt(m.NoiseVar*m.NoiseDF) / floats.Norm(gaussians(rng, 4), 2)
			theta, w := gaussians(rng, p), positives(rng, n)
			floats.Scale(sd*math.Sqrt(2/m.NoiseVar), theta)
			x, row := mat.NewDense(n, p, gaussians(rng, n*p)), gaussians(rng, p)
			y := fill(n, func(i int) float64 {
				return 5 + floats.Dot(x.RawRowView(i), theta) + sd*rng.NormFloat64()/math.Sqrt(w[i])
			})
			post := must(m.Fit(x, y, w))
			places[0] = append(places[0], post.Coef(0).CDF(theta[0]))
			places[1] = append(places[1], post.Intercept().CDF(5))
			places[2] = append(places[2], must(post.Predict(row)).Observed.CDF(5+floats.Dot(row, theta)+sd*rng.NormFloat64()))
		}
		for _, place := range places {
			requireUniform(t, place)
		}
	}
}

// requireUniform is the Kolmogorov-Smirnov test at the 0.1% level.
func requireUniform(t *testing.T, sample vec) {
	t.Helper()
	slices.Sort(sample)
	n := float64(len(sample))
	for i, v := range sample {
		if gap := math.Abs(v - (float64(i)+0.5)/n); gap > 1.95/math.Sqrt(n) {
			t.Fatalf("not uniform: %.3f of the sample lies below %.3f", float64(i)/n, v)
		}
	}
}

func fewTrue(n, p int, truth []int) (*mat.Dense, vec) {
	rng := seeded(7)
	x, _ := simulate(rng, n, p)
	return x, fill(n, func(i int) (y float64) {
		for k, j := range truth {
			y += (1 + 0.3*float64(k)) * x.At(i, j)
		}
		return y + 0.3*rng.NormFloat64()
	})
}

func TestRelevanceFindsTheTrueFeatures(t *testing.T) {
	truth := []int{3, 17, 40, 58}
	for _, s := range [][2]int{{150, 60}, {60, 200}} {
		x, y := fewTrue(s[0], s[1], truth)
		w := positives(seeded(8), s[0])
		for _, m := range []Model{Default(), {PriorCov: Isotropic(1), NoiseVar: 0.1}} {
			m.Tuning, m.Form = TuneRelevance, PrecisionForm
			post := must(m.Fit(x, y, w))
			if found := post.Relevant(); len(found) > len(truth)+2 || slices.ContainsFunc(truth, func(j int) bool { return !slices.Contains(found, j) }) {
				t.Errorf("%v: found %v", s, found)
			}
			m.Form = WoodburyForm
			samePosterior(t, must(m.Fit(x, y, w)), post, 1e-7)
			samePosterior(t, must(post.Model().Fit(x, y, w)), post, 1e-9)

			// No feature that was passed over can raise the evidence by more than log p + 2.
			rival := post.Model()
			for j := range s[1] {
				variances := fill(s[1], post.Model().PriorCov.Variance)
				variances[j] += 4 * math.Pow(post.Coef(j).Scale, 2)
				rival.PriorCov = Diagonal(variances)
				if gain := must(rival.Fit(x, y, w)).LogEvidence() - post.LogEvidence(); gain > math.Log(float64(s[1]))+2.01 {
					t.Errorf("%v: feature %d would gain %v", s, j, gain)
				}
			}
		}
	}
}

func TestRelevanceFindsAFeatureInTinyUnits(t *testing.T) {
	x, y := fewTrue(80, 10, []int{2, 5})
	x.SetCol(5, floats.ScaleTo(make(vec, 80), 1e-7, mat.Col(nil, 5, x)))
	post := must(Model{PriorCov: Isotropic(1), UnknownNoise: true, Intercept: true, Tuning: TuneRelevance}.Fit(x, y, nil))
	near(t, "its coefficient", post.Coef(5).Mean, 1.3e7, 0.1)
}

func TestCopiedRowsDoNotCollapseTheNoiseOfWideData(t *testing.T) {
	for seed := range 20 {
		x, y := simulate(seeded(seed), 36, 300)
		for i := range 6 {
			x.SetRow(30+i, x.RawRowView(i))
			y[30+i] = y[i]
		}
		if noise, _ := must(Default().Fit(x, y, nil)).Noise(); noise < 0.05 {
			t.Errorf("seed %d: the noise variance is %g; it should be near 1", seed, noise)
		}
	}
}

// With as many coefficients as rows the evidence levels off at zero noise, which the precision
// form sees only through a difference that cancels.
func TestFormsAgreeOnWhetherTheNoiseIsZero(t *testing.T) {
	refusals := 0
	for seed := range 300 {
		x, y := simulate(seeded(seed), 3+seed%4, 2+seed%4)
		m := Model{PriorCov: Isotropic(1), UnknownNoise: true, Intercept: true, Tuning: TuneEvidence, Form: WoodburyForm}
		want, wantErr := m.Fit(x, y, nil)
		m.Form = PrecisionForm
		if got, err := m.Fit(x, y, nil); wantErr != nil {
			refusals++
			refused(t, err, ErrImproper, "TuneScale")
		} else {
			samePosterior(t, must(got, err), want, 1e-6)
		}
	}
	if refusals < 30 || refusals > 270 {
		t.Errorf("%d of 300 were refused, so one branch is hardly tested", refusals)
	}
}

func TestKnownNoiseAndNoSignalTuneThePriorAway(t *testing.T) {
	for _, form := range bothForms {
		post := must(Model{PriorCov: Isotropic(1), NoiseVar: 1, Tuning: TuneEvidence, Form: form}.Fit(rowsOf(vec{1, 2}), vec{0}, nil))
		near(t, "prior variance", post.Model().PriorCov.Variance(0), 0, 1e-8)
	}
}
