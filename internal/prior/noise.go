package prior

import (
	"math"

	"github.com/blr/blr/internal/student"
)

// Noise is the prior on the noise variance: known to be Var, or scaled-inverse-χ²(DF, Var).
//
// The data reach it through two numbers: the penalised sum of squares, and the rows left free
// once each flat coefficient has taken one.
type Noise struct {
	Var, DF float64
	Unknown bool
}

// Reference reports whether this is the prior 1/σ², under which Var is only the unit of Σ.
func (n Noise) Reference() bool { return n.Unknown && n.DF == 0 }

// Posterior returns the noise variance that scales every result, and the degrees of freedom.
func (n Noise) Posterior(rss, residualDF float64) (variance, df float64) {
	if !n.Unknown {
		return n.Var, 0
	}
	df = n.DF + residualDF
	return n.DF/df*n.Var + rss/df, df
}

// LogDensity returns the log density of that many independent draws of the noise, whose squares sum
// to rss.
func (n Noise) LogDensity(rss, residualDF float64) float64 {
	half := residualDF / 2
	switch {
	case !n.Unknown:
		return -half*math.Log(2*math.Pi*n.Var) - rss/(2*n.Var)
	case n.Reference():
		gamma, _ := math.Lgamma(half)
		return gamma - half*math.Log(math.Pi*rss)
	}
	return student.LogGammaRatio(n.DF/2, half) - half*math.Log(2*math.Pi*n.Var) - (n.DF/2+half)*math.Log1p(rss/n.Var/n.DF)
}
