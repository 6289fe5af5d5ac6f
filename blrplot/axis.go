package blrplot

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

const (
	// finestSpan is the narrowest axis, relative to its values: 64 units of roundoff.
	finestSpan = 0x1p-46
	// smallestSpan keeps the step between ticks clear of underflow.
	smallestSpan = 1e-300
	// flatMargin is the room on each side of values that are all the same, relative to them.
	flatMargin = 0.05
	// mostSteps between ticks. Steps of 1, 2 and 5 then give at least two.
	mostSteps = 6
	// longestDecimal is the most characters in a label that is always written without an exponent.
	longestDecimal = 8
)

func flat(lo, hi float64) bool {
	return hi-lo <= max(finestSpan*max(math.Abs(lo), math.Abs(hi)), smallestSpan)
}

// widen gives room to an axis whose values are all the same. gonum/plot adds ±1, which is lost on 1e17.
func widen(axis *plot.Axis) {
	if axis.Min > axis.Max || !flat(axis.Min, axis.Max) {
		return
	}
	margin := flatMargin * math.Abs(axis.Max)
	if margin <= smallestSpan {
		margin = 1
	}
	axis.Min, axis.Max = axis.Min-margin, axis.Max+margin
}

// roundTicks marks the multiples of a round step, so that an axis that crosses zero shows it.
// gonum/plot's own ticks may step over zero, and give close large values the same label.
type roundTicks struct{}

func (roundTicks) Ticks(lo, hi float64) (ticks []plot.Tick) {
	if flat(lo, hi) {
		return []plot.Tick{{Value: lo, Label: strconv.FormatFloat(lo, 'g', -1, 64)}}
	}
	digit, exponent := roundUp(hi/mostSteps - lo/mostSteps)
	step := float64(digit) * math.Pow10(exponent)
	for k := int64(math.Floor(lo / step)); k <= int64(math.Ceil(hi/step)); k++ {
		// Parsing gives 0.3 where a product gives 0.30000000000000004.
		value, err := strconv.ParseFloat(fmt.Sprintf("%de%d", k*digit, exponent), 64)
		if err == nil && lo <= value && value <= hi {
			ticks = append(ticks, plot.Tick{Value: value})
		}
	}
	labelTicks(ticks, max(0, -exponent))
	return ticks
}

// roundUp returns the least number digit × 10^exponent that reaches v, with a digit of 1, 2 or 5.
func roundUp(v float64) (digit int64, exponent int) {
	exponent = int(math.Floor(math.Log10(v)))
	for _, digit := range []int64{1, 2, 5} {
		if float64(digit)*math.Pow10(exponent) >= v {
			return digit, exponent
		}
	}
	return 1, exponent + 1
}

// labelTicks writes all the values as decimals, or all with exponents if that is much shorter.
func labelTicks(ticks []plot.Tick, decimals int) {
	write := func(format byte, precision int) (longest int) {
		for i, tick := range ticks {
			ticks[i].Label = strconv.FormatFloat(tick.Value, format, precision, 64)
			longest = max(longest, len(ticks[i].Label))
		}
		return longest
	}
	short := write('g', -1)
	if write('f', decimals) > max(short, longestDecimal) {
		write('g', -1)
	}
}
