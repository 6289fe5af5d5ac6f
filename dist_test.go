package blr

import (
	"fmt"
	"math"
	"testing"
)

// The figures were computed to 60 digits with mpmath.
func TestDistAtAnyDegreesOfFreedom(t *testing.T) {
	for _, c := range []struct{ df, t, tail, logProb float64 }{
		{0, 1.959963984540054, 0.025, -2.8396679435517354},
		{0.05, 0.1, 0.48953718868788948, -2.3203975527264815},
		{0.05, 1e+09, 0.15915619550147613, -25.556867307819232},
		{1, 0.3, 0.40722642092225766, -1.2309075820904525},
		{1, 1e+200, 3.1830988618379068e-201, -922.17876708346767},
		{2.5, 1, 0.20203051363913673, -1.6054660075475726},
		{2.5, 2, 0.078695747878982993, -2.6887846222584636},
		{2.5, 50, 4.0652475424793604e-5, -13.106960457262086},
		{7, 0.01, 0.49615015882181089, -0.95459129302035944},
		{7, 2.4, 0.023733076555199081, -3.3561546660166979},
		{7, 10000, 1.3205203887746597e-26, -66.853616810159575},
		{41, 0.7, 0.24394021642459635, -1.1745232105040104},
		{41, 2.99, 0.0023505957636398769, -5.0673321215663258},
		{41, 3.01, 0.0022277316194549869, -5.1177320449584021},
		{41, 30, 8.0272473449502145e-30, -66.725828020556676},
		{470, 1.96, 0.025293121870741931, -2.8365332173015189},
		{490, 1.96, 0.025281062529751219, -2.8366630387909351},
		{490, 9, 2.4927200435040078e-18, -38.476976191285606},
		{3000, 5, 3.0312635719088303e-7, -13.371375489986451},
		{3000, 25, 9.1875836610336379e-126, -284.87664232414834},
		{1e+06, 2, 0.022750266925659604, -2.9189367832113394},
		{1e+06, 35, 1.637491816337565e-268, -613.04470075474984},
		{1e+10, 1.96, 0.024997895162084872, -2.8397385330528054},
		{1e+10, 7, 1.2798126238146408e-12, -25.418938475654673},
		{1e+18, 4, 3.1671241833119924e-5, -8.9189385332046727},
	} {
		d, what := Dist{Scale: 2, DF: c.df}, fmt.Sprintf(" at %v with %v degrees of freedom", c.t, c.df)
		near(t, "CDF"+what, d.CDF(-2*c.t), c.tail, 1e-11)
		near(t, "upper CDF"+what, d.CDF(2*c.t), 1-c.tail, 1e-13)
		near(t, "Quantile"+what, d.Quantile(c.tail), -2*c.t, 1e-11)
		near(t, "LogProb"+what, d.LogProb(2*c.t), c.logProb-math.Ln2, 1e-13)
	}
}

func TestQuantileInvertsCDF(t *testing.T) {
	rng := seeded(1)
	for range 20_000 {
		d := Dist{Scale: 1, DF: math.Pow(10, 9*rng.Float64()-1.5)}
		p := 0.5 * math.Pow(10, -300*math.Pow(rng.Float64(), 6))
		if x := d.Quantile(p); !math.IsInf(x, -1) {
			near(t, fmt.Sprint("CDF with ", d.DF), d.CDF(x), p, 1e-9)
		}
	}
}

func TestDistEdges(t *testing.T) {
	point, heavy := Dist{Mean: 3, DF: 5}, Dist{Mean: 1, Scale: 2, DF: 2}
	lo, hi := point.Interval(1)
	if lo != 3 || hi != 3 || point.CDF(2) != 0 || point.CDF(3) != 1 || point.CDF(4) != 1 || point.StdDev() != 0 || !math.IsInf(point.LogProb(2), -1) {
		t.Error("a point is not a point")
	}
	if !math.IsInf(heavy.StdDev(), 1) || !math.IsInf(heavy.Quantile(0), -1) || heavy.Quantile(0.5) != 1 || heavy.CDF(1) != 0.5 || heavy.CDF(math.Inf(1)) != 1 {
		t.Error("the ends or the middle are wrong")
	}
	near(t, "StdDev", Dist{Scale: 3, DF: 4}.StdDev(), 3*math.Sqrt2, 1e-15)
}

func TestDistDraws(t *testing.T) {
	rng := seeded(2)
	for _, df := range []float64{0, 0.5, 3, 1e9} {
		d := Dist{1, 2, df}
		requireUniform(t, fill(5000, func(int) float64 { return d.CDF(d.Rand(rng)) }))
	}
}
