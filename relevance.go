package blr

import (
	"errors"
	"math"
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/tune"
)

// relevance is the state of TuneRelevance. Coefficient j has the prior variance
//
//	σ²·base.Variance(j)·(shared + extra[j])
type relevance struct {
	model  Model // with the base covariance, and the noise to fit with
	shared float64
	extra  []float64
}

// fitRelevant alternates between choosing features and retuning the factor that all share.
func (m Model) fitRelevant(src *data.Source) (*Posterior, error) {
	const mostRounds = 40
	m.Tuning = TuneScale
	post, err := m.fit(src)
	if err != nil {
		return nil, err
	}
	r := relevance{model: post.Model(), shared: 1 / post.ridge.Hi, extra: make([]float64, src.Features)}
	chosen := slices.Clone(r.extra)
	for round := 0; round < mostRounds && r.choose(post); round++ {
		next, err := r.refit(src)
		if errors.Is(err, ErrIllConditioned) {
			break // as an exact fit's variances grow, the last round that keeps its digits is the answer
		}
		if err != nil {
			return nil, err
		}
		post = next
		copy(chosen, r.extra)
	}
	if err := post.settleScale(); err != nil {
		return nil, err
	}
	for j, extra := range chosen {
		if extra > 0 {
			post.relevant = append(post.relevant, j)
		}
	}
	return post, nil
}

// refit retunes the shared factor, and fits with the resulting variances.
func (r *relevance) refit(src *data.Source) (_ *Posterior, err error) {
	if r.shared, err = climb(r.model, src, func(by method) (float64, error) { return r.retune(src, by) }); err != nil {
		return nil, err
	}
	m, variances := r.model, make([]float64, len(r.extra))
	for j, extra := range r.extra {
		variances[j] = m.PriorCov.cov.Variance(j) * (1 + extra/r.shared)
	}
	m.PriorCov = Covariance{prior.NewDiagonal(m.NoiseVar*r.shared, variances)}
	return m.fit(src)
}

// choose revises the extra variances, given the posterior under the present ones. It reports
// whether that raised the evidence enough to go on.
func (r *relevance) choose(post *Posterior) bool {
	a, n, ridge := post.arith, post.features(), post.ridge
	s := tune.Selection{
		Noise: post.noise, Free: post.free(), Penalty: post.penalty.Hi, Features: make([]tune.Feature, n),
		Column: func(j int) []float64 {
			unit := a.Vector(n)
			unit.Set(j, ridge)
			return post.form.apply(a, unit).Hi
		},
	}
	post.eachVariance(func(j int, variance dd.Float, _ float64) {
		left := variance.Mul(ridge)
		learned := dd.Of(1).Sub(left).Hi
		if learned < 1e-9 {
			// The difference has no digits left, but so faint a column is all but uncorrelated.
			learned = min(1e-9, post.totals.Squares[j]*post.cov.Variance(j)/ridge.Hi)
		}
		s.Features[j] = tune.Feature{
			Prior: 1, Shared: r.shared / (r.shared + r.extra[j]),
			Left: left.Hi, Learned: learned, Mean: post.u.Hi[j] * math.Sqrt(ridge.Hi),
		}
	})
	if !s.Improve() {
		return false
	}
	for j, f := range s.Features {
		r.extra[j] = r.shared * (f.Prior - f.Shared) / f.Shared
	}
	return true
}

// retune returns the best shared factor, with the extra variances held.
func (r *relevance) retune(src *data.Source, by method) (float64, error) {
	post, err := r.model.reduce(src, by)
	if err != nil {
		return 0, err
	}
	err = post.tune(TuneScale, r.extra, src.Rows)
	return 1 / post.ridge.Hi, err
}
