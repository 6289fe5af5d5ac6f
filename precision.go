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

// precision is the form that factors the p×p posterior precision:
//
//	C⁻¹ = Σ⁻¹ + HᵀH/σ²        m = C(Σ⁻¹μ + Hᵀy/σ²)
//
// In the terms of fit.Problem, it factors A = ρI + ZᵀZ = RᵀR. It needs only the moments of the rows.
type precision struct {
	fit.Factorization
	r     storage.Cholesky
	means storage.Solver
	sizes []float64 // of the terms on the diagonal of A
	unit  float64   // the rounding of each
}

// factorize allows for the given relative rounding.
func (f *precision) factorize(a linalg.Arithmetic, p *fit.Problem, gram storage.Gram, unit float64, inPlace bool) {
	f.Problem, f.unit = p, unit
	f.sizes, f.Roundoff = p.L.Sizes(a, p.Totals.Squares), p.L.Sizes(a, p.Totals.Roundoff)
	for _, span := range p.L.Spans {
		for k := span.From; k < span.To && !span.Flat; k++ {
			f.sizes[k] += p.Ridge.Hi
		}
	}
	linalg.Of(f.Roundoff).Add(dd.Of(unit), linalg.Of(f.sizes))
	f.r, f.Health = gram.Factorize(a, &p.L, p.Ridge, f.Roundoff, inPlace)
}

// Solve finds u = A⁻¹Zᵀr, which leaves rᵀr − ‖R⁻ᵀZᵀr‖².
func (f *precision) Solve(a linalg.Arithmetic, y data.Response) fit.Solution {
	half := f.r.ForwardVector(a, f.Whitened(a, y.Vector), f.means)
	explained := half.Dot(half)
	return f.solution(a, &y, f.r.BackwardVector(a, half, f.means), explained)
}

func (f *precision) solution(a linalg.Arithmetic, y *data.Response, u linalg.Vector, explained dd.Float) fit.Solution {
	s := fit.Solution{U: u, Theta: f.Coefficients(a, u), PenalizedRSS: y.Total.Sub(explained)}
	s.Errors = f.estimate(a, y, &s)
	return s
}

// Refine takes a Newton step from the residuals e, with the gradient Zᵀe − ρu. Where the fit is
// close, rᵀr and the explained sum of squares cancel, but the residuals themselves keep their digits.
func (f *precision) Refine(rows *data.Rows, y data.Response, s fit.Solution) (fit.Solution, bool) {
	a := f.Arith
	products, squares := rows.Residuals(a, f.Totals.Centre(a), s.Theta, rows.Y, y.Mean)
	gradient, penalised := f.Whitened(a, products), a.Copy(s.U)
	storage.TakeRows(a, penalised.Column(), f.L.Flat)
	gradient.Add(f.Ridge.Neg(), penalised)
	half := f.r.ForwardVector(a, gradient, f.means)
	s.PenalizedRSS = squares.Add(f.Ridge.Mul(penalised.Dot(penalised))).Sub(half.Dot(half))
	step := f.r.BackwardVector(a, half, f.means)
	s.U, s.Theta = a.Copy(s.U), a.Copy(s.Theta)
	s.U.Add(dd.Of(1), step)
	s.Theta.Add(dd.Of(1), f.L.MulLVector(a, step))
	s.Errors = f.estimateRefined(s.Errors, math.Sqrt(squares.Hi))
	return s, true
}

func (f *precision) Variance(a linalg.Arithmetic, v linalg.Vector) float64 {
	half := f.r.ForwardVector(a, v, storage.Kernels)
	return half.Dot(half).Hi
}

func (f *precision) Variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector {
	variances := a.Vector(v.Len())
	variances.AddColumnSquares(f.r.ForwardColumns(a, v))
	return variances
}

func (f *precision) Covariance(a, out linalg.Arithmetic, v linalg.Columns) linalg.Matrix {
	half, c := f.r.ForwardColumns(a, v), out.Matrix(v.Len(), v.Len())
	c.AddSymmetric(1, half, half)
	return c
}

func (f *precision) Apply(a linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	return f.r.BackwardVector(a, f.r.ForwardVector(a, v, storage.Kernels), storage.Kernels)
}

// Deviations are R⁻¹ times standard normals.
func (f *precision) Deviations(a linalg.Arithmetic, normals, noise linalg.Matrix) linalg.Matrix {
	return f.r.Backward(a, a.Stacked(normals, noise))
}

func (f *precision) Deviation(a linalg.Arithmetic, normals linalg.Vector) linalg.Vector {
	return f.r.BackwardVector(a, normals, storage.Kernels)
}

func (f *precision) LogDet() float64 {
	return f.r.LogDet(f.Ridge.Hi) + float64(len(f.L.Flat))*math.Log(f.Ridge.Hi)
}

func (f *precision) Unexplained(rows *data.Rows) float64 {
	products, total := rows.Products(f.Arith, &f.Totals)
	half := f.r.ForwardVector(f.Arith, f.L.MulLTVector(f.Arith, products), storage.Kernels)
	if left := total.Sub(half.Dot(half)).Hi; left > accuracy.Resolution*total.Hi {
		return left
	}
	return 0
}

func (f *precision) Woodbury() bool                         { return false }
func (f *precision) Noises() int                            { return f.r.Extra() }
func (f *precision) Cost() float64                          { return f.r.Cost() }
func (f *precision) Shortcuts() storage.Shortcuts           { return f.r.Shortcuts() }
func (f *precision) Residuals(data.Response) *fit.Residuals { return nil }
func (f *precision) Explain() error                         { return f.Dependent(f.Health, f.Roundoff) }
