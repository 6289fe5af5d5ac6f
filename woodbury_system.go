package blr

// How the Woodbury form reduces the data and factors them, and its shortcuts for sparse rows.

import (
	"math"
	"slices"
	"sync"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
	"github.com/blr/blr/internal/storage"
)

// woodburySystem holds H, and if it is tuned each wide block's ZZᵀ, so that M is just their sum.
type woodburySystem struct {
	problem *fit.Problem
	design  *storage.Design
	shift   linalg.Vector   // Hμ
	grams   []linalg.Matrix // by block; without rows if it is cheap to make again
}

// reduceWoodbury makes ZZᵀ in the same pass as H, if it can foresee the scales.
func (j *job) reduceWoodbury(by fit.Method) (fit.System, data.Response, error) {
	a := by.Arith
	contrasts, err := j.src.Rows.Contrasts(a, j.Intercept, j.product(a))
	if err != nil {
		return nil, data.Response{}, err
	}
	p, spread, err := j.pose(by, &contrasts.Totals, linalg.Matrix{})
	if err != nil {
		return nil, data.Response{}, err
	}
	s := &woodburySystem{problem: p, grams: make([]linalg.Matrix, len(p.L.Spans))}
	if foreseen(contrasts, p.L.Scales) {
		s.grams[0] = contrasts.Gram
	}
	if p.Mean.Len() > 0 {
		s.shift = storage.Plain(contrasts).Mul(a, p.Mean.Column()).Flat()
	}
	if s.design = storage.NewDesign(a, contrasts, &p.L); j.Tuning != TuneNone {
		p.MeasureSignal(spread, s.design.DenseSquares)
		for k, span := range p.L.Spans {
			// Those that are kept take no more memory than H does.
			lone, wide := len(p.L.Spans) == 1, !s.design.Sparse() && span.To-span.From >= s.design.Rows()
			if !span.Flat && (lone || wide) && s.grams[k].Hi == nil {
				s.grams[k] = s.design.Gram(a, span.From, span.To, p.L.Scales)
			}
		}
	}
	return s, s.lessMean(contrasts.Response), nil
}

// fewWideRows is the most at which a second pass over H costs enough to risk a product in vain.
const fewWideRows = 256

// product guesses that Standardized will find no basis.
func (j *job) product(a linalg.Arithmetic) data.Product {
	cov, rows := &j.PriorCov.cov, j.src.Rows
	if cov.Kind != prior.Standardized || cov.Scale == 0 {
		return data.Product{Wanted: cov.Kind == prior.Isotropic && cov.Scale > 0}
	}
	if a.Precise() || !j.Intercept || rows.Plain() != rows || rows.Count > fewWideRows {
		return data.Product{}
	}
	return data.Product{Wanted: true, Scale: prior.UsualScale}
}

// foreseen reports whether the Gram matrix was made with these scales, for every column that varies.
func foreseen(c *data.Contrasts, scales linalg.Vector) bool {
	for k, scale := range c.Scales.Hi {
		if scale != scales.Hi[k] && c.Roundoff[k] > 0 {
			return false
		}
	}
	return true
}

// lessMean turns y into r.
func (s *woodburySystem) lessMean(y data.Response) data.Response {
	if s.shift.Len() > 0 {
		y.Vector.Sub(s.shift)
		y.Total = y.Vector.Dot(y.Vector)
	}
	return y
}

func (s *woodburySystem) Untuned() *fit.Problem { return s.problem }

func (s *woodburySystem) Responses(rows *data.Rows, y *data.Table) []data.Response {
	responses := make([]data.Response, y.Cols)
	for k := range responses {
		own := rows.WithColumn(y, k)
		if responses[k] = s.lessMean(s.design.Helmert.Response(s.problem.Arith, own)); fault.AllFinite("y", own.Y.Hi) != nil {
			responses[k].Squares = math.NaN() // a dropped row enters no sum
		}
	}
	return responses
}

// gram returns ZZᵀ under the scales of z, which are those of the problem at the ridges r.
func (s *woodburySystem) gram(a linalg.Arithmetic, z storage.Scaled, r fit.Ridges, last bool) (sum linalg.Matrix) {
	add := func(m linalg.Matrix) {
		if sum.Hi == nil {
			sum = m
		} else {
			sum.AddUpper(dd.Of(1), m)
		}
	}
	l, from := &s.problem.L, 0 // the columns from here on are not yet in the sum
	for k, span := range l.Spans {
		kept := s.grams[k]
		if kept.Hi == nil {
			continue
		}
		if from < span.From {
			add(z.Gram(a, from, span.From, z.Scales))
		}
		if from = span.To; sum.Hi != nil {
			sum.AddUpper(dd.Of(r.Factor(k)), kept)
			continue
		}
		if sum = kept; !last {
			sum = a.CloneUpper(kept)
		}
		if r.Factor(k) != 1 {
			sum.ScaleUpper(dd.Of(r.Factor(k)))
		}
	}
	if from < l.Features() {
		add(z.Gram(a, from, l.Features(), z.Scales))
	}
	extra := slices.DeleteFunc(slices.Clone(r.Extra), func(e fit.Extra) bool { return s.grams[l.SpanOf(int(e.Column))].Hi == nil })
	if len(extra) > 0 {
		columns, sds := make([]int32, len(extra)), a.Vector(len(extra))
		for k, e := range extra {
			columns[k] = e.Column
			sds.Set(k, r.Ridge.Mul(dd.Of(e.Variance)).Sqrt())
		}
		add(a.ScaledRowGram(z.Columns(a, columns, l.Scales), sds))
	}
	return sum
}

