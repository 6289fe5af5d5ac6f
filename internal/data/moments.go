package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Moments are the sums Σ w·vvᵀ over rows v = [x y 1] − origin.
type Moments struct {
	Count, LogWeight float64
	Discounted       bool          // Count is no longer a whole number of rows
	Origin           linalg.Vector // float64 values, for x and y
	Sums             linalg.Matrix
	Dust             []float64 // as in Totals, for every column of Sums

	// Rounding from blocks that were summed in float64, in moments that are otherwise
	// double-double. While such a block's rows stay, its rounding is small beside the block
	// itself about any origin, and Coarse, its dust about its own mean, is all that counts.
	// Once any row is removed that may not hold, and Latent, its dust about Origin, joins Dust.
	Coarse, Latent []float64

	Checksums Checksums
}

// Scatter is the matrix Σ w·vvᵀ over rows v = [x y] − mean, with its totals.
type Scatter struct {
	Totals
	linalg.Matrix
}

// Moments sums the rows in one pass, about a typical point if they are to be centred.
func (r *Rows) Moments(a linalg.Arithmetic, centred bool) (*Moments, error) {
	p := r.X.Cols
	m := &Moments{Count: float64(r.Count), LogWeight: r.logWeight, Origin: r.origin(a, centred)}
	if centred && r.Weights == nil && r.Count >= 1000 {
		r.moderate(m.Origin.Hi)
	}
	origin, level := m.Origin.Slice(0, p), m.Origin.Hi[p]
	m.Sums = a.Gram(r.X.Rows, p+2, func(block linalg.Matrix, first int) {
		var roots linalg.Vector
		if r.Weights != nil {
			scratch := a.Borrow()
			defer scratch.Release()
			roots = r.WeightsFrom(scratch, first, block.Rows)
			roots.Sqrt()
		}
		r.X.Load(block.View(0, 0, block.Rows, p), first, 0, origin, roots)
		block.SetAffine(p, r.Y[first:first+block.Rows], level, roots)
	})
	m.Dust = a.Diagonal(m.Sums)
	return m, r.dust(a, m.Dust, m.Origin.Hi)
}

// moderate replaces the origin by the median of five rows. Rounding grows with the distance from
// the mean, and one row alone may be an outlier, or have the 1 of an indicator that is mostly 0.
func (r *Rows) moderate(origin []float64) {
	p := r.X.Cols
	sample := linalg.Float64.Matrix(5, p+1)
	for k := range sample.Rows {
		i := int(math.Mod(0.618034*float64(k), 1) * float64(r.Count))
		r.X.CopyRow(sample.Row(k).Hi[:p], i)
		sample.Row(k).Hi[p] = r.Y[i]
	}
	var values [5]float64
	for j := range origin {
		sample.CopyColumn(linalg.Of(values[:]), j)
		slices.Sort(values[:])
		origin[j] = values[2]
	}
}

// Features returns the number of features.
func (m *Moments) Features() int { return m.Origin.Len() - 1 }

// Weight returns the sum of the weights.
func (m *Moments) Weight() dd.Float { return m.Sums.At(m.Sums.Rows-1, m.Sums.Rows-1) }

// own returns the arithmetic of the sums, over the memory of a.
func (m *Moments) own(a linalg.Arithmetic) linalg.Arithmetic {
	if !m.Sums.Precise() {
		return a.With(linalg.Float64)
	}
	return a.With(linalg.DoubleDouble)
}

// offset returns the mean less the origin, followed by a zero.
func (m *Moments) offset(a linalg.Arithmetic) linalg.Vector {
	last := m.Sums.Rows - 1
	offset := a.Vector(last + 1)
	if weight := m.Weight(); weight.Hi > 0 {
		m.Sums.CopyColumn(offset.Slice(0, last), last)
		offset.Scale(weight.Inv())
	}
	return offset
}

// translate turns the sums of rows v into those of rows v + shift.
func translate(a linalg.Arithmetic, sums linalg.Matrix, shift linalg.Vector, dusts ...[]float64) {
	last := sums.Rows - 1
	half := a.SymmetricColumn(sums, last)
	half.Add(half.At(last).Mul(dd.Of(0.5)), shift)
	sums.AddOuter(shift, half)
	sums.AddOuter(half, shift)
	for _, dust := range dusts {
		for j := range dust {
			if s := shift.Hi[j]; s != 0 {
				dust[j] = max(leastDust, dust[j]+s*dust[last]*s)
			}
		}
	}
}

// Scatter returns the scatter about the mean if centred, and otherwise about zero, in the
// arithmetic a.
func (m *Moments) Scatter(a linalg.Arithmetic, centred bool) Scatter {
	p, own := m.Features(), m.own(a)
	s := Scatter{Totals: Totals{
		Count: m.Count, LogWeight: m.LogWeight, Weight: m.Weight(), Centred: centred,
		Mean: a.With(linalg.DoubleDouble).Vector(p + 1), Dust: a.Floats(p + 2),
	}}
	copy(s.Dust, m.Dust)
	var shift linalg.Vector
	if centred {
		shift = m.offset(own)
		for j := range p + 1 {
			s.Mean.Set(j, m.Origin.At(j).Add(shift.At(j)))
		}
		shift.Scale(dd.Of(-1))
	} else {
		shift = own.Vector(p + 2)
		shift.CopyFrom(m.Origin)
	}
	sums := own.CloneUpper(m.Sums)
	translate(own, sums, shift, s.Dust)
	s.Matrix, s.Dust = sums.View(0, 0, p+1, p+1).In(a), s.Dust[:p+1]
	s.Squares = a.Diagonal(s.Matrix)
	for j, square := range s.Squares {
		s.Squares[j] = math.Abs(square) // if it is negative, it is all dust
		if m.Coarse != nil {
			s.Dust[j] += m.Coarse[j]
		}
	}
	return s
}
