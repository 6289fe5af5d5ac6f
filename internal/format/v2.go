package format

// The layouts of version 2. Each either writes a record or fills it in, so the two cannot disagree.

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/wire"
)

// length codes the length of something that follows.
func length(c *wire.Codec, n, most int) int {
	wire.Int(c, &n, most)
	return n
}

// present codes whether something follows.
func present(c *wire.Codec, is bool) bool { return c.Bool(&is) }

func (v *Covariance) v2(c *wire.Codec) { v.layout(c, blocks) }

func (v *Covariance) layout(c *wire.Codec, lastKind uint8) {
	wire.Int(c, &v.Kind, lastKind)
	if c.Size(&v.Scale); v.Kind == diagonal || v.Kind == dense {
		c.Sizes(&v.Variances, length(c, len(v.Variances), fault.MaxElements))
	}
	switch n := len(v.Variances); v.Kind {
	case dense:
		c.Size(&v.Truncation, &v.Condition)
		c.Indices(&v.Pivots, n)
		c.Matrix(&v.L, linalg.DoubleDouble, n, n)
		if c.Bool(&v.IsPrecision); present(c, v.Given.Rows > 0) {
			c.Upper(&v.Given, linalg.Float64, n)
		}
	case blocks:
		for k := range length(c, len(v.Blocks), fault.MaxElements) {
			if !c.OK() {
				return
			}
			if c.Reading {
				v.Blocks = append(v.Blocks, Block{})
			}
			b := &v.Blocks[k]
			c.Text(&b.Name)
			wire.Int(c, &b.Columns, fault.MaxElements)
			b.Cov.layout(c, blocks-1)
		}
	}
}

func (r *Correlation) v2(c *wire.Codec) {
	c.Bool(&r.Tuned)
	c.Float(&r.Phi)
	if side := length(c, r.Matrix.Rows, fault.MaxSide); side > 0 {
		c.Upper(&r.Matrix, linalg.Float64, side)
	}
}

func (m *Model) v2(c *wire.Codec, n int) {
	c.Size(&m.NoiseVar, &m.NoiseDF)
	c.Bool(&m.UnknownNoise)
	c.Bool(&m.Intercept)
	wire.Int(c, &m.Form, 2)
	wire.Int(c, &m.Tuning, 3)
	if present(c, m.PriorMean != nil) {
		c.Floats(&m.PriorMean, n)
	}
	m.PriorCov.v2(c)
	m.NoiseCorr.v2(c)
}

// Arithmetic returns that of the fit.
func (p *Posterior) Arithmetic() linalg.Arithmetic {
	if p.Precise {
		return linalg.DoubleDouble
	}
	return linalg.Float64
}

func (p *Posterior) v2(c *wire.Codec) {
	if wire.Int(c, &p.Features, fault.MaxElements); !c.Require(p.Features > 0, "number of features") {
		return
	}
	n := p.Features
	p.Model.v2(c, n)
	c.Bool(&p.Precise)
	if c.Size(&p.Count); present(c, !math.IsNaN(p.LogWeight)) {
		c.Float(&p.LogWeight)
	} else {
		p.LogWeight = math.NaN()
	}
	c.Pair(&p.Weight)
	c.Vector(&p.Mean, linalg.DoubleDouble, n+1)
	c.TwoSizes(&p.Squares, &p.Roundoff, n+1)
	c.Pair(&p.Ridge)
	c.Pair(&p.PenalizedRSS)
	a := p.Arithmetic()
	if present(c, p.Scales.Len() > 0) {
		c.Vector(&p.Scales, a, n)
	}
	c.Vector(&p.Theta, a, n)
	c.Indices(&p.Relevant, n)
	if present(c, p.LastRow != nil) {
		c.Floats(&p.LastRow, n+2)
		wire.Int(c, &p.Gap, fault.MaxElements)
	}

	c.Size(&p.RelErrBound)
	side, width := length(c, p.Factor.Rows, fault.MaxSide), n
	c.Upper(&p.Factor, a, side)
	if c.Bool(&p.Woodbury); c.Bool(&p.Sparse) {
		c.Int32s(&p.DenseColumns)
		c.Int32s(&p.NonZeros.Lengths)
		c.Int32s(&p.NonZeros.Index)
		values := linalg.Float64
		if present(c, p.NonZeros.Values.Precise()) {
			values = linalg.DoubleDouble
		}
		c.Vector(&p.NonZeros.Values, values, len(p.NonZeros.Index))
		width = len(p.DenseColumns)
	}
	head := len(p.NonZeros.Lengths)
	if p.Woodbury {
		c.Matrix(&p.Rows, a, side, width)
		c.Sizes(&p.Weights, head)
	} else if p.Sparse {
		c.Int32s(&p.Order)
		c.Vector(&p.Diagonal, a, head)
		if c.Require(head <= len(p.Order), "pattern") {
			c.Upper(&p.Tail, a, len(p.Order)-head)
			c.Matrix(&p.Border, a, len(p.Order), side)
		}
	}
}

func (s *Summary) v2(c *wire.Codec) {
	if wire.Int(c, &s.Features, fault.MaxSide); s.Features == 0 {
		return
	}
	n := s.Features
	c.Size(&s.Count)
	c.Float(&s.LogWeight)
	c.Floats(&s.Origin, n+1)
	c.Upper(&s.Sums, linalg.DoubleDouble, n+2)
	c.Sizes(&s.Roundoff, n+2)
	c.Sizes(&s.BlockRoundoff, n+1)
	c.Sizes(&s.DeferredRoundoff, n+2)
	c.Word(&s.Rows)
	c.Words(&s.Checksums, n+1)
	c.Floats(&s.Negatives, n)
	const slides, someCoarse = 1, 2
	flags := 0
	if s.Slides {
		flags |= slides
	}
	if slices.ContainsFunc(s.Fine, func(count float64) bool { return count != s.Count }) {
		flags |= someCoarse
	}
	if wire.Int(c, &flags, slides|someCoarse); flags&someCoarse != 0 {
		c.Floats(&s.Fine, n)
	} else if c.Reading {
		s.Fine = slices.Repeat([]float64{s.Count}, len(s.Negatives))
	}
	s.Slides = flags&slides != 0
	c.Size(&s.RowWeight, &s.Steps, &s.Gentlest, &s.Trusted, &s.Miscount)
	if count := length(c, len(s.Recent), MostRecent); c.Reading {
		s.Recent = make([]Recent, count)
	}
	for k := range s.Recent {
		r := &s.Recent[k]
		c.Word(&r.Key)
		c.Size(&r.Weight, &r.Nominal, &r.Spared)
	}
	c.Pair(&s.WholeWeight)
	c.Vector(&s.WholeMean, linalg.DoubleDouble, n+1)
	c.Vector(&s.WholeSquares, linalg.DoubleDouble, n+1)
}

func (s *Stream) v2(c *wire.Codec) {
	if s.Summary.v2(c); !c.Require(s.Summary.Features > 0, "number of features") {
		return
	}
	n := s.Summary.Features
	if s.Model.v2(c, n); present(c, s.Resolved != nil) {
		if c.Reading {
			s.Resolved = new(Model)
		}
		s.Resolved.v2(c, n)
	}
	c.Size(&s.Age, &s.Since, &s.Idle)
	if wire.Int(c, &s.Capacity, fault.MaxElements/(n+4)); s.Capacity > 0 {
		c.Floats(&s.Rows, (n+4)*length(c, len(s.Rows)/(n+4), s.Capacity))
		c.Pair(&s.Discount)
		c.Bool(&s.Removed)
		c.Size(&s.FreshWear)
	}
}
