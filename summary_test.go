package blr

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestFitSummaryEqualsFit(t *testing.T) {
	rng := seeded(1)
	x, y := fewTrue(300, 7, []int{1, 4})
	x.SetCol(2, fill(300, func(i int) float64 { return 1.7e9 + 60*float64(i) }))
	x.SetCol(6, slices.Repeat(vec{0.1}, 300))
	w := positives(rng, 300)
	w[0], w[150] = 0, 0

	var whole, merged, single, batch Summary
	ok(t, whole.AddRows(x, y, w))
	for i := range 100 {
		ok(t, single.Add(x.RawRowView(i), y[i], w[i]))
	}
	ok(t, batch.AddRows(x.Slice(100, 104, 0, 7), y[100:104], w[100:104]))
	ok(t, batch.AddRows(x.Slice(104, 300, 0, 7), y[104:], w[104:]))
	ok(t, errors.Join(merged.Merge(new(Summary)), merged.Merge(&batch), merged.Merge(&single)))

	models := []Model{unit, {PriorMean: gaussians(rng, 7), PriorCov: Full(positiveDefinite(rng, 7)), NoiseVar: 2, UnknownNoise: true, NoiseDF: 3}}
	for _, tuning := range []Tuning{TuneScale, TuneEvidence, TuneRelevance} {
		models = append(models, Model{PriorCov: Standardized(1), UnknownNoise: true, Intercept: true, Tuning: tuning})
	}
	for _, m := range models {
		for _, s := range []*Summary{&whole, &merged} {
			samePosterior(t, must(m.FitSummary(s)), must(m.Fit(x, y, w)), 1e-8)
		}
	}
}

func TestASummaryMergesWithItself(t *testing.T) {
	x, y := simulate(seeded(2), 20, 3)
	var s Summary
	var twice mat.Dense
	ok(t, errors.Join(s.AddRows(x, y, nil), s.Merge(&s)))
	twice.Stack(x, x)
	samePosterior(t, must(Default().FitSummary(&s)), must(Default().Fit(&twice, slices.Concat(y, y), nil)), 1e-10)
}

// Sums taken in float64 cannot be taken again, so they must serve whatever model comes later.
func TestAddRowsServesAnyLaterModel(t *testing.T) {
	rng := seeded(3)
	x, y := simulate(rng, 50_000, 4)
	var s Summary
	ok(t, s.AddRows(x, y, nil))
	if s.sums.BlockRoundoff[0] == 0 {
		t.Error("ordinary rows were summed in double-double")
	}
	for _, m := range []Model{
		{PriorCov: Flat(), NoiseVar: 1e-12},
		{PriorCov: Isotropic(1e-12), NoiseVar: 1e6, Intercept: true},
		{PriorMean: vec{1e9, -1e9, 0, 1}, PriorCov: Isotropic(1e18), NoiseVar: 1},
	} {
		samePosterior(t, must(m.FitSummary(&s)), must(m.Fit(x, y, nil)), 1e-8)
	}
}

// learner is what Summary and Stream share.
type learner interface {
	Add(x []float64, y, weight float64) error
	AddRows(x mat.Matrix, y, weights []float64) error
	Remove(x []float64, y, weight float64) error
	Forget(keep float64) error
	Merge(other *Summary) error
	MarshalBinary() ([]byte, error)
}

