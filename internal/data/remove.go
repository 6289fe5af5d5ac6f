package data

import (
	"errors"
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// ErrAbsent is the error for the removal of a row that cannot have been added.
var ErrAbsent = fault.New(fault.ErrValue, "the row to remove cannot be among those added: without it a variance would be negative; pass the same x, y and weight as when it was added")

var (
	// ErrUncounted is the error for unknown noise, given rows whose number is not known.
	ErrUncounted = fault.New(fault.ErrValue, "removing a partly forgotten row, among rows of different weights, leaves their number unknown, and so the degrees of freedom; use NewWindow, which keeps count")
	errSpared    = fault.New(fault.ErrValue, "Forget spared this row to keep enough of them, so its discounted weight is not known; use NewWindow, which keeps count")
)

// Removal is how a row comes out.
type Removal struct {
	Weight float64  // that it was added with
	Share  dd.Float // of it that is not yet forgotten
	Doubt  float64  // the relative error of their product
	Last   bool     // no other row remains
	// Guessed is true if only the product is known.
	Guessed bool
	recent  int // one more than its index among the recent rows, if it is there
}

const (
	// The test for an absent row is in float64, and allows this much of each sum for that, and this
	// multiple of its roundoff.
	testRounding, testMargin = 1e-12, 100
	// A discount found by n multiplications, or by math.Pow, is off by up to n times this.
	discountRounding = 0x1p-53
)

// ExactRemoval is the removal of a row whose share is known.
func ExactRemoval(weight float64, share dd.Float) Removal {
	return Removal{Weight: weight, Share: share, Doubt: stepRounding}
}

// removal finds what it can about a row from its discounted weight.
func (s *Summary) removal(x []float64, y, weight float64) (Removal, error) {
	f := &s.Fading
	r, known := ExactRemoval(weight, dd.Of(1)), f.recall(x, y, weight)
	switch {
	case known >= 0:
		r.Weight, r.recent = f.Recent[known].Weight, known+1
		r.Share = dd.Product(weight, f.Recent[known].Spared).Div(dd.Of(r.Weight))
	case f.Steps+f.Trusted == 0 || weight == s.RowWeight:
		return r, nil
	case f.Trusted > 0 && !(s.RowWeight > 0 && weight >= s.RowWeight*f.Trusted*(1-discountRounding*(4+f.Steps))):
		return r, errSpared
	case s.RowWeight == 0:
		// The best guess is that it was added with the mean weight.
		r.Weight, r.Guessed = s.Weight().Hi/s.Count, true
		r.Share = dd.Of(weight).Div(dd.Of(r.Weight))
	case weight > s.RowWeight*(1+sameWeight):
		return r, ErrAbsent
	default:
		r.Weight, r.Share = s.RowWeight, dd.Of(weight).Div(dd.Of(s.RowWeight))
	}
	// The caller's float64 discount cannot quite equal ours, so a trace of the row stays.
	if age := math.Log(r.Share.Hi) / math.Log(f.Gentlest); r.Guessed {
		r.Doubt = discountRounding * (4 + f.Steps)
	} else if weight != r.Weight {
		r.Doubt = discountRounding * (4 + min(f.Steps, max(0, age)))
	}
	return r, nil
}

// CheckRemove reports whether the rest would be the moments of real rows, as far as every pair of
// columns can tell. The row has passed CheckRow.
func (s *Summary) CheckRemove(x []float64, y, weight float64) (Removal, error) {
	if s.empty() {
		return Removal{}, ErrAbsent
	}
	r, err := s.removal(x, y, weight)
	if err != nil {
		return r, err
	}
	weight = r.Weight * r.Share.Hi
	a := precise.Borrow()
	defer a.Release()
	one := len(x) + 1
	v, rest := s.difference(a, x, y).Hi, s.Weight().Sub(dd.Of(weight)).Hi
	all, stride, relative := s.Sums.Hi, s.Sums.Stride, testRounding+testMargin*r.Doubt
	tol := func(j int) float64 {
		return relative*math.Abs(all[j*stride+j]) + testMargin*(s.Roundoff[j]+s.DeferredRoundoff[j])
	}
	without := func(i, j int) float64 { return all[i*stride+j] - weight*v[i]*v[j] }
	if rest < -tol(one) {
		return r, ErrAbsent
	}
	if r.Last = s.last(r, rest <= tol(one)); r.Last {
		for j := range one + 1 {
			if max(math.Abs(without(j, j)), math.Abs(without(j, one))*math.Abs(v[j])) > tol(j)+v[j]*v[j]*tol(one) {
				return r, ErrAbsent
			}
		}
		return r, nil
	}
	if rest <= tol(one) {
		return r, nil // the rest is too light beside this row to be tested
	}
	sums, sds := a.Floats(one), a.Floats(one)
	perRoot, weightTol, gain := 1/math.Sqrt(rest), tol(one)/rest, 1+weight/rest
	for j := range one {
		sums[j] = without(j, one) * perRoot
		spread := without(j, j) - sums[j]*sums[j] + (tol(j)+sums[j]*sums[j]*weightTol)*gain
		if spread < 0 {
			return r, ErrAbsent
		}
		sds[j] = math.Sqrt(spread)
	}
	for i := range one {
		row, scaled := s.Sums.Row(i).Hi[:one], weight*v[i]
		for j := i + 1; j < len(row); j++ {
			if math.Abs(row[j]-scaled*v[j]-sums[i]*sums[j]) > sds[i]*sds[j] {
				return r, ErrAbsent
			}
		}
	}
	return r, nil
}

// last reports whether the removal leaves no row, given whether it leaves no weight.
func (s *Summary) last(r Removal, weightless bool) bool {
	if r.Guessed || !s.Counted() {
		return weightless
	}
	return s.Count-r.Share.Hi <= (testRounding+testMargin*r.Doubt)*s.Count
}

// Remove removes a row that is there.
func (s *Summary) Remove(x []float64, y float64, r Removal) {
	if s.Slides = true; r.Last {
		s.Reset()
		return
	}
	if r.recent > 0 {
		s.Fading.Recent = slices.Delete(s.Fading.Recent, r.recent-1, r.recent)
	}
	if r.Guessed {
		s.Fading.Miscount++
	}
	if r.Doubt > stepRounding {
		s.recentre(0.5) // the trace that stays grows with the row's distance from the origin
	}
	a := linalg.Float64.Borrow()
	defer a.Release()
	before := a.Copy(s.Fading.Squares).Hi
	s.accumulate(x, y, r.Weight, r.Share.Neg(), r.Doubt)
	if s.DeferredRoundoff[len(x)+1] > 0 {
		linalg.Of(s.Roundoff).Add(dd.Of(1), linalg.Of(s.DeferredRoundoff))
		clear(s.DeferredRoundoff)
		clear(s.BlockRoundoff)
	}
	s.cleanConstants()
	const cancelled = 1e-16 // half of a double-double's digits
	if r.Guessed {          // the weight that it came with is not known, so the totals cannot give it back
		s.Fading.Weight = s.Weight()
	}
	for j := 0; s.Fading.Steps > 0 && j <= len(x); j++ {
		if r.Guessed || !(s.Fading.Squares.Hi[j] >= cancelled*before[j]) {
			s.restartFading(j)
		}
	}
}

// Explain returns a fit's error, or a better one if the summary's own rounding is the cause.
func (s *Summary) Explain(err error) error {
	// A fresh summary has lost fewer than eight of its 32 digits. One that has lost over twenty may
	// make any columns look dependent.
	const worn, wornOut = 1e-24, 1e-12
	if err == nil || !s.Slides {
		return err
	}
	j, wear := s.Wear()
	var columns *fault.Columns
	if errors.Is(err, fault.ErrIllConditioned) && wear > worn || errors.As(err, &columns) && wear > wornOut {
		return fault.New(fault.ErrIllConditioned, "the sums for %s hold too much rounding from rows since removed; use NewWindow, which keeps its rows, or start again from those that remain", ColumnName(j, s.Features()))
	}
	return err
}
