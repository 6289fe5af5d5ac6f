package blr

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/tune"
)

// Fit returns the posterior given the rows of x and the responses y. Weights are precisions: nil
// is all ones, and a zero drops its row.
//
// For N rows and p features it takes O(Np·min(N, p)) time, and less if x is [Sparse]. Every figure
// in the result has eight correct digits; where that cannot be had, the error is
// [ErrIllConditioned]. The one exception is unknown noise in data that fit exactly, which is given
// as the least that rounding allows.
func (m Model) Fit(x mat.Matrix, y, weights []float64) (*Posterior, error) {
	j := job{Model: m}
	if err := j.start(x, y, weights); err != nil {
		return nil, err
	}
	return j.run()
}

func newRows(x mat.Matrix, y, weights []float64) (*data.Rows, error) {
	table, err := newTable("x", x)
	if err != nil {
		return nil, err
	}
	return data.NewRows(table, y, weights)
}

// job is a model, the data to fit it to, and the form that suits them.
type job struct {
	Model
	src                *data.Source
	woodbury, fallback bool
}

// start checks the arguments of a fit, and takes out any correlation of the noise.
func (j *job) start(x mat.Matrix, y, weights []float64) error {
	rows, err := newRows(x, y, weights)
	if err == nil {
		err = j.check(rows.X.Cols)
	}
	if err != nil {
		return err
	}
	return j.decorrelate(rows)
}

const (
	// The other form is worth trying if its matrix is no larger than this, or twice the first's.
	affordableSide = 2048
	// A sparse precision form cannot beat the Woodbury form once its graph has this share of N² edges.
	edgeShare = 0.125
)

// Up to denseSide features, even sparse rows are best summed into a dense matrix. Tests lower it, to
// reach the sparse factor with problems that the oracle can solve.
var denseSide = 256

// plan chooses the form, and which columns to take by their non-zeros.
func (j *job) plan(src *data.Source) error {
	rows, p := src.Rows, src.Features
	if j.src = src; rows == nil {
		return nil
	}
	n, cov := rows.Count, &j.PriorCov.cov
	if err := j.prior().CheckCount(src.Count, p); err != nil {
		return err
	}
	penalised := cov.Count(prior.Flat, p) < p
	j.woodbury = j.Form == WoodburyForm || j.Form == AutoForm && p > n && penalised
	larger := max(n, p)
	j.fallback = j.Form == AutoForm && penalised && larger <= min(fault.MaxSide, max(affordableSide, 2*min(n, p)))

	side := p
	if rows.X.Sparse() {
		side = j.planSparse()
	}
	if j.woodbury {
		return fault.Square(n, "the Woodbury form", "use fewer rows, or the precision form with fewer features")
	}
	if rows.Sparse() {
		return fault.Square(side, "the part of the factor that fills in", "use fewer dense columns, fewer levels in all but the largest of crossed factors, or fewer hashed columns")
	}
	return fault.Square(side, "the precision form", "use fewer features, or the Woodbury form with fewer rows")
}

// planSparse returns the side of the dense part of the precision form's factor.
func (j *job) planSparse() int {
	rows, side := j.src.Rows, j.src.Features
	if j.split(prior.Dense); j.Form == WoodburyForm || !rows.Sparse() || side <= denseSide {
		return side
	}
	edges, possible := float64(data.MostEdges), j.woodbury && rows.Count <= fault.MaxSide
	if possible {
		edges = min(edges, edgeShare*float64(rows.Count)*float64(rows.Count))
	}
	side = rows.Analyse(int(edges))
	j.woodbury = possible && side > rows.Count
	return side
}

// split takes columns by their non-zeros, but for those with priors of these kinds.
func (j *job) split(dense ...prior.Kind) {
	cov := j.PriorCov.cov
	j.src.Rows.Split(func(column int) bool {
		block, _ := cov.At(column)
		return slices.Contains(dense, block.Kind)
	})
}

// run fits by ever costlier methods, until one keeps its digits. If none does, the error is that of
// the chosen form.
func (j *job) run() (post *Posterior, err error) {
	fit.Escalate(j.woodbury, j.fallback, func(by fit.Method) bool {
		attempt, attemptErr := j.attempt(by)
		if attempt != nil || attemptErr != nil && !by.Fallback {
			post, err = attempt, attemptErr
		}
		return errors.Is(err, ErrIllConditioned)
	})
	return post, err
}