func TestARejectedCallChangesNothing(t *testing.T) {
	var wider Summary
	ok(t, wider.Add(vec{1, 2, 3}, 1, 1))
	for _, l := range []learner{new(Summary), must(NewStream(unit, 2))} {
		refused(t, l.Remove(vec{1, 0}, 1, 1), ErrValue, "remove")
		ok(t, errors.Join(l.Add(vec{1, 0}, 1, 1), l.Add(vec{0, 1}, 2, 1), l.Add(vec{2, 2}, 0, 1)))
		if s, isStream := l.(*Stream); isStream {
			must(s.Predict(vec{1, 1}))
		}
		before := must(l.MarshalBinary())
		refused(t, l.Add(vec{1}, 1, 1), ErrShape, "1 features")
		refused(t, l.Add(vec{1, math.NaN()}, 1, 1), ErrValue, "x[1]")
		refused(t, l.Add(vec{1, math.Inf(1)}, 1, 0), ErrValue, "x[1]")
		refused(t, l.Add(vec{1, 1}, math.Inf(1), 1), ErrValue, "y is")
		refused(t, l.Add(vec{1, 1}, 1, -1), ErrValue, "weight")
		refused(t, l.Add(vec{1, 1e200}, 1, 1), ErrIllConditioned, "column 1")
		refused(t, l.AddRows(rowsOf(vec{1, 1}, vec{math.NaN(), 1}), vec{1, 1}, nil), ErrValue, "row 1, column 0")
		refused(t, l.AddRows(rowsOf(vec{1, 1e200}), vec{1}, nil), ErrIllConditioned, "column 1")
		refused(t, l.AddRows(column(1), vec{1}, nil), ErrShape)
		refused(t, l.Remove(vec{50, 0}, 1, 1), ErrValue, "remove")
		refused(t, l.Remove(vec{1, 0}, 50, 1), ErrValue, "remove")
		refused(t, l.Remove(vec{1, 1}, 1, 4), ErrValue, "remove")
		refused(t, l.Remove(vec{0.3, 1.7}, 1, 1), ErrValue, "remove")
		refused(t, l.Forget(1.5), ErrValue, "keep")
		refused(t, l.Forget(math.NaN()), ErrValue, "keep")
		refused(t, l.Merge(&wider), ErrShape, "3 features")
		refused(t, l.Merge(nil), ErrShape)
		if !bytes.Equal(before, must(l.MarshalBinary())) {
			t.Errorf("%T changed", l)
		}
	}
	var s Summary
	refused(t, s.Add(vec{math.NaN()}, 1, 1), ErrValue)
	refused(t, s.Add(nil, 1, 1), ErrShape)
	refused(t, s.Add(make(vec, 40_000), 1, 1), ErrTooLarge)
	refused(t, errorOf(unit.FitSummary(&s)), ErrShape, "empty")
	ok(t, s.Add(vec{1, 2}, 1, 1))
}

func TestRemovingEveryRowEmptiesASummary(t *testing.T) {
	x, y := simulate(seeded(4), 40, 3)
	w := positives(seeded(4), 40)
	var s Summary
	ok(t, s.AddRows(x, y, w))
	for i := range 40 {
		ok(t, s.Remove(x.RawRowView(i), y[i], w[i]))
	}
	sameDist(t, "the prior", must(unit.FitSummary(&s)).Coef(0), Dist{Scale: 1}, 0)
	refused(t, errorOf(Default().FitSummary(&s)), ErrImproper, "at least 2 rows")
}

// Forgetting by half after seeing every row twice is seeing each once.
func TestForgetDiscountsWeightsAndCounts(t *testing.T) {
	x, y := simulate(seeded(5), 20, 3)
	w := slices.Repeat(vec{3}, 20)
	var s Summary
	ok(t, errors.Join(s.AddRows(x, y, w), s.AddRows(x, y, w), s.Forget(0.5)))
	samePosterior(t, must(Default().FitSummary(&s)), must(Default().Fit(x, y, w)), 1e-10)

	ok(t, errors.Join(s.Remove(x.RawRowView(7), y[7], 1.5), s.Remove(x.RawRowView(7), y[7], 1.5)))
	w[7] = 0
	samePosterior(t, must(Default().FitSummary(&s)), must(Default().Fit(x, y, w)), 1e-10)
}

func TestForgettingOutlivesAHugeFirstRow(t *testing.T) {
	const n, keep = 3000, 0.95
	x, y := simulate(seeded(6), n, 2)
	floats.Scale(1e15, x.RawRowView(0))
	var s Summary
	for i := range n {
		ok(t, errors.Join(s.Forget(keep), s.Add(x.RawRowView(i), y[i], 1)))
	}
	m := Model{PriorCov: Flat(), NoiseVar: 1, Intercept: true}
	want := must(m.Fit(x, y, fill(n, func(i int) float64 { return math.Pow(keep, float64(n-1-i)) })))
	sameDist(t, "slope", must(m.FitSummary(&s)).Coef(0), want.Coef(0), 1e-10)
}

func TestAHeavyRowThatComesLate(t *testing.T) {
	x, y := simulate(seeded(7), 20, 3)
	w := append(slices.Repeat(vec{1}, 19), 1e24)
	var added, merged, heavy Summary
	for i := range 19 {
		ok(t, errors.Join(added.Add(x.RawRowView(i), y[i], 1), merged.Add(x.RawRowView(i), y[i], 1)))
	}
	ok(t, errors.Join(added.Add(x.RawRowView(19), y[19], w[19]), heavy.Add(x.RawRowView(19), y[19], w[19]), merged.Merge(&heavy)))
	m := Model{PriorCov: Flat(), NoiseVar: 1, Intercept: true}
	for _, s := range []*Summary{&added, &merged} {
		samePosterior(t, must(m.FitSummary(s)), must(m.Fit(x, y, w)), 1e-10)
	}
}
