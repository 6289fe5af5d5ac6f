package data

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Spread describes each feature as the caller gave it: about its mean, before any correlation was
// taken out, and with nothing forgotten.
type Spread struct {
	*Totals
	source *Source
	// The scatter of those features, if a form has it to hand, and whether it is about their mean.
	scatter   linalg.Matrix
	aboutMean bool
}

// totals makes a pass for the mean and the sum of squares of each feature.
func (r *Rows) totals() (Totals, error) {
	a, p := linalg.Float64, r.X.Cols
	if r.split != nil {
		dense, err := r.denseRows().totals()
		if err != nil {
			return dense, err
		}
		return r.sparseTotals(precise, &dense)
	}
	origin := r.typicalOrigin(a)
	sums := r.Sweep(a, origin.Slice(0, p), 2*p+1, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		w := r.WeightsFrom(scratch, first, d.Rows)
		for power := 0; power < 2 && p > 0; power++ {
			sum.Slice(power*p, power*p+p).Column().AddTProduct(1, d, w.Column())
			d.Flat().Mul(d.Flat())
		}
		sum.Set(2*p, sum.At(2*p).Add(w.Dot(linalg.Ones(d.Rows))))
	})
	t := Totals{Count: float64(r.Count), Weight: sums.At(2 * p), Centred: true, Mean: precise.Vector(p), Squares: make([]float64, p)}
	t.Roundoff = a.Copy(sums.Slice(p, 2*p)).Hi
	for j := 0; j < p && r.Count > 0; j++ {
		offset := sums.At(j).Div(t.Weight)
		t.Mean.Set(j, offset.Add(dd.Of(origin.Hi[j])))
		t.Squares[j] = math.Abs(sums.At(p + j).Sub(offset.Mul(sums.At(j))).Hi)
	}
	return t, r.roundoff(a, t.Roundoff, origin.Hi)
}
