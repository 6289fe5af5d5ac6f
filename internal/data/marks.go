package data

// What moments cannot show about a column: the signs of its values, and how many bits they have.

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
)

const (
	negativeBit = 1 << 63
	// A difference of numbers that should be equal has at most coarseBits after its first. A value
	// with more is fine.
	coarseBits = 12
	fineBits   = 1<<(52-coarseBits) - 1
)

// marksOf returns one for a negative value, and one for a fine one, and otherwise zeros. A branch
// would be mispredicted half the time.
func marksOf(v float64) (negative, fine float64) {
	bits := math.Float64bits(v + 0) // −0 is 0
	return float64(int64(bits >> 63)), float64(int64((bits&fineBits + fineBits) >> (52 - coarseBits)))
}

// Negative reports for each feature whether it has ever been negative. It may look only at the given ones.
func (s Spread) Negative(columns []int32) []bool {
	negative := make([]bool, s.Features())
	if summary := s.source.summary; summary != nil {
		for j, count := range summary.Negatives {
			negative[j] = count > 0
		}
		return negative
	}
	for j, unmet := range s.source.Rows.seek(negativeBit, columns) {
		negative[j] = unmet == 0
	}
	return negative
}

// Coarse reports for each of the given features, which must vary, whether none of its values is fine.
func (s Spread) Coarse(columns []int32) []bool {
	coarse, summary := make([]bool, s.Features()), s.source.summary
	if summary == nil {
		unmet := s.source.Rows.seek(fineBits, columns)
		for _, j := range columns {
			coarse[j] = unmet[j] != 0
		}
		return coarse
	}
	for _, j := range columns {
		// Fine values that are forgotten still speak for an idle column, since its spread is theirs.
		_, present, _ := summary.column(int(j))
		coarse[j] = summary.Fine[j] <= accuracy.Tolerance*summary.Count*math.Abs(present.Hi/s.Squares[j])
	}
	return coarse
}

// seek looks for negativeBit, for any of fineBits, or for both, and returns for each column those
// that no value but zero has. It stops reading a column once it has met all.
func (r *Rows) seek(bits uint64, columns []int32) (unmet []uint64) {
	unmet, leading := make([]uint64, r.X.Cols), &r.X
	for j := range unmet {
		unmet[j] = bits
	}
	meets := func(j int32, v float64) bool { return math.Float64bits(v)&unmet[j] != 0 && v != 0 }
	strike := func(j int32, v float64) {
		negative, fine := marksOf(v)
		unmet[j] &^= uint64(negative)*negativeBit | uint64(fine)*fineBits
	}
	if c := r.X.compressed; c != nil {
		for i := range r.X.Rows {
			index, values := c.rest.Row(i)
			for k, j := range index {
				if meets(j, values.Hi[k]) && r.Weight(i) > 0 {
					strike(j, values.Hi[k])
				}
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
		return unmet
	}
	leading.EachRow(func(i int, row []float64) bool {
		for k := len(open) - 1; k >= 0; k-- {
			if j := open[k]; meets(j, row[j]) && r.Weight(i) > 0 {
				if strike(j, row[j]); unmet[j] == 0 {
					open[k], open = open[len(open)-1], open[:len(open)-1]
				}
			}
		}
		return len(open) > 0
	})
	return unmet
}
