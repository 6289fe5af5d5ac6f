package prior

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/linalg"
)

// The limits below part splines and bumps from measurements on simulated designs and real tables.
// docs/priors.md has the rates of error.
const (
	// Independent columns have an overlap of one. At offOverlap, one is off where the other is on.
	// Under tailOverlap, yet over the rounding of zero, it is far in its tail.
	offOverlap, tailOverlap, zeroOverlap = 0.25, 1e-5, 1e-9
	// These correlations make columns tied, opposed, all but copies, and copies.
	tied, opposed, nearCopy, exactCopy = 0.6, -0.9, 0.95, 0.999
	// Columns with many zeros miss each other by chance, but seldom by this many standard errors.
	beyondChance = 1.5
	// Two skews differ if one is this many times the other.
	skewStep = 1.3
	// Measurements are seldom in units that make them fainter than this.
	farHeight = 1e-7
	// A sign must be shown by two columns and this share of them all, since more columns give chance
	// more tries. It takes fewer that are confined, as each of those is beyond chance itself.
	signShare, confinedShare = 1.0 / 8, 1.0 / 16
	// Among measurements, the fainter of two near copies is the more skewed only half the time.
	rungOdds = 3
	// Measurements in mixed units seldom have this many tall columns, and one in this many.
	leastTall = 5
	// Below this skew, an overlap has too few digits left to give a correlation.
	leastSkew = 1e-12
)

// comparison is how some columns lie among each other, by measures that no change of units alters.
type comparison struct {
	columns  []column
	overlaps linalg.Matrix // E[xⱼxₖ]/(E[xⱼ]E[xₖ])
	rows     float64
	scales   []float64 // one over the root of each skew, or zero if that cannot be told
}

func compare(a linalg.Arithmetic, s data.Spread, columns []column) *comparison {
	c := &comparison{columns, s.Overlaps(a, indices(columns)), s.Count, a.Floats(len(columns))}
	for j := range columns {
		if c.skew(j) > leastSkew && !columns[j].vanishes() {
			c.scales[j] = 1 / math.Sqrt(c.skew(j))
		}
	}
	return c
}

func (c *comparison) overlap(j, k int) float64 { return c.overlaps.Hi[j*c.overlaps.Stride+k] }

// skew is the variance over the squared mean.
func (c *comparison) skew(j int) float64 { return c.overlap(j, j) - 1 }

func (c *comparison) correlation(j, k int) float64 {
	return (c.overlap(j, k) - 1) * c.scales[j] * c.scales[k]
}

// splines reports whether columns that sum to one are splines, and not the parts of a mixture.
func (c *comparison) splines() bool {
	for j := range c.columns {
		if c.off(j) > 0 {
			return true
		}
	}
	lower, _ := c.ladder(nil)
	return len(lower) > int(signShare*float64(len(c.columns)-1))
}

// basis returns the columns that show a sign of a basis, if enough do, and those tied to them.
func (c *comparison) basis() (members []column) {
	powers, n := c.powers(), len(c.columns)
	var confined, far, signs []int
	for j := range n {
		if c.confined(j) {
			confined = append(confined, j)
		}
		if !slices.Contains(powers, j) && c.far(j) {
			far = append(far, j)
		}
	}
	enough := func(columns []int, share float64) bool { return float64(len(columns)) >= max(2, share*float64(n)) }
	if enough(confined, confinedShare) {
		signs = confined
	}
	if enough(far, signShare) {
		signs = append(signs, far...)
	}
	if lower, upper := c.ladder(powers); enough(lower, signShare) && enough(upper, signShare) {
		signs = slices.Concat(signs, lower, upper)
	}
	if len(signs) == 0 {
		return nil
	}
	for j, member := range c.spread(signs) {
		if member {
			members = append(members, c.columns[j])
		}
	}
	return members
}

// confined reports whether column j is tall, and gives way to another that is. Columns that never
// meet show nothing, since a measurement split by levels is so too.
func (c *comparison) confined(j int) bool {
	for k := 0; k < len(c.columns) && c.columns[j].tall(); k++ {
		overlap, r := c.overlap(j, k), c.correlation(j, k)
		off := overlap <= offOverlap && -r*math.Sqrt(c.rows) >= beyondChance
		if (off || r <= opposed) && overlap > zeroOverlap && c.columns[k].tall() {
			return true
		}
	}
	return false
}

