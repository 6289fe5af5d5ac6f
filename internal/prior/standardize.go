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
)

// Constant reports whether feature j is constant, or constant but for rounding.
func Constant(s *data.Totals, j int) bool {
	noise := constantSpread * s.Mean.Hi[j]
	return s.Squares[j]+s.Roundoff[j] <= s.Weight.Hi*noise*noise
}

// Faint is a column whose divisor exceeds its own variance, with what it must repay in log evidence
// to be magnified after all. That rescues a strong effect of a measurement that looks like one.
type Faint struct {
	Column    int32
	Surcharge float64
}

// FindFaint is a binary search for column j.
func FindFaint(list []Faint, j int32) (at int, found bool) {
	return slices.BinarySearchFunc(list, j, func(f Faint, j int32) int { return int(f.Column - j) })
}

// One outlier under a tail could magnify a column, and throw every prediction nearer its peak. So one
// whose variance is this far under its divisor never is, unless it is tall, or is a share that
// rests on more than a few rows.
const faintRatio = 100

func (c column) faint(divisor, rows float64) Faint {
	ratio := divisor / max(c.variance, leastVariance)
	if ratio >= faintRatio && !c.tall() && (!c.share || c.restsOnFew(rows)) {
		ratio = math.Inf(1)
	}
	return Faint{c.index, math.Log(ratio)}
}

// UsualScale foresees the root of what standardize gives a centred column that is not local, from
// its moments alone. For one that does not vary it is zero.
func UsualScale(mean, variance float64) float64 {
	if variance < leastVariance {
		return 0
	}
	if c := (column{mean: mean, square: variance + mean*mean}); c.indicator() {
		variance = indicatorVariance
	}
	return math.Sqrt(1 / variance)
}

// standardize returns the reciprocal of the divisor of each column in [from, to), as the doc comment
// of blr.Standardized gives them. It appends to faint, in order.
func standardize(s data.Spread, from, to int, centred bool, faint *[]Faint) ([]float64, error) {
	variances := make([]float64, to-from)
	var indicators, bounded, tiny, lost []column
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
		if c.square <= mostResidue*mostResidue {
			tiny = append(tiny, c)
		}
		if c.indicator() {
			indicators = append(indicators, c)
		} else if c.square < c.mean {
			bounded = append(bounded, c)
		}
	}
	if !mayBeBasis(bounded) {
		bounded = nil
	}
	if len(indicators)+len(bounded) > 0 {
		negative := s.Negative(append(indices(indicators), indices(bounded)...))
		signed := func(c column) bool { return negative[c.index] }
		indicators, bounded = slices.DeleteFunc(indicators, signed), slices.DeleteFunc(bounded, signed)
	}
	for _, c := range indicators {
		variances[int(c.index)-from] = 1 / indicatorVariance
	}
	local, divisor := localColumns(s, bounded)
	for _, c := range local {
		variances[int(c.index)-from] = 1 / divisor
		*faint = append(*faint, c.faint(divisor, s.Count))
	}
	for _, c := range residues(s, tiny) {
		if at, isLocal := FindFaint(*faint, c.index); !isLocal {
			variances[int(c.index)-from] = 1 / indicatorVariance
			*faint = slices.Insert(*faint, at, Faint{c.index, math.Log(indicatorVariance / c.square)})
		}
	}
	for _, c := range lost {
		if variances[int(c.index)-from] == 0 {
			return nil, lostSpread(int(c.index))
		}
	}
	return variances, nil
}

func lostSpread(j int) error {
	return &fault.Columns{Indices: []int{j}, Err: fault.New(fault.ErrIllConditioned, "Standardized needs the spread of column %d of x, which is lost to rounding or beyond float64; change its units, or drop it", j)}
}
