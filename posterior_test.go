package blr

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Whitened by the factor of their covariance, draws are uncorrelated with unit variance even in
// the direction that the data fix a million times better than the rest.
func TestDrawsFollowThePosterior(t *testing.T) {
	const draws = 20_000
	rng := seeded(1)
	x, y := simulate(rng, 3, 4)
	for i, form := range slices.Repeat(bothForms, 4) {
		m := Model{NoiseVar: 0.5, Intercept: true, Form: form, UnknownNoise: i%3 == 0}
		if m.PriorCov, _ = randomPrior(rng, i/2, 4); m.UnknownNoise {
			m.NoiseDF = 8
		}
		post := must(m.Fit(x, y, vec{1, 1e12, 0.5}))
		var chol mat.Cholesky
		var root mat.TriDense
		chol.Factorize(covarianceOf(post))
		ok(t, root.InverseTri(chol.RawU()))
		sample, mean := mat.NewDense(draws, 5, nil), mat.NewVecDense(5, post.Mean(nil))
		for k := range draws {
			draw := mat.NewVecDense(5, post.Rand(nil, rng))
			draw.SubVec(draw, mean)
			sample.RowView(k).(*mat.VecDense).MulVec(root.T(), draw)
		}
		var cov mat.SymDense
		stat.CovarianceMatrix(&cov, sample, nil)
		if !mat.EqualApprox(&cov, mat.NewDiagDense(5, slices.Repeat(vec{1}, 5)), 0.05) {
			t.Errorf("model %d: whitened draws have covariance\n%.3f", i, mat.Formatted(&cov))
		}
		for j := range 5 {
			near(t, "whitened mean", stat.Mean(mat.Col(nil, j, sample), nil), 0, 0.03)
		}
	}
}

func TestBatchPredictionsEqualSingleOnes(t *testing.T) {
	for _, s := range [][2]int{{700, 150}, {40, 300}} {
		x, y := simulate(seeded(2), s[0], s[1])
		post := must(Default().Fit(x, y, nil))
		means := must(post.PredictMeans(nil, x))
		var joint mat.SymDense
		ok(t, post.PredictCovariance(&joint, x))
		for i, got := range must(post.PredictRows(nil, x)) {
			want := must(post.Predict(x.RawRowView(i)))
			sameDist(t, "Latent", got.Latent, want.Latent, 1e-11)
			sameDist(t, "Observed", got.Observed, want.Observed, 1e-11)
			near(t, "mean", means[i]-want.Latent.Mean, 0, 1e-12)
			near(t, "joint variance", math.Sqrt(joint.At(i, i)), want.Latent.StdDev(), 1e-11)
		}
	}
}

func TestBadRowsToPredictAreErrors(t *testing.T) {
	for _, form := range bothForms {
		// The second coefficient is pinned, which must not hide a NaN that it multiplies.
		post := must(Model{PriorCov: Diagonal(vec{1, 0}), NoiseVar: 1, Form: form}.Fit(rowsOf(vec{1, 2}), vec{1}, nil))
		refused(t, errorOf(post.Predict(vec{1})), ErrShape, "2 features")
		refused(t, errorOf(post.Predict(vec{1, math.NaN()})), ErrValue, "x[1]")
		for _, predict := range []func(mat.Matrix) error{
			func(x mat.Matrix) error { return errorOf(post.PredictRows(nil, x)) },
			func(x mat.Matrix) error { return errorOf(post.PredictMeans(nil, x)) },
			func(x mat.Matrix) error { return post.PredictCovariance(new(mat.SymDense), x) },
		} {
			refused(t, predict(nil), ErrShape, "nil")
			refused(t, predict(column(1, 2)), ErrShape, "1 columns")
			refused(t, predict(rowsOf(vec{1, 2}, vec{1, math.Inf(-1)})), ErrValue, "row 1, column 1")
		}
	}
}

func TestCovarianceNeedsThreeDegreesOfFreedom(t *testing.T) {
	post := must(Default().Fit(column(1, 2, 4), vec{1, 3, 2}, nil))
	refused(t, post.CovarianceMatrix(new(mat.SymDense)), ErrImproper, "degrees of freedom")
}

func TestSlipsPanic(t *testing.T) {
	post := must(unit.Fit(column(1), vec{1}, nil))
	for name, slip := range map[string]func(){
		"index":       func() { post.Coef(1) },
		"dst":         func() { post.Mean(make(vec, 2)) },
		"square dst":  func() { _ = post.CovarianceMatrix(mat.NewSymDense(2, nil)) },
		"probability": func() { post.Coef(0).Interval(95) },
	} {
		func() {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "blr: ") {
					t.Errorf("a wrong %s gave %q", name, message)
				}
			}()
			slip()
		}()
	}
}

func TestServingDoesNotAllocate(t *testing.T) {
	skipUnderRace(t)
	for _, s := range [][2]int{{60, 3}, {2, 3}} {
		rng := seeded(3)
		x, y := simulate(rng, s[0], s[1])
		for _, m := range []Model{unit, Default(), {PriorCov: Full(positiveDefinite(rng, 3)), NoiseVar: 1e-20}} {
			post := must(m.Fit(x, y, nil))
			dst := post.Mean(nil)
			near(t, "allocations", testing.AllocsPerRun(50, func() {
				must(post.Predict(vec{1, 2, 3})).Observed.Interval(0.9)
				post.Rand(dst, rng)
				post.Rand(dst, nil)
			}), 0, 0)
		}
	}
}

func TestAPosteriorServesManyGoroutines(t *testing.T) {
	for _, s := range [][2]int{{200, 30}, {30, 200}} {
		x, y := simulate(seeded(4), s[0], s[1])
		post, want := must(Default().Fit(x, y, nil)), must(Default().Fit(x, y, nil))
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				samePosterior(t, post, want, 0)
				post.Rand(nil, nil)
				must(post.MarshalBinary())
				must(post.Directions())
			})
		}
		wg.Wait()
	}
}

func TestTableKeepsNamesAsText(t *testing.T) {
	post := must(Model{PriorCov: Diagonal(vec{1, 0, 0, 0}), NoiseVar: 1}.Fit(rowsOf(vec{1, 0, 0, 0}), vec{2}, nil))
	want := `                    mean          sd        2.5%       97.5%
größe %d               1     0.70711     -0.3859      2.3859
"a\nb"                 0           0           0           0
"\x1b[31m\t"           0           0           0           0
x3                     0           0           0           0
noise sd 1 (known), log evidence -2.27
`
	if got := post.Table([]string{"größe %d", "a\nb", "\x1b[31m\t"}); got != want {
		t.Errorf("got\n%s", got)
	}
}
