package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/spline"
)

// curveKind says what a curve's prior is, and what it does at a distance d beyond the data.
type curveKind uint8

const (
	// bend has white noise for its second derivative. It holds its end value, since on skewed data
	// a spline's last slope is wild, and its variance grows by that of the slope times d².
	bend curveKind = iota
	// drift is a bend that goes on at its last slope, and its variance grows as d³/3.
	drift
	// walk has white noise for its first derivative. It holds its end value, and its variance grows as d.
	walk
	// ranks is a walk whose steps have one variance, however far apart its knots are. On quantile
	// knots it is a walk in the rank of x. It holds its end value.
	ranks
)

const cubic = 3

func (k curveKind) degree() int {
	if k == walk || k == ranks {
		return 1
	}
	return cubic
}

// curve is a spline whose features are whitened by its roughness: independent coefficients of one
// variance give it the prior exp(−∫f″²), or exp(−∫f′²) for a walk. Over the fitted rows each
// feature averages zero and, but for a walk, is orthogonal to x. Their squares sum to one on
// average, so a coefficient's variance is also the curve's.
type curve struct {
	kind  curveKind
	knots []float64
	// weights has a row for each B-spline, and a column for each feature.
	weights []float64
	// growth multiplies the power of d below and above the data, with d in ranges of the data.
	growth [2]float64
}

func (c *curve) splines() int { return len(c.knots) - c.kind.degree() - 1 }
func (c *curve) width() int   { return len(c.weights) / c.splines() }

func (c *curve) ends() (lo, hi float64) { return c.knots[0], c.knots[len(c.knots)-1] }

func (c *curve) features(dst []float64, x float64) { c.fill(dst, 0, []float64{x}) }

// fill is features for up to bandRows inputs, with rows that are stride apart. It finds all their
// B-splines first, so that the processor can overlap the searches and the divisions.
func (c *curve) fill(dst []float64, stride int, inputs []float64) {
	var splines [bandRows][cubic + 1]float64 // zero for a missing input
	var firsts [bandRows]int
	lo, hi := c.ends()
	order, width := c.kind.degree()+1, c.width()
	for i, x := range inputs {
		if x < lo && c.kind != drift {
			x = lo
		} else if x > hi && c.kind != drift {
			x = hi
		}
		if !math.IsNaN(x) {
			firsts[i] = spline.Values(splines[i][:order], c.knots, x)
		}
	}
	for i := range inputs {
		row, b := dst[i*stride:][:width], &splines[i]
		// A walk's last two B-splines are zero, so any weights will do for them.
		weights := func(k int) []float64 { return c.weights[(firsts[i]+min(k, order-1))*width:][:width] }
		w0, w1, w2, w3 := weights(0), weights(1), weights(2), weights(3)
		b0, b1, b2, b3 := b[0], b[1], b[2], b[3]
		for j := range row {
			row[j] = b0*w0[j] + b1*w1[j] + (b2*w2[j] + b3*w3[j])
		}
	}
}

func (c *curve) beyond(x float64) float64 {
	lo, hi := c.ends()
	d, growth := (lo-x)/(hi-lo), c.growth[0]
	if x > hi {
		d, growth = (x-hi)/(hi-lo), c.growth[1]
	}
	switch {
	case !(d > 0) || c.kind == ranks:
		return 0
	case c.kind == bend:
		return growth * d * d
	case c.kind == drift:
		return growth * d * d * d / 3
	}
	return growth * d
}

// quantileBreaks returns n breaks at even steps through the distinct values.
func quantileBreaks(distinct []float64, n int) []float64 {
	breaks := make([]float64, n)
	for k := range breaks {
		whole, part := math.Modf(float64(k) * float64(len(distinct)-1) / float64(n-1))
		i := int(whole)
		breaks[k] = distinct[i] + part*(distinct[min(i+1, len(distinct)-1)]-distinct[i])
	}
	return breaks
}

// evenBreaks returns n breaks at even steps through the range of the distinct values.
func evenBreaks(distinct []float64, n int) []float64 {
	return floats.Span(make([]float64, n), distinct[0], distinct[len(distinct)-1])
}

