package blr

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// sparseLayouts give the columns of a row. Each is followed by a timestamp.
var sparseLayouts = map[string]func(rng *rand.Rand) []int{
	"one factor": func(rng *rand.Rand) []int { return []int{rng.IntN(300)} },
	"crossed":    func(rng *rand.Rand) []int { return []int{rng.IntN(260), 260 + rng.IntN(40)} },
	"nested":     func(rng *rand.Rand) []int { j := rng.IntN(240); return []int{60 + j, 10 + j/5, j / 25} },
	"slopes":     func(rng *rand.Rand) []int { j := rng.IntN(150); return []int{j, 150 + j} },
	"banded":     func(rng *rand.Rand) []int { j := rng.IntN(297); return []int{j, j + 1, j + 2, j + 3} },
	"hashed":     func(rng *rand.Rand) []int { return rng.Perm(300)[:6] },
}

func sparseProblem(name string, n int) (x *Sparse, y vec) {
	rng := seeded(n)
	effects := gaussians(rng, 300)
	x = NewSparse(301)
	return x, fill(n, func(i int) (y float64) {
		columns := sparseLayouts[name](rng)
		values := fill(len(columns), func(k int) float64 { return []float64{1, rng.Float64()}[k%2] })
		for k, j := range columns {
			y += effects[j] * values[k]
		}
		must(0, x.AppendRow(append(columns, 300), append(values, 1.7e9+float64(i))))
		return 1e6 + y + rng.NormFloat64()
	})
}

func TestSparseRowsGiveTheDenseAnswers(t *testing.T) {
	for name := range sparseLayouts {
		for _, n := range []int{1200, 150} {
			x, y := sparseProblem(name, n)
			other, _ := sparseProblem("hashed", 30) // pairs of columns that no training row has
			dense := mat.DenseCopyOf(x)
			for tolerance, m := range map[float64]Model{
				1e-8: {PriorCov: Isotropic(1e4), NoiseVar: 1, Intercept: true, PriorMean: gaussians(seeded(1), 301)},
				2e-8: {PriorCov: Blocks(learned(300), fixed(1)), NoiseVar: 1, Intercept: true, NoiseCorr: Serial(0.6)},
				1e-4: mixedModel(TuneScale, learned(150), learned(150), fixed(1)),
				2e-4: Default(),
			} {
				if m.PriorMean != nil {
					m.PriorMean[300] = 0
				}
				want := must(m.Fit(dense, y, nil))
				wantRows := must(want.PredictRows(nil, mat.DenseCopyOf(other)))
				wantNext := must(want.Forecast(nil, mat.DenseCopyOf(other)))
				wantLeft := must(m.LeaveOneOut(dense, y, nil))
				for _, m.Form = range []Form{AutoForm, PrecisionForm, WoodburyForm}[:min(3, 450/n+1)] {
					got := restore(t, must(m.Fit(x, y, nil)))
					samePosterior(t, got, want, tolerance)
					for i, p := range must(got.PredictRows(nil, other)) {
						sameDist(t, "prediction", p.Latent, wantRows[i].Latent, tolerance)
					}
					for i, p := range must(got.Forecast(nil, other)) {
						sameDist(t, "forecast", p.Observed, wantNext[i].Observed, tolerance)
					}
					left := must(m.LeaveOneOut(x, y, nil))
					near(t, "LogScore", left.LogScore, wantLeft.LogScore, tolerance)
					near(t, "Misfit", left.Misfit, wantLeft.Misfit, 100*tolerance)
					near(t, "sum of the leverages", floats.Sum(left.Leverage), floats.Sum(wantLeft.Leverage), tolerance)
					if t.Failed() {
						t.Fatalf("%s, %d rows, form %v, at tolerance %v", name, n, m.Form, tolerance)
					}
				}
			}
		}
	}
}

func TestSparseDirectionsAndDraws(t *testing.T) {
	x, y := sparseProblem("crossed", 200)
	m := Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: true}
	want := must(m.Fit(mat.DenseCopyOf(x), y, nil))
	for _, m.Form = range bothForms {
		post := must(m.Fit(x, y, nil))
		near(t, "the best learned direction", must(post.Directions())[0].Remaining, must(want.Directions())[0].Remaining, 1e-8)
		draws := mat.NewDense(4000, post.Dim(), nil)
		post.Sample(draws, seeded(1))
		for _, c := range []vec{gaussians(seeded(2), 302), append(mat.Row(nil, 0, x), 1)} {
			d := must(want.Contrast(c))
			requireUniform(t, fill(4000, func(k int) float64 { return d.CDF(floats.Dot(c, draws.RawRowView(k))) }))
		}
	}
}

func TestSummariesTakeSparseRows(t *testing.T) {
	x, y := sparseProblem("nested", 900)
	dense, w := mat.DenseCopyOf(x), positives(seeded(1), 900)
	var s Summary
	for from := 0; from < 900; from += 300 {
		ok(t, s.AddRows(compress(mat.DenseCopyOf(dense.Slice(from, from+300, 0, 301))), y[from:from+300], w[from:from+300]))
	}
	ok(t, s.Remove(dense.RawRowView(5), y[5], w[5]))
	w[5] = 0
	samePosterior(t, must(Default().FitSummary(&s)), must(Default().Fit(dense, y, w)), 1e-7)
}

// listed is another package's sparse matrix, which reports whatever it is given for every row.
type listed struct {
	mat.Matrix
	column int
	value  float64
}

func (m listed) DoRowNonZero(i int, fn func(i, j int, v float64)) { fn(i, m.column, m.value) }

