// Package accuracy keeps the promise of eight digits: it estimates what rounding has done to a fit,
// and judges the result.
//
// Each column j of the data carries a roundoff dⱼ, such that a sum of products of columns i and j is
// off by about √(dᵢdⱼ). A fresh sum has the arithmetic's Unit times its size. One rule thus serves
// float64, double-double, and sums that have been added to and subtracted from for months.
package accuracy

// The limits on errors. The long run of TestPromiseOnRandomMixtures measures their margin.
const (
	// Tolerance is the largest estimated error that is accepted: a tenth of the promise.
	Tolerance = 1e-9
	// Promise is the error that no figure may reach. What is found from figures that have each used
	// their Tolerance, or is known to be estimated generously, may use this much.
	Promise = 10 * Tolerance
	// Resolution is the largest rounding at which a maximum of the evidence is believed. Tuning is
	// outside the promise, and needs only to land where the evidence is level.
	Resolution = 1e-7
	// Singular is the bound on the error beyond which double-double has no digit left to give, so
	// that columns are dependent and not just nearly so.
	Singular = 1e-3
	// ShortSum is how much less a sum of a few terms rounds than the Unit allows for.
	ShortSum = 8
	// Where a fit is all but exact, its ridge is multiplied by RidgeRaise until it keeps its digits.
	// MostRaises of them span every ridge that double-double can tell apart.
	RidgeRaise, MostRaises = 100, 12
)

// The limits on magnitudes. float64 spans 1e±308, and a double-double's low part lies 1e-16 below
// its high part, so each stays clear of the ends by the digits that its use needs.
const (
	// Underflow is the roundoff of a sum whose terms may have underflowed.
	Underflow = 1e-300
	// MinSquare is the sum of squares below which underflow may be all that makes it look constant.
	MinSquare = 1e-260
	// MaxSquare is the largest sum of squares, which leaves room to add and translate it.
	MaxSquare = 1e290
	// MinVariance and MaxVariance bound variances and their ratios, with room for either part.
	MinVariance, MaxVariance = 1e-280, 1e280
	// MaxRoot is the largest standard deviation whose square is sure to be finite.
	MaxRoot = 1e150
	// Negligible stands for the sum of squares of a response that is exactly constant, so that
	// every result stays finite, even once it is multiplied by a small variance.
	Negligible = 1e-200
)

// InRange reports whether a variance, or a ratio of two, can be worked with.
func InRange(v float64) bool { return v >= MinVariance && v <= MaxVariance }

// Weighted returns Σ weights[i]·v[i]².
func Weighted(weights, v []float64) (sum float64) {
	for i, x := range v {
		sum += weights[i] * x * x
	}
	return sum
}

// Ratio returns a/b, where 0/0 is 0.
func Ratio(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / b
}
