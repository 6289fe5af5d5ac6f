package blr

import (
	"math/rand/v2"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// problem is a Model posed on particular data, in the terms that both forms share.
//
// Centring takes out the intercept, and √w the weights. Write Σ = λLLᵀ, θ = μ + Lu and Z = HL.
// What is left is ridge regression of r = y − Hμ on Z, with ridge ρ = σ²/λ:
//
//	u | y ~ N(A⁻¹Zᵀr, σ²A⁻¹)        A = ρI + ZᵀZ
type problem struct {
	arith     linalg.Arithmetic
	totals    data.Totals
	cov       prior.Cov
	priorMean linalg.Vector // empty if zero
	noise     prior.Noise
	ridge     dd.Float // zero for a flat prior
}

// form is a way to solve a problem. Its methods take their memory from the arithmetic given.
type form interface {
	// factorize factors the form's matrix, at the problem's ridge.
	factorize()
	// solve returns the posterior mean.
	solve(a linalg.Arithmetic) solution
	// variances returns the diagonal of VᵀA⁻¹V, and covariance its upper triangle. Both may destroy V.
	variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector
	covariance(a linalg.Arithmetic, v linalg.Columns) linalg.Matrix
	// apply returns A⁻¹v, and may destroy v.
	apply(a linalg.Arithmetic, v linalg.Vector) linalg.Vector
	// deviation returns a draw from N(0, A⁻¹).
	deviation(a linalg.Arithmetic, src rand.Source) linalg.Vector
	// factored returns the factor and its health.
	factored() *factorization
}

// factorization is a form's matrix, first as a Gram matrix and then as a Cholesky factor.
type factorization struct {
	factor linalg.Factor
	dust   []float64
	accuracy.Health
}

func (f *factorization) factored() *factorization { return f }

// solution is the posterior mean, with what the evidence needs of it.
type solution struct {
	u, theta linalg.Vector
	penalty  dd.Float // ‖r − Zu‖² + ρ‖u‖²
	errors   accuracy.Estimate
}

// check reports whether the model makes sense for p features.
func (m Model) check(p int) error {
	if err := m.PriorCov.cov.Check(p); err != nil {
		return err
	}
	kind := m.PriorCov.cov.Kind
	needsNoise := !m.noise().Reference() || kind != prior.Flat && m.Tuning == TuneNone
	switch {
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
	case m.Tuning != TuneNone && kind == prior.Flat:
		return fault.New(ErrValue, "a flat PriorCov has no scale to tune; set Tuning to TuneNone")
	case m.Tuning == TuneRelevance && kind == prior.Dense:
		return fault.New(ErrValue, "TuneRelevance needs a PriorCov of independent coefficients; use Standardized, Isotropic or Diagonal")
	}
	return fault.AllFinite("PriorMean", m.PriorMean)
}

// align refactors a dense prior to suit the data, and reports whether that changed it.
func (m *Model) align(totals *data.Totals) (changed bool) {
	m.PriorCov.cov, changed = m.PriorCov.cov.Aligned(totals.Squares)
	return changed
}

func (m Model) noise() prior.Noise {
	return prior.Noise{Var: m.NoiseVar, DF: m.NoiseDF, Unknown: m.UnknownNoise}
}

// checkCount reports whether n rows can be enough.
func (m Model) checkCount(n float64, p int) error {
	if needed := neededRows(flatCount(m.PriorCov.cov.Kind, m.Intercept, p), m.noise()); n < needed {
		return tooFewRows(n, needed)
	}
	return nil
}

func neededRows(flat float64, noise prior.Noise) float64 {
	if noise.Reference() {
		return flat + 1
	}
	return flat
}

func tooFewRows(n, needed float64) error {
	rows := "rows"
	if needed == 1 {
		rows = "row"
	}
	return fault.New(ErrImproper, "the model needs at least %v %s of positive weight, and has %.6g: the intercept, each flat coefficient and noise without a prior take one each, as does TuneEvidence", needed, rows, n)
}

func (p *problem) tooFewRows() error {
	return tooFewRows(p.totals.Count, neededRows(flatCount(p.cov.Kind, p.totals.Centred, p.features()), p.noise))
}

// flatCount returns the number of coefficients that have a flat prior.
func flatCount(kind prior.Kind, intercept bool, p int) (n float64) {
	if kind == prior.Flat {
		n = float64(p)
	}
	if intercept {
		n++
	}
	return n
}

// pose sets the problem, with the ridge at its untuned value.
func (p *problem) pose(m Model, a linalg.Arithmetic, totals data.Totals) (err error) {
	*p = problem{arith: a, totals: totals, noise: m.noise()}
	if p.cov, err = m.PriorCov.cov.Resolve(&p.totals); err != nil {
		return err
	}
	if p.cov.Kind != prior.Flat {
		p.ridge = dd.Of(m.NoiseVar).Div(dd.Of(p.cov.Scale))
		if m.PriorMean != nil {
			p.priorMean = a.Copy(linalg.Of(m.PriorMean))
		}
	}
	if !p.determined() {
		return p.tooFewRows()
	}
	return nil
}

// determined reports whether there are rows for the intercept and the noise.
func (p *problem) determined() bool {
	return (!p.totals.Centred || p.totals.Weight.Hi > 0) && (!p.noise.Unknown || p.noise.DF+p.free() > 0)
}

// free returns the number of rows left once each flat coefficient has taken one.
func (p *problem) free() float64 {
	return p.totals.Count - flatCount(p.cov.Kind, p.totals.Centred, p.features())
}

func (p *problem) features() int { return p.totals.Features() }

// coefficients returns θ = μ + Lu.
func (p *problem) coefficients(a linalg.Arithmetic, u linalg.Vector) linalg.Vector {
	theta := p.cov.Colour(a, a.Copy(u))
	if p.priorMean.Len() > 0 {
		theta.Add(dd.Of(1), p.priorMean)
	}
	return theta
}

// responseSize returns the sum of the squares of the terms of r = y − Hμ.
func (p *problem) responseSize() float64 {
	return p.totals.Squares[p.features()] + accuracy.Weighted(p.totals.Squares, p.priorMean.Hi)
}

// normals fills v with standard normal draws.
func normals(v linalg.Vector, src rand.Source) linalg.Vector {
	rng := rand.New(src)
	for i := range v.Hi {
		v.Hi[i] = rng.NormFloat64()
	}
	return v
}
