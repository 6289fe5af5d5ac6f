package blr

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/storage"
)

// woodbury is the form that factors the N×N covariance of the responses:
//
//	M = σ²I + HΣHᵀ        m = μ + ΣHᵀM⁻¹(y − Hμ)        C = Σ − ΣHᵀM⁻¹HΣ
//
// In the terms of fit.Problem, it factors M = ρI + ZZᵀ = RᵀR, and Woodbury's identity gives
//
//	u = ZᵀM⁻¹r        ρA⁻¹ = I − ZᵀM⁻¹Z
//
// It keeps Z, and nothing p×p. Flat columns are no part of Z; woodbury_flat.go fits them beside it.
type woodbury struct {
	fit.Factorization
	z    storage.Scaled
	r    linalg.Factor
	flat flatColumns

	grams  []linalg.Matrix       // the system's, while it is being tuned
	centre func() storage.Centre // of sparse columns, once it is needed
}

// Solve finds u = Zᵀα, where α = M⁻¹r.
func (f *woodbury) Solve(a linalg.Arithmetic, y data.Response) fit.Solution {
	d := f.solveDual(a, y.Vector)
	return f.solution(a, &y, f.z.MulT(a, d.alpha.Column(), true).Flat(), d)
}

// dual is α, with the flat coefficients and the penalized RSS, which is ρrᵀα.
type dual struct {
	alpha, beta  linalg.Vector
	penalizedRSS dd.Float
}

func (f *woodbury) solveDual(a linalg.Arithmetic, r linalg.Vector) dual {
	half, beta := f.flat.regress(a, f.r, r)
	rss := f.Ridge.Mul(half.Dot(half))
	f.r.BackwardMean(half)
	return dual{half, beta, rss}
}

func (f *woodbury) solution(a linalg.Arithmetic, y *data.Response, u linalg.Vector, d dual) fit.Solution {
	u.Scatter(f.L.Flat, d.beta)
	s := fit.Solution{U: u, Theta: f.Coefficients(a, u), PenalizedRSS: d.penalizedRSS}
	s.Errors = f.estimate(a, y, d.alpha, &s)
	return s
}

func (f *woodbury) Variance(a linalg.Arithmetic, v linalg.Vector) float64 {
	return f.Variances(a, linalg.Columns{Dense: v.Column()}).Hi[0]
}

func (f *woodbury) Variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector {
	half, flat, plain := f.subtract(a, f.z.Project(a, &v))
	variances := plain.left
	if f.anyCancels(plain) {
		left, weights := f.split(a, &v, half)
		variances = a.Vector(v.Len())
		variances.AddColumnSquares(weights)
		variances.Scale(f.Ridge)
		variances.AddColumnSquares(left)
	}
	variances.AddColumnSquares(flat)
	variances.Scale(f.Ridge.Inv())
	return variances
}

func (f *woodbury) Covariance(a, out linalg.Arithmetic, v linalg.Columns) (c linalg.Matrix) {
	half, flat, plain := f.subtract(a, f.z.Project(a, &v))
	if f.anyCancels(plain) {
		left, weights := f.split(a, &v, half)
		c = out.Matrix(v.Len(), v.Len())
		c.AddSymmetric(1, weights, weights)
		c.ScaleUpper(f.Ridge)
		c.AddSymmetric(1, left, left)
	} else {
		c = v.Gram(a)
		c.AddSymmetric(-1, half, half)
	}
	c.AddSymmetric(1, flat, flat)
	c.ScaleUpper(f.Ridge.Inv())
	return c.In(out)
}

// difference is the plain ‖v‖² − ‖R⁻ᵀZv‖² for some targets, with the part that it subtracts.
type difference struct{ left, learned linalg.Vector }

// subtract returns R⁻ᵀZV, what the flat columns add to the variances as a matrix to square, and the
// plain differences.
func (f *woodbury) subtract(a linalg.Arithmetic, p storage.Projection) (half, flat linalg.Matrix, d difference) {
	f.r.SolveT(p.Products)
	d = difference{p.Squares, a.Vector(p.Squares.Len())}
	d.learned.AddColumnSquares(p.Products)
	d.left.Sub(d.learned)
	return p.Products, f.flat.unexplained(p.Flat, p.Products), d
}

// cancels reports whether a difference has lost too many digits, as happens for a training row
// under a vague prior.
func (f *woodbury) cancels(left, learned float64) bool {
	const margin = 4 // leaves most of the Tolerance to the factor's own error
	return left < learned*min(1, margin*f.RelErrBound/accuracy.Tolerance)
}

