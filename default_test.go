package blr

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestOneStrongFeatureIsNotShrunkWithTheRest(t *testing.T) {
	rng, inside := seeded(4), 0
	for range 60 {
		x, _ := simulate(rng, 100, 300)
		y := fill(100, func(i int) float64 { return 2*x.At(i, 7) + rng.NormFloat64() })
		if lo, hi := must(Default().Fit(x, y, nil)).Coef(7).Interval(0.95); lo < 2 && 2 < hi {
			inside++
		}
	}
	if inside < 50 {
		t.Errorf("%d of 60 intervals hold the truth", inside)
	}
}

func TestCopiedRowsAreCountedOnceByEveryRoute(t *testing.T) {
	for name, round := range map[string]func(float64) float64{
		"exact": func(y float64) float64 { return y }, "float32": func(y float64) float64 { return float64(float32(y)) },
		"three decimals": func(y float64) float64 { return math.Round(1000*y) / 1000 },
	} {
		x, y := simulate(seeded(5), 105, 200)
		for i := range 5 {
			x.SetRow(100+i, x.RawRowView(i))
			y[100+i] = round(y[i])
		}
		var s Summary
		ok(t, s.AddRows(x, y, nil))
		for _, m := range []Model{Default(), mixedModel(TuneScale, learned(100), learned(100))} {
			want, _ := must(m.Fit(x.Slice(0, 100, 0, 200), y[:100], nil)).Noise()
			for _, post := range []*Posterior{must(m.Fit(x, y, nil)), must(m.FitSummary(&s))} {
				noise, _ := post.Noise()
				near(t, name+": noise beside that without the copies", noise, want, 0.6)
			}
		}
	}
}

func TestObservedHasTheNoiseOfItsWeight(t *testing.T) {
	post := must(Model{PriorCov: Isotropic(1), NoiseVar: 4}.Fit(column(1), vec{5}, vec{4}))
	sameDist(t, "an observation", post.Observed(must(post.Predict(vec{1})).Latent, 8), Dist{Mean: 2.5, Scale: 1}, 1e-14)
}

// lazy is a matrix of ones, which panics at one row.
type lazy struct{ rows, cols, broken int }

func (m lazy) Dims() (int, int) { return m.rows, m.cols }
func (m lazy) T() mat.Matrix    { return mat.Transpose{Matrix: m} }
func (m lazy) At(i, _ int) float64 {
	if i == m.broken {
		panic("a short row")
	}
	return 1
}

func TestTheCallersPanicComesBack(t *testing.T) {
	for _, x := range []lazy{{50_000, 20, 0}, {50_000, 20, 30_000}, {50_000, 20, 49_999}, {100, 20_000, 99}} {
		func() {
			defer func() {
				if cause := recover(); cause != "a short row" {
					t.Errorf("%v: recovered %v", x, cause)
				}
			}()
			_, _ = Default().Fit(x, make(vec, x.rows), nil)
		}()
	}
}

func TestHugeInputIsRefusedBeforeAllocating(t *testing.T) {
	post, y := must(unit.Fit(column(1), vec{1}, nil)), make(vec, 20_000)
	var s Summary
	bytes := allocated(func() {
		for _, err := range []error{
			errorOf(Default().Fit(lazy{10, math.MaxInt, -1}, y[:10], nil)), errorOf(Default().Fit(lazy{20_000, 1 << 20, -1}, y, nil)),
			errorOf(unit.FitResponses(lazy{10, 1 << 20, -1}, lazy{10, 1 << 20, -1}, nil)),
			errorOf(post.PredictRows(nil, lazy{math.MaxInt, 1, -1})), errorOf(post.PredictMeans(nil, lazy{math.MaxInt, 1, -1})),
			post.PredictCovariance(new(mat.SymDense), lazy{40_000, 1, -1}),
			s.AddRows(lazy{2, 40_000, -1}, y[:2], nil), s.Grow(math.MaxInt), errorOf(NewStream(Default(), 40_000)),
		} {
			refused(t, err, ErrTooLarge)
		}
		refused(t, s.Add(y[:8000], math.NaN(), 1), ErrValue)
		ok(t, s.Add(y[:8000], 1, 0))
	})
	if bytes > 1e5 {
		t.Errorf("allocated %g bytes", bytes)
	}
	ok(t, errors.Join(s.AddRows(column(1), vec{1}, vec{0}), s.Add(vec{1, 2}, 1, 1))) // no row so far has fixed the width
}

func TestAZeroPosteriorGivesErrors(t *testing.T) {
	var p Posterior
	x, dst := column(1), new(mat.SymDense)
	_, _, test := p.Test(0)
	for _, err := range []error{
		errorOf(p.Predict(vec{1})), errorOf(p.PredictRows(nil, x)), errorOf(p.PredictMeans(nil, x)), errorOf(p.Forecast(nil, x)), test,
		errorOf(p.Contrast(nil)), errorOf(p.Directions()), errorOf(p.MarshalBinary()), p.CovarianceMatrix(dst), p.PredictCovariance(dst, x),
	} {
		refused(t, err, ErrValue, "empty")
	}
}
