package tune

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/prior"
)

// feature is one coefficient, scaled so that its variances are multiples of σ².
type feature struct {
	prior, shared float64 // its prior variance, and the part of that which its block shares
	left, learned float64 // its posterior variance, and prior less that; each keeps its own digits
	mean, price   float64
}

func (f *feature) chosen() bool { return f.prior > f.shared }

// selection changes the prior variance of one feature at a time, and follows the posterior by
// rank-one updates. This is Tipping and Faul's fast marginal likelihood method, with a floor under
// each variance and a price on raising it.
type selection struct {
	features   []feature
	noise      prior.Noise
	df, rss    float64
	mostChosen int
	updates    []update
}

// update records that the covariance lost weight·column·columnᵀ.
type update struct {
	weight float64
	column []float64
}

const (
	leastGain = 1e-3 // in log evidence
	// An exact fit would raise a variance without end. These stop it where the penalized RSS, and
	// then the factorization, would lose their digits.
	mostShrinkage, mostOdds = 1e-6, 1e16
	// A feature is seldom revised more than this often before the others settle.
	revisions = 4
)

// improve takes the best step until none is worthwhile, and reports whether it took any. It is
// given each column of the features' posterior covariance, as that was at the start.
func (s *selection) improve(column func(j int) []float64) bool {
	start := s.rss
	for len(s.updates) < revisions*(2+min(len(s.features), s.mostChosen)) && s.rss > mostShrinkage*start {
		best, variance := s.best()
		if best < 0 {
			break
		}
		s.change(best, variance, column(best))
	}
	return len(s.updates) > 0
}

// best returns the feature that would gain most, or −1, and its new variance.
func (s *selection) best() (best int, variance float64) {
	chosen := 0
	for j := range s.features {
		if s.features[j].chosen() {
			chosen++
		}
	}
	room := chosen < s.mostChosen && float64(chosen+2) <= s.df // one row is always left for the noise
	best, bestGain := -1, leastGain
	for j, f := range s.features {
		if f.learned > 0 && f.left > 0 && (f.chosen() || room) {
			if v, gain := s.propose(f); gain > bestGain {
				best, bestGain, variance = j, gain, v
			}
		}
	}
	return best, variance
}

// propose returns the best prior variance for f, and the gain in log evidence less the price.
func (s *selection) propose(f feature) (variance, gain float64) {
	// Given the other features, the data measure this one with some precision, and an infinite
	// variance would take explained off the RSS. A variance v leaves the share 1/(1 + v·precision).
	precision := f.learned / (f.left * f.prior)
	explained := f.mean * f.mean * f.prior / (f.left * f.learned)
	share := func(v float64) float64 { return 1 / (1 + v*precision) }
	rest := max(s.rss-explained*share(f.prior), mostShrinkage*s.rss)
	noise, df := s.noise.Posterior(rest, s.df)
	if s.noise.Unknown {
		noise *= df / max(df-1, leastGain)
	}
	variance = min(explained/noise-1, mostOdds) / precision
	if !f.chosen() && (variance <= f.shared || explained*share(f.shared) < 2*f.price*noise*max(0, 1-1/max(df, 1))) {
		return f.prior, 0 // no variance could repay the price
	}
	value := func(v float64) float64 {
		value := s.noise.LogDensity(rest+explained*share(v), s.df) + math.Log(share(v))/2
		if v > f.shared {
			value -= f.price
		}
		return value
	}
	if variance <= f.shared || value(variance) <= value(f.shared) {
		variance = f.shared
	}
	return variance, value(variance) - value(f.prior)
}

// change gives feature k a new prior variance.
func (s *selection) change(k int, variance float64, column []float64) {
	f := s.features[k]
	for _, u := range s.updates {
		floats.AddScaled(column, -u.weight*u.column[k], u.column)
	}
	column[k] = f.left
	precision := f.learned / (f.left * f.prior)
	left := 1 / (precision + 1/variance)
	weight := (1/variance - 1/f.prior) * left / f.left
	for j, c := range column {
		g := &s.features[j]
		g.left, g.learned, g.mean = g.left-weight*c*c, g.learned+weight*c*c, g.mean-weight*c*f.mean
	}
	s.features[k] = feature{variance, f.shared, left, precision * variance * left, f.mean * left / f.left, f.price}
	s.rss += weight * f.mean * f.mean
	s.updates = append(s.updates, update{weight, column})
}
