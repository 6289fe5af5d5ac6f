package data

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Totals is what a posterior needs to know about its features, in either form.
type Totals struct {
	Count     float64 // rows of positive weight
	LogWeight float64 // Σ log w over them
	Weight    dd.Float
	Centred   bool
	Mean      linalg.Vector // double-double; zero unless Centred
	Squares   []float64     // Σ w(x − mean)²
	// Roundoff is as package accuracy defines it. It is zero only for a column that equals its
	// Mean throughout.
	Roundoff []float64
}

// Response is the same for one response, with its products.
type Response struct {
	Mean              dd.Float
	Squares, Roundoff float64
	// Vector is Hᵀy for the precision form, and the contrasts of y for the Woodbury form.
	Vector linalg.Vector
	Total  dd.Float // yᵀy
}

// Features returns the number of features.
func (t *Totals) Features() int { return t.Mean.Len() }

// Varying returns the number of features that are not constant.
func (t *Totals) Varying() (n int) {
	for _, roundoff := range t.Roundoff {
		if roundoff > 0 {
			n++
		}
	}
	return n
}

// Centre returns Mean for work in the arithmetic a. In float64 it drops the low parts, and a pass
// over the data with them, unless some feature's mean is large beside its spread.
func (t *Totals) Centre(a linalg.Arithmetic) linalg.Vector {
	const mostOffset = 8 * 8 // a mean of this many sds, squared, rounds within the arithmetic's Unit
	for j, m := range t.Mean.Hi {
		if a.Precise() || t.Mean.At(j).Lo != 0 && m*m*t.Weight.Hi > mostOffset*t.Squares[j] {
			return t.Mean
		}
	}
	return linalg.Of(t.Mean.Hi)
}

// Welford describes the step by which a row of weight w joins rows of weight before, or leaves them
// if w is negative. The mean moves by share times the row's difference from it, and the sum of
// squares by gain times that difference squared.
func Welford(before, w dd.Float) (share, gain dd.Float) {
	after := before.Add(w)
	return w.Div(after), w.Mul(before.Div(after))
}
