package blr

// The layouts of format version 1, which docs/encoding.md describes. Saved values must keep
// opening, so a change here needs a new version, with a reader for this one.

import (
	"math"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/wire"
)

const (
	posteriorTag = "blrP"
	summaryTag   = "blrS"
	streamTag    = "blrT"
)

// MarshalBinary implements [encoding.BinaryMarshaler]. The training rows can be recovered from
// the encoding of a posterior in the Woodbury form, so guard it as you would them.
func (p *Posterior) MarshalBinary() ([]byte, error) {
	if p.form == nil {
		return nil, fault.New(ErrValue, "the Posterior is empty; get one from Model.Fit")
	}
	return wire.Encode(posteriorTag, p.layout)
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. It replaces p, which must not be in use.
func (p *Posterior) UnmarshalBinary(data []byte) error {
	read := &Posterior{marginals: new(marginals)}
	err := wire.Decode(posteriorTag, data, read.layout)
	if err == nil {
		*p = *read
	}
	return err
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (s Summary) MarshalBinary() ([]byte, error) { return wire.Encode(summaryTag, s.layout) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Summary) UnmarshalBinary(data []byte) error {
	var read Summary
	err := wire.Decode(summaryTag, data, read.layout)
	if err == nil {
		*s = read
	}
	return err
}

// MarshalBinary implements [encoding.BinaryMarshaler]. The encoding includes the model.
func (s *Stream) MarshalBinary() ([]byte, error) {
	if s.tracker == nil {
		return nil, errNoStream
	}
	if s.tracker.state == factored {
		_, _ = s.current() // leaves a factor that is known to be sound, or none
	}
	return wire.Encode(streamTag, s.layout)
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Stream) UnmarshalBinary(data []byte) error {
	read := Stream{tracker: newTracker()}
	err := wire.Decode(streamTag, data, read.layout)
	if err == nil {
		*s = read
	}
	return err
}

func (p *Posterior) layout(c *wire.Codec) {
	n, wide := p.features(), p.Form() == WoodburyForm
	wire.Int(c, &n, math.MaxInt32-2)
	if !c.Require(n > 0, "number of features") {
		return
	}
	var m Model
	if !c.Reading {
		m = p.Model()
	}
	m.layout(c, n)
	a := layoutProblem(c, &p.problem, &m, n)
	c.Vector(&p.theta, a, n)
	c.Pair(&p.level)
	c.Pair(&p.penalty)
	c.Size(&p.variance, &p.df)
	c.Indices(&p.relevant, n)
	if c.Bool(&wide); c.Reading {
		if p.asked, p.form = m.Form, (&precision{problem: &p.problem}); wide {
			p.form = &woodbury{problem: &p.problem}
		}
	}
	side := n
	if f, ok := p.form.(*woodbury); ok {
		side = f.z.Rows
		wire.Int(c, &side, fault.MaxSide)
		c.Matrix(&f.z, a, side, n)
		c.Require(p.ridge.Hi > 0, "ridge")
	}
	p.form.factored().layout(c, a, side)
}

func (m *Model) layout(c *wire.Codec, n int) {
	c.Size(&m.NoiseVar, &m.NoiseDF)
	c.Bool(&m.UnknownNoise)
	c.Bool(&m.Intercept)
	wire.Int(c, &m.Form, WoodburyForm)
	if hasMean := m.PriorMean != nil; c.Bool(&hasMean) {
		c.Floats(&m.PriorMean, n)
	}
	cov := &m.PriorCov.cov
	wire.Int(c, &cov.Kind, prior.Flat)
	c.Size(&cov.Scale)
	switch cov.Kind {
	case prior.Diagonal:
		if c.Sizes(&cov.Variances, n); c.Reading {
			*cov = prior.NewDiagonal(cov.Scale, cov.Variances)
		}
	case prior.Dense:
		if c.Sizes(&cov.Variances, n); c.Reading {
			cov.Root = new(prior.Root)
		}
		c.Size(&cov.Slack, &cov.Condition)
		c.Indices(&cov.Pivots, n)
		c.Matrix(&cov.L, linalg.DoubleDouble, n, n)
	}
	c.Require(m.check(n) == nil, "model")
}

// layoutProblem returns the problem's arithmetic.
func layoutProblem(c *wire.Codec, p *problem, m *Model, n int) linalg.Arithmetic {
	a, t, ridge := linalg.Float64, &p.totals, p.ridge
	if precise := p.arith.Precise(); c.Bool(&precise) {
		a = linalg.DoubleDouble
	}
	c.Size(&t.Count)
	c.Float(&t.LogWeight)
	c.Pair(&t.Weight)
	c.Vector(&t.Mean, linalg.DoubleDouble, n+1)
	c.Sizes(&t.Squares, n+1)
	c.Sizes(&t.Dust, n+1)
	if c.Pair(&ridge); c.Reading && c.OK() {
		t.Centred = m.Intercept
		c.Require(p.pose(*m, a, *t) == nil, "number of rows")
		p.ridge = ridge // a tuned one is known more finely than the model's scale tells
	}
	return a
}

func (f *factorization) layout(c *wire.Codec, a linalg.Arithmetic, side int) {
	c.Size(&f.Amplified)
	c.Upper(&f.factor.Matrix, a, side)
	for k := range f.factor.Rows {
		c.Require(f.factor.At(k, k).Hi > 0, "factor")
	}
}

func (s *Summary) layout(c *wire.Codec) {
	n := 0
	if s.moments != nil {
		n = s.moments.Features()
	}
	if wire.Int(c, &n, fault.MaxSide); n == 0 {
		return
	}
	if c.Reading {
		s.moments = new(data.Moments)
	}
	m := s.moments
	c.Size(&m.Count)
	c.Float(&m.LogWeight)
	c.Bool(&m.Discounted)
	if c.Vector(&m.Origin, linalg.Float64, n+1); c.Reading {
		m.Origin = linalg.DoubleDouble.Copy(m.Origin)
	}
	c.Upper(&m.Sums, linalg.DoubleDouble, n+2)
	c.Sizes(&m.Dust, n+2)
	c.Sizes(&m.Coarse, n+1)
	c.Sizes(&m.Latent, n+2)
	if c.Reading && c.OK() {
		m.Checksums.Columns = make([]uint64, n+1)
	}
	c.Word(&m.Checksums.Rows)
	for j := range m.Checksums.Columns {
		c.Word(&m.Checksums.Columns[j])
	}
}

// layout includes the tracker, so that a restored stream goes on bit for bit as the original would.
func (s *Stream) layout(c *wire.Codec) {
	if s.summary.layout(c); !c.Require(s.summary.moments != nil, "number of features") {
		return
	}
	n, t := s.summary.moments.Features(), s.tracker
	s.model.layout(c, n)
	c.Require(s.model.Form != WoodburyForm, "form")
	if live := t.state != stale; !c.Bool(&live) {
		return
	}
	a, f := layoutProblem(c, &t.post.problem, &s.model, n), &t.form
	f.layout(c, a, n)
	c.Vector(&f.zr, a, n)
	c.Pair(&f.rr)
	c.Sizes(&f.sizes, n)
	c.Sizes(&f.dust, n)
	c.Sizes(&t.assessed, n)
	c.Size(&t.amplified)
	if wire.Int(c, &t.age, fault.MaxSide); c.Reading {
		f.problem, f.unit, t.state = &t.post.problem, trackedUnit(a, n), factored
	}
}
