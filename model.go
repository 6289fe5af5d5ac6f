package blr

import (
	"fmt"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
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
	// NoiseCorr is the correlation of the noise between rows. The zero value is none.
	NoiseCorr Correlation
}

// Default returns a model that needs no choices and ignores the units of the data: a standardized
// prior of learned scale, under which strong features are not shrunk with the rest, unknown noise,
// and an intercept.
func Default() Model {
	return Model{PriorCov: Standardized(1), UnknownNoise: true, Intercept: true, Tuning: TuneRelevance}
}

// Form is a way to compute the posterior. Both give the same answers.
type Form int

const (
	// AutoForm takes the Woodbury form when there are more features than rows, unless sparse rows
	// make the other cheaper. If rounding defeats the form that it took, it tries the other.
	AutoForm Form = iota
	// PrecisionForm factors the p×p matrix Σ⁻¹ + HᵀH/σ², where H holds the rows of x.
	PrecisionForm
	// WoodburyForm factors the N×N matrix σ²I + HΣHᵀ.
	WoodburyForm
)

var formNames = []string{"auto", "precision", "Woodbury"}

// String returns the name of the form.
func (f Form) String() string {
	if f < AutoForm || f > WoodburyForm {
		return fmt.Sprintf("Form(%d)", int(f))
	}
	return formNames[f]
}

// Tuning is a way to learn a factor that multiplies the prior covariance, or one for each of its
// [Blocks] that is not flat. Results are then those of the model with those factors, which
// [Posterior.Model] returns.
type Tuning int

const (
	// TuneNone uses the prior as it is given.
	TuneNone Tuning = iota
	// TuneScale maximises log evidence + log h(1−h) + ½Σ log(sₖ/s). Here s is the prior variance of
	// x·θ, averaged over the centred and weighted rows, sₖ is block k's part of it, and
	// h = s/(s + σ²). Those terms keep the noise and each block's variance from collapsing to zero.
	TuneScale
	// TuneEvidence maximises the evidence, and a block's variance may be zero. With the reference
	// prior on the noise this is REML. Where the maximum lies at zero noise, the error is [ErrImproper].
	TuneEvidence
	// TuneRelevance starts from TuneScale, gives a feature extra variance of its own where that
	// raises the log evidence by more than log p + 2, retunes the shared factors, and repeats.
	// It does not magnify a bump that the data barely touch to fit an outlier under its tail.
	// [Posterior.Relevant] lists those features. Among Blocks it considers the columns of the
	// [Standardized] ones. Under [Full] or [FromPrecision] it is TuneScale.
	TuneRelevance
)

// prior returns the part of the model that the mathematics sees.
func (m *Model) prior() *fit.Prior {
	return &fit.Prior{
		Mean: m.PriorMean, Cov: m.PriorCov.cov, Intercept: m.Intercept,
		Noise: prior.Noise{Var: m.NoiseVar, DF: m.NoiseDF, Unknown: m.UnknownNoise},
	}
}

// check reports whether the model makes sense for p features.
func (m *Model) check(p int) error {
	if err := m.PriorCov.cov.Check(p); err != nil {
		return err
	}
	flat := m.PriorCov.cov.Count(prior.Flat, p) == p
	needsNoise := !m.prior().Noise.Reference() || !flat && m.Tuning == TuneNone
	switch {
	case m.NoiseCorr.err != nil:
		return m.NoiseCorr.err
	case m.PriorMean != nil && len(m.PriorMean) != p:
		return fault.New(ErrShape, "PriorMean has %d elements, but there are %d features; the intercept takes no prior", len(m.PriorMean), p)
	case m.Form < AutoForm || m.Form > WoodburyForm:
		return fault.New(ErrValue, "Form is %d, which names no form", m.Form)
	case m.Tuning < TuneNone || m.Tuning > TuneRelevance:
		return fault.New(ErrValue, "Tuning is %d, which names no tuning", m.Tuning)
	case !fault.NonNegative(m.NoiseDF):
		return fault.New(ErrValue, "NoiseDF is %v; it must be finite and not negative", m.NoiseDF)
	case m.NoiseDF > 0 && !m.UnknownNoise:
		return fault.New(ErrValue, "NoiseDF is %v, but the noise is known; set UnknownNoise", m.NoiseDF)
	case !fault.NonNegative(m.NoiseVar) || m.NoiseVar == 0 && needsNoise:
		return fault.New(ErrValue, "NoiseVar is %v; it must be positive and finite, or start from Default() to learn it", m.NoiseVar)
	case m.Tuning != TuneNone && flat:
		return fault.New(ErrValue, "a flat PriorCov has no scale to tune; set Tuning to TuneNone")
	case m.Form == WoodburyForm && flat:
		return fault.New(ErrValue, "the Woodbury form needs a prior of finite variance; leave Form at AutoForm")
	}
	return fault.AllFinite("PriorMean", m.PriorMean)
}

// checkRowless is check for a summary or a stream, which keeps neither its rows nor their order.
func (m *Model) checkRowless(p int) error {
	switch err := m.check(p); {
	case err != nil:
		return err
	case m.Form == WoodburyForm:
		return fault.New(ErrValue, "the Woodbury form needs the rows, and a Summary or a Stream has only their sums; leave Form at AutoForm")
	case !m.NoiseCorr.independent():
		return fault.New(ErrValue, "NoiseCorr needs the order of the rows, which a Summary or a Stream does not keep; use Model.Fit")
	}
	return nil
}
