package data

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// recentre moves the origin to the mean if the rows have drifted so far from it that, in some
// column, less than the given share of the sum of squares is spread and the rest is offset.
func (s *Summary) recentre(share float64) {
	one := s.Features() + 1
	if !s.Weighed(1) {
		return
	}
	perWeight := 1 / s.Weight().Hi
	for j, origin := range s.Origin.Hi {
		row := s.Sums.Hi[j*s.Sums.Stride:]
		if offset := row[one] * perWeight; offset*row[one] > (1-share)*row[j] && origin+offset != origin {
			a := precise.Borrow()
			defer a.Release()
			mean := s.offset(a).Slice(0, one)
			mean.Add(dd.Of(1), s.Origin)
			s.moveOrigin(a, mean.Hi)
			return
		}
	}
}

// wear adds the roundoff of one operation on every sum.
func (s *Summary) wear() {
	all, sums, step := s.Roundoff, s.Sums.Hi, s.Sums.Stride+1
	for j, roundoff := range all {
		square := math.Abs(sums[j*step])
		if all[j] = roundoff + 2*stepRounding*square; all[j] < accuracy.Underflow && (roundoff > 0 || square > 0) {
			all[j] = accuracy.Underflow
		}
	}
}

// Wear returns the column of [x y] whose roundoff is the largest share of its sum of squares about
// its mean, and that share.
func (s *Summary) Wear() (column int, wear float64) {
	for j := range s.Features() + 1 {
		_, squares, roundoff := s.column(j)
		if share := accuracy.Ratio(roundoff-s.BlockRoundoff[j], math.Abs(squares.Hi)); share > wear {
			column, wear = j, share
		}
	}
	return column, wear
}

// Weighed reports whether the roundoff of the total weight is at most that share of it.
func (s *Summary) Weighed(share float64) bool {
	return s.Roundoff[s.Features()+1] <= share*s.Weight().Hi
}

// column returns the mean of column j of [x y], its sum of squares about that, and their roundoff.
func (s *Summary) column(j int) (mean, squares dd.Float, roundoff float64) {
	if s.empty() {
		return mean, squares, 0
	}
	one := s.Features() + 1
	sum := s.Sums.At(j, one)
	offset := sum.Div(s.Weight())
	roundoff = s.Roundoff[j] + s.BlockRoundoff[j] + offset.Hi*s.Roundoff[one]*offset.Hi
	return offset.Add(s.Origin.At(j)), s.Sums.At(j, j).Sub(offset.Mul(sum)), roundoff
}

func (s *Summary) moveOrigin(a linalg.Arithmetic, origin []float64) {
	shift := a.Vector(len(origin) + 1)
	for j, o := range origin {
		shift.Set(j, dd.Sum(s.Origin.Hi[j], -o))
	}
	translate(a, s.Sums.Solo(), shift, s.Roundoff, s.DeferredRoundoff)
	copy(s.Origin.Hi, origin)
	s.wear()
}
