package blr

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/student"
)

// Dist is Student's t distribution, shifted by Mean and stretched by Scale. It is normal when DF
// is zero, and a single point when Scale is zero.
type Dist struct{ Mean, Scale, DF float64 }

// StdDev returns the standard deviation. It is Scale for a normal, and infinite for 0 < DF ≤ 2.
func (d Dist) StdDev() float64 {
	if d.DF == 0 || d.Scale == 0 {
		return d.Scale
	}
	return d.Scale / math.Sqrt(max(0, 1-2/d.DF))
}

// Interval returns the central interval of the given probability, such as 0.95.
// It panics if level is outside [0, 1].
func (d Dist) Interval(level float64) (lo, hi float64) {
	half := d.beyond((1 - probability(level)) / 2)
	return d.Mean - half, d.Mean + half
}

// Quantile returns the value that has probability p below it. It panics if p is outside [0, 1].
func (d Dist) Quantile(p float64) float64 {
	if probability(p) < 0.5 {
		return d.Mean - d.beyond(p)
	}
	return d.Mean + d.beyond(1-p)
}

// beyond returns the distance above the mean that has probability q beyond it.
func (d Dist) beyond(q float64) float64 {
	if d.Scale == 0 {
		return 0
	}
	return d.Scale * student.New(d.DF).Beyond(q)
}

func probability(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		panic(fmt.Sprintf("blr: probability %v is outside [0, 1]", p))
	}
	return p
}

// CDF returns the probability of a value at or below x.
func (d Dist) CDF(x float64) float64 {
	if d.Scale == 0 && x == d.Mean {
		return 1
	}
	tail := student.New(d.DF).Tail(math.Abs(x-d.Mean) / d.Scale)
	if x < d.Mean {
		return tail
	}
	return 1 - tail
}

// Survival returns the probability of a value above x. Unlike 1 − CDF, it keeps its digits far
// into the upper tail.
func (d Dist) Survival(x float64) float64 {
	if d.Scale == 0 && x == d.Mean {
		return 0
	}
	return Dist{-d.Mean, d.Scale, d.DF}.CDF(-x)
}

// LogProb returns the logarithm of the density at x.
func (d Dist) LogProb(x float64) float64 {
	switch {
	case d.Scale != 0:
		return student.New(d.DF).LogProb((x-d.Mean)/d.Scale) - math.Log(d.Scale)
	case x == d.Mean:
		return math.Inf(1)
	}
	return math.Inf(-1)
}

// Rand returns a draw. A nil src is the global source of math/rand/v2.
func (d Dist) Rand(src rand.Source) float64 {
	src = orGlobal(src)
	return d.Mean + d.Scale*student.RandScale(d.DF, src)*rand.New(src).NormFloat64()
}

type globalSource struct{}

func (globalSource) Uint64() uint64 { return rand.Uint64() }

func orGlobal(src rand.Source) rand.Source {
	if src == nil {
		return globalSource{}
	}
	return src
}
