package blr

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// eventful is years of a service's rows: a clock, an ordinary feature and one that is mostly idle,
// with spikes, level shifts and spells of one row or none.
func eventful(steps int, visit func(i int, x vec, y, weight float64)) {
	rng, x := seeded(1), make(vec, 3)
	for i := range steps {
		phase := i * 100 / steps
		x[0], x[1], x[2] = 1.7e9+float64(i), rng.NormFloat64(), 0
		if phase%20 == 3 {
			x[2] = float64(rng.IntN(2))
		}
		y, weight := 2*x[1]+5*x[2]+0.1*rng.NormFloat64()+1e8*float64(phase/30), 1+rng.Float64()
		switch {
		case i%(steps/8) == 777:
			y = vec{1e12, 1e15, 1e20, 9.96921e36}[i/(steps/8)%4]
		case phase >= 40 && phase < 45:
			weight = 0
		case phase >= 70 && phase < 76:
			x[0], x[1], y = 1.7e9, 0.3, 0.7
		}
		visit(i, x, y, weight)
	}
}

func longRun() int {
	if testing.Short() {
		return 40_000
	}
	return 1_000_000
}

func TestAWindowRunsForYears(t *testing.T) {
	const width = 50
	for _, keep := range []float64{1, 0.995} {
		for _, m := range []Model{Default(), {PriorCov: Isotropic(1e4), NoiseVar: 1, UnknownNoise: true, Intercept: true}} {
			s := must(NewWindow(m, 3, width))
			var rows []vec // x, y, the weight, and what is left of it
			eventful(longRun(), func(i int, x vec, y, weight float64) {
				kept := keep
				if count := s.Summary; keep < 1 && i < 20 || weight == 0 {
					kept = min(1, max(keep, 4/count().Count()))
				}
				for _, row := range rows {
					row[5] *= kept
				}
				if ok(t, errors.Join(s.Forget(keep), s.Add(x, y, weight))); weight > 0 {
					rows = append(rows[len(rows)/width:], append(slices.Clone(x), y, weight, 1))
				}
				got, err := s.Predict(x)
				if err != nil && i > 1 {
					t.Fatalf("step %d at keep %v: %v", i, keep, err)
				}
				if i == longRun()/2 {
					s = restore(t, s)
				}
				if i%499 == 498 || i%(longRun()/8) == 777+width {
					requireWindow(t, s, rows, x, got)
				}
			})
		}
	}
}

// requireWindow compares with a fit of the rows, under the prior that the stream has.
func requireWindow(t *testing.T, s *Stream, rows []vec, at vec, got Prediction) {
	r := must(s.current())
	m, all := Model{PriorCov: Covariance{r.Cov}, NoiseVar: r.Noise.Var, UnknownNoise: true, Intercept: true}, rowsOf(rows...)
	weights := floats.MulTo(make(vec, len(rows)), mat.Col(nil, 4, all), mat.Col(nil, 5, all))
	post := must(m.Fit(all.Slice(0, len(rows), 0, 3), mat.Col(nil, 3, all), weights))
	// Fit counts each row in full, however little of it is left.
	want, df := must(post.Predict(at)).Latent, floats.Sum(mat.Col(nil, 5, all))-1
	if want.Scale, want.DF = want.Scale*math.Sqrt(want.DF/df), df; !post.result.Exact {
		sameDist(t, "prediction", got.Latent, want, 1e-8)
	}
	if t.Failed() {
		t.FailNow()
	}
}

func TestADefaultStreamRunsForYears(t *testing.T) {
	for _, keep := range []float64{0.98, 0.9} {
		runDefaultStream(t, keep)
	}
}

func runDefaultStream(t *testing.T, keep float64) {
	memory := int(-240 / math.Log(keep)) // after which even the largest spike has faded to nothing
	s := must(NewStream(Default(), 3))
	var recent []vec
	eventful(longRun(), func(i int, x vec, y, weight float64) {
		ok(t, errors.Join(s.Forget(keep), s.Add(x, y, weight)))
		got, err := s.Predict(x)
		if err != nil && i > 1 {
			t.Fatalf("step %d: %v", i, err)
		}
		if recent = append(recent[len(recent)/memory:], append(slices.Clone(x), y, weight, 0)); weight == 0 {
			recent = nil
		}
		if i == longRun()/2 {
			s = restore(t, s)
		}
		if len(recent) == memory && i%4999 == 0 && x[1] != 0.3 {
			for k, row := range recent {
				row[5] = math.Pow(keep, float64(memory-1-k))
			}
			requireWindow(t, s, recent, x, got)
		}
	})
}

