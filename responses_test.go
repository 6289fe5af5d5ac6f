package blr

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestFitResponsesEqualsFitOnEachColumn(t *testing.T) {
	rng := seeded(1)
	for _, s := range [][2]int{{5000, 12}, {30, 400}, {400, 301}} {
		n, p := s[0], s[1]
		dense, first := simulate(rng, n, p)
		x := mat.Matrix(dense)
		if p == 301 {
			x, first = sparseProblem("crossed", n)
		}
		y := mat.NewDense(n, 7, fill(7*n, func(k int) float64 {
			i := k / 7
			return vec{first[i], 1e9 + first[i], 1e-9 * rng.NormFloat64(), 50*x.At(i, 3) + rng.NormFloat64(), 7, x.At(i, 1) + 1e-7*rng.NormFloat64(), -first[i]}[k%7]
		}))
		ridge := Model{PriorCov: Isotropic(2), NoiseVar: 0.5, UnknownNoise: true, Intercept: true}
		for k, m := range []Model{
			ridge, withNoise(ridge, Serial(0.5)), {PriorMean: gaussians(rng, p), PriorCov: Isotropic(2), NoiseVar: 0.5},
			Default(), mixedModel(TuneScale, fixed(1), learned(4), learned(p-5)), withNoise(ridge, TunedSerial()),
		} {
			w, tolerance := positives(rng, n), vec{1e-8, 1e-5}[k/3]
			w[2] = 0
			for r, got := range must(m.FitResponses(x, y, w)) {
				want := must(m.Fit(x, mat.Col(nil, r, y), w))
				if samePosterior(t, restore(t, got), want, tolerance); t.Failed() {
					t.Fatalf("%v, model %d, response %d", s, k, r)
				}
				if r == 0 && p < 301 && k < 4 && got.result.Arith.Precise() {
					t.Errorf("%v, model %d: an easy response took double-double", s, k)
				}
			}
		}
	}
}

func TestAnErrorNamesTheResponse(t *testing.T) {
	x, _ := simulate(seeded(2), 6, 3)
	y, _ := simulate(seeded(3), 6, 4)
	y.Set(5, 2, math.NaN())
	for _, m := range []Model{unit, Default(), withNoise(unit, Serial(0.5))} {
		for _, m.Form = range bothForms {
			for _, w := range []vec{nil, {1, 1, 1, 1, 1, 0}} {
				refused(t, errorOf(m.FitResponses(x, y, w)), ErrValue, "y[5]", "response 2")
			}
		}
	}
	refused(t, errorOf(unit.FitResponses(x, y.T(), nil)), ErrShape, "each response is a column")
	refused(t, errorOf(unit.FitResponses(x, nil, nil)), ErrShape, "y is nil")
	refused(t, errorOf(unit.FitResponses(y, x, nil)), ErrValue, "x has NaN")
}

func TestWideResponsesShareOneCopyOfX(t *testing.T) {
	skipUnderRace(t)
	const n, p, responses = 100, 5000, 50
	x, _ := simulate(seeded(4), n, p)
	y, _ := simulate(seeded(5), n, responses)
	if bytes := allocated(func() { must(Default().FitResponses(x, y, nil)) }); bytes > 8*(n*p+responses*(8*p+2*n*n)) {
		t.Errorf("allocated %.1f copies of x", bytes/(8*n*p))
	}
}

func TestSampleIsRandInTurn(t *testing.T) {
	for _, s := range [][2]int{{300, 40}, {30, 300}} {
		x, y := simulate(seeded(6), s[0], s[1])
		for _, m := range []Model{Default(), mixedModel(TuneScale, fixed(2), Block{"", s[1] - 2, Full(positiveDefinite(seeded(1), s[1]-2))}), {PriorCov: Isotropic(1e16), NoiseVar: 1e-6}} {
			post, src := must(m.Fit(x, y, nil)), seeded(7)
			batch := mat.NewDense(195, post.Dim()+1, nil).Slice(2, 195, 1, post.Dim()+1).(*mat.Dense)
			post.Sample(batch, seeded(7))
			for k := range 193 {
				for j, want := range post.Rand(nil, src) {
					near(t, "error in a draw", batch.At(k, j)-want, 0, 1e-9*post.Coef(j).Scale+1e-14*math.Abs(want))
				}
			}
		}
	}
}
