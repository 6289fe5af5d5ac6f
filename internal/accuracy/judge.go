package accuracy

import "math"

// Estimate gives the errors of a solution. Each form derives its own.
type Estimate struct {
	Variance     float64 // of any variance, relative to itself
	Mean         float64 // of any mean, in its standard deviations at unit noise
	Relative     float64 // of the coefficients, relative to their own size
	Intercept    float64 // absolute; zero if Relative says all that is known of it
	PenalizedRSS float64
}

// Flaw is what keeps a solution from eight digits.
type Flaw int

// The flaws.
const (
	Sound      Flaw = iota
	Collinear       // the factor itself
	RoughPrior      // the last bits of a dense prior
	Cancelling      // the mean or the residuals
	OutOfRange      // a magnitude
)

// Report is what the judgement needs to know of a solution.
type Report struct {
	Estimate
	NoiseVar, DF float64 // DF is zero if the noise is known
	Rows         float64
	Exact        bool // the residuals are too small to measure, so that no scale has digits
	LogEvidence  func() float64
}

// Float64 can afford to ask for more than the promise: that the coefficients and the intercept be
// accurate beside their own sizes, however wide their distributions are. The intercept is a sum
// of terms of the given total size.
func (r *Report) Float64(intercept, terms float64) Flaw {
	sd := math.Sqrt(r.NoiseVar)
	if r.Relative > Tolerance || max(r.Relative*terms, r.Intercept) > Promise*max(sd, math.Abs(intercept)) {
		return Cancelling
	}
	return r.judge(sd, Tolerance)
}

const (
	// Coefficients may have this relative error in double-double, where a refusal is final. It is
	// the bound that is loose: a mean under it has eight digits in every mixture tried.
	lastRelative = 100 * Tolerance
	// Conditioning is to blame for an error only if it has magnified the rounding this much.
	blameworthy = 1e6
	// Sums with more relative rounding than this were taken in float64.
	coarseSums = 1e-20
)

// LastResort judges a solution in double-double. The least error is what variances would have if
// the columns were orthogonal, and scatter is the mean square of the residuals.
func (r *Report) LastResort(least, scatter float64, noEffect bool) Flaw {
	// Coefficients that are all zero have no relative digits, and that alone is no fault.
	if r.Relative > lastRelative && r.Variance > blameworthy*least && !noEffect {
		return Collinear
	}
	variance := r.NoiseVar
	if least > coarseSums {
		// A summary's float64 sums cannot be taken again, so where NoiseVar understates the
		// scatter of the data, a mean is judged by that scatter.
		variance = max(variance, scatter)
	}
	return r.judge(math.Sqrt(variance), Promise)
}

// rowsPerUnit is how many rows the evidence may sum over before its error may grow with them.
const rowsPerUnit = 100

// judge holds the means to the noise's sd, and the penalized RSS to what the noise variance and
// the evidence can bear. The first is that sum over DF, and the second has −½ of it over NoiseVar.
func (r *Report) judge(sd, evidenceTolerance float64) Flaw {
	share := Ratio(r.PenalizedRSS, r.NoiseVar)
	mean := r.Mean <= Tolerance*sd
	noise := r.DF == 0 || share <= Tolerance*r.DF
	evidence := share/2 <= evidenceTolerance*max(1, r.Rows/rowsPerUnit) || share/2 <= evidenceTolerance*math.Abs(r.LogEvidence())
	if r.Exact || mean && noise && evidence {
		return Sound
	}
	return Cancelling
}
