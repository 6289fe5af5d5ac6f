package blr

// Tests of the accuracy machinery itself. Each fails if one of its parts is taken out, even where
// the others would still keep the promise.

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	blasimpl "gonum.org/v1/gonum/blas/gonum"
	lapackimpl "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/oracle"
)

// These have lost digits when several of the checks were weakened at once.
func TestMixturesThatNeedEveryCheck(t *testing.T) { requirePromise(t, family{}, []int{618, 2566}) }

func TestSparseMixturesThatNeedEveryCheck(t *testing.T) {
	alwaysSparse(t)
	requirePromise(t, families["blocks"], []int{16761})        // the intercept lies 1e9 from the data
	requirePromise(t, families["all"], []int{6547, 19860})     // innovations of timestamps
	requirePromise(t, families["sparse-blocks"], []int{10150}) // a row is all but the mean
	requirePromise(t, families["sparse"], []int{1590, 8797})   // a stream's noise is near its rounding
}

func TestACloseFitIsRefinedInFloat64(t *testing.T) {
	rng := seeded(1)
	problem := oracle.Problem{UnknownNoise: true, Intercept: true}
	for range 200 {
		row := gaussians(rng, 3)
		problem.X, problem.Y = append(problem.X, row), append(problem.Y, row[0]-row[1]+1e-4*rng.NormFloat64())
	}
	problem.XTest = problem.X[:1]
	post := must(leastSquares.Fit(rowsOf(problem.X...), problem.Y, nil))
	var s tally
	if s.posterior(post, problem.XTest, problem.Solve()); post.result.Arith.Precise() || s.digits() < 8 {
		t.Errorf("double-double %v, and %.1f digits: %s", post.result.Arith.Precise(), s.digits(), s.where)
	}
}

// The second row is far from the first, and the third is their mean. Its contrast is zero, but
// for the rounding of that mean.
func TestAContrastInheritsTheRoundoffOfTheMean(t *testing.T) {
	x := rowsOf(vec{0, 0, 0, 0}, vec{2e3, 0, 0, 0}, vec{1e3, 0, 0, 0})
	j := job{Model: Model{PriorCov: Isotropic(1), NoiseVar: 1, Intercept: true}}
	ok(t, j.start(x, vec{1, 2, 3}, nil))
	system, _, err := j.reduce(fit.Method{Woodbury: true})
	ok(t, err)
	p := system.Untuned()
	near(t, "size of the second contrast", system.Factorize(p.Arith, p.Ridges, true).Base().Roundoff[1]/p.Arith.Unit(), 1+2.0/3*1e6, 1e-12)
}

func TestTheTrackersBoundFollowsItsChanges(t *testing.T) {
	s := must(NewStream(Model{PriorCov: Flat(), NoiseVar: 1}, 1))
	bound := func() float64 { return must(s.current()).Errors.Variance }
	ok(t, s.Add(vec{1}, 1, 1))
	first := bound()
	// The roundoff grows fourfold. So does the matrix, but the tracker cannot know that without a solve.
	ok(t, s.Add(vec{1}, 2, 3))
	near(t, "growth from an addition", bound()/first, 4, 0.15)
	// A leverage of ¾ leaves a quarter of the matrix, and the roundoff stays and grows to seven.
	ok(t, s.Remove(vec{1}, 2, 3))
	near(t, "growth from a removal", bound()/first, 4*7, 0.15)
}

// tidyLAPACK leaves a matrix untouched if it cannot factor it, as Potrf's contract allows.
type tidyLAPACK struct {
	lapackimpl.Implementation
	calls *int
}

func (l tidyLAPACK) Dpotrf(uplo blas.Uplo, n int, a []float64, stride int) bool {
	*l.calls++
	trial := append([]float64(nil), a[:(n-1)*stride+n]...)
	factored := l.Implementation.Dpotrf(uplo, n, trial, stride)
	if factored {
		copy(a, trial)
	}
	return factored
}

type countingBLAS struct {
	blasimpl.Implementation
	calls *int
}

func (b countingBLAS) Dtrsv(uplo blas.Uplo, t blas.Transpose, d blas.Diag, n int, a []float64, stride int, x []float64, inc int) {
	*b.calls++
	b.Implementation.Dtrsv(uplo, t, d, n, a, stride, x, inc)
}

func TestBothFormsUseGonumAndHonourItsVerdict(t *testing.T) {
	var factorings, solves int
	lapack64.Use(tidyLAPACK{calls: &factorings})
	blas64.Use(countingBLAS{calls: &solves})
	defer lapack64.Use(lapackimpl.Implementation{})
	defer blas64.Use(blasimpl.Implementation{})

	x, y := simulate(seeded(2), 20, 20)
	for _, form := range bothForms {
		factorings, solves = 0, 0
		must(Model{PriorCov: Isotropic(1), NoiseVar: 1, Form: form}.Fit(x, y, nil))
		if factorings == 0 || solves < 2 {
			t.Errorf("the %v form made %d calls to Potrf and %d to Trsv", form, factorings, solves)
		}
	}
	// Two equal columns under a vague prior share a coefficient, and are not definite in float64.
	for seed := range 40 {
		v := gaussians(seeded(seed), 9)
		x, squares := mat.NewDense(9, 2, fill(18, func(k int) float64 { return v[k/2] })), mat.Dot(mat.NewVecDense(9, v), mat.NewVecDense(9, v))
		post := must(Model{PriorCov: Isotropic(1e18), NoiseVar: 1}.Fit(x, v, nil))
		sameDist(t, "their sum", must(post.Predict(vec{1, 1})).Latent, Dist{Mean: 1, Scale: 1 / math.Sqrt(squares)}, 1e-8)
	}
}