func TestADefaultStreamKeepsUpWithAFit(t *testing.T) {
	rng, s := seeded(2), must(NewStream(Default(), 3))
	x, y := mat.NewDense(3000, 3, nil), make(vec, 3000)
	for i := range y {
		row := x.RawRowView(i)
		row[0], row[1], row[2] = 1e-6*rng.NormFloat64(), 1e9+1e3*rng.NormFloat64(), float64(i/2000)*1e-8*rng.NormFloat64()
		y[i] = 2e6*row[0] + 3e8*row[2] + rng.NormFloat64()
		ok(t, s.Add(row, y[i], 1))
		if got, err := s.Predict(row); i > 0 && (i%100 == 99 || i == 2020) {
			want := must(must(Default().Fit(x.Slice(0, i+1, 0, 3), y[:i+1], nil)).Predict(row)).Latent
			near(t, "error in the mean", must(got, err).Latent.Mean-want.Mean, 0, 0.5*want.Scale)
		}
	}
	samePosterior(t, must(s.Posterior()), must(Default().Fit(x, y, nil)), 1e-7)
	sameDist(t, "after a snapshot", must(s.Predict(x.RawRowView(0))).Latent, must(must(s.Posterior()).Predict(x.RawRowView(0))).Latent, 1e-8)
}

func TestRoundsBetweenRetuningsDoNotAllocate(t *testing.T) {
	skipUnderRace(t)
	x, y := simulate(seeded(3), 4000, 10)
	for _, s := range []*Stream{must(NewStream(Default(), 10)), must(NewWindow(Default(), 10, 500))} {
		ok(t, s.AddRows(x, y, nil))
		for i := range 2000 {
			ok(t, s.Add(x.RawRowView(i), y[i], 1))
		}
		dst, rng := must(s.Rand(nil, nil)), seeded(3)
		near(t, "allocations", allocations(func() {
			for i := range 50 {
				ok(t, errors.Join(s.Forget(1-float64(i%2)/1000), s.Add(x.RawRowView(i), y[i], 1)))
				must(s.Predict(x.RawRowView(i)))
				must(s.Rand(dst, rng))
			}
		}), 0, 0)
	}
}

func TestForgetKeepsTheRowsThatAnImproperPriorNeeds(t *testing.T) {
	x, y := simulate(seeded(4), 30, 2)
	for want, m := range map[float64]Model{4: Default(), 6: leastSquares, 1: {PriorCov: Isotropic(1), NoiseVar: 1, Intercept: true}} {
		s := must(NewStream(m, 2))
		ok(t, errors.Join(s.AddRows(x, y, nil), s.Forget(1e-9), s.Forget(0.5)))
		near(t, "rows", s.Summary().Count(), want, 1e-14)
		must(s.Predict(vec{1, 1}))
		ok(t, s.Forget(0))
		refused(t, errorOf(s.Predict(vec{1, 1})), ErrImproper)
	}
}

// The first rows are spared some forgetting, of which the caller's discounts know nothing.
func TestAHandMadeWindowThatForgetsFromItsFirstRow(t *testing.T) {
	const width, keep = 100, 0.99
	x, y := simulate(seeded(5), 400, 2)
	byHand, window := must(NewStream(leastSquares, 2)), must(NewWindow(leastSquares, 2, width))
	for i := range y {
		for _, s := range []*Stream{byHand, window} {
			ok(t, errors.Join(s.Forget(keep), s.Add(x.RawRowView(i), y[i], 1)))
		}
		if i >= width {
			ok(t, byHand.Remove(x.RawRowView(i-width), y[i-width], math.Pow(keep, width)))
			sameDist(t, "prediction", must(byHand.Predict(vec{1, 1})).Latent, must(window.Predict(vec{1, 1})).Latent, 1e-9)
		}
	}
}

