package basis

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/spline"
)

// BSpline returns count B-splines of the given degree in one input, with knots evenly spaced over
// [lo, hi]. Degree 3 is the usual cubic. They sum to one, so under a flat prior use no intercept.
// Outside [lo, hi], each continues as a straight line.
func BSpline(count, degree int, lo, hi float64) Basis {
	if err := cmp.Or(checkCount("BSpline's count", count), checkPositive("BSpline's hi − lo", hi-lo)); err != nil {
		return Basis{err: err}
	}
	if degree < 0 || degree >= count {
		return failed(fault.ErrValue, "BSpline's degree is %d; it must be at least 0 and less than the count, %d", degree, count)
	}
	err := cmp.Or(
		fault.Square(degree+1, "BSpline's recurrence", "lower the degree"),
		checkPositive("BSpline's count times hi − lo", float64(count)*(hi-lo)))
	if err != nil {
		return Basis{err: err}
	}
	knots := floats.Span(make([]float64, 2*degree+2), float64(-degree), float64(degree+1))
	return leaf(&bspline{count, degree, lo, hi, knots}, 1, count)
}

type bspline struct {
	count, degree int
	lo, hi        float64
	knots         []float64 // the integers around the piece [0, 1], of which every piece is a copy
}

func (s *bspline) expand(dst, x []float64) {
	pieces := float64(s.count - s.degree)
	// Dividing last puts a whole number that lies on a knot exactly there.
	position := (x[0] - s.lo) * pieces / (s.hi - s.lo)
	piece := min(max(math.Floor(position), 0), pieces-1)
	clear(dst)
	spline.Values(dst[int(piece):][:s.degree+1], s.knots, position-piece)
}

func (s *bspline) record() partRecord {
	return partRecord{Kind: kindBSpline, Features: s.count, Degree: s.degree, Lo: s.lo, Hi: s.hi}
}
