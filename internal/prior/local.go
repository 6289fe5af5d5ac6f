package prior

// Which columns belong to a basis of splines or bumps.
//
// One that the data barely touch must not be magnified to the size of the rest. On its own it looks
// just like a concentration in small units, which must be. So the columns are judged together: first
// whether they show the signs of a basis, which chance seldom gives to many at once, and then which
// others are tied to those that do.

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

const (
	// A whole set of splines sums to one in every row, so its means do to within this.
	unityRounding = 1e-13
	// The variances of near-infrared spectra span a few thousand times.
	spectrumRange = 1e4
	// A word is in at most rareShare of the rows, and has wordHeight in a normalised text of 10,000.
	// A table of measurements seldom has so many such columns.
	rareShare, wordHeight, leastWords = 0.1, 0.01, 32
	// mostCompared bounds the work, which is its square for each row.
	mostCompared = 256
	// Of more columns than that, these runs speak for all. A run holds cubic splines that do not
	// meet, and the runs hold bumps that are far apart.
	sampledRuns, runLength = 16, 8
)

// localColumns takes the columns that are never negative, and whose mean square is under their mean.
// It returns those that are local, in order, and the variance that they share.
func localColumns(s data.Spread, columns []column) (local []column, variance float64) {
	a := linalg.Float64.Borrow()
	defer a.Release()
	whole, rest := partitions(s, columns)
	if mayBeBasis(whole) && compare(a, s, sample(whole)).splines() {
		local = whole
		for k := range local {
			local[k].share = true
		}
	}
	if mayBeBasis(rest) {
		local = slices.Concat(local, members(a, s, rest), vocabulary(rest))
	}
	slices.SortStableFunc(local, func(a, b column) int { return int(a.index - b.index) })
	local = slices.CompactFunc(local, func(a, b column) bool { return a.index == b.index })
	for _, c := range local {
		variance = max(variance, c.variance)
	}
	for _, c := range rest {
		if c.tall() { // a bump that spans all the data need show no sign
			variance = max(variance, c.variance)
		}
	}
	if variance < leastVariance {
		return nil, 0
	}
	return local, variance
}

// mayBeBasis spares a comparison of columns that are all alike, and so in no danger.
func mayBeBasis(columns []column) bool {
	for k := 1; k < len(columns); k++ {
		if first, c := columns[0], columns[k]; first.skewed() || c.skewed() || c.fainterThan(first) || first.fainterThan(c) {
			return true
		}
	}
	return false
}

// partitions parts the runs of columns that sum to one, to which no other can belong, from the rest.
func partitions(s data.Spread, columns []column) (whole, rest []column) {
	var sum dd.Float // of the columns from there to here
	from := 0
	for to, c := range columns {
		mean := dd.Of(s.PresentMean(c.index))
		if sum.Hi >= 1-unityRounding && sum.Add(mean).Hi > 1+unityRounding {
			whole, from, sum = append(whole, columns[from:to]...), to, dd.Float{}
		}
		for sum = sum.Add(mean); sum.Hi > 1+unityRounding; from++ {
			rest, sum = append(rest, columns[from]), sum.Sub(dd.Of(s.PresentMean(columns[from].index)))
		}
	}
	if sum.Hi >= 1-unityRounding {
		return append(whole, columns[from:]...), rest
	}
	return whole, append(rest, columns[from:]...)
}

func sample(columns []column) (some []column) {
	if len(columns) <= mostCompared {
		return columns
	}
	for run := range sampledRuns {
		some = append(some, columns[run*(len(columns)/sampledRuns):][:runLength]...)
	}
	return some
}

// vocabulary returns the skewed columns of about unit height, if many of them are rare. They are like
// the weights of words in a text, and pool as the indicators of those words would.
func vocabulary(columns []column) (words []column) {
	rare := 0
	for _, c := range columns {
		if c.share = true; c.skewed() && c.height() >= wordHeight {
			if words = append(words, c); c.mean <= rareShare*c.height() {
				rare++
			}
		}
	}
	if rare < max(leastWords, len(columns)/2) {
		return nil
	}
	return words
}

// spectrum reports whether no column is skewed, or far below the rest in variance. The wavelengths of
// a spectrum show the signs of a wide basis, but none is barely touched.
func spectrum(columns []column) bool {
	least, most := math.Inf(1), 0.0
	for _, c := range columns {
		least, most = min(least, c.variance), max(most, c.variance)
	}
	return most < spectrumRange*least && !slices.ContainsFunc(columns, column.skewed)
}

// members returns the columns that are part of a basis.
func members(a linalg.Arithmetic, s data.Spread, columns []column) []column {
	c := compare(a, s, sample(columns))
	found := c.basis()
	if spectrum(found) {
		return nil
	}
	if len(columns) <= mostCompared {
		return found
	}
	// The majority of the sample decides, for the skewed columns and for the others.
	votes := map[bool]int{}
	for _, voter := range c.columns {
		votes[voter.skewed()]--
	}
	for _, voter := range found {
		votes[voter.skewed()] += 2
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return votes[c.skewed()] <= 0 && !c.vanishes() })
}
