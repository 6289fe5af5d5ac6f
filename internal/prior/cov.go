// Package prior holds the prior on the coefficients, in factored form, and the prior on the noise.
//
// The covariance is Σ = Scale·LLᵀ, and the forms work with whitened coefficients u, where
// θ = μ + Lu. Σ is never inverted, so it may be singular.
package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Kind is the structure of a covariance. Its values are part of the binary encoding.
type Kind uint8

// The kinds of covariance.
const (
	Missing      Kind = iota
	Isotropic         // L = I
	Diagonal          // L = diag(√Variances)
	Dense             // L is held
	Flat              // L = I, with infinite scale
	Standardized      // Diagonal, once the data are seen
)

// Cov is an immutable covariance.
type Cov struct {
	Kind      Kind
	Scale     float64
	Variances []float64 // the diagonal of LLᵀ; nil if that is all ones
	Err       error     // what was wrong with the constructor's argument

	roots linalg.Vector
	*Root // only if Dense
}

// Scaled returns a covariance of a kind that has nothing but a scale.
func Scaled(kind Kind, variance float64) Cov {
	c := Cov{Kind: kind, Scale: variance}
	if !fault.NonNegative(variance) {
		c.Err = fault.New(fault.ErrValue, "PriorCov has variance %v; it must be finite and not negative, and Flat() is the prior of infinite variance", variance)
	}
	return c
}

// NewDiagonal returns scale·diag(variances), and keeps the slice.
func NewDiagonal(scale float64, variances []float64) Cov {
	c := Cov{Kind: Diagonal, Scale: scale, Variances: variances, Err: fault.AllNonNegative("PriorCov's variances", variances)}
	c.roots = linalg.DoubleDouble.Copy(linalg.Of(variances))
	c.roots.Sqrt()
	return c
}

// Check reports whether c is a valid prior for p features.
func (c *Cov) Check(p int) error {
	switch {
	case c.Err != nil:
		return c.Err
	case c.Kind == Missing:
		return fault.New(fault.ErrValue, "PriorCov is not set; choose one such as Isotropic(1), or start from Default()")
	case (c.Kind == Diagonal || c.Kind == Dense) && len(c.Variances) != p:
		return fault.New(fault.ErrShape, "PriorCov is for %d features, but there are %d; the intercept takes no prior", len(c.Variances), p)
	}
	return nil
}

// Variance returns element j of the diagonal of LLᵀ.
func (c *Cov) Variance(j int) float64 {
	if c.Variances == nil {
		return 1
	}
	return c.Variances[j]
}

// Resolve returns the covariance that c stands for on the given data, with a positive scale.
func (c Cov) Resolve(t *data.Totals) (Cov, error) {
	if c.Scale == 0 {
		return NewDiagonal(1, make([]float64, t.Features())), nil
	}
	if c.Kind != Standardized {
		return c, nil
	}
	variances := make([]float64, t.Features())
	for j := range variances {
		if t.Dust[j] == 0 {
			continue // a constant column is pinned
		}
		variances[j] = t.Weight.Hi / t.Squares[j]
		if !(t.Dust[j] <= accuracy.Tolerance*t.Squares[j] && variances[j] <= 1e290 && variances[j] >= 1e-290) {
			return c, fault.New(fault.ErrIllConditioned, "Standardized needs the spread of column %d of x, which is lost to rounding or beyond float64; change its units, or drop it", j)
		}
	}
	return NewDiagonal(c.Scale, variances), nil
}

// Range returns the least positive variance and the greatest, or ones if none is positive.
func (c *Cov) Range() (least, most float64) {
	if c.Variances == nil || slices.Max(c.Variances) == 0 {
		return 1, 1
	}
	least = math.Inf(1)
	for _, v := range c.Variances {
		if v > 0 {
			least = min(least, v)
		}
	}
	return least, slices.Max(c.Variances)
}

// Trace returns Σ squares[j]·(LLᵀ)[j][j], the size of the whitened data.
func (c *Cov) Trace(squares []float64) (trace float64) {
	for j, square := range squares {
		trace += square * c.Variance(j)
	}
	return trace
}
