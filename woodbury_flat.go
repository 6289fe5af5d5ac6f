package blr

import (
	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// flatColumns are the columns F that the Woodbury form leaves unpenalised. The responses have the
// covariance M = RᵀR about Fβ, so β is fitted by generalised least squares:
//
//	G = R⁻ᵀF        GᵀG = TᵀT        β = (GᵀG)⁻¹GᵀR⁻ᵀr
//
// As in universal kriging, a target with the flat part v then gains the variance ‖T⁻ᵀ(v − Gᵀh)‖²/ρ,
// where h = R⁻ᵀZ times the rest of it. With no such columns, each method does nothing.
type flatColumns struct {
	f, g     linalg.Matrix
	t        linalg.Factor
	roundoff []float64 // of the diagonal of GᵀG
	accuracy.Health
}

func newFlatColumns(a linalg.Arithmetic, f linalg.Matrix, r linalg.Factor) flatColumns {
	c := flatColumns{f: f, g: a.Clone(f)}
	r.SolveT(c.g)
	gram := a.Matrix(f.Cols, f.Cols)
	gram.AddSymmetric(1, c.g, c.g)
	c.roundoff = a.Diagonal(gram)
	linalg.Of(c.roundoff).Scale(dd.Of(a.Unit()))
	c.t, c.Health = accuracy.Factorize(gram, c.roundoff)
	return c
}

// regress returns R⁻ᵀ(y − Fβ), and β.
func (c *flatColumns) regress(a linalg.Arithmetic, r linalg.Factor, y linalg.Vector) (half, beta linalg.Vector) {
	half = a.Copy(y)
	if r.ForwardMean(half); c.t.Rows == 0 {
		return half, beta
	}
	// The second pass starts from the residuals, so that a large Fβ costs the solve no digits.
	beta = c.project(a, half.Column()).Flat()
	half.CopyFrom(y)
	half.Column().AddProduct(-1, c.f, beta.Column())
	r.ForwardMean(half)
	beta.Add(dd.Of(1), c.project(a, half.Column()).Flat())
	return half, beta
}

// project takes out of H its least-squares fit by G, and returns the coefficients.
func (c *flatColumns) project(a linalg.Arithmetic, h linalg.Matrix) linalg.Matrix {
	beta := c.absorb(a.Like(h, c.t.Rows), h)
	beta.Flat().Scale(dd.Of(-1))
	return beta
}

// unexplained returns T⁻ᵀ(V − GᵀH), and overwrites V.
func (c *flatColumns) unexplained(v, h linalg.Matrix) linalg.Matrix {
	if c.t.Rows > 0 {
		v.AddTProduct(-1, c.g, h)
		c.t.SolveT(v)
	}
	return v
}

// absorb returns X = (GᵀG)⁻¹(V − GᵀH), adds GX to H, and overwrites V.
func (c *flatColumns) absorb(v, h linalg.Matrix) linalg.Matrix {
	if c.t.Rows > 0 {
		c.t.Solve(c.unexplained(v, h))
		h.AddProduct(1, c.g, v)
	}
	return v
}
