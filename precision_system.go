package blr

// How the precision form reduces the data, and how a stream keeps its factor current.

import (
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/storage"
)

// precisionSystem holds HᵀH.
type precisionSystem struct {
	problem *fit.Problem
	gram    storage.Gram
	shift   linalg.Vector // HᵀHμ
}

func reducePrecision(src *data.Source, a linalg.Arithmetic, centred bool, pose poser) (fit.System, data.Response, error) {
	if src.Rows != nil && src.Rows.Sparse() && src.Features > denseSide {
		return reduceSparse(src.Rows, a, centred, pose)
	}
	scatter, err := src.Scatter(a, centred)
	if err != nil {
		return nil, data.Response{}, err
	}
	p, spread, err := pose(scatter.Totals, scatter.Matrix)
	if err != nil {
		return nil, data.Response{}, err
	}
	s, gram := &precisionSystem{problem: p}, new(storage.Dense)
	if s.takeScatter(gram, scatter.Matrix); spread.Totals != nil {
		p.MeasureSignal(spread, func() []float64 { return a.Diagonal(gram.R.Matrix) })
	}
	return s, s.lessMean(scatter.Response), nil
}

// takeScatter consumes HᵀH.
func (s *precisionSystem) takeScatter(gram *storage.Dense, hh linalg.Matrix) {
	p := s.problem
	if p.Mean.Len() > 0 {
		hh.Mirror()
		s.shift = p.Arith.Vector(hh.Rows)
		s.shift.Column().AddProduct(1, hh, p.Mean.Column())
	}
	gram.R.Matrix, s.gram = p.L.Congruence(p.Arith, hh), gram
}

func reduceSparse(rows *data.Rows, a linalg.Arithmetic, centred bool, pose poser) (fit.System, data.Response, error) {
	scatter, err := rows.SparseScatter(a, centred)
	if err != nil {
		return nil, data.Response{}, err
	}
	p, spread, err := pose(scatter.Totals, linalg.Matrix{})
	if err != nil {
		return nil, data.Response{}, err
	}
	gram, diagonal := storage.NewSparseGram(a, scatter, &p.L)
	s := &precisionSystem{problem: p, gram: gram}
	if p.Mean.Len() > 0 {
		s.shift, _ = rows.Residuals(a, p.Totals.Mean, p.Mean, a.Vector(rows.X.Rows), dd.Float{})
		s.shift.Scale(dd.Of(-1))
	}
	if spread.Totals != nil {
		p.MeasureSignal(spread, diagonal)
	}
	return s, s.lessMean(scatter.Response), nil
}

// lessMean turns Hᵀy and yᵀy into Hᵀr and rᵀr.
func (s *precisionSystem) lessMean(y data.Response) data.Response {
	if mu := s.problem.Mean; mu.Len() > 0 {
		y.Total = y.Total.Sub(y.Vector.Dot(mu))
		y.Vector.Sub(s.shift)
		y.Total = y.Total.Sub(y.Vector.Dot(mu))
	}
	return y
}

func (s *precisionSystem) Untuned() *fit.Problem { return s.problem }

func (s *precisionSystem) Responses(rows *data.Rows, y *data.Table) []data.Response {
	responses := rows.Responses(s.problem.Arith, &s.problem.Totals, y)
	for k := range responses {
		responses[k] = s.lessMean(responses[k])
	}
	return responses
}

func (s *precisionSystem) Factorize(a linalg.Arithmetic, r fit.Ridges, last bool) fit.Factor {
	f := new(precision)
	f.factorize(a, s.problem.With(a, r), s.gram, a.Unit(), last)
	return f
}

func (s *precisionSystem) Regression(a linalg.Arithmetic) (fit.Regression, bool) {
	gram, dense := s.gram.Scaled(a, &s.problem.L)
	return fit.Regression{Gram: gram}, dense
}

// livePrecision is a stream's factor.
type livePrecision struct {
	precision
	dense storage.Dense
}

func (f *livePrecision) Restart(p *fit.Problem, scatter data.Scatter, unit float64) data.Response {
	s := precisionSystem{problem: p}
	f.means, f.Spare = storage.Kernels, 1-p.Arith.Unit()/unit
	s.takeScatter(&f.dense, scatter.Matrix)
	f.factorize(p.Arith, p, &f.dense, unit, true)
	return s.lessMean(scatter.Response)
}

func (f *livePrecision) Update(sign float64, z linalg.Vector, sizes []float64) {
	linalg.Of(f.sizes).Add(dd.Of(1), linalg.Of(sizes))
	linalg.Of(f.Roundoff).Add(dd.Of(f.unit), linalg.Of(sizes))
	f.dense.R.Update(sign, z)
}
