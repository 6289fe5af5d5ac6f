// Package student is the standard Student's t distribution, to about thirteen digits at any
// degrees of freedom and far into the tails. gonum's loses digits as the degrees of freedom grow.
package student

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// LogGammaRatio returns log Γ(a+b) − log Γ(a) − b·log a, which tends to zero as a grows.
func LogGammaRatio(a, b float64) float64 {
	if a < 20 || a+b < 20 {
		top, _ := math.Lgamma(a + b)
		bottom, _ := math.Lgamma(a)
		return top - bottom - b*math.Log(a)
	}
	stirling := func(x float64) float64 {
		s := 1 / (x * x)
		return (1.0/12 - s*(1.0/360-s*(1.0/1260-s/1680))) / x
	}
	return (a+b-0.5)*math.Log1p(b/a) - b + (stirling(a+b) - stirling(a))
}

// T is the distribution with DF degrees of freedom.
type T struct{ DF, logPeak float64 }

// New returns the distribution with df degrees of freedom. Zero stands for the normal.
func New(df float64) T {
	const logRoot2Pi = 0.918938533204672741780329736406
	if df == 0 || df > 1e25 {
		return T{0, -logRoot2Pi}
	}
	return T{df, LogGammaRatio(df/2, 0.5) - logRoot2Pi}
}

// LogProb returns the log density at t.
func (d T) LogProb(t float64) float64 {
	if d.DF == 0 {
		return d.logPeak - t*t/2
	}
	return d.logPeak - (d.DF+1)/2*d.logStretch(t)
}

// logStretch returns log(1 + t²/DF).
func (d T) logStretch(t float64) float64 {
	if t = math.Abs(t); t > 1e100 {
		return 2*math.Log(t) - math.Log(d.DF)
	}
	return math.Log1p(t * t / d.DF)
}

// Tail returns the probability beyond t ≥ 0.
func (d T) Tail(t float64) float64 {
	if d.DF == 0 || t == 0 || !(t <= math.MaxFloat64) {
		return math.Erfc(t/math.Sqrt2) / 2
	}
	logTail, _ := d.logMass(t, true)
	return math.Exp(logTail)
}

// logMass returns the logarithms of the probability beyond t, or else between 0 and t, and of t
// times the density. Each probability is the density times a hypergeometric function, and the
// one taken has only positive terms, however large DF is.
func (d T) logMass(t float64, beyond bool) (logMass, logSlope float64) {
	a, square := d.DF/2, t*t
	logSlope = d.LogProb(t) + math.Log(t)
	far := square > min(d.DF, 9)
	if far {
		// ₂F₁(½, 1; a+1; −DF/t²), by Gauss's continued fraction.
		z, f, c, e := d.DF/square, 1.0, 1.0, 0.0
		for n := 0.0; n < 500; n++ {
			for _, k := range [2]float64{(n + 0.5) * (a + n) / ((a + 2*n) * (a + 2*n + 1)), (n + 1) * (a + n + 0.5) / ((a + 2*n + 1) * (a + 2*n + 2))} {
				e, c = 1/(1+k*z*e), 1+k*z/c
				f *= c * e
			}
			if math.Abs(c*e-1) < 1e-15 {
				break
			}
		}
		logMass = logSlope + math.Log((1/square+1/d.DF)/f)
	} else {
		// ₂F₁(a+½, 1; 3/2; t²/(DF+t²)), by its series.
		y, sum := square/(d.DF+square), 1.0
		for n, term := 0.0, 1.0; term > 1e-17*sum; n++ {
			term *= (a + 0.5 + n) * y / (1.5 + n)
			sum += term
		}
		logMass = logSlope + math.Log(sum)
	}
	if far != beyond {
		logMass = math.Log(0.5 - math.Exp(logMass))
	}
	return logMass, logSlope
}

// Beyond returns the t ≥ 0 that has probability q ≤ ½ beyond it.
func (d T) Beyond(q float64) float64 {
	z := math.Abs(mathext.NormalQuantile(q))
	if d.DF == 0 || q == 0 || q == 0.5 {
		return z
	}
	// Fisher's expansion in 1/DF (Abramowitz and Stegun, 26.7.5) is the answer, or else a start.
	s, v := z*z, 1/d.DF
	t := z * (1 + v*((s+1)/4+v*((3+s*(16+5*s))/96+v*((-15+s*(17+s*(19+3*s)))/384+v*(-945+s*(-1920+s*(1482+s*(776+79*s))))/92160))))
	if d.DF > 100*(s+1) {
		return t
	}
	// Both log probabilities are concave in log t, so Newton's method converges from either side.
	beyond, target := q < 0.25, math.Log(min(q, 0.5-q))
	if d.DF < max(1, s/2) {
		t = (0.5 - q) / math.Exp(d.logPeak)
		if beyond {
			t = math.Sqrt(d.DF) * math.Exp((d.logPeak-math.Log(d.DF)/2-target)*v)
		}
	}
	for i := 0; i < 100 && t <= math.MaxFloat64; i++ {
		logMass, logSlope := d.logMass(t, beyond)
		step := (target - logMass) * math.Exp(logMass-logSlope)
		if beyond {
			step = -step
		}
		if t *= math.Exp(step); math.Abs(step) < 1e-7 {
			break
		}
	}
	return t
}

// RandScale draws the standard deviation of the normal that a draw of the distribution comes from.
func RandScale(df float64, src rand.Source) float64 {
	const leastChiSquared = 1e-200 // at a tiny fraction of a degree of freedom, it can underflow
	if df == 0 || math.IsInf(df, 1) {
		return 1
	}
	return math.Sqrt(df / max(leastChiSquared, distuv.ChiSquared{K: df, Src: src}.Rand()))
}

// FTail returns the probability that Snedecor's F with k and df degrees of freedom exceeds f. If df
// is zero it is that of χ²/k.
func FTail(f, k, df float64) float64 {
	const asNormal = 1e9 // degrees of freedom, beyond which the beta function has lost more digits than χ² does
	switch {
	case !(f < math.MaxFloat64):
		return 0
	case k == 1:
		return 2 * New(df).Tail(math.Sqrt(f))
	case df == 0 || df > asNormal:
		return mathext.GammaIncRegComp(k/2, k*f/2)
	}
	return mathext.RegIncBeta(df/2, k/2, df/(df+k*f))
}