func TestRemovingAfterForgettingAmongUnequalWeights(t *testing.T) {
	x, y := simulate(seeded(6), 20, 1)
	w, known := positives(seeded(6), 20), Model{PriorCov: Isotropic(1), NoiseVar: 1}
	var s Summary
	ok(t, errors.Join(s.AddRows(x, y, w), s.Forget(0.5)))
	want := must(leastSquares.FitSummary(&s))
	ok(t, errors.Join(s.Add(vec{0}, 3, 100), s.Forget(0.5), s.Remove(vec{0}, 3, 50), s.Merge(&s)))
	samePosterior(t, must(leastSquares.FitSummary(&s)), want, 1e-10)

	// How much was left of a row from the batch cannot be told, which only known noise can bear.
	ok(t, s.Remove(x.RawRowView(0), y[0], w[0]/2))
	refused(t, errorOf(leastSquares.FitSummary(&s)), ErrValue, "NewWindow")
	floats.Scale(0.5, w)
	w[0] = 0
	post := restore(t, must(known.FitSummary(&s)))
	if sameDist(t, "slope", post.Coef(0), must(known.Fit(x, y, w)).Coef(0), 1e-10); !math.IsNaN(post.LogEvidence()) {
		t.Errorf("the evidence is %v", post.LogEvidence())
	}
}

func TestADiscountOverManyStepsIsNotTrusted(t *testing.T) {
	const steps, keep = 86_400, 0.99999
	x, y := simulate(seeded(7), 100, 1)
	for power := range 7 {
		var s, clean Summary
		spike := math.Pow(10, float64(power))
		ok(t, s.Add(vec{1}, spike, 1))
		for range steps {
			ok(t, s.Forget(keep))
		}
		ok(t, errors.Join(s.AddRows(x, y, nil), clean.AddRows(x, y, nil), s.Remove(vec{1}, spike, math.Pow(keep, steps))))
		if post, err := leastSquares.FitSummary(&s); err == nil || power == 0 {
			samePosterior(t, must(post, err), must(leastSquares.FitSummary(&clean)), 1e-8)
		} else {
			refused(t, err, ErrIllConditioned, "since removed", "NewWindow")
		}
	}
}

func TestASpikesLeftoversAreNotAnExactFit(t *testing.T) {
	for _, spike := range []float64{1e12, 1e15, 1e20, 9.96921e36} {
		x, y := simulate(seeded(8), 40, 1)
		y[10] = spike
		s := must(NewStream(leastSquares, 1))
		for i := range y {
			if ok(t, s.Add(x.RawRowView(i), y[i], 1)); i < 8 {
				continue
			}
			ok(t, s.Remove(x.RawRowView(i-8), y[i-8], 1))
			if got, err := s.Predict(vec{1}); err == nil {
				sameDist(t, "prediction", got.Observed, must(must(leastSquares.Fit(x.Slice(i-7, i+1, 0, 1), y[i-7:i+1], nil)).Predict(vec{1})).Observed, 1e-8)
			} else {
				refused(t, err, ErrIllConditioned, "since removed", "NewWindow")
			}
		}
	}
}

// Batches of one design round alike, so their errors add up in full. Doubling stands in for 1e9 rows.
func TestBatchesOfOneDesignAreRightOrRefused(t *testing.T) {
	rng := seeded(9)
	x := mat.NewDense(100, 2, fill(200, func(k int) float64 { return 0.1 * float64(k/2+k%2*rng.IntN(30)) }))
	y := fill(100, func(i int) float64 { return 0.1*x.At(i, 0) + 0.008*rng.NormFloat64() })
	var quick, exact Summary
	ok(t, quick.AddRows(x, y, nil))
	for i := range y {
		ok(t, exact.Add(x.RawRowView(i), y[i], 1))
	}
	if quick.sums.BlockRoundoff[0] == 0 {
		t.Fatal("the batch was not summed in float64")
	}
	for doubling := range 30 {
		ok(t, errors.Join(quick.Merge(&quick), exact.Merge(&exact)))
		if post, err := leastSquares.FitSummary(&quick); err == nil || doubling < 5 {
			sameDist(t, "the idle coefficient", must(post, err).Coef(1), must(leastSquares.FitSummary(&exact)).Coef(1), 1e-8)
		}
	}
	// One summary that takes the batches itself moves to double-double in time.
	var long Summary
	for range 20_000 {
		ok(t, long.AddRows(x, y, nil))
	}
	near(t, "slope", must(leastSquares.FitSummary(&long)).Coef(1).Mean, must(leastSquares.Fit(x, y, nil)).Coef(1).Mean, 1e-8)
}

