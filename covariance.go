package blr

import (
	"math"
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

// Standardized returns a prior that ignores the units of the features: the prior variance of each
// coefficient is variance divided by its column's weighted variance, and a constant column is
// pinned. Without an intercept the divisor is the mean square, so only a column of zeros is pinned.
func Standardized(variance float64) Covariance {
	return Covariance{prior.Scaled(prior.Standardized, variance)}
}

// Flat returns the prior of infinite variance, under which the posterior mean is least squares.
func Flat() Covariance { return Covariance{prior.Scaled(prior.Flat, 1)} }

// Variance returns the prior variance of coefficient j. For [Standardized] that is the variance on
// a standardized column; [Posterior.Model] gives the variances that were used.
func (c Covariance) Variance(j int) float64 {
	if c.cov.Kind == prior.Flat {
		return math.Inf(1)
	}
	return c.cov.Scale * c.cov.Variance(j)
}