func (f *woodbury) anyCancels(d difference) bool {
	for j, left := range d.left.Hi {
		if f.cancels(left, d.learned.Hi[j]) {
			return true
		}
	}
	return false
}

// split returns V − ZᵀW and W = M⁻¹ZV, in which the same variance is a sum of squares:
//
//	‖v‖² − ‖R⁻ᵀZv‖² = ‖v − Zᵀw‖² + ρ‖w‖²
//
// This w minimises the right side, so an error in w enters only squared.
func (f *woodbury) split(a linalg.Arithmetic, v *linalg.Columns, half linalg.Matrix) (left, weights linalg.Matrix) {
	f.r.Solve(half)
	left = v.Explicit(a)
	f.z.SubT(a, left, half)
	return left, half
}

func (f *woodbury) Apply(a linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	f.correct(a, v.Column(), linalg.Matrix{})
	v.Scale(f.Ridge.Inv())
	return v
}

// Deviations corrects draws from the prior by the noisy data that they would have given, in O(Np) each.
func (f *woodbury) Deviations(a linalg.Arithmetic, normals, noise linalg.Matrix) linalg.Matrix {
	storage.TakeRows(a, normals, f.L.Flat)
	noise.Flat().Scale(f.Ridge.Sqrt())
	f.correct(a, normals, noise)
	normals.Flat().Scale(f.Ridge.Sqrt().Inv())
	return normals
}

func (f *woodbury) Deviation(a linalg.Arithmetic, normals linalg.Vector) linalg.Vector {
	p := f.Features()
	return f.Deviations(a, normals.Slice(0, p).Column(), normals.Slice(p, normals.Len()).Column()).Flat()
}

// correct subtracts ZᵀM⁻¹(ZV + noise) from V. Without noise, that is ρA⁻¹V.
func (f *woodbury) correct(a linalg.Arithmetic, v, noise linalg.Matrix) {
	flat := storage.TakeRows(a, v, f.L.Flat)
	seen := f.z.Mul(a, v)
	if noise.Rows > 0 {
		seen.Flat().Add(dd.Of(1), noise.Flat())
	}
	f.r.SolveT(seen)
	flat = f.flat.absorb(flat, seen)
	f.r.Solve(seen)
	f.z.SubT(a, v, seen)
	v.ScatterRows(f.L.Flat, flat)
}

// LogDet follows from det(I + ZᵀZ/ρ) = det(I + ZZᵀ/ρ).
func (f *woodbury) LogDet() float64 {
	return f.r.LogDet(f.Ridge.Hi) + f.flat.t.LogDet(1) + float64(len(f.L.Flat))*math.Log(f.Ridge.Hi)
}

func (f *woodbury) Unexplained(rows *data.Rows) float64 {
	y := f.z.Helmert.Response(f.Arith, rows)
	half, _ := f.flat.regress(f.Arith, f.r, y.Vector)
	if left := f.Ridge.Hi * half.Dot(half).Hi; len(f.L.Flat) == 0 || left > accuracy.Resolution*accuracy.Resolution*y.Total.Hi {
		return left
	}
	return 0
}

// Residuals uses P = ρKᵀM⁻¹K, where K takes the responses to their contrasts.
func (f *woodbury) Residuals(y data.Response) *fit.Residuals {
	solved, _ := f.flat.regress(f.Arith, f.r, y.Vector)
	half, unprojected := f.halfPrecision(f.Arith)
	return &fit.Residuals{Order: f.z.Helmert.Order, Half: half, Solved: solved, Unprojected: unprojected}
}

// halfPrecision returns R⁻ᵀK with the flat columns projected out, and its columns' squared norms before.
func (f *woodbury) halfPrecision(a linalg.Arithmetic) (linalg.Matrix, []float64) {
	half := f.z.Helmert.Operator(a)
	f.r.SolveT(half)
	var before linalg.Vector
	if len(f.L.Flat) > 0 {
		before = linalg.Float64.Vector(half.Cols)
		before.AddColumnSquares(half)
		f.flat.project(a, half)
	}
	return half, before.Hi
}

func (f *woodbury) Woodbury() bool { return true }
func (f *woodbury) Noises() int    { return f.r.Rows }
func (f *woodbury) Cost() float64  { return f.z.Cost() + float64(f.r.Rows)*float64(f.r.Rows) }

func (f *woodbury) Refine(*data.Rows, data.Response, fit.Solution) (fit.Solution, bool) {
	return fit.Solution{}, false
}
