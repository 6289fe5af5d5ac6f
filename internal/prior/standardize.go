package prior

import (
	"math"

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
	// A column is local if its squared mean is at most this share of its mean square, as that of an
	// indicator of half the rows is.
	localShare = 0.5
	// Local columns are a basis of unit height, and not just small, if in one the typical value that
	// is not zero is at least this.
	localHeight = 0.05
)

// Constant reports whether feature j is constant, or constant but for rounding.
func Constant(s data.Spread, j int) bool {
	noise := constantSpread * s.Mean.Hi[j]
	return s.Squares[j]+s.Roundoff[j] <= s.Weight.Hi*noise*noise
}

// standardize returns the reciprocal of the divisor of each column in [from, to), as the doc comment
// of blr.Standardized gives them.
func standardize(s data.Spread, from, to int, centred bool) ([]float64, error) {
	variances := make([]float64, to-from)
	var bounded []int32 // the columns that may lie in [0, 1]
	for j := from; j < to; j++ {
		mean := s.Mean.Hi[j]
		if Constant(s, j) {
			if math.Abs(mean) < math.Sqrt(math.Sqrt(accuracy.MaxSquare)) { // beyond it, the variance is as good as zero
				variances[j-from] = 1 / (indicatorVariance * max(1, mean*mean))
			}
			continue
		}
		divisor := s.Squares[j] / s.Weight.Hi
		square := divisor + mean*mean
		if !centred {
			divisor = square
		}
		if variances[j-from] = 1 / divisor; !(s.Roundoff[j] <= accuracy.Tolerance*divisor*s.Weight.Hi && divisor <= accuracy.MaxSquare && divisor >= 1/accuracy.MaxSquare) {
			return nil, &fault.Columns{Indices: []int{j}, Err: fault.New(fault.ErrIllConditioned, "Standardized needs the spread of column %d of x, which is lost to rounding or beyond float64; change its units, or drop it", j)}
		}
		if isIndicator(mean, square) || square < mean && mean*mean <= localShare*square {
			bounded = append(bounded, int32(j))
		}
	}
	if bounded == nil {
		return variances, nil
	}
	negative, local := s.Negative(bounded), bounded[:0]
	var widest, height float64
	for _, j := range bounded {
		mean, variance := s.Mean.Hi[j], s.Squares[j]/s.Weight.Hi
		switch square := variance + mean*mean; {
		case negative[j]:
		case isIndicator(mean, square):
			variances[int(j)-from] = 1 / indicatorVariance
		default:
			local, widest, height = append(local, j), max(widest, variance), max(height, square/mean)
		}
	}
	for k := 0; k < len(local) && len(local) > 1 && height >= localHeight; k++ {
		variances[int(local[k])-from] = 1 / widest
	}
	return variances, nil
}

// isIndicator takes the mean and the mean square, which are equal for zeros and ones.
func isIndicator(mean, square float64) bool {
	return math.Abs(square-mean) <= accuracy.Promise*mean
}
