// Package fit is what every fit shares, whichever form makes it.
//
//	Problem   a model posed on particular data
//	System    the data, reduced once by one of the forms; it can be factored again and again
//	Factor    one factorization
//	Result    a Factor and one response's solution
package fit

import (
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// Prior is the part of a model that the mathematics sees.
type Prior struct {
	Mean      []float64 // nil if zero
	Cov       prior.Cov
	Noise     prior.Noise
	Intercept bool
}

// FlatCount returns the number of coefficients that have a flat prior, for p features.
func (m *Prior) FlatCount(p int) float64 {
	if m.Intercept {
		return float64(m.Cov.Count(prior.Flat, p) + 1)
	}
	return float64(m.Cov.Count(prior.Flat, p))
}

// CheckCount reports whether n rows can be enough.
func (m *Prior) CheckCount(n float64, p int) error {
	if needed := neededRows(m.FlatCount(p), m.Noise); n < needed {
		return TooFewRows(n, needed)
	}
	return nil
}

func neededRows(flat float64, noise prior.Noise) float64 {
	if noise.Reference() {
		return flat + 1
	}
	return flat
}

// Problem is a model posed on particular data, in the terms that both forms share.
//
// Centring takes out the intercept, and √w the weights. Write Σ = λLLᵀ, θ = μ + Lu and Z = HL.
// What is left is ridge regression of r = y − Hμ on Z, with ridge ρ = σ²/λ:
//
//	u | y ~ N(A⁻¹Zᵀr, σ²A⁻¹)        A = ρI + ZᵀZ
//
// A flat coefficient takes no ridge. Blocks of different variances have them in L.
type Problem struct {
	Arith  linalg.Arithmetic
	Totals data.Totals
	Noise  prior.Noise
	Cov    prior.Cov // resolved, but not tuned
	Faint  []prior.Faint
	L      prior.Root
	Mean   linalg.Vector // μ; empty if zero
	Ridges

	// Signal is, for each block of a tuned model, its part of the prior variance of x·θ at λ = 1,
	// summed over the weighted rows. It is zero if no column of the block varies.
	Signal []float64
}

// Ridges are what tuning chooses. Column j of block k has the prior variance
//
//	σ²·(Factors[k]/Ridge + its Extra)        times that of the untuned L
type Ridges struct {
	Ridge   dd.Float
	Factors []float64 // nil is all ones
	Extra   []Extra   // in order of column
}

// Extra is the variance that one column has beyond its block's.
type Extra struct {
	Column   int32
	Variance float64
}

// Factor returns that of block k.
func (r *Ridges) Factor(k int) float64 {
	if r.Factors == nil {
		return 1
	}
	return r.Factors[k]
}

// Share returns how much of a chosen column's variance is its block's.
func (p *Problem) Share(e Extra) float64 {
	shared := p.Factor(p.L.SpanOf(int(e.Column)))
	return shared / (shared + p.Ridge.Hi*e.Variance)
}

// NewProblem poses a model, with its ridges untuned. The spread is needed only to standardize.
func NewProblem(m *Prior, a linalg.Arithmetic, totals *data.Totals, spread data.Spread) (_ *Problem, err error) {
	n := totals.Features()
	p := new(Problem) // set in place, since a literal this large would be copied
	p.Arith, p.Totals, p.Noise, p.Ridge = a, *totals, m.Noise, dd.Of(1)
	if p.Cov, p.Faint, err = m.Cov.Resolve(n, spread, m.Intercept); err != nil {
		return nil, err
	}
	if p.L = p.Cov.Root(a, n); len(p.L.Flat) == n {
		return p, nil
	}
	if p.Ridge = dd.Of(m.Noise.Var).Div(dd.Of(p.Cov.Scale)); m.Mean != nil {
		p.Mean = a.Copy(linalg.Of(m.Mean))
		p.Mean.Scatter(p.L.Flat, a.Vector(len(p.L.Flat)))
	}
	return p, nil
}

// MeasureSignal sets Signal. Only for a dense block does it need the squared norms of the columns of HT.
func (p *Problem) MeasureSignal(s data.Spread, mixed func() []float64) {
	p.Signal = make([]float64, len(p.L.Spans))
	for k, span := range p.L.Spans {
		signal := 0.0
		for j := span.From; j < span.To && !span.Flat; j++ {
			square, mean := s.Squares[j], s.Mean.Hi[j]
			if !p.Totals.Centred {
				square += s.Weight.Hi * mean * mean
			} else if prior.Constant(s.Totals, j) {
				continue
			}
			signal += square * p.L.Variance(j)
		}
		if p.Signal[k] = signal; span.Triangle != nil && signal > 0 {
			// Its columns are correlated, which changes the sum as it does that of the fitted rows.
			exact, scale := 0.0, p.L.Scale(span.From)
			for _, square := range mixed()[span.From:span.To] {
				exact += scale * square * scale
			}
			p.Signal[k] = max(0, exact) * accuracy.Ratio(p.Signal[k], max(accuracy.Underflow, p.L.Trace(span, p.Totals.Squares)))
		}
	}
}

// With returns the problem at other ridges. It must itself be untuned.
func (p *Problem) With(a linalg.Arithmetic, r Ridges) *Problem {
	if r.Factors == nil && r.Extra == nil && r.Ridge == p.Ridge {
		return p
	}
	q := *p
	if q.Ridges = r; r.Factors == nil && r.Extra == nil {
		return &q
	}
	q.L.Scales = a.Vector(p.Features())
	for k, span := range p.L.Spans {
		root := dd.Of(r.Factor(k)).Sqrt()
		for j := span.From; j < span.To; j++ {
			q.L.Scales.Set(j, root)
		}
	}
	for _, e := range r.Extra {
		q.L.Scales.Set(int(e.Column), r.Ridge.Mul(dd.Of(e.Variance)).Add(dd.Of(r.Factor(p.L.SpanOf(int(e.Column))))).Sqrt())
	}
	if p.L.Scales.Len() > 0 {
		q.L.Scales.Mul(p.L.Scales)
	}
	return &q
}

// TunedCov returns the covariance that the ridges stand for, given the noise variance that is its unit.
func (p *Problem) TunedCov(noiseVar float64) (prior.Cov, error) {
	return p.Cov.Map(p.Features(), func(k, from int, b prior.Block) (prior.Cov, error) {
		c, factor := b.Cov, p.Factor(k)
		if c.Kind == prior.Flat {
			return c, nil
		}
		unit := noiseVar / p.Ridge.Hi
		if p.Cov.Kind == prior.Blocks {
			unit *= c.Scale
		}
		c.Scale = unit * factor
		for _, e := range p.Extra {
			j := int(e.Column) - from
			if j < 0 || j >= b.Columns {
				continue
			}
			if c.Kind == prior.Isotropic {
				c.Kind, c.Variances = prior.Diagonal, slices.Repeat([]float64{1}, b.Columns)
			} else if len(b.Cov.Variances) > 0 && &c.Variances[0] == &b.Cov.Variances[0] {
				c.Variances = slices.Clone(c.Variances)
			}
			c.Variances[j] /= p.Share(e)
		}
		if factor > 0 && b.Cov.Scale > 0 && !(c.Scale >= accuracy.Underflow && c.Scale <= 1/accuracy.Underflow) {
			return c, fault.Range("a coefficient")
		}
		return c, nil
	})
}

// Features returns the number of features.
func (p *Problem) Features() int { return p.Totals.Features() }

// flatCount returns the number of coefficients that have a flat prior.
func (p *Problem) flatCount() float64 {
	if p.Totals.Centred {
		return float64(len(p.L.Flat) + 1)
	}
	return float64(len(p.L.Flat))
}

// ResidualDF returns the number of rows left once each flat coefficient has taken one.
func (p *Problem) ResidualDF() float64 { return p.Totals.Count - p.flatCount() }

// Determined reports whether there are rows for the intercept and the noise.
func (p *Problem) Determined() bool {
	return (!p.Totals.Centred || p.Totals.Weight.Hi > 0) && (!p.Noise.Unknown || p.Noise.DF+p.ResidualDF() > accuracy.Underflow)
}

// CheckRange refuses a noise variance so far from the prior's that their ratio cannot be used.
func (p *Problem) CheckRange() error {
	least, most := p.L.Range()
	switch ridge := p.Ridge.Hi; {
	case !(accuracy.InRange(ridge) && accuracy.InRange(ridge/least) && accuracy.InRange(ridge/most)):
		return fault.New(fault.ErrIllConditioned, "NoiseVar and the variances in PriorCov differ by more than float64 can hold; change the units of x or y")
	case p.Totals.Centred && !accuracy.InRange(p.Totals.Weight.Hi):
		return fault.Range("the sum of the weights")
	}
	return nil
}

// Coefficients returns θ = μ + Lu.
func (p *Problem) Coefficients(a linalg.Arithmetic, u linalg.Vector) linalg.Vector {
	if p.Mean.Len() == 0 && p.L.Identity() {
		return u
	}
	theta := p.L.MulLVector(a, a.Copy(u))
	if p.Mean.Len() > 0 {
		theta.Add(dd.Of(1), p.Mean)
	}
	return theta
}

// Whitened returns Lᵀv, and leaves v alone.
func (p *Problem) Whitened(a linalg.Arithmetic, v linalg.Vector) linalg.Vector {
	return p.L.MulLTVector(a, a.Copy(v))
}

// ResponseSize returns the sum of the squares of the terms of r = y − Hμ.
func (p *Problem) ResponseSize(y *data.Response) float64 {
	return y.Squares + accuracy.Weighted(p.Totals.Squares, p.Mean.Hi)
}

// MeanVariance returns the variance of the mean response, at unit noise. Given the centring, it is
// independent of the coefficients.
func (p *Problem) MeanVariance() float64 {
	if p.Totals.Centred {
		return 1 / p.Totals.Weight.Hi
	}
	return 0
}
