package blr

import (
	"errors"
	"math"
	"runtime/debug"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func streamModels(p int) []Model {
	rng := seeded(1)
	return []Model{
		unit,
		{PriorCov: Isotropic(1e12), NoiseVar: 1},
		{PriorCov: Flat(), UnknownNoise: true, Intercept: true},
		{PriorMean: gaussians(rng, p), PriorCov: Diagonal(positives(rng, p)), NoiseVar: 2, UnknownNoise: true, NoiseDF: 3},
		{PriorMean: gaussians(rng, p), PriorCov: Full(positiveDefinite(rng, p)), NoiseVar: 0.5, Intercept: true},
	}
}

func TestASlidingWindowEqualsFitAtEveryStep(t *testing.T) {
	const n, p, window = 400, 9, 25
	x, y := simulate(seeded(2), n, p)
	w := positives(seeded(2), n)
	for _, m := range streamModels(p) {
		s := must(NewStream(m, p))
		for i := range n {
			ok(t, s.Add(x.RawRowView(i), y[i], w[i]))
			first := max(0, i+1-window)
			if first > 0 {
				ok(t, s.Remove(x.RawRowView(first-1), y[first-1], w[first-1]))
			}
			got, err := s.Predict(x.RawRowView(0))
			want, wantErr := m.Fit(x.Slice(first, i+1, 0, p), y[first:i+1], w[first:i+1])
			if wantErr != nil {
				refused(t, err, ErrImproper, "at least")
				continue
			}
			ok(t, err)
			sameDist(t, "prediction", got.Latent, must(want.Predict(x.RawRowView(0))).Latent, 1e-9)
			if i%50 == 0 {
				samePosterior(t, must(s.Posterior()), want, 1e-9)
				samePosterior(t, must(m.FitSummary(s.Summary())), want, 1e-9)
			}
			if i > window && !floats.EqualApprox(must(s.Rand(nil, seeded(i))), want.Rand(nil, seeded(i)), 1e-9) {
				t.Fatalf("step %d: the draw is not the posterior's", i)
			}
		}
	}
}

func TestAStreamStartsAsItsPrior(t *testing.T) {
	s := must(NewStream(Model{PriorMean: vec{5}, PriorCov: Isotropic(12), NoiseVar: 4, UnknownNoise: true, NoiseDF: 3}, 1))
	sameDist(t, "prediction", must(s.Predict(vec{1})).Observed, Dist{5, 4, 3}, 1e-14)
	snapshot := must(s.Posterior())
	ok(t, s.Add(vec{1}, 100, 1))
	sameDist(t, "the snapshot", snapshot.Coef(0), Dist{5, math.Sqrt(12), 3}, 1e-14)
}

func TestStreamsThatCannotBe(t *testing.T) {
	refused(t, errorOf(NewStream(Model{PriorCov: Flat(), NoiseVar: 1, NoiseCorr: Serial(0.5)}, 2)), ErrValue, "NoiseCorr")
	refused(t, errorOf(NewWindow(unit, 2, 0)), ErrShape, "window")
	refused(t, errorOf(NewWindow(unit, 2, math.MaxInt)), ErrTooLarge, "window")
	refused(t, errorOf(NewStream(unit, 0)), ErrShape)
	refused(t, errorOf(NewStream(unit, 1e6)), ErrTooLarge)
	refused(t, errorOf(NewStream(Model{PriorCov: Diagonal(vec{1}), NoiseVar: 1}, 2)), ErrShape)
	var s Stream
	for _, err := range []error{s.Add(vec{1}, 1, 1), s.Remove(vec{1}, 1, 1), s.Forget(1), errorOf(s.Rand(nil, nil)), errorOf(s.MarshalBinary()), errorOf(s.Posterior())} {
		refused(t, err, ErrValue, "NewStream")
	}
}

func TestAnIdleFeatureReturnsToItsPrior(t *testing.T) {
	s := must(NewStream(unit, 2))
	ok(t, s.Add(vec{1, 5}, 3, 1))
	for i := range 80_000 {
		ok(t, errors.Join(s.Forget(0.99), s.Add(vec{1, 0}, 1, 1)))
		if i%100 == 0 {
			must(s.Predict(vec{1, 1}))
		}
	}
	sameDist(t, "the active feature", must(s.Predict(vec{1, 0})).Latent, Dist{Mean: 100.0 / 101, Scale: math.Sqrt(1.0 / 101)}, 1e-10)
	sameDist(t, "the idle feature", must(s.Predict(vec{0, 1})).Latent, Dist{Scale: 1}, 1e-10)
}

func TestAMillionUpdatesKeepThePromise(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const n, p, window = 1_000_000, 3, 100
	x, y := simulate(seeded(3), n, p)
	x.SetCol(0, fill(n, func(i int) float64 { return 1.7e9 + float64(i) }))
	m := Model{PriorCov: Isotropic(1e4), NoiseVar: 1, UnknownNoise: true, Intercept: true}
	all, recent := must(NewStream(m, p)), must(NewStream(m, p))
	ok(t, recent.AddRows(x.Slice(0, window, 0, p), y[:window], nil))
	for i := range n {
		ok(t, all.Add(x.RawRowView(i), y[i], 0.1))
		if i >= window {
			ok(t, errors.Join(recent.Add(x.RawRowView(i), y[i], 1), recent.Remove(x.RawRowView(i-window), y[i-window], 1)))
			must(all.Predict(x.RawRowView(i)))
		}
	}
	row := x.RawRowView(n - 1)
	sameDist(t, "all rows", must(all.Predict(row)).Latent, must(must(m.Fit(x, y, fill(n, func(int) float64 { return 0.1 }))).Predict(row)).Latent, 1e-8)
	sameDist(t, "the window", must(recent.Predict(row)).Latent, must(must(m.Fit(x.Slice(n-window, n, 0, p), y[n-window:], nil)).Predict(row)).Latent, 1e-8)
}

func TestAWindowPastHugeValuesIsRightOrRefused(t *testing.T) {
	const n, p, window = 120, 3, 30
	for _, m := range streamModels(p) {
		for power := 0; power <= 20; power++ {
			for _, start := range []int{0, 10} {
				x, y := simulate(seeded(power), n, p)
				for i := start; i < start+window; i++ {
					floats.Scale(math.Pow(10, float64(power)), x.RawRowView(i))
					y[i] *= math.Pow(10, float64(power))
				}
				s, summary := must(NewStream(m, p)), new(Summary)
				for _, l := range []learner{s, summary} {
					ok(t, l.AddRows(x.Slice(0, window, 0, p), y[:window], nil))
					for i := window; i < n; i++ {
						ok(t, errors.Join(l.Add(x.RawRowView(i), y[i], 1), l.Remove(x.RawRowView(i-window), y[i-window], 1)))
					}
				}
				want := must(m.Fit(x.Slice(n-window, n, 0, p), y[n-window:], nil))
				if got, err := s.Predict(vec{1, 1, 1}); err == nil || power <= 9 {
					sameDist(t, "prediction", must(got, err).Latent, must(want.Predict(vec{1, 1, 1})).Latent, 1e-8)
				} else {
					refused(t, err, ErrIllConditioned, "since removed")
				}
				if got, err := m.FitSummary(summary); err == nil || power <= 1 {
					samePosterior(t, must(got, err), want, 1e-8)
				} else {
					refused(t, err, ErrIllConditioned, "since removed")
				}
			}
		}
	}
}

// allocations counts them in one run, so that a rare one is not averaged away. The collector is
// held off meanwhile, since it makes sync.Pool rebuild its own tables. The count is of the whole
// process, so it takes the least of three: the library's would be in each, and the runtime's not.
func allocations(call func()) float64 {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	return min(testing.AllocsPerRun(1, call), testing.AllocsPerRun(1, call), testing.AllocsPerRun(1, call))
}

func TestRoundsDoNotAllocate(t *testing.T) {
	skipUnderRace(t)
	const p = 20
	rng := seeded(4)
	x, y := simulate(rng, 1000, p)
	for _, m := range streamModels(p) {
		s := must(NewStream(m, p))
		ok(t, s.AddRows(mat.DenseCopyOf(x.Slice(0, 50, 0, p)), y[:50], nil))
		dst := must(s.Rand(nil, rng))
		near(t, "allocations", allocations(func() {
			for i := range y {
				ok(t, errors.Join(s.Add(x.RawRowView(i), y[i], 2), s.Add(x.RawRowView(i), 0, 1), s.Remove(x.RawRowView(i), 0, 1)))
				if i%300 == 0 {
					ok(t, s.Forget(0.9))
				}
				must(s.Predict(x.RawRowView(i)))
				must(s.Rand(dst, rng))
			}
		}), 0, 0)
	}
}

func TestRemovingAfterForgettingIsRightOrRefused(t *testing.T) {
	for power := range 10 {
		s, outlier, w := must(NewStream(unit, 1)), math.Pow(10, float64(power)), 1.0
		ok(t, s.Add(vec{outlier}, outlier, 1))
		var weight, sum float64
		for i := range 5 {
			ok(t, errors.Join(s.Forget(0.9), s.Add(vec{1}, float64(i), 1)))
			w, weight, sum = 0.9*w, 0.9*weight+1, 0.9*sum+float64(i)
		}
		ok(t, s.Remove(vec{outlier}, outlier, w))
		if got, err := s.Predict(vec{1}); err == nil || power <= 2 {
			sameDist(t, "prediction", must(got, err).Latent, Dist{Mean: sum / (1 + weight), Scale: 1 / math.Sqrt(1+weight)}, 1e-8)
		}
	}
	var s Summary
	w := 0.9
	w *= w
	ok(t, errors.Join(s.Add(vec{0}, 2, 1), s.Add(vec{1}, 1, 1), s.Forget(0.9), s.Forget(0.9), s.Remove(vec{1}, 1, w), s.Remove(vec{0}, 2, w)))
}

// Rare events leave a window with a constant feature or a constant response, again and again.
func TestAWindowWhoseColumnsFallConstant(t *testing.T) {
	const n, window = 600, 20
	rng := seeded(5)
	x, y := simulate(rng, n, 3)
	rare := func(usual, other float64) vec {
		return fill(n, func(int) float64 { return []float64{other, usual}[min(1, rng.IntN(25))] })
	}
	x.SetCol(1, rare(0, 1))
	x.SetCol(2, rare(0.1, 7.3))
	clicks, m := rare(0, 1), Model{PriorCov: Isotropic(1), NoiseVar: 1, UnknownNoise: true}
	s, summary := must(NewStream(m, 3)), new(Summary)
	ok(t, s.AddRows(x.Slice(0, window, 0, 3), clicks[:window], nil))
	for i := range n {
		ok(t, summary.Add(x.RawRowView(i), y[i], 0.3))
		if i < window {
			continue
		}
		old, held := x.RawRowView(i-window), x.Slice(i-window+1, i+1, 0, 3)
		ok(t, errors.Join(summary.Remove(old, y[i-window], 0.3), s.Add(x.RawRowView(i), clicks[i], 1), s.Remove(old, clicks[i-window], 1)))
		sameDist(t, "clicks", must(s.Predict(old)).Latent, must(must(m.Fit(held, clicks[i-window+1:i+1], nil)).Predict(old)).Latent, 1e-8)
		want := must(Default().Fit(held, y[i-window+1:i+1], fill(window, func(int) float64 { return 0.3 })))
		samePosterior(t, must(Default().FitSummary(summary)), want, 1e-8)
	}
}

func TestAHugeRowDoesNotMakeAColumnLookConstant(t *testing.T) {
	var s Summary
	ok(t, errors.Join(s.Add(vec{1}, 1, 1), s.Add(vec{1e30}, 2, 1), s.Add(vec{2}, 3, 1), s.Add(vec{4}, 4, 1), s.Remove(vec{1e30}, 2, 1)))
	refused(t, errorOf(Default().FitSummary(&s)), ErrIllConditioned, "column 0")
}

func TestALargeStreamDoesNotAllocateEither(t *testing.T) {
	skipUnderRace(t)
	const p = 900
	s, row := must(NewStream(unit, p)), gaussians(seeded(1), p)
	must(s.Predict(row)) // so that the warm-up run, too, starts with a factor to update
	near(t, "allocations", allocations(func() {
		ok(t, errors.Join(s.Add(row, 1, 1), s.Forget(0.9)))
		must(s.Predict(row))
	}), 0, 0)
}
