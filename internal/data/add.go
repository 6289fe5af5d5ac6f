package data

import (
	"cmp"
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// CheckFeatures reports whether the named argument has the expected number of features.
func CheckFeatures(name string, p, expected int) error {
	if p != expected {
		return fault.New(fault.ErrShape, "%s has %d features, but %d are expected", name, p, expected)
	}
	return nil
}

// CheckValues reports whether a row is finite, and its weight valid.
func CheckValues(x []float64, y, weight float64) error {
	switch {
	case !fault.NonNegative(weight):
		return fault.New(fault.ErrValue, "weight is %v; it must be finite and not negative", weight)
	case !fault.Finite(y):
		return fault.New(fault.ErrValue, "y is %v; it must be finite", y)
	}
	return fault.AllFinite("x", x)
}

// CheckRow reports whether a row can be added or removed.
func (s *Summary) CheckRow(x []float64, y, weight float64) error {
	p := len(x)
	if err := CheckFeatures("x", p, s.Features()); err != nil {
		return err
	}
	origin, sums, step := s.Origin.Hi[:p+1], s.Sums.Hi, s.Sums.Stride+1
	fits := func(j int, size float64) bool {
		return weight >= 0 && weight*size*size+sums[j*step] <= accuracy.MaxSquare
	}
	j := 0 // the first column that does not
	for j < p && fits(j, math.Abs(x[j])+math.Abs(origin[j])) {
		j++
	}
	if j == p && fits(p, math.Abs(y)+math.Abs(origin[p])) {
		if j++; fits(j, 1) {
			return nil
		}
	}
	return cmp.Or(CheckValues(x, y, weight), ColumnRange(j, p))
}

// difference returns [x y 1] − origin, exactly.
func (s *Summary) difference(a linalg.Arithmetic, x []float64, y float64) linalg.Vector {
	p := len(x)
	v := a.Vector(p + 2)
	copy(v.Hi, x)
	v.Hi[p], v.Hi[p+1] = y, 1
	v.Slice(0, p+1).Sub(s.Origin)
	return v
}

// Add adds a row that has passed CheckRow, and whose weight is positive. It counts as the given
// share of a row, which is one unless it has been partly forgotten.
func (s *Summary) Add(x []float64, y, weight float64, share dd.Float) {
	if s.empty() {
		copy(s.Origin.Hi, x)
		s.Origin.Hi[len(x)], s.RowWeight = y, weight
	} else if weight*share.Hi > overwhelming*s.Weight().Hi {
		a := precise.Borrow()
		defer a.Release()
		origin := a.Floats(len(x) + 1)
		origin[copy(origin, x)] = y
		s.moveOrigin(a, origin)
	}
	s.noteWeight(weight)
	if s.remember(x, y, weight); s.Fading.Steps > 0 {
		s.settle(x, y)
	}
	if s.accumulate(x, y, weight, share, stepRounding); s.Fading.Steps > 0 {
		s.followScale(x, nil)
	}
}

// sameWeight is how far weights may differ and count as one, at no cost to the promise. One that is
// found as a mean over discounted rows is no nearer than this.
const sameWeight = accuracy.Tolerance / 10

// noteWeight takes the weight of rows that join those already there.
func (s *Summary) noteWeight(weight float64) {
	if math.Abs(weight-s.RowWeight) > sameWeight*weight || weight == 0 {
		s.RowWeight = 0
	}
}

// accumulate adds a share of a row, or takes it out if that is negative. The product of the weight
// and the share is known to the given relative error.
func (s *Summary) accumulate(x []float64, y, weight float64, share dd.Float, doubt float64) {
	a := precise.Borrow()
	defer a.Release()
	v, sign := s.difference(a, x, y), math.Copysign(1, share.Hi)
	weighted := v
	if w := share.Mul(dd.Of(weight)); w != dd.Of(1) {
		weighted = a.Copy(v)
		weighted.Scale(w)
	}
	s.Sums.Solo().AddOuter(v, weighted)
	roundoff, sums, step := s.Roundoff, s.Sums.Hi, s.Sums.Stride+1
	for j, d := range v.Hi {
		if d != 0 {
			roundoff[j] += stepRounding*math.Abs(sums[j*step]) + doubt*math.Abs(d*weighted.Hi[j]) + stepUnderflow
		}
	}
	for j, negatives, fines := 0, s.Negatives[:len(x)], s.Fine[:len(x)]; j < len(x); j++ {
		negative, fine := marksOf(x[j])
		negatives[j] += sign * negative
		fines[j] += share.Hi * fine
	}
	s.Checksums.count(x, y, int64(sign))
	if s.Count += share.Hi; weight != 1 {
		s.LogWeight += share.Hi * math.Log(weight)
	}
	if s.Fading.Steps > 0 {
		s.Fading.add(a, x, y, sign*weight)
	}
}

// stepUnderflow is the Underflow of one row, so that a million have that of a batch.
const stepUnderflow = accuracy.Underflow / 1e6

// Merge adds the rows of other, which it may alter or keep.
func (s *Summary) Merge(other *Summary) error {
	if other.empty() {
		return nil
	}
	if !s.empty() && other.Weight().Hi > overwhelming*s.Weight().Hi {
		err := other.Merge(s.Clone())
		if err == nil {
			*s = *other
		}
		return err
	}
	if !s.empty() {
		other.moveOrigin(precise, s.Origin.Hi)
	}
	if err := other.checkRange(s); err != nil {
		return err
	}
	if other.Slides = other.Slides || s.Slides; s.empty() {
		*s = *other
		return nil
	}
	s.mergeFading(other)
	s.Count, s.LogWeight, s.Slides = s.Count+other.Count, s.LogWeight+other.LogWeight, other.Slides
	s.noteWeight(other.RowWeight)
	s.Sums.AddUpper(dd.Of(1), other.Sums)
	s.Checksums.merge(other.Checksums)
	// Roundoff adds in full, since batches of one design round alike.
	for _, pair := range [][2][]float64{
		{s.Roundoff, other.Roundoff}, {s.BlockRoundoff, other.BlockRoundoff},
		{s.DeferredRoundoff, other.DeferredRoundoff}, {s.Negatives, other.Negatives}, {s.Fine, other.Fine},
	} {
		linalg.Of(pair[0]).Add(dd.Of(1), linalg.Of(pair[1]))
	}
	s.wear()
	if s.Fading.Steps > 0 {
		means, variances := make([]float64, s.Features()), make([]float64, s.Features())
		for j := range means {
			mean, squares, _ := other.column(j)
			means[j], variances[j] = mean.Hi, squares.Hi/other.Weight().Hi
		}
		s.followScale(means, variances)
	}
	return nil
}

// checkRange reports whether the squares about zero would stay in range beside those of others,
// which may be nil.
func (s *Summary) checkRange(others *Summary) error {
	for j := range s.Roundoff {
		size := s.Sums.At(j, j).Hi
		if others != nil {
			size += others.Sums.At(j, j).Hi
		}
		if j < s.Origin.Len() {
			size += s.Weight().Hi * s.Origin.Hi[j] * s.Origin.Hi[j]
		}
		if !(size <= accuracy.MaxSquare) {
			return ColumnRange(j, s.Features())
		}
	}
	return nil
}
