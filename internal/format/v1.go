package format

// The reader of version 1, which is frozen. It shares no layout with a later version.

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/wire"
)

func (p *Posterior) v1(c *wire.Codec) {
	if wire.Int(c, &p.Features, fault.MaxElements); !c.Require(p.Features > 0, "number of features") {
		return
	}
	n := p.Features
	p.Model.v1(c, n)
	a := p.problemV1(c, n)
	var intercept dd.Float // this, the noise and its degrees of freedom follow from the rest
	var noise, df float64
	c.Vector(&p.Theta, a, n)
	c.Pair(&intercept)
	c.Pair(&p.PenalizedRSS)
	c.Size(&noise, &df)
	c.Indices(&p.Relevant, n)
	side := n
	if c.Bool(&p.Woodbury) {
		wire.Int(c, &side, fault.MaxSide)
		c.Matrix(&p.Rows, a, side, n)
	}
	c.Size(&p.RelErrBound)
	if c.Upper(&p.Factor, a, side); c.OK() {
		p.migrateV1(a)
	}
}

func (p *Posterior) migrateV1(a linalg.Arithmetic) {
	switch cov := &p.Model.PriorCov; cov.Kind {
	case flat:
		p.Ridge = dd.Of(1) // it was zero, and is now just not applied
	case diagonal:
		// The scales were implied, and the rows were saved already multiplied by them.
		p.Scales = a.Copy(linalg.Of(cov.Variances))
		p.Scales.Sqrt()
		inverse := a.Vector(p.Features)
		for j, scale := range p.Scales.Hi {
			if scale > 0 {
				inverse.Set(j, p.Scales.At(j).Inv())
			}
		}
		for i := range p.Rows.Rows {
			p.Rows.Row(i).Mul(inverse)
		}
	}
}

func (m *Model) v1(c *wire.Codec, n int) {
	c.Size(&m.NoiseVar, &m.NoiseDF)
	c.Bool(&m.UnknownNoise)
	c.Bool(&m.Intercept)
	wire.Int(c, &m.Form, 2)
	if c.Bool(new(bool)) {
		c.Floats(&m.PriorMean, n)
	}
	cov := &m.PriorCov
	wire.Int(c, &cov.Kind, flat)
	if c.Size(&cov.Scale); cov.Kind == diagonal || cov.Kind == dense {
		c.Sizes(&cov.Variances, n)
	}
	if cov.Kind == dense {
		c.Size(&cov.Truncation, &cov.Condition)
		c.Indices(&cov.Pivots, n)
		c.Matrix(&cov.L, linalg.DoubleDouble, n, n)
	}
}

// problemV1 returns the arithmetic of what follows.
func (p *Posterior) problemV1(c *wire.Codec, n int) linalg.Arithmetic {
	c.Bool(&p.Precise)
	c.Size(&p.Count)
	c.Float(&p.LogWeight)
	c.Pair(&p.Weight)
	c.Vector(&p.Mean, linalg.DoubleDouble, n+1)
	c.Sizes(&p.Squares, n+1)
	c.Sizes(&p.Roundoff, n+1)
	c.Pair(&p.Ridge)
	return p.Arithmetic()
}

func (s *Summary) v1(c *wire.Codec) {
	if wire.Int(c, &s.Features, fault.MaxSide); s.Features == 0 {
		return
	}
	n := s.Features
	c.Size(&s.Count)
	c.Float(&s.LogWeight)
	discounted := c.Bool(new(bool))
	c.Floats(&s.Origin, n+1)
	c.Upper(&s.Sums, linalg.DoubleDouble, n+2)
	c.Sizes(&s.Roundoff, n+2)
	c.Sizes(&s.BlockRoundoff, n+1)
	c.Sizes(&s.DeferredRoundoff, n+2)
	c.Word(&s.Rows)
	if c.Words(&s.Checksums, n+1); c.OK() {
		s.migrateV1(discounted)
	}
}

func (s *Summary) migrateV1(discounted bool) {
	const (
		sameWeights = 1e-10 // the mean of the log weights is the log of their mean only if they are equal
		indicator   = 1e-8  // and the mean square is the mean for zeros and ones
		uncounted   = 0x1p60
		// The number of steps was not kept, and the discount of a row was taken to have 14 digits.
		steps = 100
	)
	n := s.Features
	s.Negatives, s.WholeWeight = make([]float64, n), s.Sums.At(n+1, n+1)
	s.Fine = slices.Repeat([]float64{s.Count}, n)
	s.WholeMean, s.WholeSquares = linalg.DoubleDouble.Vector(n+1), linalg.DoubleDouble.Vector(n+1)
	if s.Count == 0 || !(s.WholeWeight.Hi > 0) {
		return
	}
	if mean := s.WholeWeight.Hi / s.Count; math.Abs(s.LogWeight/s.Count-math.Log(mean)) <= sameWeights {
		if s.RowWeight = mean; math.Abs(mean-1) <= sameWeights {
			s.RowWeight = 1
		}
	}
	if discounted {
		s.Steps = steps
	}
	for j := range n + 1 {
		offset := s.Sums.At(j, n+1).Div(s.WholeWeight)
		mean, squares := offset.Add(dd.Of(s.Origin[j])), s.Sums.At(j, j).Sub(offset.Mul(s.Sums.At(j, n+1)))
		s.WholeMean.Set(j, mean)
		s.WholeSquares.Set(j, squares)
		// Signs were not kept. Only an indicator shows itself, and the rest are standardized as they were.
		if j < n && math.Abs(squares.Hi/s.WholeWeight.Hi+mean.Hi*mean.Hi-mean.Hi) > indicator*mean.Hi {
			s.Negatives[j] = uncounted
		}
	}
}

func (s *Stream) v1(c *wire.Codec) {
	if s.Summary.v1(c); !c.Require(s.Summary.Features > 0, "number of features") {
		return
	}
	n := s.Summary.Features
	if s.Model.v1(c, n); !c.Bool(new(bool)) {
		return
	}
	// The factor and its state were saved too. They are checked, and made again when needed.
	var cache Posterior
	a := cache.problemV1(c, n)
	c.Size(&cache.RelErrBound)
	c.Upper(&cache.Factor, a, n)
	c.Vector(&cache.Theta, a, n)
	c.Pair(&cache.PenalizedRSS)
	for range 3 {
		c.Sizes(&cache.Squares, n)
	}
	c.Size(&cache.RelErrBound)
	wire.Int(c, new(int), fault.MaxSide)
}

// These were not saved on their own.
func (*Covariance) v1(c *wire.Codec)  { c.Require(false, "version") }
func (*Correlation) v1(c *wire.Codec) { c.Require(false, "version") }
