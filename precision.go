package blr

import (
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// precision is the form that factors the p×p posterior precision:
//
//	C⁻¹ = Σ⁻¹ + HᵀH/σ²        m = C(Σ⁻¹μ + Hᵀy/σ²)
//
// In the terms of problem, it factors A = ρI + ZᵀZ = RᵀR. It needs only the moments of the rows.
type precision struct {
	*problem
	factorization
	zr    linalg.Vector // Zᵀr
	rr    dd.Float      // rᵀr
	sizes []float64     // of the terms on the diagonal of A
	unit  float64       // the rounding of each
}

// newPrecision consumes the scatter of [H y].
func newPrecision(p *problem, scatter linalg.Matrix) precision {
	a, n := p.arith, p.features()
	hh, hr, rr := scatter.View(0, 0, n, n), a.Vector(n), scatter.At(n, n)
	scatter.CopyColumn(hr, n)
	if mu := p.priorMean; mu.Len() > 0 {
		rr = rr.Sub(hr.Dot(mu))
		hh.Mirror()
		hr.Column().AddProduct(-1, hh, mu.Column())
		rr = rr.Sub(hr.Dot(mu))
	}
	f := precision{problem: p, zr: p.cov.Whiten(a, hr.Column()).Flat(), rr: rr, unit: a.Unit()}
	f.factor.Matrix = p.cov.Sandwich(a, hh)
	f.sizes, f.dust = p.cov.Spread(a, p.totals.Squares[:n]), p.cov.Spread(a, p.totals.Dust[:n])
	return f
}

func (f *precision) factorize() {
	for k := range f.sizes {
		f.sizes[k] += f.ridge.Hi
		f.dust[k] += f.unit * f.sizes[k]
	}
	f.factor.AddDiagonal(f.ridge)
	f.factor, f.Health = accuracy.Factorize(f.arith, f.factor.Matrix, f.dust)
}

func (f *precision) solve(a linalg.Arithmetic) (s solution) {
	s.u = a.Copy(f.zr)
	f.factor.SolveT(s.u.Column())
	s.penalty = f.rr.Sub(s.u.Dot(s.u))
	f.factor.Solve(s.u.Column())
	s.theta = f.coefficients(a, s.u)
	s.errors = f.estimate(a, s)
	return s
}

// refine corrects a solution with one more pass over the rows. Where the fit is close, rᵀr and
// the explained sum of squares cancel, but the residuals themselves keep their digits.
func (f *precision) refine(rows *data.Rows, s solution) solution {
	a := f.arith
	gradient, squares := rows.Residuals(a, f.totals.Centre(a), s.theta, rows.Y, f.totals.MeanY())
	step := f.cov.Whiten(a, gradient.Column())
	step.Flat().Add(f.ridge.Neg(), s.u)
	f.factor.SolveT(step)
	s.penalty = squares.Add(f.ridge.Mul(s.u.Dot(s.u))).Sub(step.Flat().Dot(step.Flat()))
	f.factor.Solve(step)
	s.u.Add(dd.Of(1), step.Flat())
	s.theta.Add(dd.Of(1), f.cov.Colour(a, step.Flat()))
	s.errors = f.estimateRefined(s.errors, math.Sqrt(squares.Hi))
	return s
}

func (f *precision) variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector {
	variances := a.Vector(v.Len())
	variances.AddColumnSquares(v.Solved(a, f.factor))
	return variances
}

func (f *precision) covariance(a linalg.Arithmetic, v linalg.Columns) linalg.Matrix {
	half, c := v.Solved(a, f.factor), a.With(linalg.Float64).Matrix(v.Len(), v.Len())
	c.AddSymmetric(1, half, half)
	return c
}

func (f *precision) apply(_ linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	f.factor.SolveT(v.Column())
	f.factor.Solve(v.Column())
	return v
}

func (f *precision) deviation(a linalg.Arithmetic, src rand.Source) linalg.Vector {
	z := normals(a.Vector(f.features()), src)
	f.factor.Solve(z.Column())
	return z
}
