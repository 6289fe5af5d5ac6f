package blr

import (
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// plainProblem is an ordinary problem with a random shape, prior and weights.
type plainProblem struct {
	model      Model
	sigma      *mat.SymDense
	x          *mat.Dense
	y, weights vec
}

func plainProblems() (problems []plainProblem) {
	rng := seeded(1)
	shapes := [][2]int{{1, 1}, {1, 7}, {9, 1}, {12, 12}, {140, 33}, {17, 150}}
	for range 30 {
		shapes = append(shapes, [2]int{1 + rng.IntN(40), 1 + rng.IntN(40)})
	}
	for i, s := range shapes {
		n, p := s[0], s[1]
		c := plainProblem{model: Model{PriorMean: gaussians(rng, p), NoiseVar: 0.1 + rng.Float64()}, weights: positives(rng, n)}
		c.x, c.y = simulate(rng, n, p)
		c.model.PriorCov, c.sigma = randomPrior(rng, i, p)
		problems = append(problems, c)
	}
	return problems
}

func randomPrior(rng *rand.Rand, kind, p int) (Covariance, *mat.SymDense) {
	variances, sigma := positives(rng, p), positiveDefinite(rng, p)
	diagonal := func() *mat.SymDense {
		sigma.CopySym(mat.NewDiagDense(p, variances))
		return sigma
	}
	switch kind % 4 {
	case 0:
		variances = slices.Repeat(variances[:1], p)
		return Isotropic(variances[0]), diagonal()
	case 1:
		return Diagonal(variances), diagonal()
	case 2:
		return Full(sigma), sigma
	}
	return FromPrecision(sigma), inverse(sigma)
}

func inverse(s mat.Symmetric) *mat.SymDense {
	var chol mat.Cholesky
	var out mat.SymDense
	chol.Factorize(s)
	return must(&out, chol.InverseTo(&out))
}

// textbook transcribes C⁻¹ = Σ⁻¹ + HᵀWH/σ² and m = C(Σ⁻¹μ + HᵀWy/σ²).
func (c plainProblem) textbook() (mean *mat.VecDense, cov *mat.SymDense) {
	_, p := c.x.Dims()
	prec, b := inverse(c.sigma), mat.NewVecDense(p, nil)
	b.MulVec(prec, mat.NewVecDense(p, c.model.PriorMean))
	for i, w := range c.weights {
		prec.SymRankOne(prec, w/c.model.NoiseVar, c.x.RowView(i))
		b.AddScaledVec(b, w*c.y[i]/c.model.NoiseVar, c.x.RowView(i))
	}
	cov = inverse(prec)
	b.MulVec(cov, mat.VecDenseCopyOf(b))
	return b, cov
}

func covarianceOf(post *Posterior) *mat.SymDense {
	var cov mat.SymDense
	return must(&cov, post.CovarianceMatrix(&cov))
}

func TestBothFormsEqualTheTextbookFormulas(t *testing.T) {
	for _, c := range plainProblems() {
		mean, cov := c.textbook()
		for _, c.model.Form = range bothForms {
			post := must(c.model.Fit(c.x, c.y, c.weights))
			if post.Form() != c.model.Form || !floats.EqualApprox(post.Mean(nil), mean.RawVector().Data, 1e-10) || !mat.EqualApprox(covarianceOf(post), cov, 1e-10) {
				t.Errorf("the %v form differs on %d rows and %d features", c.model.Form, len(c.y), mean.Len())
			}
		}
	}
}

func TestFormsAgreeWithAnIntercept(t *testing.T) {
	for _, c := range plainProblems() {
		c.model.Intercept, c.model.Form = true, PrecisionForm
		want := must(c.model.Fit(c.x, c.y, c.weights))
		c.model.Form = WoodburyForm
		samePosterior(t, must(c.model.Fit(c.x, c.y, c.weights)), want, 1e-10)
	}
}

func TestAutoFormComparesFeaturesWithRowsOfPositiveWeight(t *testing.T) {
	x, y := simulate(seeded(1), 3, 3)
	if tall, wide := must(unit.Fit(x, y, nil)).Form(), must(unit.Fit(x, y, vec{1, 0, 1})).Form(); tall != PrecisionForm || wide != WoodburyForm {
		t.Errorf("took %v at N = p and %v at N < p", tall, wide)
	}
}

func TestEvidenceIsTheDensityOfTheResponses(t *testing.T) {
	for _, c := range plainProblems() {
		n, p := c.x.Dims()
		var product mat.Dense
		var mean mat.VecDense
		product.Product(c.x, c.sigma, c.x.T())
		mean.MulVec(c.x, mat.NewVecDense(p, c.model.PriorMean))
		for i, w := range c.weights {
			product.Set(i, i, product.At(i, i)+c.model.NoiseVar/w)
		}
		var chol mat.Cholesky
		chol.Factorize(mat.NewSymDense(n, product.RawMatrix().Data))
		distance := stat.Mahalanobis(mat.NewVecDense(n, c.y), &mean, &chol)
		want := -(distance*distance + chol.LogDet() + float64(n)*math.Log(2*math.Pi)) / 2
		for _, c.model.Form = range bothForms {
			near(t, "log evidence", must(c.model.Fit(c.x, c.y, c.weights)).LogEvidence(), want, 1e-10)
		}
	}
}

func TestConditioningInTwoStepsEqualsOne(t *testing.T) {
	for _, c := range plainProblems() {
		n, p := c.x.Dims()
		if n < 2 {
			continue
		}
		whole, half := must(c.model.Fit(c.x, c.y, c.weights)), n/2
		first := must(c.model.Fit(c.x.Slice(0, half, 0, p), c.y[:half], c.weights[:half]))
		next := Model{PriorMean: first.Mean(nil), PriorCov: Full(covarianceOf(first)), NoiseVar: c.model.NoiseVar}
		second := must(next.Fit(c.x.Slice(half, n, 0, p), c.y[half:], c.weights[half:]))
		for j := range p {
			sameDist(t, "coefficient", second.Coef(j), whole.Coef(j), 1e-9)
		}
		near(t, "chained evidence", first.LogEvidence()+second.LogEvidence(), whole.LogEvidence(), 1e-10)
	}
}

func TestZeroWeightsDropTheirRows(t *testing.T) {
	x, y := simulate(seeded(2), 6, 4)
	for _, form := range bothForms {
		m := Model{PriorCov: Standardized(1), NoiseVar: 1, UnknownNoise: true, Intercept: true, Form: form}
		samePosterior(t, must(m.Fit(x, y, vec{0, 1, 2, 3, 1, 0})), must(m.Fit(x.Slice(1, 5, 0, 4), y[1:5], vec{1, 2, 3, 1})), 1e-12)

		none := must(Model{PriorMean: vec{1, 2, 3, 4}, PriorCov: Isotropic(9), NoiseVar: 1, Form: form}.Fit(x, y, make(vec, 6)))
		sameDist(t, "the prior itself", none.Coef(1), Dist{Mean: 2, Scale: 3}, 1e-14)
		near(t, "the evidence of nothing", none.LogEvidence(), 0, 1e-14)
	}
}

func TestStandardizedDividesByEachColumnsVariance(t *testing.T) {
	x, y, w := rowsOf(vec{0, 5, 0}, vec{4, 5, 0}), vec{1, 2}, vec{3, 1}
	for intercept, want := range map[bool]vec{true: {6.0 / 3, 6 * 4.0 / 25, 6 * 4}, false: {6.0 / 4, 6 * 4.0 / 25, 6 * 4}} {
		for _, form := range bothForms {
			cov := must(Model{PriorCov: Standardized(6), NoiseVar: 1, Intercept: intercept, Form: form}.Fit(x, y, w)).Model().PriorCov
			for j := range want {
				near(t, "prior variance", cov.Variance(j), want[j], 1e-14)
			}
		}
	}
}

// doubled embeds a Dense, and so has its raw storage, but means something else.
type doubled struct{ *mat.Dense }

func (d doubled) At(i, j int) float64 { return 2 * d.Dense.At(i, j) }

func TestEveryKindOfMatrix(t *testing.T) {
	for _, s := range [][2]int{{701, 37}, {29, 1413}, {300, 1}, {1, 9}, {9, 9}} {
		n, p := s[0], s[1]
		big, y := simulate(seeded(3), n+2, p+3)
		view := big.Slice(1, n+1, 2, p+2).(*mat.Dense)
		turned := mat.DenseCopyOf(big.T()).Slice(2, p+2, 1, n+1)
		kinds := []mat.Matrix{view, turned.T(), mat.Transpose{Matrix: view.T()}, doubled{view}}
		switch {
		case p == 1:
			kinds = append(kinds, view.ColView(0))
		case n == 1:
			kinds = append(kinds, view.RowView(0).T(), turned.(*mat.Dense).ColView(0).(*mat.VecDense).TVec())
		case n == p:
			kinds = append(kinds, positiveDefinite(seeded(1), p), mat.NewDiagDense(p, y[:p]), mat.NewTriDense(p, mat.Upper, gaussians(seeded(1), p*p)).TTri())
		}
		m := Model{PriorCov: Isotropic(1), NoiseVar: 1, Intercept: true}
		for _, x := range kinds {
			plain := mat.NewDense(n, p, fill(n*p, func(k int) float64 { return x.At(k/p, k%p) }))
			got, want := must(m.Fit(x, y[:n], nil)), must(m.Fit(plain, y[:n], nil))
			if got.LogEvidence() != want.LogEvidence() || !slices.Equal(must(got.PredictRows(nil, x)), must(want.PredictRows(nil, plain))) {
				t.Errorf("%T of %d × %d is misread", x, n, p)
			}
		}
	}
}

func TestNothingIsSharedWithTheCaller(t *testing.T) {
	for _, form := range bothForms {
		fit := func(spoil func(vec)) *Posterior {
			rng := seeded(4)
			x, y := simulate(rng, 5, 4)
			w, mean, variances := positives(rng, 5), gaussians(rng, 4), positives(rng, 4)
			cov := Diagonal(variances)
			spoil(variances)
			post := must(Model{PriorMean: mean, PriorCov: cov, NoiseVar: 1, Intercept: true, Form: form}.Fit(x, y, w))
			for _, v := range []vec{x.RawMatrix().Data, y, w, mean, post.Mean(nil), post.Model().PriorMean} {
				spoil(v)
			}
			return post
		}
		got, want := fit(func(v vec) { clear(v) }), fit(func(vec) {})
		samePosterior(t, got, want, 0)
		near(t, "prior mean", got.Model().PriorMean[0], want.Model().PriorMean[0], 0)
	}
}

func TestBadInputIsATypedErrorThatNamesItsCause(t *testing.T) {
	x, y, nan, inf := rowsOf(vec{1, 0}, vec{2, 1}, vec{0, 3}), vec{1, 2, 3}, math.NaN(), math.Inf(1)
	with := func(change func(m *Model)) error {
		m := unit
		change(&m)
		return errorOf(m.Fit(x, y, nil))
	}
	prior := func(c Covariance) error { return with(func(m *Model) { m.PriorCov = c }) }
	sym := func(values ...float64) *mat.SymDense { return mat.NewSymDense(2, values) }
	refused(t, prior(Covariance{}), ErrValue, "PriorCov is not set")
	refused(t, prior(Isotropic(-1)), ErrValue, "PriorCov", "-1")
	refused(t, prior(Standardized(inf)), ErrValue, "PriorCov")
	refused(t, prior(Diagonal(nil)), ErrShape, "0 features")
	refused(t, prior(Diagonal(vec{1, nan})), ErrValue, "variances[1]")
	refused(t, prior(Full(nil)), ErrShape, "Full")
	refused(t, prior(Full((*mat.SymDense)(nil))), ErrShape, "nil")
	refused(t, prior(Full(&mat.SymDense{})), ErrShape, "empty")
	refused(t, prior(Full(sym(1, 2, 2, 1))), ErrValue, "semidefinite")
	refused(t, prior(Full(sym(0, 1e-9, 1e-9, 1))), ErrValue, "semidefinite")
	refused(t, prior(Full(sym(1, inf, inf, 1))), ErrValue, "row 0, column 1")
	refused(t, prior(Full(mat.NewDiagDense(40_000, nil))), ErrTooLarge, "40000")
	refused(t, prior(FromPrecision(sym(1, 1, 1, 1))), ErrValue, "positive definite")
	refused(t, with(func(m *Model) { m.PriorMean = vec{1} }), ErrShape, "PriorMean")
	refused(t, with(func(m *Model) { m.PriorMean = vec{1, nan} }), ErrValue, "PriorMean[1]")
	refused(t, with(func(m *Model) { m.NoiseVar = 0 }), ErrValue, "NoiseVar")
	refused(t, with(func(m *Model) { m.NoiseVar, m.UnknownNoise = 0, true }), ErrValue, "NoiseVar")
	refused(t, with(func(m *Model) { m.NoiseDF = 2 }), ErrValue, "UnknownNoise")
	refused(t, with(func(m *Model) { m.NoiseDF, m.UnknownNoise = nan, true }), ErrValue, "NoiseDF")
	refused(t, with(func(m *Model) { m.Form = 7 }), ErrValue, "Form")
	refused(t, with(func(m *Model) { m.Tuning = -1 }), ErrValue, "Tuning")
	refused(t, with(func(m *Model) { m.PriorCov, m.Form = Flat(), WoodburyForm }), ErrValue, "Woodbury")
	refused(t, with(func(m *Model) { m.PriorCov, m.Tuning = Flat(), TuneScale }), ErrValue, "flat")
	refused(t, with(func(m *Model) { m.PriorCov, m.Intercept, m.UnknownNoise = Flat(), true, true }), ErrImproper, "at least 4 rows")
	refused(t, errorOf(Model{PriorCov: Isotropic(1), NoiseVar: 1, Form: PrecisionForm}.Fit(mat.NewDense(1, 1e5, nil), vec{1}, nil)), ErrTooLarge)
	refused(t, errorOf(Model{PriorCov: Isotropic(1), NoiseVar: 1, Form: WoodburyForm}.Fit(mat.NewDense(1e5, 1, nil), make(vec, 1e5), nil)), ErrTooLarge)

	for _, m := range []Model{unit, Default()} {
		for _, m.Form = range bothForms {
			fit := func(x mat.Matrix, y, w vec) error { return errorOf(m.Fit(x, y, w)) }
			for _, empty := range []mat.Matrix{nil, (*mat.Dense)(nil), &mat.Dense{}, &mat.VecDense{}, mat.Transpose{}, (*mat.Dense)(nil).T()} {
				refused(t, fit(empty, y, nil), ErrShape, "x is")
			}
			refused(t, fit(x, y[:2], nil), ErrShape, "y has 2")
			refused(t, fit(x, y, vec{}), ErrShape, "weights has 0")
			refused(t, fit(x, y, vec{1, -1, 1}), ErrValue, "weights[1]")
			for i := range 3 {
				for _, w := range []vec{nil, {1, 0, 1}} {
					badX, badY := mat.DenseCopyOf(x), slices.Clone(y)
					badX.Set(i, 1, inf)
					badY[i] = nan
					refused(t, fit(badX, y, w), ErrValue, "row "+strconv.Itoa(i)+", column 1")
					refused(t, fit(x, badY, w), ErrValue, "y["+strconv.Itoa(i)+"]")
				}
			}
		}
	}
}

func TestResultsDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, s := range [][2]int{{20_000, 21}, {600, 520}, {70, 3000}} {
		x, y := simulate(seeded(5), s[0], s[1])
		results := func(cores int) vec {
			runtime.GOMAXPROCS(cores)
			post, v := must(Default().Fit(x, y, nil)), must(unit.LeaveOneOut(x, y, nil))
			return append(post.Mean(nil), post.LogEvidence(), post.Coef(s[1]-1).Scale, v.LogScore, v.Misfit)
		}
		if !slices.Equal(results(1), results(5)) {
			t.Errorf("%d × %d depends on GOMAXPROCS", s[0], s[1])
		}
	}
}

