package blr

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/tune"
)

// Correlation is the correlation R of the noise, so that rows i and j have the covariance
// σ²·Rᵢⱼ/√(wᵢwⱼ). The zero value is independent noise. It is immutable, and a bad argument to a
// constructor is reported by the fit that uses the result.
//
// A row of zero weight is a missing observation: time passes over it, so the rows on either side
// are as correlated as any others that far apart. That is how to give a series gaps.
type Correlation struct {
	phi   float64
	tuned bool
	full  *fullCorrelation // only if Correlated
	err   error
}

type fullCorrelation struct {
	matrix linalg.Matrix
	factor linalg.Factor
}

// Serial returns Rᵢⱼ = φ^|i−j| in the order of the rows, which is AR(1) noise. It needs |φ| < 1, and
// costs O(N).
func Serial(phi float64) Correlation {
	if !(math.Abs(phi) < 1) {
		return Correlation{err: fault.New(ErrValue, "Serial has φ = %v; it must lie strictly between −1 and 1", phi)}
	}
	return Correlation{phi: phi}
}

// TunedSerial returns [Serial] with the φ that maximises the objective of the model's Tuning, or the
// evidence if it has none. The φ is at most 0.999999 in size, and [Posterior.Model] has it.
func TunedSerial() Correlation { return Correlation{tuned: true} }

// Correlated returns any positive definite R. It is factored once, in O(N³), and a fit then costs
// O(N²p) more.
func Correlated(r mat.Symmetric) Correlation {
	matrix, err := data.ReadSymmetric("the matrix given to Correlated", r)
	if err != nil {
		return Correlation{err: err}
	}
	return correlated(matrix)
}

func correlated(matrix linalg.Matrix) Correlation {
	factor, err := data.FactorCorrelation(linalg.DoubleDouble.Clone(matrix))
	return Correlation{full: &fullCorrelation{linalg.Float64.Clone(matrix), factor}, err: err}
}

// Phi returns the φ of a serial correlation, and zero for any other.
func (c Correlation) Phi() float64 { return c.phi }

func (c *Correlation) independent() bool { return c.phi == 0 && !c.tuned && c.full == nil }

// decorrelate plans the fit of the rows, or of their innovations if the noise is correlated.
func (j *job) decorrelate(rows *data.Rows) (err error) {
	src, c := data.FromRows(rows), &j.NoiseCorr
	if c.independent() {
		return j.plan(src)
	}
	if c.full != nil && c.full.matrix.Rows != rows.X.Rows {
		return fault.New(ErrShape, "NoiseCorr is for %d rows, but x has %d", c.full.matrix.Rows, rows.X.Rows)
	}
	if err := j.prior().CheckCount(src.Count, src.Features); err != nil {
		return err
	}
	if rows.Split(nil); c.tuned {
		if *c, err = j.tunePhi(src); err != nil {
			return err
		}
	}
	if c.full == nil {
		return j.plan(src.Decorrelated(rows.Serial(c.phi), nil))
	}
	if rows, err = rows.Correlated(c.full.matrix, c.full.factor); err != nil {
		return err
	}
	return j.plan(src.Decorrelated(rows, nil))
}

// tunePhi fits at each φ that the search asks for. If none can be fitted, it returns the last error.
func (m Model) tunePhi(src *data.Source) (_ Correlation, err error) {
	m.NoiseCorr, m.Tuning = Correlation{}, []Tuning{TuneNone, TuneScale, TuneEvidence, TuneScale}[m.Tuning]
	rows := src.Rows
	var lagged *data.Lagged
	if !rows.Sparse() && m.Form != WoodburyForm && 2*(src.Features+2) < min(rows.Count, fault.MaxSide) {
		lagged = rows.Lagged()
	}
	fitted := false
	phi := tune.Phi(func(phi float64) float64 {
		post := m.fitLagged(src, lagged, phi)
		if post == nil {
			j := job{Model: m}
			if err = j.plan(src.Decorrelated(rows.Serial(phi), nil)); err == nil {
				post, err = j.run()
			}
		}
		if fitted = fitted || post != nil; post == nil {
			return math.Inf(-1)
		}
		if m.Tuning == TuneScale {
			return post.LogEvidence() + tune.Balance(post.result.Problem)
		}
		return post.LogEvidence()
	})
	if !fitted {
		return Correlation{}, err
	}
	return Serial(phi), nil
}

// fitLagged fits without a pass over the rows, or returns nil if that would not keep its digits.
func (m Model) fitLagged(src *data.Source, lagged *data.Lagged, phi float64) *Posterior {
	if lagged == nil {
		return nil
	}
	moments, err := lagged.Moments(phi)
	if err != nil {
		return nil
	}
	post, _ := (&job{Model: m, src: src.Decorrelated(nil, moments)}).attempt(fit.Method{Arith: linalg.Float64})
	return post
}
