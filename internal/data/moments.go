package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Moments are the sums Σ w·vvᵀ over rows v = [x y 1] − origin.
type Moments struct {
	Count, LogWeight float64
	Origin           linalg.Vector // float64 values, for x and y
	Sums             linalg.Matrix
	Roundoff         []float64 // as in Totals, for every column of Sums
}

// Scatter is the matrix Σ w·vvᵀ over rows v = x − mean, with its totals and its response.
type Scatter struct {
	Totals
	Matrix   linalg.Matrix
	Response Response
}

// Moments sums the rows in one pass, about a typical point if they are to be centred.
func (r *Rows) Moments(a linalg.Arithmetic, centred bool) (Moments, error) {
	p := r.X.Cols
	if r.split != nil {
		m := Moments{Origin: precise.Vector(p + 1), Sums: precise.Matrix(p+2, p+2), Roundoff: make([]float64, p+2)}
		if centred {
			origin := r.denseRows().typicalOrigin(linalg.Float64)
			m.Origin.Scatter(r.split.dense, origin)
			m.Origin.Hi[p] = origin.Hi[len(r.split.dense)]
		}
		err := m.addSparse(a, r)
		return m, err
	}
	if centred {
		return r.momentsAbout(a, r.typicalOrigin(a))
	}
	return r.momentsAbout(a, a.Vector(p+1))
}

func (r *Rows) momentsAbout(a linalg.Arithmetic, origin linalg.Vector) (m Moments, _ error) {
	m.Count, m.LogWeight, m.Origin = float64(r.Count), r.logWeight, origin
	const smallSide = 128 // such rows are one block, and Gram's means of sharing them out would only cost
	if side := r.X.Cols + 2; max(r.X.Rows, side) <= smallSide {
		scratch := a.Borrow()
		defer scratch.Release()
		block := scratch.Matrix(r.X.Rows, side)
		r.loadWeighted(a, block, 0, origin)
		m.Sums = a.Matrix(side, side)
		m.Sums.AddSymmetric(1, block, block)
	} else {
		m.Sums = a.Gram(r.X.Rows, side, func(block linalg.Matrix, first int) { r.loadWeighted(a, block, first, origin) })
	}
	m.Roundoff = a.Diagonal(m.Sums)
	return m, r.roundoff(a, m.Roundoff, origin.Hi)
}

// loadWeighted fills a block with √w·([x y 1] − origin).
func (r *Rows) loadWeighted(a linalg.Arithmetic, block linalg.Matrix, first int, origin linalg.Vector) {
	var roots linalg.Vector
	if r.Weights != nil {
		scratch := a.Borrow()
		defer scratch.Release()
		roots = r.WeightsFrom(scratch, first, block.Rows)
		roots.Sqrt()
	}
	r.load(block, first, origin, roots)
}

// load fills a block with [x y 1] − origin, and scales each row.
func (r *Rows) load(block linalg.Matrix, first int, origin, scale linalg.Vector) {
	p, y := r.X.Cols, r.Y.Slice(first, first+block.Rows)
	r.X.Load(block.View(0, 0, block.Rows, p), first, 0, origin.Slice(0, p), scale)
	block.SetAffine(p, y.Hi, origin.Hi[p], scale)
	for i := 0; y.Precise() && i < block.Rows; i++ {
		if block.Precise() {
			block.Set(i, p, y.At(i).Sub(origin.At(p)).Mul(block.At(i, p+1)))
		} else {
			pair := block.Hi[i*block.Stride+p:][:2]
			pair[0] += y.Lo()[i] * pair[1]
		}
	}
}

// Sampled returns the kth of a sample from [0, n), which the golden ratio spreads past any period.
func Sampled(k, n int) int {
	turns := (math.Phi - 1) * float64(k)
	return int((turns - math.Floor(turns)) * float64(n))
}

// typicalOrigin is origin, or for many rows of one weight the median of five. Rounding grows with
// the distance from the mean, and one row alone may be an outlier, or have the 1 of an indicator
// that is mostly 0.
func (r *Rows) typicalOrigin(a linalg.Arithmetic) linalg.Vector {
	const manyRows = 1000 // for fewer, the sample would cost more than the rounding it saves
	origin, p := r.origin(a, true), r.X.Cols
	if r.Weights != nil || r.Count < manyRows {
		return origin
	}
	sample := linalg.Float64.Matrix(5, p+1)
	for k := range sample.Rows {
		i := Sampled(k, r.Count)
		r.X.CopyRow(sample.Row(k).Hi[:p], i)
		sample.Row(k).Hi[p] = r.Y.Hi[i]
	}
	var values [5]float64
	for j := range origin.Hi {
		sample.CopyColumn(linalg.Of(values[:]), j)
		slices.Sort(values[:])
		origin.Hi[j] = values[2]
	}
	return origin
}

// Features returns the number of features.
func (m *Moments) Features() int { return m.Origin.Len() - 1 }

// Weight returns the sum of the weights.
func (m *Moments) Weight() dd.Float { return m.Sums.At(m.Sums.Rows-1, m.Sums.Rows-1) }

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
func translate(a linalg.Arithmetic, sums linalg.Matrix, shift linalg.Vector, roundoffs ...[]float64) {
	last := sums.Rows - 1
	half := a.SymmetricColumn(sums, last)
	half.Add(half.At(last).Mul(dd.Of(0.5)), shift)
	a.AddOuterPair(sums, shift, half)
	for _, roundoff := range roundoffs {
		for j, s := range shift.Hi[:len(roundoff)] {
			if roundoff[j] += s * roundoff[last] * s; s != 0 && roundoff[j] < accuracy.Underflow {
				roundoff[j] = accuracy.Underflow
			}
		}
	}
}

// scatterOfCopy is Scatter, in the memory of a, and leaves the moments alone.
func (m *Moments) scatterOfCopy(a linalg.Arithmetic, centred bool) Scatter {
	c := *m
	c.Sums, c.Roundoff = a.With(m.Sums.Arithmetic()).CloneUpper(m.Sums), a.Floats(len(m.Roundoff))
	copy(c.Roundoff, m.Roundoff)
	return c.Scatter(a, centred)
}

// Scatter turns the moments into the scatter about the mean if centred, and otherwise about zero, in
// the arithmetic a.
func (m *Moments) Scatter(a linalg.Arithmetic, centred bool) Scatter {
	p, own := m.Features(), m.Sums.Arithmetic().Borrow()
	defer own.Release()
	mean, roundoff := a.With(precise).Vector(p+1), m.Roundoff
	var shift linalg.Vector
	if centred {
		shift = m.offset(own)
		for j := range p + 1 {
			mean.Set(j, m.Origin.At(j).Add(shift.At(j)))
		}
		shift.Scale(dd.Of(-1))
	} else {
		shift = own.Vector(p + 2)
		shift.CopyFrom(m.Origin)
	}
	weight := m.Weight()
	translate(own, m.Sums, shift, roundoff)
	sums := m.Sums.View(0, 0, p+1, p+1).In(a)
	squares, products := a.Diagonal(sums), a.Vector(p)
	for j, square := range squares {
		squares[j] = math.Abs(square) // if it is negative, it is all roundoff
	}
	sums.CopyColumn(products, p)
	return Scatter{
		Totals{m.Count, m.LogWeight, weight, centred, mean.Slice(0, p), squares[:p], roundoff[:p]},
		sums.View(0, 0, p, p),
		Response{mean.At(p), squares[p], roundoff[p], products, sums.At(p, p)},
	}
}
