package blr

// Between the live values and the plain records of package format, which docs/encoding.md describes.

import (
	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/storage"
)

// impossible is the error for a record whose parts make no sense together.
func impossible(what string) error {
	return fault.New(ErrEncoding, "the %s is impossible; the data are damaged", what)
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (c Covariance) MarshalBinary() ([]byte, error) {
	if c.cov.Err != nil {
		return nil, c.cov.Err
	}
	return new(c.cov.Record()).Encode()
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (c *Covariance) UnmarshalBinary(data []byte) error {
	var r format.Covariance
	if err := r.Decode(data); err != nil {
		return err
	}
	cov := prior.Load(&r)
	if cov.Err != nil {
		return impossible("covariance")
	}
	c.cov = cov
	return nil
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (c Correlation) MarshalBinary() ([]byte, error) {
	if c.err != nil {
		return nil, c.err
	}
	return new(c.record()).Encode()
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (c *Correlation) UnmarshalBinary(data []byte) error {
	var r format.Correlation
	if err := r.Decode(data); err != nil {
		return err
	}
	loaded := loadCorrelation(&r)
	if loaded.err != nil {
		return impossible("correlation")
	}
	*c = loaded
	return nil
}

func (c *Correlation) record() format.Correlation {
	if c.full != nil {
		return format.Correlation{Matrix: c.full.matrix}
	}
	return format.Correlation{Tuned: c.tuned, Phi: c.phi}
}

func loadCorrelation(r *format.Correlation) Correlation {
	switch {
	case r.Matrix.Rows > 0:
		r.Matrix.Mirror()
		return correlated(r.Matrix)
	case r.Tuned:
		return TunedSerial()
	}
	return Serial(r.Phi)
}

func (m *Model) record() format.Model {
	return format.Model{
		NoiseVar: m.NoiseVar, NoiseDF: m.NoiseDF, UnknownNoise: m.UnknownNoise, Intercept: m.Intercept,
		Form: int(m.Form), Tuning: int(m.Tuning), PriorMean: m.PriorMean, PriorCov: m.PriorCov.cov.Record(), NoiseCorr: m.NoiseCorr.record(),
	}
}

func loadModel(r *format.Model) Model {
	return Model{
		NoiseVar: r.NoiseVar, NoiseDF: r.NoiseDF, UnknownNoise: r.UnknownNoise, Intercept: r.Intercept,
		Form: Form(r.Form), Tuning: Tuning(r.Tuning), PriorMean: r.PriorMean, PriorCov: Covariance{prior.Load(&r.PriorCov)}, NoiseCorr: loadCorrelation(&r.NoiseCorr),
	}
}

// MarshalBinary implements [encoding.BinaryMarshaler]. The training rows can be recovered from
// the encoding of a posterior in the Woodbury form, so guard it as you would them.
func (p Posterior) MarshalBinary() ([]byte, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	r, n := p.result, p.result.Features()
	a := linalg.DoubleDouble.Borrow()
	defer a.Release()
	t, y, mean := &r.Totals, &r.Response, a.Vector(n+1)
	joined := func(features []float64, response float64) []float64 {
		return append(append(a.Floats(n + 1)[:0], features...), response)
	}
	mean.CopyFrom(t.Mean)
	mean.Set(n, y.Mean)
	record := &format.Posterior{
		Features: n, Model: p.model.record(), Precise: r.Arith.Precise(), Count: t.Count, LogWeight: t.LogWeight, Weight: t.Weight,
		Mean: mean, Squares: joined(t.Squares[:n], y.Squares), Roundoff: joined(t.Roundoff[:n], y.Roundoff),
		Ridge: r.Ridge, PenalizedRSS: r.PenalizedRSS, Scales: r.L.Scales, Theta: r.Theta, Relevant: p.relevant,
		LastRow: p.end.row, Gap: p.end.gap, RelErrBound: r.Form.Base().RelErrBound,
	}
	r.Form.Save(record)
	return record.Encode()
}

func (f *precision) Save(r *format.Posterior) { f.r.Save(r) }

func (f *woodbury) Save(r *format.Posterior) {
	r.Woodbury, r.Factor = true, f.r.Matrix
	f.z.Save(r)
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. It replaces p, which must not be in use.
func (p *Posterior) UnmarshalBinary(encoded []byte) error {
	var r format.Posterior
	if err := r.Decode(encoded); err != nil {
		return err
	}
	m, n := loadModel(&r.Model), r.Features
	if m.check(n) != nil || m.adapts(n) || m.NoiseCorr.tuned || r.LastRow != nil && !(r.LastRow[n+1] > 0) {
		return impossible("model")
	}
	totals := data.Totals{
		Count: r.Count, LogWeight: r.LogWeight, Weight: r.Weight, Centred: m.Intercept,
		Mean: r.Mean.Slice(0, n), Squares: r.Squares[:n], Roundoff: r.Roundoff[:n],
	}
	problem, _ := fit.NewProblem(m.prior(), r.Arithmetic(), &totals, data.Spread{}) // only standardizing can fail
	// These are known more finely than the model's variances tell.
	if problem.Ridge = r.Ridge; r.Scales.Len() > 0 {
		problem.L.Scales = r.Scales
	}
	if !problem.Determined() || problem.CheckRange() != nil || !(r.RelErrBound <= accuracy.Tolerance) {
		return impossible("problem")
	}
	factor := loadFactor(&r, problem)
	if factor == nil {
		return impossible("factor")
	}
	y := data.Response{Mean: r.Mean.At(n), Squares: r.Squares[n], Roundoff: r.Roundoff[n]}
	result := fit.NewResult(factor, y, fit.Solution{Theta: r.Theta, PenalizedRSS: r.PenalizedRSS})
	if !result.Finite() {
		return impossible("solution")
	}
	*p = *newPosterior(&result, m, r.Relevant, seriesEnd{r.LastRow, r.Gap})
	return nil
}

// loadFactor returns nil if the record makes no sense.
func loadFactor(r *format.Posterior, p *fit.Problem) fit.Factor {
	base := fit.Factorization{Problem: p, Health: accuracy.Health{RelErrBound: r.RelErrBound}}
	if !r.Woodbury {
		if cholesky, ok := storage.LoadCholesky(r, &p.Totals, &p.L); ok {
			return &precision{Factorization: base, r: cholesky}
		}
		return nil
	}
	design, ok := storage.LoadDesign(r, &p.L)
	if !ok || !r.Factor.PositiveDiagonal() || len(p.L.Flat) > min(r.Factor.Rows, r.Features-1) {
		return nil
	}
	if f := newWoodbury(p.Arith, base, design.Scaled(p.Arith, &p.L), linalg.Factor{Matrix: r.Factor}); f.flat.RelErrBound <= accuracy.Resolution {
		return f
	}
	return nil
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (s Summary) MarshalBinary() ([]byte, error) { return new(s.sums.Record()).Encode() }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Summary) UnmarshalBinary(encoded []byte) error {
	var r format.Summary
	err := r.Decode(encoded)
	if err == nil {
		s.sums = data.LoadSummary(&r)
	}
	return err
}

// MarshalBinary implements [encoding.BinaryMarshaler]. The encoding includes the model, and a
// window's rows. The next Predict or Rand refactors, as that of a restored stream does, so that
// the two go on alike to the last bit.
func (s Stream) MarshalBinary() ([]byte, error) {
	if s.state == nil {
		return nil, errNoStream
	}
	r := &format.Stream{Model: s.model.record()}
	sums, resolved := s.state.Save(r)
	if r.Summary = sums.Record(); resolved != nil {
		m := s.model
		m.PriorCov.cov, m.NoiseVar, m.Tuning = resolved.Cov, resolved.Noise.Var, TuneNone
		r.Resolved = new(m.record())
	}
	return r.Encode()
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Stream) UnmarshalBinary(encoded []byte) error {
	var r format.Stream
	if err := r.Decode(encoded); err != nil {
		return err
	}
	m, n := loadModel(&r.Model), r.Summary.Features
	if m.checkRowless(n) != nil {
		return impossible("model")
	}
	var resolved *fit.Prior
	if r.Resolved != nil {
		tuned := loadModel(r.Resolved)
		if tuned.checkRowless(n) != nil || tuned.adapts(n) {
			return impossible("tuned model")
		}
		resolved = tuned.prior()
	}
	loaded := m.streamFrom(data.LoadSummary(&r.Summary), r.Capacity)
	if !loaded.state.Load(&r, resolved) {
		return impossible("window")
	}
	*s = *loaded
	return nil
}
