package basis

import (
	"cmp"
	"math"
)

// Fourier returns the sine and the cosine of each of the first harmonics of a period, in one input.
// Where a harmonic is within rounding of a quarter turn, they are exactly 0 and ±1. So the sixth
// sine of monthly data is a column of zeros, whether the input is in months or in years.
func Fourier(harmonics int, period float64) Basis {
	if err := cmp.Or(checkCount("Fourier's number of harmonics", harmonics), checkPositive("Fourier's period", period)); err != nil {
		return Basis{err: err}
	}
	return leaf(&fourier{harmonics, period}, 1, 2*harmonics)
}

type fourier struct {
	harmonics int
	period    float64
}

const (
	// turnRoundoff is the error, in radians, that each turn of an angle may carry. It allows for a
	// few roundings in the caller's input and period, and in one step of the recurrence.
	turnRoundoff = 2 * math.Pi * 0x1p-50
	// maxSnap is the most that a feature moves to become zero. A huge input, such as a count of
	// nanoseconds, may be exact, so its size alone must not erase its phase.
	maxSnap = 1e-7
)

func (f *fourier) expand(dst, x []float64) {
	// Taking off whole periods first, in one rounding, keeps the phase of a timestamp.
	turns := math.Round(x[0] / f.period)
	sin1, cos1 := math.Sincos(2 * math.Pi * (math.FMA(-turns, f.period, x[0]) / f.period))
	roundoff := turnRoundoff * (1 + math.Abs(turns))
	sin, cos := sin1, cos1
	for k := range f.harmonics {
		// A column of nothing but roundoff would be magnified by a Standardized prior.
		switch snap := min(float64(k+1)*roundoff, maxSnap); {
		case math.Abs(sin) <= snap:
			dst[2*k], dst[2*k+1] = 0, math.Copysign(1, cos)
		case math.Abs(cos) <= snap:
			dst[2*k], dst[2*k+1] = math.Copysign(1, sin), 0
		default:
			dst[2*k], dst[2*k+1] = sin, cos
		}
		sin, cos = sin*cos1+cos*sin1, cos*cos1-sin*sin1
	}
}

func (f *fourier) record() partRecord {
	return partRecord{Kind: kindFourier, Harmonics: f.harmonics, Period: f.period}
}