func (s *woodburySystem) Factorize(a linalg.Arithmetic, r fit.Ridges, last bool) fit.Factor {
	p := s.problem.With(a, r)
	z := s.design.Scaled(a, &p.L)
	m := s.gram(a, z, r, last)
	roundoff := a.Diagonal(m)
	z.RowSizes(roundoff, &p.L)
	for i, size := range roundoff {
		roundoff[i] = a.Unit() * (size + p.Ridge.Hi)
	}
	m.AddDiagonal(p.Ridge)
	factor, health := accuracy.Factorize(m, roundoff)
	f := newWoodbury(a, fit.Factorization{Problem: p, Health: health, Roundoff: roundoff}, z, factor)
	if a != p.Arith {
		f.grams = s.grams // a factor in scratch memory is a trial, and will not outlive them
	}
	return f
}

func newWoodbury(a linalg.Arithmetic, base fit.Factorization, z storage.Scaled, r linalg.Factor) *woodbury {
	f := &woodbury{Factorization: base, z: z, r: r}
	if len(f.L.Flat) > 0 && f.RelErrBound <= accuracy.Resolution {
		f.flat = newFlatColumns(a, z.Columns(a, f.L.Flat, f.L.Scales), r)
	}
	if z.Sparse() {
		f.centre = sync.OnceValue(func() storage.Centre { return z.Centre(a, &f.Totals, &f.L) })
	}
	return f
}

func (s *woodburySystem) Regression(a linalg.Arithmetic) (fit.Regression, bool) {
	l := &s.problem.L
	columns := func(index []int32) linalg.Matrix { return s.design.Columns(a, index, l.Scales) }
	return fit.Regression{Wide: true, Gram: s.gram(a, s.design.Scaled(a, l), fit.Ridges{}, false), Columns: columns}, true
}

func (f *woodbury) Explain() error {
	if !f.flat.Usable() && f.Usable() {
		weak, roundoff := f.Arith.With(linalg.Float64).Vector(f.Features()), slices.Repeat([]float64{1}, f.Features())
		weak.Scatter(f.L.Flat[:len(f.flat.Weak)], linalg.Of(f.flat.Weak))
		linalg.Of(roundoff).Scatter(f.L.Flat, linalg.Of(f.flat.roundoff))
		return f.Dependent(accuracy.Health{RelErrBound: f.flat.RelErrBound, Weak: weak.Hi}, roundoff)
	}
	if f.Usable() {
		return fault.New(ErrIllConditioned, "PriorCov is too vague beside NoiseVar for the Woodbury form; use a smaller prior variance, or lighter weights")
	}
	rows := accuracy.Culprits(f.Weak)
	for i, contrast := range rows {
		rows[i] = f.z.Helmert.Row(contrast)
	}
	return fault.New(ErrIllConditioned, "rows %v of x are nearly combinations of others, and PriorCov is too vague beside NoiseVar to tell them apart; merge repeated rows, or use a smaller prior variance", rows)
}

func (f *woodbury) Shortcuts() storage.Shortcuts {
	if f.z.Sparse() {
		return f
	}
	return nil
}

// Diagonal uses ρ(A⁻¹)ⱼⱼ = 1 − zᵀPz, where P = KᵀM⁻¹K and z is the column as it came.
func (f *woodbury) Diagonal(a linalg.Arithmetic) linalg.Vector {
	half, _ := f.halfPrecision(a)
	p := a.Matrix(half.Cols, half.Cols)
	p.AddSymmetric(1, half, half)
	p.Mirror()
	diagonal, unit := f.z.Learned(a, p, f.z.Scales), f.Ridge.Inv()
	for j, learned := range diagonal.Hi {
		left := dd.Of(1).Sub(diagonal.At(j))
		if diagonal.Set(j, left.Mul(unit)); f.cancels(left.Hi, learned) {
			diagonal.Hi[j] = math.NaN()
		}
	}
	return diagonal
}

func (f *woodbury) RowVariances(a linalg.Arithmetic, rows *sparse.Matrix, t *data.Totals) linalg.Vector {
	var centre storage.Centre
	if t.Centred {
		centre = f.centre()
	}
	_, flat, plain := f.subtract(a, f.z.ProjectRows(a, rows, t, &f.L, centre))
	variances := a.Copy(plain.left)
	variances.AddColumnSquares(flat)
	if variances.Scale(f.Ridge.Inv()); t.Centred {
		variances.Add(f.Totals.Weight.Inv(), a.Copy(linalg.Ones(rows.Rows())))
	}
	for i, left := range plain.left.Hi {
		// Sparse rows are centred only after they are multiplied, so the centre's square cancels too.
		if f.cancels(left, plain.learned.Hi[i]+centre.Square.Hi) {
			variances.Hi[i] = math.NaN()
		}
	}
	return variances
}
