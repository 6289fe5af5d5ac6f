package blr

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// Model is a linear regression with a Gaussian prior:
//
//	yᵢ ~ N(b + xᵢ·θ, σ²/wᵢ)        θ ~ N(μ, Σ)
//
// With UnknownNoise it is the normal-inverse-gamma model, and results are Student's t:
//
//	σ² ~ scaled-inverse-χ²(NoiseDF, NoiseVar)        θ | σ² ~ N(μ, (σ²/NoiseVar)·Σ)
type Model struct {
	// PriorMean is μ. Nil is zero.
	PriorMean []float64
	// PriorCov is Σ. It is required.
	PriorCov Covariance
	// NoiseVar is σ². It is required unless it has no effect, which is when the noise is unknown,
	// NoiseDF is zero, and the prior is flat or tuned.
	NoiseVar float64
	// UnknownNoise makes NoiseVar a guess that is worth NoiseDF observations.
	UnknownNoise bool
	// NoiseDF of zero gives the reference prior 1/σ².
	NoiseDF float64
	// Intercept adds b, which has a flat prior and is the last coefficient.
	Intercept bool
	// Tuning learns the scale of Σ from the data.
	Tuning Tuning
	// Form forces one of the two ways to compute the posterior.
	Form Form
}

// Default returns a model that needs no choices and ignores the units of the data: a standardized
// prior of learned scale, unknown noise, and an intercept.
func Default() Model {
	return Model{PriorCov: Standardized(1), UnknownNoise: true, Intercept: true, Tuning: TuneScale}
}

// Form is a way to compute the posterior. Both give the same answers.
type Form int

const (
	// AutoForm takes the Woodbury form when there are more features than rows. If rounding defeats
	// the form that it took, it tries the other.
	AutoForm Form = iota
	// PrecisionForm factors the p×p matrix Σ⁻¹ + HᵀH/σ², where H holds the rows of x.
	PrecisionForm
	// WoodburyForm factors the N×N matrix σ²I + HΣHᵀ.
	WoodburyForm
)

// String returns the name of the form.
func (f Form) String() string {
	if f < AutoForm || f > WoodburyForm {
		return fmt.Sprintf("Form(%d)", int(f))
	}
	return [...]string{"auto", "precision", "Woodbury"}[f]
}

// Fit returns the posterior given the rows of x and the responses y. Weights are precisions: nil
// is all ones, and a zero drops its row.
//
// For N rows and p features it takes O(Np·min(N, p)) time. Every figure in the result has eight
// correct digits; where that cannot be had, the error is [ErrIllConditioned]. The one exception is
// unknown noise in data that fit exactly, which is given as the least that rounding allows.
func (m Model) Fit(x mat.Matrix, y, weights []float64) (*Posterior, error) {
	rows, err := data.NewRows(x, y, weights)
	if err != nil {
		return nil, err
	}
	return m.fit(data.FromRows(rows))
}

func (m Model) fit(src *data.Source) (*Posterior, error) {
	if err := m.check(src.Features); err != nil {
		return nil, err
	}
	if m.Tuning == TuneRelevance {
		return m.fitRelevant(src)
	}
	return climb(m, src, func(by method) (*Posterior, error) { return m.fitBy(src, by) })
}

// method is a form in an arithmetic.
type method struct {
	form    Form
	arith   linalg.Arithmetic
	aligned bool // a dense prior has been refactored to suit the data
}

// climb tries ever costlier methods until one keeps its digits: the smaller form in float64, the
// same in double-double, and then the other form.
func climb[T any](m Model, src *data.Source, try func(method) (T, error)) (result T, err error) {
	form, other, err := m.forms(src)
	if err != nil {
		return result, err
	}
	if result, err = try(method{form: form, arith: linalg.Float64}); errors.Is(err, ErrIllConditioned) {
		result, err = try(method{form: form, arith: linalg.DoubleDouble})
	}
	if errors.Is(err, ErrIllConditioned) && other != AutoForm {
		if result, otherErr := try(method{form: other, arith: linalg.DoubleDouble}); otherErr == nil {
			return result, nil
		}
	}
	return result, err
}

// forms returns the form to take, and the one to fall back on if there is any.
func (m Model) forms(src *data.Source) (form, other Form, err error) {
	n, p := int(src.Count), src.Features
	flat := m.PriorCov.cov.Kind == prior.Flat
	if src.Rows != nil {
		if err := m.checkCount(src.Count, p); err != nil {
			return 0, 0, err
		}
	}
	switch {
	case m.Form == WoodburyForm && flat:
		return 0, 0, fault.New(ErrValue, "the Woodbury form needs a prior of finite variance; leave Form at AutoForm")
	case m.Form == WoodburyForm && src.Rows == nil:
		return 0, 0, fault.New(ErrValue, "the Woodbury form needs the rows, which a Summary does not keep; leave Form at AutoForm")
	case m.Form != AutoForm:
		form = m.Form
	case flat || src.Rows == nil:
		form = PrecisionForm
	case p > n:
		form, other = WoodburyForm, PrecisionForm
	default:
		form, other = PrecisionForm, WoodburyForm
	}
	const affordable = 2048 // the side of a matrix that is worth trying whatever the other's size
	if larger := max(n, p); larger > max(affordable, 2*min(n, p)) || larger > fault.MaxSide {
		other = AutoForm
	}
	if form == WoodburyForm {
		return form, other, fault.Square(n, "the Woodbury form", "use fewer rows, or the precision form with fewer features")
	}
	return form, other, fault.Square(p, "the precision form", "use fewer features, or the Woodbury form with fewer rows")
}

// fitBy fits by one method, and judges the result.
func (m Model) fitBy(src *data.Source, by method) (*Posterior, error) {
	post, err := m.reduce(src, by)
	if err != nil {
		return nil, err
	}
	if m.Tuning != TuneNone {
		if err := post.tune(m.Tuning, nil, src.Rows); err != nil {
			return nil, err
		}
	}
	if err := post.checkRange(); err != nil {
		return nil, err
	}
	post.form.factorize()
	flaw := post.adopt(post.form.solve(by.arith))
	if f, ok := post.form.(*precision); ok && src.Rows != nil && (flaw == cancelling || post.exact) {
		flaw = post.adopt(f.refine(src.Rows, post.solution))
	}
	if flaw == collinear && by.form == PrecisionForm && by.arith.Precise() && !by.aligned && m.align(&post.totals) {
		by.aligned = true
		return m.fitBy(src, by)
	}
	if flaw != sound {
		return nil, post.explain(flaw)
	}
	if m.Tuning != TuneNone {
		if err := post.settleScale(); err != nil {
			return nil, err
		}
	}
	return post, nil
}

// reduce returns a posterior whose form holds the products of the data, not yet factored.
func (m Model) reduce(src *data.Source, by method) (*Posterior, error) {
	post := &Posterior{asked: m.Form, marginals: new(marginals)}
	if by.form == WoodburyForm {
		contrasts, err := src.Rows.Contrasts(by.arith, m.Intercept)
		if err == nil {
			err = post.pose(m, by.arith, contrasts.Totals)
		}
		if err != nil {
			return nil, err
		}
		post.form = newWoodbury(&post.problem, contrasts)
		return post, nil
	}
	scatter, err := src.Scatter(by.arith, m.Intercept)
	if err == nil {
		err = post.pose(m, by.arith, scatter.Totals)
	}
	if err != nil {
		return nil, err
	}
	form := newPrecision(&post.problem, scatter.Matrix)
	post.form = &form
	return post, nil
}
