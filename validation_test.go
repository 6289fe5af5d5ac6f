package blr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// requireRefits holds every prediction and score against a fit without that row.
func requireRefits(t *testing.T, m Model, x *mat.Dense, y, w vec) {
	t.Helper()
	v, fixed := must(m.LeaveOneOut(x, y, w)), must(m.Fit(x, y, w)).Model()
	var squares, score, inside, scored float64
	for i, got := range v.Predictions {
		rest := slices.Clone(w)
		rest[i] = 0
		post := must(fixed.Fit(x, y, rest))
		want := must(post.Predict(x.RawRowView(i)))
		if noise, _ := post.Noise(); w[i] > 0 {
			want.Observed.Scale = math.Sqrt(want.Latent.Scale*want.Latent.Scale + noise/w[i])
			miss := y[i] - want.Latent.Mean
			squares, score, scored = squares+w[i]*miss*miss, score+want.Observed.LogProb(y[i]), scored+1
			if lo, hi := want.Observed.Interval(0.6); lo <= y[i] && y[i] <= hi {
				inside++
			}
		}
		sameDist(t, "Latent", got.Latent, want.Latent, 1e-8)
		sameDist(t, "Observed", got.Observed, want.Observed, 1e-8)
	}
	near(t, "RMSE", v.RMSE, math.Sqrt(squares/floats.Sum(w)), 1e-8)
	near(t, "LogScore", v.LogScore, score/scored, 1e-8)
	near(t, "Coverage", v.Coverage(0.6), inside/scored, 0)
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	rng := seeded(1)
	for i := range 32 {
		n, p := 6+rng.IntN(15), 1+rng.IntN(20)
		x, y := simulate(rng, n, p)
		w := positives(rng, n)
		w[rng.IntN(n)] = 0
		m := Model{PriorMean: gaussians(rng, p), NoiseVar: 0.8, Form: bothForms[i/4%2], UnknownNoise: i/8%2 == 0, Intercept: i/16 == 0, Tuning: Tuning(i % 3 % 2)}
		m.PriorCov, _ = randomPrior(rng, i, p)
		requireRefits(t, m, x, y, w)
	}
}

func TestLeaveOneOutAtExtremeLeverage(t *testing.T) {
	for name, spoil := range map[string]func(m *Model, x *mat.Dense, y, w vec){
		"a far row":   func(_ *Model, x *mat.Dense, _, _ vec) { floats.Scale(1e7, x.RawRowView(3)) },
		"a heavy row": func(_ *Model, _ *mat.Dense, _, w vec) { w[2] = 1e13 },
		"an outlier":  func(_ *Model, _ *mat.Dense, y, _ vec) { y[4] = 1e9 },
		"a vague fit": func(m *Model, _ *mat.Dense, _, _ vec) { m.PriorCov = Isotropic(1e12) },
		"a tight fit": func(m *Model, _ *mat.Dense, _, _ vec) { m.PriorCov, m.Intercept = Isotropic(1e-14), false },
	} {
		for _, p := range []int{4, 12, 30} {
			t.Run(name, func(t *testing.T) {
				x, y := simulate(seeded(2), 12, p)
				m, w := Model{PriorCov: Isotropic(1), NoiseVar: 1, UnknownNoise: true, Intercept: true}, slices.Repeat(vec{1}, 12)
				spoil(&m, x, y, w)
				requireRefits(t, m, x, y, w)
			})
		}
	}
}

func TestLeaveOneOutNeedsEveryRowToBeSpare(t *testing.T) {
	refused(t, errorOf(Default().LeaveOneOut(column(1, 2), vec{1, 3}, nil)), ErrImproper, "left out")
	refused(t, errorOf(Model{PriorCov: Flat(), NoiseVar: 1}.LeaveOneOut(column(0, 0, 2, 0), vec{1, 3, 2, 4}, nil)), ErrImproper, "row 2")
}

// With one feature and a flat prior, Misfit is the t test of a square added to least squares.
func TestMisfitIsTheTestOfAnAddedSquare(t *testing.T) {
	x, y := simulate(seeded(3), 25, 1)
	m, w := Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}, positives(seeded(3), 25)
	both := mat.NewDense(25, 2, fill(50, func(k int) float64 { return math.Pow(x.At(k/2, 0), float64(1+k%2)) }))
	below := must(m.Fit(both, y, w)).Coef(1).CDF(0)
	near(t, "Misfit", must(m.LeaveOneOut(x, y, w)).Misfit, 2*min(below, 1-below), 1e-10)
}

func TestMisfitIsCalibratedAndHasPower(t *testing.T) {
	rng := seeded(4)
	flagged := func(n, p, trials int, bend func(x vec, y float64) float64) (share float64) {
		for range trials {
			x, y := simulate(rng, n, p)
			y = fill(n, func(i int) float64 { return bend(x.RawRowView(i), y[i]) })
			if must(Default().LeaveOneOut(x, y, nil)).Misfit < 0.05 {
				share += 1 / float64(trials)
			}
		}
		return share
	}
	for _, s := range [][2]int{{10, 2}, {100, 8}, {40, 35}, {30, 100}} {
		if share := flagged(s[0], s[1], 500, func(_ vec, y float64) float64 { return y }); share > 0.085 {
			t.Errorf("%v: flagged %.3f of right models at the 5%% level", s, share)
		}
	}
	for name, bend := range map[string]func(vec, float64) float64{
		"one feature": func(x vec, y float64) float64 { return y + 0.5*x[5]*x[5] },
		"the link":    func(_ vec, y float64) float64 { return math.Exp(y / 3) },
	} {
		if share := flagged(600, 8, 40, bend); share < 0.9 {
			t.Errorf("flagged only %.2f with curvature in %s", share, name)
		}
	}
}
