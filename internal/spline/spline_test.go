package spline

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

var breaks = []float64{0, 0.5, 2, 2, 3.25, 7}

// row returns one derivative of every spline.
func row(knots []float64, degree, order int, x float64) []float64 {
	all, local := make([]float64, len(knots)-degree-1), make([]float64, degree+1)
	first := Derivatives(local, knots, x, order)
	copy(all[first:], local)
	return all
}

// The values are those of scipy.interpolate.BSpline.
func TestAgainstSciPy(t *testing.T) {
	for _, c := range []struct {
		degree, order int
		x             float64
		want          []float64
	}{
		{2, 0, 1, []float64{0, 0.33333333333333331, 0.55555555555555558, 0.1111111111111111, 0, 0, 0}},
		{2, 1, 1, []float64{0, -0.66666666666666663, 0.22222222222222221, 0.44444444444444442, 0, 0, 0}},
		{3, 0, 0.3, []float64{0.064000000000000015, 0.73349999999999993, 0.189, 0.0135, 0, 0, 0, 0}},
		{3, 0, 2, []float64{0, 0, 0, 0.45454545454545459, 0.54545454545454541, 0, 0, 0}},
		{3, 0, 4, []float64{0, 0, 0, 0, 0.28800000000000003, 0.48000000000000004, 0.224, 0.0080000000000000002}},
		{3, 0, 7, []float64{0, 0, 0, 0, 0, 0, 0, 1}},
		{3, 1, 2.5, []float64{0, 0, 0, -0.39272727272727281, 0.032727272727272771, 0.33600000000000002, 0.024, 0}},
		{3, 2, 0, []float64{24, -30, 6, 0, 0, 0, 0, 0}},
		{3, 2, 7, []float64{0, 0, 0, 0, 0, 0.32000000000000001, -0.7466666666666667, 0.42666666666666669}},
		{3, 3, 1, []float64{0, -1, 3.333333333333333, -3.3030303030303028, 0.96969696969696961, 0, 0, 0}},
		{5, 0, 2.5, []float64{0, 0, 0, 0.0052286175363098451, 0.42283332052562828, 0.45584166602628146, 0.11437639591178055, 0.0016800000000000003, 4.0000000000000003e-05, 0}},
		{5, 2, 2.5, []float64{0, 0, 0, 0.18590640129101671, 0.080227464842849483, -0.58661584569276892, 0.24688197955890273, 0.070400000000000018, 0.0032000000000000002, 0}},
	} {
		if got := row(Clamped(breaks, c.degree), c.degree, c.order, c.x); !floats.EqualApprox(got, c.want, 1e-14) {
			t.Errorf("degree %d, order %d, at %v: got %v, want %v", c.degree, c.order, c.x, got, c.want)
		}
	}
}

func TestStraightOutsideTheRange(t *testing.T) {
	for degree := range 6 {
		unclamped := append(floats.Span(make([]float64, 7), -9, 0)[6-degree:], floats.Span(make([]float64, 7), 7, 10)[:degree+1]...)
		for _, knots := range [][]float64{Clamped(breaks, degree), unclamped} {
			for end, x := range map[float64]float64{0: -3, 7: 9.5} {
				value, slope := row(knots, degree, 0, end), row(knots, degree, 1, end)
				floats.AddScaled(value, x-end, slope)
				for order, want := range [][]float64{value, slope, make([]float64, len(value))} {
					if got := row(knots, degree, order, x); !floats.EqualApprox(got, want, 1e-13) {
						t.Errorf("degree %d, order %d, at %v: got %v, want %v", degree, order, x, got, want)
					}
				}
			}
		}
	}
}

func TestValuesDoesNotAllocate(t *testing.T) {
	knots := Clamped(breaks, 3)
	if n := testing.AllocsPerRun(10, func() { Values(make([]float64, 4), knots, 1) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCubic(b *testing.B) {
	knots, x := Clamped(floats.Span(make([]float64, 10), 0, 1), 3), make([]float64, 1<<16)
	for i := range x {
		x[i] = rand.Float64()
	}
	var dst [4]float64
	for i := 0; b.Loop(); i++ {
		Values(dst[:], knots, x[i%(1<<16)])
	}
}
