package blr

import (
	"math/rand/v2"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/linalg"
)

// woodbury is the form that factors the N×N covariance of the responses:
//
//	M = σ²I + HΣHᵀ        m = μ + ΣHᵀM⁻¹(y − Hμ)        C = Σ − ΣHᵀM⁻¹HΣ
//
// In the terms of problem, it factors M = ρI + ZZᵀ = RᵀR, and Woodbury's identity gives
//
//	u = ZᵀM⁻¹r        ρA⁻¹ = I − ZᵀM⁻¹Z
//
// It keeps Z, and nothing p×p.
type woodbury struct {
	*problem
	factorization
	z       linalg.Matrix
	r       linalg.Vector
	helmert data.Helmert // how the rows of H came from the caller's
}

// newWoodbury consumes the contrasts.
func newWoodbury(p *problem, c *data.Contrasts) *woodbury {
	f := &woodbury{problem: p, r: c.Y, helmert: c.Helmert}
	if p.priorMean.Len() > 0 {
		f.r.Column().AddProduct(-1, c.H, p.priorMean.Column())
	}
	f.z = p.cov.WhitenRows(p.arith, c.H)
	f.factor.Matrix = p.arith.RowGram(f.z)
	f.dust = p.cov.RowSizes(c.H, p.arith.Diagonal(f.factor.Matrix))
	c.Inherit(f.dust)
	return f
}

func (f *woodbury) factorize() {
	for i, size := range f.dust {
		f.dust[i] = f.arith.Unit() * (size + f.ridge.Hi)
	}
	f.factor.AddDiagonal(f.ridge)
	f.factor, f.Health = accuracy.Factorize(f.arith, f.factor.Matrix, f.dust)
}

func (f *woodbury) solve(a linalg.Arithmetic) (s solution) {
	alpha := a.Copy(f.r)
	f.factor.SolveT(alpha.Column())
	s.penalty = f.ridge.Mul(alpha.Dot(alpha))
	f.factor.Solve(alpha.Column())
	s.u = a.Combination(f.z, alpha)
	s.theta = f.coefficients(a, s.u)
	s.errors = f.estimate(alpha, s)
	return s
}

func (f *woodbury) variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector {
	half, variances, cancels := f.subtract(a, &v)
	if cancels {
		left, weights := f.split(a, &v, half)
		variances = a.Vector(v.Len())
		variances.AddColumnSquares(weights)
		variances.Scale(f.ridge)
		variances.AddColumnSquares(left)
	}
	variances.Scale(f.ridge.Inv())
	return variances
}

func (f *woodbury) covariance(a linalg.Arithmetic, v linalg.Columns) (c linalg.Matrix) {
	if half, _, cancels := f.subtract(a, &v); cancels {
		left, weights := f.split(a, &v, half)
		c = a.With(linalg.Float64).Matrix(v.Len(), v.Len())
		c.AddSymmetric(1, weights, weights)
		c.ScaleUpper(f.ridge)
		c.AddSymmetric(1, left, left)
	} else {
		c = v.Gram(a)
		c.AddSymmetric(-1, half, half)
	}
	c.ScaleUpper(f.ridge.Inv())
	return c
}

// subtract returns R⁻ᵀZV and the plain differences ‖v‖² − ‖R⁻ᵀZv‖². It reports whether any of them
// cancels too far, as happens for a training row under a vague prior.
func (f *woodbury) subtract(a linalg.Arithmetic, v *linalg.Columns) (half linalg.Matrix, variances linalg.Vector, cancels bool) {
	half = v.Times(a, f.z)
	f.factor.SolveT(half)
	variances, learned := v.Squares(a), a.Vector(v.Len())
	learned.AddColumnSquares(half)
	variances.Sub(learned)
	for j, left := range variances.Hi {
		cancels = cancels || left < learned.Hi[j]*min(1, 4*f.Amplified/accuracy.Tolerance)
	}
	return half, variances, cancels
}

// split returns V − ZᵀW and W = M⁻¹ZV, in which the same variance is a sum of squares:
//
//	‖v‖² − ‖R⁻ᵀZv‖² = ‖v − Zᵀw‖² + ρ‖w‖²
//
// This w minimises the right side, so an error in w enters only squared.
func (f *woodbury) split(a linalg.Arithmetic, v *linalg.Columns, half linalg.Matrix) (left, weights linalg.Matrix) {
	f.factor.Solve(half)
	left = v.Explicit(a)
	left.AddTProduct(-1, f.z, half)
	return left, half
}

func (f *woodbury) apply(a linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	f.correct(v, a.Vector(f.z.Rows))
	v.Scale(f.ridge.Inv())
	return v
}

// deviation corrects a draw from the prior by the noisy data that it would have given, in O(Np).
func (f *woodbury) deviation(a linalg.Arithmetic, src rand.Source) linalg.Vector {
	draw, noise := normals(a.Vector(f.features()), src), normals(a.Vector(f.z.Rows), src)
	noise.Scale(f.ridge.Sqrt())
	f.correct(draw, noise)
	draw.Scale(f.ridge.Sqrt().Inv())
	return draw
}

// correct subtracts ZᵀM⁻¹(Zv + noise) from v, and destroys noise.
func (f *woodbury) correct(v, noise linalg.Vector) {
	seen := noise.Column()
	seen.AddProduct(1, f.z, v.Column())
	f.factor.SolveT(seen)
	f.factor.Solve(seen)
	v.Column().AddTProduct(-1, f.z, seen)
}