func TestConcurrentFitsAgree(t *testing.T) {
	x, y := simulate(seeded(6), 5000, 40)
	want := must(Default().Fit(x, y, nil))
	var wg sync.WaitGroup
	for range 12 {
		wg.Go(func() { samePosterior(t, must(Default().Fit(x, y, nil)), want, 0) })
	}
	wg.Wait()
}

// allocated returns the bytes that a call allocates, once pools are warm. It runs on one core with
// the collector held off, so that neither scheduling nor a collection can empty them.
func allocated(call func()) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	call()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestATallFitDoesNotCopyX(t *testing.T) {
	skipUnderRace(t)
	const n, p = 100_000, 30
	x, y := simulate(seeded(7), n, p)
	w := positives(seeded(7), n)
	for _, x := range []mat.Matrix{x, mat.DenseCopyOf(x.T()).T()} {
		if bytes := allocated(func() { must(Default().Fit(x, y, w)) }); bytes > 8*n {
			t.Errorf("allocated %g bytes, which is more than a column of x", bytes)
		}
	}
	exact := mat.Col(nil, 0, x)
	if bytes := allocated(func() { must(Default().Fit(x, exact, nil)) }); bytes > 8*n {
		t.Errorf("an exact fit allocated %g bytes, which is more than a column of x", bytes)
	}
}
