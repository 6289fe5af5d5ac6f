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

// Negative reports for each feature whether it has ever been negative. It may look only at the given ones.
func (s Spread) Negative(columns []int32) []bool {
	if s.source.summary == nil {
		return s.source.Rows.anyWith(negativeBit, columns)
	}
	negative := make([]bool, s.Features())
	for j, count := range s.source.summary.Negatives {
		negative[j] = count > 0
	}
	return negative
}

const (
	negativeBit = 1 << 63
	// A difference of numbers that should be equal has at most coarseBits significant bits.
	coarseBits = 12
	fineBits   = 1<<(52-coarseBits) - 1
	// A sum of such differences is a whole number of their last bits, to within this.
	wholeRounding = 1e-3
)

// Coarse reports for each feature whether all its values have only a few significant bits. It may
// look only at the given ones. A summary can tell from its sums, if its rows weigh alike.
func (s Spread) Coarse(columns []int32) []bool {
	if s.source.summary == nil {
		coarse := s.source.Rows.anyWith(fineBits, columns)
		for _, j := range columns {
			coarse[j] = !coarse[j]
		}
		return coarse
	}
	coarse, rows := make([]bool, s.Features()), s.source.summary.unfadedWeight()
	whole := func(v float64) bool { return math.Abs(v-math.Round(v)) <= wholeRounding }
	for _, j := range columns {
		mean := s.Mean.Hi[j]
		square := s.Squares[j]/s.Weight.Hi + mean*mean
		_, exponent := math.Frexp(math.Sqrt(square))
		bit := math.Ldexp(1, exponent-coarseBits)
		// A larger sum would be whole for want of digits.
		coarse[j] = rows*(1<<(2*coarseBits)) < 1<<52*wholeRounding && whole(rows*mean/bit) && whole(rows*square/bit/bit)
	}
	return coarse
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

func hasAny(bits uint64, v float64) bool { return math.Float64bits(v)&bits != 0 && v != 0 }

// anyWith reports for each column whether a value other than zero has any of these bits set. It
// stops reading a column at the first.
func (r *Rows) anyWith(bits uint64, columns []int32) []bool {
	found, leading := make([]bool, r.X.Cols), &r.X
	if c := r.X.compressed; c != nil {
		for i := range r.X.Rows {
			index, values := c.rest.Row(i)
			for k, j := range index {
				found[j] = found[j] || hasAny(bits, values.Hi[k]) && r.Weight(i) > 0
			}
		}
		leading = &c.leading
	}
	open := make([]int32, 0, len(columns))
	for _, j := range columns {
		if int(j) < leading.Cols {
			open = append(open, j)
		}
	}
	if len(open) == 0 {
		return found
	}
	leading.EachRow(func(i int, row []float64) bool {
		for k := len(open) - 1; k >= 0; k-- {
			if j := open[k]; hasAny(bits, row[j]) && r.Weight(i) > 0 {
				found[j], open[k], open = true, open[len(open)-1], open[:len(open)-1]
			}
		}
		return len(open) > 0
	})
	return found
}
