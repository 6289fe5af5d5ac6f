package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
)

const (
	// A column is constant if its sd is at most this share of its mean, which is a few roundings.
	constantSpread = 1e-15
	// indicatorVariance is that of a fair coin. Every indicator is taken to have it, so that levels
	// share one prior variance however rare they are.
	indicatorVariance = 0.25
	// leastVariance is the smallest that can be divided by.
	leastVariance = 1 / accuracy.MaxSquare
)

// Constant reports whether feature j is constant, or constant but for rounding.
func Constant(s *data.Totals, j int) bool {
	noise := constantSpread * s.Mean.Hi[j]
	return s.Squares[j]+s.Roundoff[j] <= s.Weight.Hi*noise*noise
}

// column is the weighted mean, variance and mean square of a feature.
type column struct {
	index                  int32
	mean, variance, square float64
}

func columnOf(s *data.Totals, j int) column {
	mean, variance := s.Mean.Hi[j], s.Squares[j]/s.Weight.Hi
	return column{int32(j), mean, variance, variance + mean*mean}
}

// indicator reports whether c, if never negative, is zeros and ones.
func (c column) indicator() bool { return math.Abs(c.square-c.mean) <= accuracy.Promise*c.mean }

func indices(columns []column) []int32 {
	list := make([]int32, len(columns))
	for k, c := range columns {
		list[k] = c.index
	}
	return list
}

// Faint is a local column, with the logarithm of its divisor over its own variance.
type Faint struct {
	Column   int32
	LogRatio float64
}

// standardize returns the reciprocal of the divisor of each column in [from, to), as the doc comment
// of blr.Standardized gives them. It appends the local columns to faint.
func standardize(s data.Spread, from, to int, centred bool, faint *[]Faint) ([]float64, error) {
	variances := make([]float64, to-from)
	var indicators, bounded, lost []column
	for j := from; j < to; j++ {
		c := columnOf(s.Totals, j)
		if Constant(s.Totals, j) {
			if math.Abs(c.mean) < math.Sqrt(math.Sqrt(accuracy.MaxSquare)) { // beyond it, the variance is as good as zero
				variances[j-from] = 1 / (indicatorVariance * max(1, c.mean*c.mean))
			}
			continue
		}
		divisor := c.variance
		if !centred {
			divisor = c.square
		}
		switch {
		case divisor < leastVariance && s.Roundoff[j] <= accuracy.MinSquare:
			lost = append(lost, c) // unless it proves to be local
		case s.Roundoff[j] <= accuracy.Tolerance*divisor*s.Weight.Hi && divisor >= leastVariance && divisor <= accuracy.MaxSquare:
			variances[j-from] = 1 / divisor
		default:
			return nil, lostSpread(j)
		}
		if c.indicator() {
			indicators = append(indicators, c)
		} else if c.square < c.mean {
			bounded = append(bounded, c)
		}
	}
	for _, c := range neverNegative(s, indicators) {
		variances[int(c.index)-from] = 1 / indicatorVariance
	}
	local, divisor := localColumns(s, bounded)
	for _, c := range local {
		variances[int(c.index)-from] = 1 / divisor
		*faint = append(*faint, Faint{c.index, math.Log(divisor / max(c.variance, leastVariance))})
	}
	for _, c := range lost {
		if variances[int(c.index)-from] == 0 {
			return nil, lostSpread(int(c.index))
		}
	}
	return variances, nil
}

// neverNegative deletes the columns that have been.
func neverNegative(s data.Spread, columns []column) []column {
	if len(columns) == 0 {
		return nil
	}
	negative := s.Negative(indices(columns))
	return slices.DeleteFunc(columns, func(c column) bool { return negative[c.index] })
}

func lostSpread(j int) error {
	return &fault.Columns{Indices: []int{j}, Err: fault.New(fault.ErrIllConditioned, "Standardized needs the spread of column %d of x, which is lost to rounding or beyond float64; change its units, or drop it", j)}
}
