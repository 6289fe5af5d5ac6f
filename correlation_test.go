package blr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func withNoise(m Model, c Correlation) Model {
	m.NoiseCorr = c
	return m
}

func serialNoise(rng *rand.Rand, y vec, phi float64) vec {
	e := rng.NormFloat64()
	return fill(len(y), func(i int) float64 {
		e = phi*e + math.Sqrt(1-phi*phi)*rng.NormFloat64()
		return y[i] + 3*e
	})
}

// Dropping every other row squares the correlation of those that remain.
func TestAZeroWeightIsAGapInTime(t *testing.T) {
	x, y := simulate(seeded(1), 40, 3)
	w := fill(40, func(i int) float64 { return float64(1 - i%2) })
	kept := mat.NewDense(20, 3, fill(60, func(k int) float64 { return x.At(k/3*2, k%3) }))
	want := must(withNoise(Default(), Serial(0.75*0.75)).Fit(kept, fill(20, func(i int) float64 { return y[2*i] }), nil))
	for _, c := range []Correlation{Serial(0.75), Correlated(serialMatrix(40, 0.75))} {
		samePosterior(t, must(withNoise(Default(), c).Fit(x, y, w)), want, 1e-9)
	}
}

func TestTunedSerialMaximisesTheEvidence(t *testing.T) {
	rng := seeded(2)
	for k, phi := range []float64{-0.9, 0, 0.5, 0.95, 0.999} {
		for _, s := range [][2]int{{300, 3}, {40, 60}} {
			x, y := simulate(rng, s[0], s[1])
			y = serialNoise(rng, y, phi)
			w := positives(rng, s[0])
			if w[3] = float64(k % 2); k == 3 {
				w = nil
			}
			if k == 2 {
				w[0], w[10], w[11], w[20], w[len(w)-1] = 0, 0, 0, 0, 0
			}
			m := Model{PriorCov: Isotropic(0.1), NoiseVar: 9, UnknownNoise: true, Intercept: true}
			post := must(withNoise(m, TunedSerial()).Fit(x, y, w))
			samePosterior(t, must(post.Model().Fit(x, y, w)), post, 1e-10)
			z := math.Atanh(post.Model().NoiseCorr.Phi())
			for _, other := range append(floats.Span(make(vec, 29), -7, 7), max(-7.25, z-1e-3), min(7.25, z+1e-3)) {
				if gain := must(withNoise(m, Serial(math.Tanh(other))).Fit(x, y, w)).LogEvidence() - post.LogEvidence(); gain > 1e-8 {
					t.Errorf("%v at φ = %v: %v gains %g over %v", s, phi, math.Tanh(other), gain, math.Tanh(z))
				}
			}
		}
	}
}

// The expected values come from conditioning the joint normal of old and new responses.
func TestForecastConditionsOnTheWholeSeries(t *testing.T) {
	const n, ahead, phi, vague = 12, 4, -0.7, 1e7
	for _, p := range []int{3, 30} {
		x, y := simulate(seeded(3), n+ahead, p)
		w := slices.Concat(positives(seeded(3), n-1), vec{0}, slices.Repeat(vec{1}, ahead))
		joint := func(i, j int) float64 {
			return vague + mat.Dot(x.RowView(i), x.RowView(j)) + 2*math.Pow(phi, math.Abs(float64(i-j)))/math.Sqrt(w[i]*w[j])
		}
		old := mat.NewDense(n-1, n-1, fill((n-1)*(n-1), func(k int) float64 { return joint(k/(n-1), k%(n-1)) }))
		m := Model{PriorCov: Isotropic(1), NoiseVar: 2, Intercept: true, NoiseCorr: Serial(phi)}
		post, future := must(m.Fit(x.Slice(0, n, 0, p), y[:n], w[:n])), x.Slice(n, n+ahead, 0, p)
		unrelated := must(post.PredictRows(nil, future))
		for h, got := range must(post.Forecast(nil, future)) {
			var weights mat.VecDense
			between := mat.NewVecDense(n-1, fill(n-1, func(i int) float64 { return joint(i, n+h) }))
			ok(t, weights.SolveVec(old, between))
			want := Dist{Mean: floats.Dot(weights.RawVector().Data, y[:n-1]), Scale: math.Sqrt(joint(n+h, n+h) - mat.Dot(&weights, between))}
			sameDist(t, "forecast", got.Observed, want, 1e-5) // the intercept is only vague there
			sameDist(t, "its latent part", got.Latent, unrelated[h].Latent, 0)
		}
	}
}

// At φ = ½ after a row of weight 4, the next row carries the whole residual, and so none of the intercept.
func TestAForecastThatCarriesTheWholeResidual(t *testing.T) {
	x, y := simulate(seeded(4), 21, 2)
	post := must(withNoise(leastSquares, Serial(0.5)).Fit(x.Slice(0, 20, 0, 2), y[:20], slices.Repeat(vec{4}, 20)))
	step := must(post.Contrast(append(floats.SubTo(make(vec, 2), x.RawRowView(20), x.RawRowView(19)), 0)))
	noise, df := post.Noise()
	want := Dist{y[19] + step.Mean, math.Hypot(step.Scale, math.Sqrt(0.75*noise)), df}
	sameDist(t, "forecast", must(post.Forecast(nil, x.Slice(20, 21, 0, 2)))[0].Observed, want, 1e-8)
}

func TestSerialNoiseMendsTheChecks(t *testing.T) {
	rng := seeded(4)
	x, y := simulate(rng, 2000, 2)
	y = serialNoise(rng, fill(len(y), func(i int) float64 { return x.At(i, 0) }), 0.8)
	before, after := must(Default().LeaveOneOut(x, y, nil)), must(withNoise(Default(), TunedSerial()).LeaveOneOut(x, y, nil))
	if before.Autocorrelation > 1e-9 || min(after.Autocorrelation, after.Misfit) < 0.01 {
		t.Errorf("Autocorrelation is %g and then %g, and Misfit %g", before.Autocorrelation, after.Autocorrelation, after.Misfit)
	}
	near(t, "coverage", after.Coverage(0.9), 0.9, 0.03)
	near(t, "the error one step ahead", after.RMSE, 3*0.6, 0.05)
}

func TestBadCorrelations(t *testing.T) {
	x, y := simulate(seeded(5), 10, 2)
	try := func(c Correlation) error { return errorOf(withNoise(unit, c).Fit(x, y, nil)) }
	refused(t, try(Serial(1)), ErrValue, "φ = 1")
	refused(t, try(Serial(math.NaN())), ErrValue)
	refused(t, try(Correlated(nil)), ErrShape, "Correlated")
	refused(t, try(Correlated(serialMatrix(10, 1))), ErrValue, "positive definite")
	refused(t, try(Correlated(serialMatrix(9, 0.5))), ErrShape, "9 rows")
	refused(t, errorOf(must(withNoise(unit, Correlated(serialMatrix(10, 0.5))).Fit(x, y, nil)).Forecast(nil, x)), ErrValue, "Serial")
	var s Summary
	ok(t, s.AddRows(x, y, nil))
	refused(t, errorOf(withNoise(unit, TunedSerial()).FitSummary(&s)), ErrValue, "order")
	x.Set(4, 1, math.NaN())
	for _, c := range []Correlation{Serial(0.5), TunedSerial(), Correlated(serialMatrix(10, 0.5))} {
		refused(t, try(c), ErrValue, "row 4, column 1")
	}
}
