package frame

import (
	"math"
	"slices"
)

const (
	// A radix sort of 11-bit digits keeps its counts in the first-level cache.
	digitBits = 11
	// The top three digits leave few values tied, and slices.Sort settles those.
	digits  = 3
	lowBits = 64 - digits*digitBits
	// fewValues is where the radix sort overtakes slices.Sort, by BenchmarkSort.
	fewValues = 1024
)

// Sort sorts numbers that are not NaN, using as many spare. On a million it is several times as fast
// as slices.Sort, which would take most of the time of a fit of smooths.
func Sort(values, spare []float64) {
	if len(values) < fewValues {
		slices.Sort(values)
		return
	}
	const mask = 1<<digitBits - 1
	var counts [digits][mask + 1]int32
	for _, v := range values {
		key := sortKey(v)
		for d := range counts {
			counts[d][key&mask]++
			key >>= digitBits
		}
	}
	from, to := values, spare
	for d := range counts {
		shift, next := uint(d*digitBits)&63, &counts[d]
		if int(next[sortKey(from[0])>>shift&mask]) == len(values) {
			continue // every value has this digit
		}
		var start int32
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, v := range from {
			digit := sortKey(v) >> shift & mask
			to[next[digit]] = v
			next[digit]++
		}
		from, to = to, from
	}
	copy(values, from)
	for start, end := 0, 1; start < len(values); start, end = end, end+1 {
		for key := sortKey(values[start]); end < len(values) && sortKey(values[end]) == key; {
			end++
		}
		if end-start > 1 {
			slices.Sort(values[start:end])
		}
	}
}

// sortKey maps floats to integers that never decrease as they increase.
func sortKey(v float64) uint64 {
	bits := math.Float64bits(v)
	return (bits ^ (uint64(int64(bits)>>63) | 1<<63)) >> lowBits
}