func TestGrow(t *testing.T) {
	x, y := simulate(seeded(10), 60, 4)
	x.Apply(func(i, j int, v float64) float64 { return v * float64(min(1, i/30+1-j/2)) }, x)
	type grower interface {
		learner
		Grow(int) error
	}
	summary, stream, window := new(Summary), must(NewStream(Default(), 2)), must(NewWindow(Default(), 2, 45))
	for _, g := range []grower{summary, stream, window} {
		ok(t, errors.Join(g.AddRows(x.Slice(0, 30, 0, 2), y[:30], nil), g.Grow(0), g.Grow(2), g.AddRows(x.Slice(30, 60, 0, 4), y[30:], nil)))
		refused(t, g.Grow(-1), ErrShape)
	}
	near(t, "size", summary.Count()*float64(summary.Features()), 240, 0)
	samePosterior(t, must(Default().FitSummary(summary)), must(Default().Fit(x, y, nil)), 1e-8)
	samePosterior(t, must(stream.Posterior()), must(Default().Fit(x, y, nil)), 1e-8)
	samePosterior(t, must(window.Posterior()), must(Default().Fit(x.Slice(15, 60, 0, 4), y[15:], nil)), 1e-8)
	refused(t, must(NewStream(Model{PriorCov: Diagonal(vec{1}), NoiseVar: 1}, 1)).Grow(1), ErrValue, "new feature")
	refused(t, window.Remove(x.RawRowView(59), y[59], 1), ErrValue, "window")
	refused(t, window.Merge(summary), ErrValue, "window")
}

func TestAWindowForgetsAfterFillValuesHaveLeft(t *testing.T) {
	const width, fillValue = 20, 9.96921e36
	m := Model{PriorCov: Isotropic(1), NoiseVar: 1, Intercept: true}
	for seed := range 120 {
		rng, s, fresh := seeded(seed), must(NewWindow(m, 1, width)), new(Summary)
		for i := range 45 {
			row := vec{rng.NormFloat64(), rng.NormFloat64(), 0.5 + rng.Float64()} // x, y and the weight
			if i == 5 || i == 6 {
				row[seed%3] *= fillValue
			}
			if i == 35 {
				ok(t, errors.Join(s.Forget(0.5), fresh.Forget(0.5)))
			}
			if ok(t, s.Add(row[:1], row[1], row[2])); i >= 45-width {
				ok(t, fresh.Add(row[:1], row[1], row[2]))
			}
		}
		sameDist(t, "prediction", must(s.Predict(vec{1})).Latent, must(must(m.FitSummary(fresh)).Predict(vec{1})).Latent, 1e-8)
	}
}

func TestASpikeInAFeatureFadesFromItsDivisor(t *testing.T) {
	for _, batch := range []int{1, 50} {
		coefficient := func(spike float64) Dist {
			rng, s := seeded(3), must(NewStream(Default(), 3))
			for i := range 6000 / batch {
				x, y := simulate(rng, batch, 3)
				for k := range y {
					y[k] = 0.3*floats.Sum(x.RawRowView(k)) + rng.NormFloat64()
				}
				if i == 10 {
					x.Set(0, 0, spike)
				}
				if ok(t, s.Forget(math.Pow(0.99, float64(batch)))); batch == 1 {
					ok(t, s.Add(x.RawRowView(0), y[0], 1))
				} else {
					ok(t, s.AddRows(x, y, nil))
				}
			}
			return must(s.Posterior()).Coef(0)
		}
		got, want := coefficient(1e8), coefficient(0)
		near(t, "error in the mean", got.Mean-want.Mean, 0, want.Scale)
		near(t, "scale", got.Scale/want.Scale, 1, 0.2)
	}
}
