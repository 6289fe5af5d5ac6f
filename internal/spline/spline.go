// Package spline evaluates B-splines on any knots.
//
// The knots t do not decrease. At degree d they define n = len(t) − d − 1 splines, of which spline
// i is zero outside [t[i], t[i+d+1]]. The splines sum to one on their range, [t[d], t[n]], whose
// first and last pieces must not be empty.
package spline

// Clamped returns the knots of the splines whose pieces meet at the increasing breaks. Each end is
// repeated, so that only one spline is non-zero there.
func Clamped(breaks []float64, degree int) []float64 {
	knots := make([]float64, len(breaks)+2*degree)
	for i := range knots {
		knots[i] = breaks[min(max(i-degree, 0), len(breaks)-1)]
	}
	return knots
}

// Values writes to dst the splines of degree len(dst) − 1 that can be non-zero at x, and returns
// the index of the first. Outside their range they continue as straight lines.
func Values(dst, knots []float64, x float64) (first int) {
	degree := len(dst) - 1
	lo, hi := knots[degree], knots[len(knots)-len(dst)]
	first = piece(knots, degree, x)
	t := knots[first:][:2*len(dst)]
	switch {
	case degree == 0:
		dst[0] = 1
	case x < lo:
		tangent(dst, t, lo, x)
	case x > hi:
		tangent(dst, t, hi, x)
	case degree == 3:
		cubic((*[4]float64)(dst), (*[8]float64)(t), x)
	default:
		recur(dst, t, degree, x)
	}
	return first
}

// Derivatives is Values for the derivative of the given order. At a knot it is taken from the
// right, and at the top of the range from the left.
func Derivatives(dst, knots []float64, x float64, order int) (first int) {
	if order == 0 {
		return Values(dst, knots, x)
	}
	degree := len(dst) - 1
	inside := min(max(x, knots[degree]), knots[len(knots)-len(dst)])
	first = piece(knots, degree, x)
	if order > degree || order > 1 && inside != x {
		clear(dst)
		return first
	}
	t := knots[first:][:2*len(dst)]
	recur(dst, t, degree-order, inside)
	// B′[i,d] = d·B[i,d−1]/(t[i+d] − t[i]) − d·B[i+1,d−1]/(t[i+d+1] − t[i+1])
	for d := degree - order + 1; d <= degree; d++ {
		carried := 0.0
		for k, v := range dst[:d] {
			slope := float64(d) * v / (t[degree+1+k] - t[degree+1+k-d])
			dst[k], carried = carried-slope, slope
		}
		dst[d] = carried
	}
	return first
}

// piece returns the index of the polynomial piece that holds x, or is nearest to it.
func piece(knots []float64, degree int, x float64) int {
	starts := knots[degree : len(knots)-degree-1]
	at := 0
	for n := len(starts); n > 1; {
		half := n / 2
		// A product in place of a branch, which unsorted x would mispredict.
		at += half * indicator(starts[at+half] <= x)
		n -= half
	}
	return at
}

func indicator(b bool) int {
	if b {
		return 1
	}
	return 0
}

// recur writes the splines of the given degree to dst[:degree+1], by the Cox-de Boor recurrence.
// The piece that holds x lies between the two middle knots of t.
func recur(dst, t []float64, degree int, x float64) {
	above := len(t) / 2
	dst[0] = 1
	for d := 1; d <= degree; d++ {
		carried := 0.0
		for k, v := range dst[:d] {
			left, right := t[above+k-d], t[above+k]
			share := v / (right - left)
			dst[k], carried = carried+(right-x)*share, (x-left)*share
		}
		dst[d] = carried
	}
}

// cubic is recur, unrolled for degree 3.
func cubic(dst *[4]float64, t *[8]float64, x float64) {
	left1, left2, left3 := x-t[3], x-t[2], x-t[1]
	right1, right2, right3 := t[4]-x, t[5]-x, t[6]-x

	a := 1 / (t[4] - t[3])
	b0, b1 := right1*a/(t[4]-t[2]), left1*a/(t[5]-t[3])
	c0 := right1 * b0 / (t[4] - t[1])
	c1 := (left2*b0 + right2*b1) / (t[5] - t[2])
	c2 := left1 * b1 / (t[6] - t[3])

	dst[0] = right1 * c0
	dst[1] = left3*c0 + right2*c1
	dst[2] = left2*c1 + right3*c2
	dst[3] = left1 * c2
}

// tangent writes the values at x of the splines' tangents at end. It is the last step of recur,
// with the derivative's step folded in, so that it needs no second buffer.
func tangent(dst, t []float64, end, x float64) {
	degree := len(dst) - 1
	recur(dst, t, degree-1, end)
	run, carried := float64(degree)*(x-end), 0.0
	for k, v := range dst[:degree] {
		left, right := t[k+1], t[k+1+degree]
		share := v / (right - left)
		dst[k], carried = carried+(right-end-run)*share, (end-left+run)*share
	}
	dst[degree] = carried
}
