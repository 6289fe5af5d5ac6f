package blr

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/prior"
)

// Covariance is the prior covariance Σ of the coefficients. It is immutable, and shares no memory
// with the caller. A bad argument to a constructor is reported by the fit that uses the result.
type Covariance struct{ cov prior.Cov }

// Isotropic returns Σ = variance·I, the prior of ridge regression.
func Isotropic(variance float64) Covariance {
	return Covariance{prior.Scaled(prior.Isotropic, variance)}
}

// Diagonal returns a prior of independent coefficients. A zero pins a coefficient to its mean.
func Diagonal(variances []float64) Covariance {
	return Covariance{prior.NewDiagonal(1, slices.Clone(variances))}
}

// Full returns Σ = cov, which may be singular. A matrix that is singular but for rounding, such as
// a smooth kernel, stands for the semidefinite matrix nearby. It is factored once, in O(p³), and
// every fit reuses the factor.
func Full(cov mat.Symmetric) Covariance { return Covariance{prior.NewFull(cov)} }

// FromPrecision returns Σ = prec⁻¹, where prec is positive definite.
func FromPrecision(prec mat.Symmetric) Covariance { return Covariance{prior.NewFromPrecision(prec)} }

// Standardized returns a prior that ignores the units of measurements, and does not magnify a level
// or a basis function that the data barely touch. The prior variance of each coefficient is variance
// over a divisor. For a column of weighted mean m, variance s² and mean square e, that is the first
// of these to apply:
//
//	constant or zero, but for rounding            max(1, m²)/4
//	an indicator, of zeros and ones               1/4, so that levels pool
//	local, as a spline or a bump is               the largest s² in the bases
//	any other                                     s², or e without an intercept
//
// Local columns are known by how they lie among each other. docs/priors.md gives the test, and how
// often it errs.
func Standardized(variance float64) Covariance {
	return Covariance{prior.Scaled(prior.Standardized, variance)}
}

// Flat returns the prior of infinite variance, under which the posterior mean is least squares.
func Flat() Covariance { return Covariance{prior.Scaled(prior.Flat, 1)} }

// Block is the prior of some consecutive columns, such as the levels of a factor.
type Block struct {
	Name    string
	Columns int
	// Cov is any covariance but Blocks. Flat leaves these columns unpenalised.
	Cov Covariance
}

// Blocks returns a block-diagonal Σ, whose blocks cover the columns in order. Tuning learns a factor
// for each that is not flat, which gives mixed and additive models.
func Blocks(blocks ...Block) Covariance {
	list := make([]prior.Block, len(blocks))
	for k, b := range blocks {
		list[k] = prior.Block{Name: b.Name, Columns: b.Columns, Cov: b.Cov.cov}
	}
	return Covariance{prior.NewBlocks(list)}
}

// Variance returns the prior variance of coefficient j. For [Standardized] that is the variance on
// a standardized column; [Posterior.Model] gives the variances that were used.
func (c Covariance) Variance(j int) float64 { return c.cov.Variance(j) }
