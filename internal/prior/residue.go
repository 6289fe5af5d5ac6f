package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
)

const (
	// The rounding of numbers from a thousandth to a million lies between these.
	leastResidue, usualResidue = 1e-20, 1e-9
	// Larger rounding must be that of a column in the table, or a sensor's counts over a power of two
	// would pass for it. Past this, the numbers it came from could not hold their hundredths.
	mostResidue = 1e-3
)

// residues returns those of the tiny columns that are zero but for rounding. Their size cannot tell
// them from measurements in small units, but how they came about leaves a mark. A difference of
// equal numbers has few bits. The sine of whole half turns stands beside a cosine of ±1.
func residues(s data.Spread, tiny []column) []column {
	if len(tiny) == 0 {
		return nil
	}
	widest := slices.Max(s.Squares) / s.Weight.Hi
	if widest <= usualResidue { // no column varies by far more than rounding, so the caller has scaled them all
		return nil
	}
	most := max(usualResidue, constantSpread*math.Sqrt(widest))
	tiny = slices.DeleteFunc(tiny, func(c column) bool { return c.square < leastResidue*leastResidue || c.square > most*most })
	if len(tiny) == 0 {
		return nil
	}
	coarse := s.Coarse(indices(tiny))
	return slices.DeleteFunc(tiny, func(c column) bool {
		return !coarse[c.index] && (c.square > usualResidue*usualResidue || !sineOfHalfTurns(s, c))
	})
}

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
