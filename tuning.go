package blr

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/tune"
)

// Tuning is a way to learn a factor that multiplies the prior covariance. Results are then those
// of the model with that factor, which [Posterior.Model] returns.
type Tuning int

const (
	// TuneNone uses the prior as it is given.
	TuneNone Tuning = iota
	// TuneScale maximises log evidence + log h(1−h), where h = s/(s + σ²) and s is the prior
	// variance of x·θ, averaged over the centred and weighted rows. The second term keeps the noise
	// from collapsing to zero on wide data.
	TuneScale
	// TuneEvidence maximises the evidence. With an intercept and the reference prior on the noise,
	// this is REML. Where the maximum lies at zero noise, the error is [ErrImproper].
	TuneEvidence
	// TuneRelevance starts from TuneScale, gives a feature extra variance of its own where that
	// raises the log evidence by more than log p, retunes the shared factor, and repeats.
	// [Posterior.Relevant] lists those features. The prior must be one of independent coefficients.
	TuneRelevance
)

// tune sets the ridge of a posterior that is not yet factored. Any extra variances are held as
// they are, as multiples of σ² on the whitened coefficients. The rows may be nil.
func (p *Posterior) tune(how Tuning, extra []float64, rows *data.Rows) error {
	if how == TuneEvidence && p.noise.Reference() && p.free() <= 1 {
		return tooFewRows(p.totals.Count, p.totals.Count-p.free()+2) // one row cannot tell signal from noise
	}
	ridge, outcome := p.search(how, extra, p.free())
	if outcome == tune.ZeroNoise && how != TuneEvidence && rows != nil {
		// Wide data fit any response exactly, so that repeated rows are the only sign of zero
		// noise, and are more likely copies. The search then counts each once.
		most := min(rows.Count, p.totals.Varying())
		if distinct := rows.Distinct(most); distinct < most {
			ridge, outcome = p.search(how, extra, p.free()-float64(rows.Count-distinct))
		}
	}
	switch {
	case outcome == tune.OutOfRange:
		return fault.Range("x, times the prior's standard deviations,")
	case outcome == tune.Unresolved:
		return fault.New(ErrIllConditioned, "the best scale for PriorCov is too large beside the noise to be found; use Standardized if the columns differ greatly in size, or Flat")
	case outcome == tune.ZeroNoise && how == TuneEvidence:
		return fault.New(ErrImproper, "the evidence is greatest at zero noise, where intervals mean nothing; use TuneScale")
	}
	p.ridge = dd.Of(ridge)
	return nil
}

func (p *Posterior) search(how Tuning, extra []float64, free float64) (float64, tune.Outcome) {
	a := p.arith.Borrow()
	defer a.Release()
	n, gram := p.features(), p.form.factored().factor.Matrix
	t := tune.Problem{
		Gram: a.CloneUpper(gram), Smallest: math.Inf(1), Response: p.responseSize(),
		Rows: p.totals.Count, Free: free, Noise: p.noise, Balanced: how != TuneEvidence,
	}
	for _, d := range a.Diagonal(gram) {
		t.Trace, t.Largest = t.Trace+d, max(t.Largest, d)
	}
	for j, square := range p.totals.Squares[:n] {
		if size := square * p.cov.Variance(j); size > 0 {
			t.Smallest = min(t.Smallest, size)
		}
	}
	switch f := p.form.(type) {
	case *precision:
		t.RHS, t.Total = a.Copy(f.zr), f.rr
		t.Eliminate(a, extra)
	case *woodbury:
		t.Wide, t.RHS, t.Total = true, a.Copy(f.r), f.r.Dot(f.r)
		t.Whiten(a, extra, f.z)
	}
	return tune.Ridge(a, t)
}

// settleScale writes the tuned ridge into the prior. Under the reference prior only the ratio of
// NoiseVar to the prior matters, so NoiseVar becomes the estimate of the noise.
func (p *Posterior) settleScale() error {
	if p.noise.Reference() {
		p.noise.Var = p.variance
	}
	if p.cov.Scale = p.noise.Var / p.ridge.Hi; p.cov.Scale < 1e-300 || p.cov.Scale > 1e300 {
		return fault.Range("a coefficient")
	}
	return nil
}

// Relevant returns the features that [TuneRelevance] gave a variance of their own, in order.
func (p *Posterior) Relevant() []int { return slices.Clone(p.relevant) }
