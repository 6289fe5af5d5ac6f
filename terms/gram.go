package terms

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/spline"
)

// splineGram is the mean over the fitted rows of the product of two splines. Element [k][a][b] is
// the part of it that piece k gives to B-splines k+a and k+b.
type splineGram [][cubic + 1][cubic + 1]float64

// newSplineGram takes the knots t on [0, 1], and the breaks and the sorted values in their own
// units. Within a piece the splines are polynomials, so only the sums of powers need the rows.
func newSplineGram(t []float64, degree int, breaks, sorted []float64) splineGram {
	gram, rows := make(splineGram, len(breaks)-1), float64(len(sorted))
	for k := range gram {
		count := len(sorted)
		if k < len(gram)-1 {
			count, _ = slices.BinarySearch(sorted, breaks[k+1])
		}
		sums := powerSums(sorted[:count], breaks[k], 1/(breaks[len(gram)]-breaks[0]))
		sorted = sorted[count:]

		var taylor [cubic + 1][cubic + 1]float64 // of each power, for each spline
		for power, factorial := 0, 1.0; power <= degree; power, factorial = power+1, factorial*float64(power+1) {
			spline.Derivatives(taylor[power][:degree+1], t, t[degree+k], power)
			floats.Scale(1/factorial, taylor[power][:])
		}
		for p, left := range taylor {
			var right [cubic + 1]float64 // the mean of each spline times power p
			for q := range taylor {
				floats.AddScaled(right[:], sums[p+q]/rows, taylor[q][:])
			}
			for a, weight := range left {
				floats.AddScaled(gram[k][a][:], weight, right[:])
			}
		}
	}
	return gram
}

// powerSums returns Σ((v − origin)·scale)ᵖ, for each power that a product of cubics has.
func powerSums(values []float64, origin, scale float64) [2*cubic + 1]float64 {
	var s1, s2, s3, s4, s5, s6 float64
	for _, v := range values {
		u := (v - origin) * scale
		square, cube := u*u, u*u*u
		s1, s2, s3, s4, s5, s6 = s1+u, s2+square, s3+cube, s4+square*square, s5+square*cube, s6+cube*cube
	}
	return [...]float64{float64(len(values)), s1, s2, s3, s4, s5, s6}
}

// dot takes two splines by their B-spline coefficients.
func (gram splineGram) dot(f, g []float64) (sum float64) {
	order := len(f) - len(gram) + 1
	for k := range gram {
		for a, left := range f[k:][:order] {
			for b, right := range g[k:][:order] {
				sum += left * gram[k][a][b] * right
			}
		}
	}
	return sum
}

// project takes from f its component along g.
func (gram splineGram) project(f, g []float64) {
	floats.AddScaled(f, -gram.dot(f, g)/gram.dot(g, g), g)
}
