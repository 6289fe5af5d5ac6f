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
	dense   storage.Dense // where gram is, if it is dense
	shift   linalg.Vector // HᵀHμ
}

func (j *job) reducePrecision(by fit.Method) (fit.System, data.Response, error) {
	scatter, err := j.src.Scatter(by.Arith, j.Intercept)
	if err != nil {
		return nil, data.Response{}, err
	}
	p, spread, err := j.pose(by, &scatter.Totals, scatter.Matrix)
	if err != nil {
		return nil, data.Response{}, err
	}
	s := &precisionSystem{problem: p}
	if s.takeScatter(scatter.Matrix); j.Tuning != TuneNone {
		p.MeasureSignal(spread, func() []float64 { return by.Arith.Diagonal(s.dense.R.Matrix) })
	}
	return s, s.lessMean(scatter.Response), nil
}

// takeScatter consumes HᵀH.
func (s *precisionSystem) takeScatter(hh linalg.Matrix) {
	p := s.problem
	if p.Mean.Len() > 0 {
		hh.Mirror()
		s.shift = p.Arith.Vector(hh.Rows)
		s.shift.Column().AddProduct(1, hh, p.Mean.Column())
	}
	s.dense.R.Matrix, s.gram = p.L.Congruence(p.Arith, hh), &s.dense
}

func (j *job) reduceSparse(by fit.Method) (fit.System, data.Response, error) {
	rows, a := j.src.Rows, by.Arith
	scatter, err := rows.SparseScatter(a, j.Intercept)
	if err != nil {
		return nil, data.Response{}, err
	}
	p, spread, err := j.pose(by, &scatter.Totals, linalg.Matrix{})
	if err != nil {
		return nil, data.Response{}, err
	}
	gram, diagonal := storage.NewSparseGram(a, scatter, &p.L)
	s := &precisionSystem{problem: p, gram: gram}
	if p.Mean.Len() > 0 {
		s.shift, _ = rows.Residuals(a, p.Totals.Mean, p.Mean, a.Vector(rows.X.Rows), dd.Float{})
		s.shift.Scale(dd.Of(-1))
	}
	if j.Tuning != TuneNone {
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
	system precisionSystem
}

func (f *livePrecision) Restart(p *fit.Problem, scatter data.Scatter, unit float64) data.Response {
	s := &f.system
	*s = precisionSystem{problem: p}
	f.means, f.Spare = storage.Kernels, 1-p.Arith.Unit()/unit
	s.takeScatter(scatter.Matrix)
	f.factorize(p.Arith, p, s.gram, unit, true)
	return s.lessMean(scatter.Response)
}

func (f *livePrecision) Update(sign float64, z linalg.Vector, sizes []float64) {
	linalg.Of(f.sizes).Add(dd.Of(1), linalg.Of(sizes))
	linalg.Of(f.Roundoff).Add(dd.Of(f.unit), linalg.Of(sizes))
	f.system.dense.R.Update(sign, z)
}