// far reports whether column j lies far in the tail of another, or is a very faint near copy of one.
func (c *comparison) far(j int) bool {
	own := c.columns[j]
	faint := own.height() < farHeight
	for k, overlap := range c.overlaps.Row(j).Hi {
		if overlap > zeroOverlap && overlap < tailOverlap || faint && c.correlation(j, k) >= nearCopy && own.fainterThan(c.columns[k]) {
			return true
		}
	}
	return own.vanishes()
}

// ladder finds the sign of a basis that is wide beside the data. Its functions are near copies, and
// the further one is, the fainter it is and the more skewed. It returns the fainter and the taller
// columns of such pairs, unless many pairs go the other way.
func (c *comparison) ladder(ignored []int) (lower, upper []int) {
	// The skew of a column that rests on few rows is near its bound, and ranks little. So it is not
	// held against a set with as many tall columns as a basis has.
	rungs, contrary, tall := 0, 0, 0
	for _, own := range c.columns {
		if own.tall() {
			tall++
		}
	}
	manyTall := tall >= max(leastTall, len(c.columns)/leastTall)
	for j := range c.columns {
		for k := range c.columns {
			r := c.correlation(j, k)
			if r < nearCopy || !c.columns[j].fainterThan(c.columns[k]) || slices.Contains(ignored, j) {
				continue
			}
			// Tails are exact copies if they are exponential, or there are few rows. Among more, so are
			// columns that are zero but for the same row, which an overlap of nothing gives away.
			if c.skew(j) > skewStep*c.skew(k) || r >= exactCopy && (c.rows <= fewRows || slices.Min(c.overlaps.Row(j).Hi) > zeroOverlap) {
				rungs, lower, upper = rungs+1, append(lower, j), append(upper, k)
			} else if c.skew(k) > skewStep*c.skew(j) && (!manyTall || !c.columns[k].restsOnFew(c.rows)) {
				contrary++
			}
		}
	}
	if rungs < rungOdds*contrary {
		return nil, nil
	}
	slices.Sort(upper)
	return slices.Compact(lower), slices.Compact(upper)
}

// powers returns the terms of a polynomial, if one column is the square of another. In small units
// they would pass for a ladder, but the mean of each is that of a product of two others.
func (c *comparison) powers() (found []int) {
	means := make([]float64, len(c.columns))
	for j, column := range c.columns {
		means[j] = column.mean
	}
	slices.Sort(means)
	var products []float64
	match := func(j, k int) {
		product := c.overlap(j, k) * c.columns[j].mean * c.columns[k].mean
		if at, _ := slices.BinarySearch(means, product*(1-accuracy.Promise)); at < len(means) && means[at] <= product*(1+accuracy.Promise) {
			products = append(products, means[at])
		}
	}
	for j := range c.columns {
		match(j, j)
	}
	for j := 0; j < len(c.columns) && len(products) > 0; j++ {
		for k := range j {
			match(j, k)
		}
	}
	for j, column := range c.columns {
		if slices.Contains(products, column.mean) {
			found = append(found, j)
		}
	}
	return found
}

// spread marks the given columns, and every column that a chain of correlations ties to one. Given
// that there is a basis, a weak sign is enough to join it, and a weaker one between two members.
func (c *comparison) spread(from []int) (member []bool) {
	member = make([]bool, len(c.columns))
	var join func(k int)
	join = func(k int) {
		if member[k] {
			return
		}
		member[k] = true
		for j := range c.columns {
			if r := math.Abs(c.correlation(k, j)); r >= nearCopy || r >= tied && c.columns[j].skewed() {
				join(j)
			}
		}
	}
	for _, j := range from {
		join(j)
	}
	for j, own := range c.columns {
		if !member[j] && (own.skewed() && 2*c.off(j) >= len(c.columns) || own.vanishes()) {
			join(j)
		}
	}
	for j := slices.Index(member, true); slices.Contains(member[j:], true); j++ {
		if own := c.columns[j]; !member[j] && (own.skewed() && c.off(j) > 0 || own.restsOnFew(c.rows)) {
			join(j)
		}
	}
	return member
}

// off counts the columns that are off where column j is on.
func (c *comparison) off(j int) (count int) {
	for _, overlap := range c.overlaps.Row(j).Hi {
		if overlap <= offOverlap {
			count++
		}
	}
	return count
}
