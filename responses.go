package blr

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/tune"
)

// FitResponses returns [Model.Fit] for each column of y, each tuned on its own. They share one
// reduction of x, one copy of it if it is wide, and if there is no tuning one factor. A response
// that needs double-double takes it without the rest. An error names the first response at fault.
func (m Model) FitResponses(x, y mat.Matrix, weights []float64) ([]*Posterior, error) {
	table, err := newTable("y", y)
	if err != nil {
		return nil, err
	}
	features, err := newTable("x", x)
	if err != nil {
		return nil, err
	}
	if table.Rows != features.Rows {
		return nil, fault.New(ErrShape, "y has %d rows, but x has %d; each response is a column", table.Rows, features.Rows)
	}
	if err := fault.Array(table.Cols, features.Cols, "the coefficients of all the responses", "fit fewer at a time"); err != nil {
		return nil, err
	}
	rows, err := data.NewRows(features, make([]float64, table.Rows), weights)
	if err == nil {
		err = m.check(features.Cols)
	}
	if err != nil {
		return nil, err
	}
	b := batch{job: job{Model: m}, y: &table, posteriors: make([]*Posterior, table.Cols), errs: make([]error, table.Cols)}
	if m.NoiseCorr.tuned {
		b.fitApart(rows)
	} else if err = b.decorrelate(rows); err == nil {
		err = b.fitTogether()
	}
	for k := 0; err == nil && k < table.Cols; k++ {
		if err = b.errs[k]; err != nil {
			err = fmt.Errorf("%w (for response %d)", err, k)
		}
	}
	if err != nil {
		return nil, err
	}
	return b.posteriors, nil
}

// responsesWorthSharing is how many of the smallest responses repay waking another core.
const responsesWorthSharing = 64

// batch is a job with several responses.
type batch struct {
	job
	y          *data.Table
	posteriors []*Posterior
	errs       []error
}

// fitApart is for responses that each have their own correlation, and so share nothing.
func (b *batch) fitApart(rows *data.Rows) {
	for k := range b.errs {
		j := job{Model: b.Model}
		if b.errs[k] = j.decorrelate(rows.WithColumn(b.y, k)); b.errs[k] == nil {
			b.posteriors[k], b.errs[k] = j.run()
		}
	}
}

// fitTogether takes each method once, for the responses that still need one. Its own error is one
// that lies with x.
func (b *batch) fitTogether() (err error) {
	open, reduced := make([]int, b.y.Cols), false
	for k := range open {
		open[k] = k
	}
	fit.Escalate(b.woodbury, b.fallback, func(by fit.Method) bool {
		system, _, reduceErr := b.reduce(by)
		if system == nil {
			if reduceErr != nil && !by.Fallback && !reduced {
				err = reduceErr
			}
			return reduceErr == nil || errors.Is(reduceErr, ErrIllConditioned)
		}
		err, reduced, open = nil, true, b.attempt(system, open, by.Fallback)
		return len(open) > 0
	})
	return err
}

// attempt fits some responses from one system, and returns those that need a better method.
func (b *batch) attempt(system fit.System, open []int, fallback bool) (again []int) {
	untuned, rows := system.Untuned(), b.src.Rows
	responses := system.Responses(rows, new(b.y.Pick(open)))
	var shared *tune.Reduction
	var untunedResult func(i int, rows func() *data.Rows) (*fit.Result, error)
	if b.Tuning == TuneNone {
		untunedResult = solveAll(system.Factorize(untuned.Arith, untuned.Ridges, true), responses)
	} else {
		shared = tune.NewReduction(system, responses)
	}
	parallel.For(len(open), float64(len(open))*parallel.Worthwhile/responsesWorthSharing, func(i int) {
		k, y := open[i], responses[i]
		var result *fit.Result
		var post *Posterior
		var err error
		own := func() *data.Rows { return rows.WithColumn(b.y, k) }
		switch {
		case !(y.Squares <= accuracy.MaxSquare):
			err = own().OutOfRange(b.src.Features)
		case b.Tuning != TuneNone:
			result, err = b.tune(&tune.Search{System: system, Response: y, Rows: own, Shared: shared}, false)
		default:
			result, err = untunedResult(i, own)
		}
		if err == nil {
			post, err = b.posterior(result, own)
		}
		if post != nil || !fallback {
			b.posteriors[k], b.errs[k] = post, err
		}
	})
	for _, k := range open {
		if errors.Is(b.errs[k], ErrIllConditioned) {
			again = append(again, k)
		}
	}
	return again
}

// solveAll is solve for each of the responses.
func solveAll(f fit.Factor, ys []data.Response) func(k int, rows func() *data.Rows) (*fit.Result, error) {
	if base := f.Base(); !base.Usable() || base.CheckRange() != nil {
		return func(k int, rows func() *data.Rows) (*fit.Result, error) { return solve(f, ys[k], rows) }
	}
	solution := f.SolveAll(f.Base().Arith, ys)
	return func(k int, rows func() *data.Rows) (*fit.Result, error) {
		result, flaw := fit.Judge(f, ys[k], solution(k), rows)
		return &result, fit.Explain(f, flaw)
	}
}

func (f *precision) SolveAll(a linalg.Arithmetic, ys []data.Response) func(int) fit.Solution {
	products := a.Matrix(len(ys), f.Features())
	for k := range ys {
		products.Row(k).CopyFrom(ys[k].Vector)
	}
	half, explained := f.r.Forward(a, f.L.MulLT(a, a.Transposed(products))), a.Vector(len(ys))
	explained.AddColumnSquares(half)
	products.SetTransposed(f.r.Backward(a, half))
	return func(k int) fit.Solution { return f.solution(a, &ys[k], a.Copy(products.Row(k)), explained.At(k)) }
}

func (f *woodbury) SolveAll(a linalg.Arithmetic, ys []data.Response) func(int) fit.Solution {
	duals, alphas := make([]dual, len(ys)), a.Matrix(len(ys), f.r.Rows)
	parallel.For(len(ys), float64(len(ys))*parallel.Worthwhile/responsesWorthSharing, func(k int) {
		duals[k] = f.solveDual(a, ys[k].Vector)
		alphas.Row(k).CopyFrom(duals[k].alpha)
	})
	us := f.z.Combinations(a, alphas)
	return func(k int) fit.Solution { return f.solution(a, &ys[k], us.Row(k), duals[k]) }
}
