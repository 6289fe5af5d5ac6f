package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
)

// The rounding of numbers from a thousandth to a million lies between these.
const leastResidue, residueSize = 1e-20, 1e-9

// residues returns those of the tiny columns that are zero but for rounding. Their size cannot tell
// them from measurements in small units, but how they came about leaves a mark. A difference of
// equal numbers has few bits. The sine of whole half turns stands beside a cosine of ±1.
func residues(s data.Spread, tiny []column) []column {
	tiny = slices.DeleteFunc(tiny, func(c column) bool { return c.square < leastResidue*leastResidue })
	if len(tiny) == 0 || !anyOrdinary(s.Totals) {
		return nil
	}
	coarse := s.Coarse(indices(tiny))
	return slices.DeleteFunc(tiny, func(c column) bool { return !coarse[c.index] && !sineOfHalfTurns(s, c) })
}

// anyOrdinary reports whether some column varies by far more than rounding. If none does, the caller
// has scaled them all.
func anyOrdinary(s *data.Totals) bool { return slices.Max(s.Squares) > residueSize*s.Weight.Hi }

func sineOfHalfTurns(s data.Spread, c column) bool {
	for _, j := range []int32{c.index - 1, c.index + 1} {
		if j < 0 || int(j) >= s.Features() || Constant(s.Totals, int(j)) {
			continue
		}
		if math.Abs(columnOf(s.Totals, int(j)).square-1) <= accuracy.Promise && s.Coarse([]int32{j})[j] {
			return c.skewed() && s.Negative([]int32{c.index})[c.index]
		}
	}
	return false
}
