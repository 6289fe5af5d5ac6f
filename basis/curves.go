package basis

import (
	"cmp"
	"math"

	"github.com/blr/blr/internal/fault"
)

// Constant returns the one feature 1, whatever the inputs. Unlike an intercept, it takes a prior.
func Constant() Basis {
	b := leaf(0, 1, func(dst, _ []float64) { dst[0] = 1 })
	b.open = true
	return b
}

// Linear returns the inputs themselves.
func Linear(inputs int) Basis {
	if err := checkCount("Linear's number of inputs", inputs); err != nil {
		return Basis{err: err}
	}
	return leaf(inputs, inputs, func(dst, x []float64) { copy(dst, x) })
}

// Polynomial returns the Legendre polynomials of degrees 1 to degree in one input, with [lo, hi]
// mapped to [−1, 1]. They span the same curves as raw powers do, but stay nearly orthogonal.
func Polynomial(degree int, lo, hi float64) Basis {
	if err := cmp.Or(checkCount("Polynomial's degree", degree), checkPositive("Polynomial's hi − lo", hi-lo)); err != nil {
		return Basis{err: err}
	}
	return leaf(1, degree, func(dst, x []float64) {
		t := 2*((x[0]-lo)/(hi-lo)) - 1
		before, current := 1.0, t
		for k := range dst {
			n := float64(k + 1)
			dst[k] = current
			before, current = current, ((2*n+1)*t*current-n*before)*(1/(n+1))
		}
	})
}

// BSpline returns count B-splines of the given degree in one input, with knots evenly spaced over
// [lo, hi]. Degree 3 is the usual cubic. They sum to one, so under a flat prior use no intercept.
// Outside [lo, hi], the end pieces go on as polynomials.
func BSpline(count, degree int, lo, hi float64) Basis {
	if err := cmp.Or(checkCount("BSpline's count", count), checkPositive("BSpline's hi − lo", hi-lo)); err != nil {
		return Basis{err: err}
	}
	if degree < 0 || degree >= count {
		return failed(fault.ErrValue, "BSpline's degree is %d; it must be at least 0 and less than the count, %d", degree, count)
	}
	pieces := float64(count - degree)
	return leaf(1, count, func(dst, x []float64) {
		position := (x[0] - lo) / (hi - lo) * pieces
		piece := min(max(math.Floor(position), 0), pieces-1)
		clear(dst)
		// The Cox-de Boor recurrence, on the degree+1 splines that are not zero here.
		b, t := dst[int(piece):][:degree+1], position-piece
		b[0] = 1
		for d := 1; d <= degree; d++ {
			carried := 0.0
			for k, v := range b[:d] {
				falling := v * (float64(k+1) - t) / float64(d)
				b[k], carried = carried+falling, v-falling
			}
			b[d] = carried
		}
	})
}

// Fourier returns the sine and the cosine of each of the first harmonics of a period, in one input.
func Fourier(harmonics int, period float64) Basis {
	if err := cmp.Or(checkCount("Fourier's number of harmonics", harmonics), checkPositive("Fourier's period", period)); err != nil {
		return Basis{err: err}
	}
	return leaf(1, 2*harmonics, func(dst, x []float64) {
		// Taking off whole periods first, in one rounding, keeps the phase of a timestamp.
		sin, cos := math.Sincos(2 * math.Pi * (math.FMA(-math.Round(x[0]/period), period, x[0]) / period))
		dst[0], dst[1] = sin, cos
		for k := 2; k < len(dst); k += 2 {
			dst[k], dst[k+1] = dst[k-2]*cos+dst[k-1]*sin, dst[k-1]*cos-dst[k-2]*sin
		}
	})
}

func checkCount(name string, n int) error {
	switch {
	case n < 1:
		return fault.New(fault.ErrValue, "%s is %d; it must be at least 1", name, n)
	case n > 1<<24:
		return fault.New(fault.ErrTooLarge, "%s is %d, and the limit is 2²⁴", name, n)
	}
	return nil
}

func checkPositive(name string, v float64) error {
	if v > 0 && fault.Finite(v) {
		return nil
	}
	return fault.New(fault.ErrValue, "%s is %v; it must be positive and finite", name, v)
}
