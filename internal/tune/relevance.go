package tune

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// Eliminate integrates out of a tall problem a further coefficient on each column j of Z, of
// variance extra[j]·σ². Each is one step of Gaussian elimination.
func (p *Problem) Eliminate(a linalg.Arithmetic, extra []float64) {
	for j, variance := range extra {
		if variance == 0 {
			continue
		}
		column := a.SymmetricColumn(p.Gram, j)
		factor, rhs := column.At(j).Add(dd.Of(variance).Inv()).Inv().Neg(), p.RHS.At(j)
		scaled := a.Copy(column)
		scaled.Scale(factor)
		p.Gram.AddOuter(column, scaled)
		p.RHS.Add(rhs, scaled)
		p.Total = p.Total.Add(factor.Mul(rhs).Mul(rhs))
	}
}

// Whiten is Eliminate for a wide problem. The further coefficients join the noise, whose
// covariance RᵀR is then whitened away.
func (p *Problem) Whiten(a linalg.Arithmetic, extra []float64, z linalg.Matrix) {
	if extra == nil {
		return
	}
	noise := a.Matrix(z.Rows, z.Rows)
	noise.AddDiagonal(dd.Of(1))
	for j, variance := range extra {
		if variance > 0 {
			column := a.Vector(z.Rows)
			z.CopyColumn(column, j)
			column.Scale(dd.Of(variance).Sqrt())
			noise.AddOuter(column, column)
		}
	}
	r, health := accuracy.Factorize(a, noise, a.Diagonal(noise))
	p.Blur = a.Unit() * health.Amplified
	p.Gram.Mirror()
	r.SolveT(p.Gram)
	p.Gram = a.Transposed(p.Gram)
	r.SolveT(p.Gram)
	r.SolveT(p.RHS.Column())
	p.Total = p.RHS.Dot(p.RHS)
}

// Feature is one coefficient, scaled so that its variances are multiples of σ².
type Feature struct {
	Prior, Shared float64 // its prior variance, and the part of that which all features share
	Left, Learned float64 // its posterior variance, and Prior less that; each keeps its own digits
	Mean          float64
}

// Selection changes the prior variance of one feature at a time, and follows the posterior by
// rank-one updates. This is Tipping and Faul's fast marginal likelihood method, with a floor under
// each variance and a price on raising it.
type Selection struct {
	Features      []Feature
	Noise         prior.Noise
	Free, Penalty float64
	// Column returns column j of the posterior covariance, as it was at the start.
	Column func(j int) []float64

	updates []update
}

// update records that the covariance lost weight·column·columnᵀ.
type update struct {
	weight float64
	column []float64
}

const (
	leastGain = 1e-3 // in log evidence
	// An exact fit would raise a variance without end. These stop it where the penalty, and then
	// the factorization, would lose their digits.
	mostShrinkage = 1e-6
	mostSignal    = 1e16
)

// Improve takes the best step until none is worthwhile, and reports whether it took any.
func (s *Selection) Improve() bool {
	price, start := math.Log(float64(len(s.Features))), s.Penalty
	for len(s.updates) < 4*len(s.Features)+8 && s.Penalty > mostShrinkage*start {
		chosen := 0.0
		for _, f := range s.Features {
			if f.Prior > f.Shared {
				chosen++
			}
		}
		best, bestGain, bestPrior := -1, leastGain, 0.0
		for j, f := range s.Features {
			// One row is always left for the noise.
			if f.Learned > 0 && f.Left > 0 && (f.Prior > f.Shared || chosen+2 <= s.Free) {
				if variance, gain := s.propose(f, price); gain > bestGain {
					best, bestGain, bestPrior = j, gain, variance
				}
			}
		}
		if best < 0 {
			break
		}
		s.change(best, bestPrior)
	}
	return len(s.updates) > 0
}

// propose returns the best prior variance for f, and the gain in log evidence less the price.
func (s *Selection) propose(f Feature, price float64) (variance, gain float64) {
	// Given the other features, the data measure this one with some precision, and an infinite
	// variance would take explained off the penalty. A variance v leaves the share 1/(1 + v·precision).
	precision := f.Learned / (f.Left * f.Prior)
	explained := f.Mean * f.Mean * f.Prior / (f.Left * f.Learned)
	share := func(v float64) float64 { return 1 / (1 + v*precision) }
	rest := max(s.Penalty-explained*share(f.Prior), mostShrinkage*s.Penalty)
	noise, df := s.Noise.Posterior(rest, s.Free)
	if s.Noise.Unknown {
		noise *= df / max(df-1, 1e-9)
	}
	variance = min(explained/noise-1, mostSignal) / precision
	if f.Prior == f.Shared && (variance <= f.Shared || explained*share(f.Shared) < 2*price*noise*max(0, 1-1/max(df, 1))) {
		return f.Prior, 0 // no variance could repay the price
	}
	value := func(v float64) float64 {
		value := s.Noise.LogDensity(rest+explained*share(v), s.Free) + math.Log(share(v))/2
		if v > f.Shared {
			value -= price
		}
		return value
	}
	if variance <= f.Shared || value(variance) <= value(f.Shared) {
		variance = f.Shared
	}
	return variance, value(variance) - value(f.Prior)
}

// change gives feature k a new prior variance.
func (s *Selection) change(k int, variance float64) {
	f, column := s.Features[k], s.Column(k)
	for _, u := range s.updates {
		floats.AddScaled(column, -u.weight*u.column[k], u.column)
	}
	column[k] = f.Left
	precision := f.Learned / (f.Left * f.Prior)
	left := 1 / (precision + 1/variance)
	weight := (1/variance - 1/f.Prior) * left / f.Left
	for j, c := range column {
		g := &s.Features[j]
		g.Left, g.Learned, g.Mean = g.Left-weight*c*c, g.Learned+weight*c*c, g.Mean-weight*c*f.Mean
	}
	s.Features[k] = Feature{variance, f.Shared, left, precision * variance * left, f.Mean * left / f.Left}
	s.Penalty += weight * f.Mean * f.Mean
	s.updates = append(s.updates, update{weight, column})
}