// newCurve returns the curve with pieces between the breaks, for the sorted values of the fitted rows.
func newCurve(kind curveKind, breaks, sorted []float64) *curve {
	degree := kind.degree()
	c := &curve{kind: kind, knots: spline.Clamped(breaks, degree)}
	lo, hi := c.ends()
	t := make([]float64, len(c.knots)) // the knots, on [0, 1]
	for i, knot := range c.knots {
		t[i] = (knot - lo) / (hi - lo)
	}
	gram := newSplineGram(t, degree, breaks, sorted)

	// Each function is a list of B-spline coefficients. The roughness ignores the null ones.
	null := [][]float64{slices.Repeat([]float64{1}, c.splines())}
	var features [][]float64
	if degree == 1 {
		for _, slope := range whiteSteps(t[1:len(t)-1], kind) {
			features = append(features, integrate(slope, t))
		}
	} else {
		for _, curvature := range whiteHats(t[cubic : len(t)-cubic]) {
			features = append(features, integrate(integrate(curvature, t[1:len(t)-1]), t))
		}
		line := integrate(null[0][1:], t)
		gram.project(line, null[0])
		null = append(null, line)
	}
	var variance float64
	for _, f := range features {
		for _, g := range null {
			gram.project(f, g)
		}
		variance += gram.dot(f, f)
	}

	c.weights = make([]float64, c.splines()*len(features))
	for j, f := range features {
		floats.Scale(1/math.Sqrt(variance), f)
		for i, weight := range f {
			c.weights[i*len(features)+j] = weight
		}
	}
	c.growth = [2]float64{1 / variance, 1 / variance}
	if kind == bend {
		c.growth = endSlopeSquares(features, t)
	}
	return c
}

// whiteSteps returns step functions between the breaks that are orthonormal under ∫f², or that for
// ranks each have an area of one.
func whiteSteps(breaks []float64, kind curveKind) [][]float64 {
	steps := make([][]float64, len(breaks)-1)
	for k := range steps {
		steps[k] = make([]float64, len(steps))
		if steps[k][k] = 1 / (breaks[k+1] - breaks[k]); kind == walk {
			steps[k][k] = math.Sqrt(steps[k][k])
		}
	}
	return steps
}

// whiteHats returns the values at the breaks of broken lines that are zero at both ends, and
// orthonormal under ∫f². A hat overlaps only its neighbours, so Gram-Schmidt takes one step.
func whiteHats(breaks []float64) [][]float64 {
	hats := make([][]float64, len(breaks)-2)
	last := make([]float64, len(breaks))
	for k := 1; k <= len(hats); k++ {
		overlap := last[k-1] * (breaks[k] - breaks[k-1]) / 6
		next := floats.ScaleTo(make([]float64, len(breaks)), -overlap, last)
		next[k] = 1
		floats.Scale(1/math.Sqrt((breaks[k+1]-breaks[k-1])/3-overlap*overlap), next)
		hats[k-1], last = next, next
	}
	return hats
}

// integrate returns the B-spline coefficients, on the knots t, of an integral of the spline that
// has one degree less: c[i+1] = c[i] + derivative[i]·(t[i+d+1] − t[i+1])/d.
func integrate(derivative, t []float64) []float64 {
	c := make([]float64, len(derivative)+1)
	degree := len(t) - len(c) - 1
	for i, slope := range derivative {
		c[i+1] = c[i] + slope*(t[i+degree+1]-t[i+1])/float64(degree)
	}
	return c
}

// endSlopeSquares sums the squared slopes of cubic splines at 0 and at 1.
func endSlopeSquares(features [][]float64, t []float64) (squares [2]float64) {
	var slopes [cubic + 1]float64
	for end := range squares {
		first := spline.Derivatives(slopes[:], t, float64(end), 1)
		for _, f := range features {
			slope := floats.Dot(slopes[:], f[first:][:len(slopes)])
			squares[end] += slope * slope
		}
	}
	return squares
}
