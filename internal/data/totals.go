package data

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Totals is what a posterior needs to know about its rows, in either form.
// Its vectors have an element for each feature and then one for the response.
type Totals struct {
	Count     float64 // rows of positive weight
	LogWeight float64 // Σ log w over them
	Weight    dd.Float
	Centred   bool
	Mean      linalg.Vector // double-double; zero unless Centred
	Squares   []float64     // Σ w(v − mean)²
	// Dust bounds the rounding: a sum of products of columns i and j is off by about
	// √(Dust[i]·Dust[j]). It is zero only for a column that equals its Mean throughout.
	Dust []float64
}

// Features returns the number of features.
func (t *Totals) Features() int { return max(0, t.Mean.Len()-1) }

// Varying returns the number of features that are not constant.
func (t *Totals) Varying() (n int) {
	for _, dust := range t.Dust[:t.Features()] {
		if dust > 0 {
			n++
		}
	}
	return n
}

// MeanX returns the mean of the features.
func (t *Totals) MeanX() linalg.Vector { return t.Mean.Slice(0, t.Features()) }

// Centre returns MeanX for work in the arithmetic a. In float64 it drops the low parts, and a pass
// over the data with them, unless some feature's mean is large beside its spread.
func (t *Totals) Centre(a linalg.Arithmetic) linalg.Vector {
	mean := t.MeanX()
	for j, m := range mean.Hi {
		if a.Precise() || mean.At(j).Lo != 0 && m*m*t.Weight.Hi > 64*t.Squares[j] {
			return mean
		}
	}
	return linalg.Of(mean.Hi)
}

// MeanY returns the mean of the response.
func (t *Totals) MeanY() dd.Float { return t.Mean.At(t.Features()) }