// attempt fits by one method. It returns neither a posterior nor an error if that does not apply.
func (j *job) attempt(by fit.Method) (*Posterior, error) {
	system, y, err := j.reduce(by)
	if system == nil {
		return nil, err
	}
	var result *fit.Result
	if untuned := system.Untuned(); j.Tuning == TuneNone {
		result, err = solve(system.Factorize(by.Arith, untuned.Ridges, true), y, j.src.Again)
	} else {
		result, err = j.tune(&tune.Search{System: system, Response: y, Rows: j.src.Again}, true)
	}
	if err != nil {
		return nil, err
	}
	return j.posterior(result, j.src.Again)
}

// reduce reduces the data by one method. The system is nil if that does not apply, or fails.
func (j *job) reduce(by fit.Method) (fit.System, data.Response, error) {
	cov, rows, p := &j.PriorCov.cov, j.src.Rows, j.src.Features
	switch sparse := rows != nil && rows.Sparse(); {
	case by.Aligned && cov.Count(prior.Dense, p) == 0:
		return nil, data.Response{}, nil
	case by.Woodbury:
		if sparse && cov.Count(prior.Flat, p) > 0 {
			j.split(prior.Dense, prior.Flat)
		}
		return j.reduceWoodbury(by)
	case sparse && p > denseSide:
		return j.reduceSparse(by)
	}
	return j.reducePrecision(by)
}

// pose poses the problem once a form has the totals, and perhaps HᵀH. It also returns the spread,
// by which tuning measures the signal.
func (j *job) pose(by fit.Method, totals *data.Totals, scatter linalg.Matrix) (_ *fit.Problem, spread data.Spread, err error) {
	m := j.prior()
	if standardized := m.Cov.Count(prior.Standardized, j.src.Features) > 0; standardized || j.Tuning != TuneNone {
		if spread, err = j.src.Spread(totals, scatter, standardized); err != nil {
			return nil, spread, err
		}
	}
	if by.Aligned {
		m.Cov, _ = m.Cov.Aligned(totals.Squares)
	}
	problem, err := fit.NewProblem(m, by.Arith, totals, spread)
	if err == nil && !problem.Determined() {
		err = problem.TooFewRows()
	}
	return problem, spread, err
}

// tune tunes, factors and solves for one response. If last is true, it may consume the system.
func (j *job) tune(s *tune.Search, last bool) (*fit.Result, error) {
	a, candidates := s.System.Untuned().Arith, j.candidates()
	solve := func(ridges fit.Ridges, final bool) (*fit.Result, error) {
		return solve(s.System.Factorize(a, ridges, final && last && candidates == nil), s.Response, s.Rows)
	}
	s.Balanced = j.Tuning != TuneEvidence
	result, err := s.Tune(solve)
	if err != nil || candidates == nil {
		return result, err
	}
	return s.Relevance(result, candidates, solve)
}

func solve(f fit.Factor, y data.Response, rows func() *data.Rows) (*fit.Result, error) {
	if err := f.Base().CheckRange(); err != nil {
		return nil, err
	}
	result, flaw := fit.Solve(f, y, rows)
	return &result, fit.Explain(f, flaw)
}

// candidates lists the columns that TuneRelevance considers.
func (j *job) candidates() (columns []int32) {
	if j.Tuning != TuneRelevance {
		return nil
	}
	cov := &j.PriorCov.cov
	for from, b := range cov.All(j.src.Features) {
		if cov.Kind == prior.Isotropic || cov.Kind == prior.Diagonal || b.Cov.Kind == prior.Standardized {
			columns = slices.Grow(columns, b.Columns)
			for k := range b.Columns {
				columns = append(columns, int32(from+k))
			}
		}
	}
	return columns
}

// posterior wraps a result with the model that it is the untuned fit of.
func (j *job) posterior(r *fit.Result, rows func() *data.Rows) (_ *Posterior, err error) {
	m, relevant := j.Model, make([]int, 0, len(r.Extra))
	if m.PriorMean, m.PriorCov.cov, m.Tuning = slices.Clone(m.PriorMean), r.Cov, TuneNone; j.Tuning != TuneNone {
		// Under the reference prior only the ratio of NoiseVar to the prior matters.
		if r.Noise.Reference() {
			m.NoiseVar = r.NoiseVar
		}
		if m.PriorCov.cov, err = r.TunedCov(m.NoiseVar); err != nil {
			return nil, err
		}
	}
	for _, e := range r.Extra {
		relevant = append(relevant, int(e.Column))
	}
	return newPosterior(r, m, relevant, m.NoiseCorr.end(rows)), nil
}