func TestOtherSparseMatrices(t *testing.T) {
	const n = 90
	rng := seeded(2)
	own, y := sparseProblem("banded", 301)
	for _, x := range []mat.Matrix{
		mat.NewBandDense(n, n+5, 1, 2, gaussians(rng, 4*n)), mat.NewBandDense(n, n-5, 2, 0, gaussians(rng, 3*(n-3))).T(),
		mat.NewSymBandDense(n, 1, gaussians(rng, 2*n)), mat.NewTriBandDense(n, 2, mat.Lower, gaussians(rng, 3*n)),
		mat.NewTriDense(n, mat.Upper, gaussians(rng, n*n)), mat.NewTridiag(n, gaussians(rng, n-1), gaussians(rng, n), gaussians(rng, n-1)),
		own.T(),
	} {
		rows, cols := x.Dims()
		plain := mat.NewDense(rows, cols, fill(rows*cols, func(k int) float64 { return x.At(k/cols, k%cols) }))
		samePosterior(t, must(unit.Fit(x, y[:rows], nil)), must(unit.Fit(plain, y[:rows], nil)), 1e-8)
	}
	shape := mat.NewDense(3, 2, nil)
	refused(t, errorOf(unit.Fit(listed{shape, 2, 1}, y[:3], nil)), ErrShape, "row 0, column 2")
	refused(t, errorOf(unit.Fit(listed{shape, -1, 1}, y[:3], nil)), ErrShape, "column -1")
	refused(t, errorOf(unit.Fit(listed{shape, 1, math.NaN()}, y[:3], nil)), ErrValue, "row 0, column 1")
}

func TestAppendRow(t *testing.T) {
	x := NewSparse(4)
	refused(t, errorOf(unit.Fit(x, nil, nil)), ErrShape, "empty")
	ok(t, x.AppendRow([]int{3, 1, 3, 0, 0}, vec{1, 2, 4, 5, -5}))
	refused(t, x.AppendRow([]int{4}, vec{1}), ErrShape, "columns[0] is 4")
	refused(t, x.AppendRow([]int{0}, nil), ErrShape, "0 values")
	refused(t, x.AppendRow([]int{0, 1}, vec{1, math.Inf(1)}), ErrValue, "values[1]")
	refused(t, x.AppendRow([]int{1, 1}, vec{1e308, 1e308}), ErrValue, "repeated")
	refused(t, NewSparse(math.MaxInt).AppendRow(nil, nil), ErrTooLarge)
	ok(t, x.AppendRow(nil, nil))
	if !mat.Equal(x, rowsOf(vec{0, 2, 0, 5}, vec{0, 0, 0, 0})) {
		t.Errorf("got\n%v", mat.Formatted(x))
	}
}

func manyLevels(rng *rand.Rand, n int, factors ...int) (*Sparse, vec) {
	x, columns := NewSparse(len(factors)*slices.Max(factors)), make([]int, len(factors))
	return x, fill(n, func(int) float64 {
		for k, levels := range factors {
			columns[k] = k*slices.Max(factors) + rng.IntN(levels)
		}
		must(0, x.AppendRow(columns, slices.Repeat(vec{1}, len(factors))))
		return math.Sin(float64(columns[0])) + rng.NormFloat64()
	})
}

func TestSparseMemoryGrowsWithTheNonZeros(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	skipUnderRace(t)
	bytes := func(levels int) float64 {
		x, y := manyLevels(seeded(3), 5*levels, levels, 20)
		return allocated(func() {
			must(Default().Fit(x, y, nil)).Coef(0)
			must(Default().LeaveOneOut(x, y, nil))
		})
	}
	if small, large := bytes(4000), bytes(40_000); large > 15*small {
		t.Errorf("ten times the rows and levels took %.1f times the memory", large/small)
	}
}

func TestTooMuchFillIsRefusedFromThePattern(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	x, y := manyLevels(seeded(4), 400_000, 40_000, 40_000, 40_000)
	refused(t, errorOf(unit.Fit(x, y, nil)), ErrTooLarge, "fills in", "fewer levels")
}

func TestSparseResultsDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x, y := manyLevels(seeded(5), 30_000, 3000, 200)
	results := func(cores int) vec {
		runtime.GOMAXPROCS(cores)
		m := mixedModel(TuneEvidence, learned(3000), learned(3000))
		post, v := must(m.Fit(x, y, nil)), must(m.LeaveOneOut(x, y, nil))
		return append(post.Mean(nil), post.Coef(7).Scale, v.LogScore, v.Autocorrelation)
	}
	if !slices.Equal(results(1), results(5)) {
		t.Error("they do")
	}
}

// The dense columns are 100 times the size of the levels, and have a maximum of their own.
func TestALoneSparseBlockFindsTheHighestMaximum(t *testing.T) {
	const n, levels = 300, 270
	for seed := range 6 {
		rng, x := seeded(seed), NewSparse(levels+1)
		effects := gaussians(rng, levels)
		y := fill(n, func(int) float64 {
			level, v := rng.IntN(levels), rng.NormFloat64()
			ok(t, x.AppendRow([]int{level, levels}, vec{1, 100 * v}))
			return 10*effects[level] + 3*v + rng.NormFloat64()
		})
		m := Model{PriorCov: Isotropic(1), UnknownNoise: true, Intercept: true, Tuning: TuneScale}
		samePosterior(t, must(m.Fit(x, y, nil)), must(m.Fit(mat.DenseCopyOf(x), y, nil)), 1e-4)
	}
}
