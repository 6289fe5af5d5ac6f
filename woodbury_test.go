package blr

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/basis"
)

// The Woodbury form's covariance is the right side of
//
//	(A + UCUᵀ)⁻¹ = A⁻¹ − A⁻¹U(C⁻¹ + UᵀA⁻¹U)⁻¹UᵀA⁻¹
//
// for a prior precision A, rows Uᵀ and weights C. Its last rank is the Sherman-Morrison formula.
func TestWoodburyIdentity(t *testing.T) {
	const p = 12
	rng := seeded(1)
	for _, rank := range []int{20, 12, 3, 1} {
		a, c := positiveDefinite(rng, p), positives(rng, rank)
		rows, y := simulate(rng, rank, p)
		right := covarianceOf(must(Model{PriorCov: FromPrecision(a), NoiseVar: 1, Form: WoodburyForm}.Fit(rows, y, c)))

		var left mat.Dense
		left.Product(rows.T(), mat.NewDiagDense(rank, c), rows)
		left.Add(&left, a)
		ok(t, left.Inverse(&left))
		if !mat.EqualApprox(&left, right, 1e-11) {
			t.Errorf("the identity fails at rank %d", rank)
		}
	}
}

// With a thin A, (βI + AAᵀ/α)⁻¹ = (I − A(αβI + AᵀA)⁻¹Aᵀ)/β. The left side is a posterior covariance.
func TestLowRankIdentity(t *testing.T) {
	const n, rank, alpha, beta = 30, 4, 0.7, 2.5
	rows, y := simulate(seeded(2), rank, n)
	left := covarianceOf(must(Model{PriorCov: Isotropic(1 / beta), NoiseVar: alpha}.Fit(rows, y, nil)))

	var small mat.SymDense
	var right mat.Dense
	small.SymOuterK(1, rows)
	for i := range rank {
		small.SetSym(i, i, small.At(i, i)+alpha*beta)
	}
	right.Product(rows.T(), inverse(&small), rows)
	right.Apply(func(i, j int, v float64) float64 {
		if i == j {
			v--
		}
		return -v / beta
	}, &right)
	if !mat.EqualApprox(left, &right, 1e-12) {
		t.Error("the low-rank identity fails")
	}
}

// One row x gives its own prediction the variance s/(1 + s), where s = λ‖x‖².
func TestVarianceAtATrainingRowDoesNotCancel(t *testing.T) {
	x := vec{1, 2, 2}
	for _, lambda := range []float64{1, 1e4, 1e8, 1e12, 1e20} {
		post := must(Model{PriorCov: Isotropic(lambda), NoiseVar: 1}.Fit(rowsOf(x), vec{1}, nil))
		near(t, "sd", must(post.Predict(x)).Latent.Scale, math.Sqrt(9*lambda/(1+9*lambda)), 1e-10)
	}
}

func TestAVeryWidePosteriorStaysFactored(t *testing.T) {
	skipUnderRace(t)
	const n, p = 120, 100_000
	rng := seeded(3)
	x, y := simulate(rng, n, p)
	var post *Posterior
	if bytes := allocated(func() { post = must(unit.Fit(x, y, nil)) }); bytes > 1.15*8*n*p {
		t.Errorf("allocated %.2f copies of x", bytes/(8*n*p))
	}
	// The data are so wide that they take away one coefficient's worth of variance for each row.
	taken, squares := 0.0, 0.0
	draw, mean := post.Rand(nil, rng), post.Mean(nil)
	for j := range p {
		sd := post.Coef(j).Scale
		z := (draw[j] - mean[j]) / sd
		taken, squares = taken+1-sd*sd, squares+z*z
	}
	near(t, "variance taken", taken, n, 1e-4)
	near(t, "mean square of a draw", squares/p, 1, 0.02)
	near(t, "fitted value", must(post.Predict(x.RawRowView(5))).Latent.Mean, y[5], 1e-3)
	refused(t, post.CovarianceMatrix(new(mat.SymDense)), ErrTooLarge, "Coef")
}

// The first pass multiplies the columns by the scales that Standardized usually gives them.
func TestAWideFitIsRightWhetherOrNotItForesawTheScales(t *testing.T) {
	rng, spline := seeded(12), basis.BSpline(9, 3, 0, 1)
	for name, last := range map[string]func() vec{
		"levels and a constant": func() vec { return vec{float64(rng.IntN(2)), float64(rng.IntN(5) / 4), 7} },
		"splines":               func() vec { return must(spline.Row(nil, vec{0.7 * rng.Float64()})) },
		"rounding":              func() vec { return vec{vec{0.3, 0.30000000000000004}[rng.IntN(2)]} },
	} {
		x, y := table(30, func() vec { return append(gaussians(rng, 60), last()...) }), gaussians(rng, 30)
		m := Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: true, Form: WoodburyForm}
		got := must(m.Fit(x, y, nil))
		m.Form = PrecisionForm
		want := must(m.Fit(x, y, nil))
		for j := range want.Dim() {
			sameDist(t, name, got.Coef(j), want.Coef(j), 1e-9)
		}
	}
}
