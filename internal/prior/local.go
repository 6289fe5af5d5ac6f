package prior

// Which columns belong to a basis of splines or bumps.
//
// One that the data barely touch must not be magnified to the size of the rest. On its own it looks
// just like a concentration in small units, which must be. They differ in how they lie among the
// other columns: where a basis function is on, the far ones are off and the near ones are high.
// That is measured by overlaps, E[xⱼxₖ]/(E[xⱼ]E[xₖ]), which no change of units alters.

import (
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/linalg"
)

const (
	// A column is skewed if its squared mean is at most this share of its mean square, as that of an
	// indicator of half the rows is.
	skewedShare = 0.5
	// A basis has unit height, so in some column the typical value that is not zero is at least this.
	tallHeight = 0.05
	// Independent columns have an overlap of one. At offOverlap, one is off where the other is on.
	// Under tailOverlap, yet over the rounding of zero, it is in its tail, as only a bump can be.
	offOverlap, tailOverlap, zeroOverlap = 0.25, 0.1, 1e-9
	// Columns with many zeros sometimes meet one tail by chance, but seldom this many.
	leastTails = 2
	// A column that rests on this many rows shows nothing of its neighbours, nor of its own scale.
	fewRows = 3
	// Where the data span only a bump or two, none is off. But each far one is all but a copy of a
	// nearer, at this cosine and this much fainter. Measurements can be so too, but seldom with a
	// mean as small as copyMean.
	copyCosine, fainter, copyMean = 0.98, 4, 1e-9
	// A whole set of splines sums to one in every row, so its means do to within this.
	unityRounding = 1e-13
	// mostCompared bounds the work, which is its square for each row.
	mostCompared = 256
)

func (c column) skewed() bool {
	return c.mean*c.mean <= skewedShare*c.square || c.variance < leastVariance
}

func (c column) tall() bool { return c.square >= tallHeight*c.mean }

// localColumns takes the columns whose mean square is under their mean. It returns those that are
// local, and the variance that they share.
func localColumns(s data.Spread, columns []column) (local []column, variance float64) {
	if len(columns) > mostCompared {
		columns = slices.DeleteFunc(columns, func(c column) bool { return !c.skewed() })
	}
	possible := func() bool {
		return len(columns) > 1 && slices.ContainsFunc(columns, column.tall) && slices.ContainsFunc(columns, column.skewed)
	}
	if !possible() {
		return nil, 0
	}
	if columns = neverNegative(s, columns); !possible() {
		return nil, 0
	}
	a := linalg.Float64.Borrow()
	defer a.Release()
	isLocal := func(int) bool { return true }
	if len(columns) <= mostCompared {
		overlaps, families := s.Overlaps(a, indices(columns)), families(columns)
		isLocal = func(j int) bool { return confined(j, columns, families, &overlaps, s.Count) }
	} else if !oneLargeBasis(a, s, columns) {
		return nil, 0
	}
	for j, c := range columns {
		member := c.skewed() && (c.variance < leastVariance || isLocal(j))
		if member {
			local = append(local, c)
		}
		if member || c.tall() {
			variance = max(variance, c.variance)
		}
	}
	return local, variance
}

// families numbers each run of columns that sums to one, from 1, and gives 0 to the rest. Such a run
// is a whole basis, which no other column can belong to.
func families(columns []column) []int {
	family := make([]int, len(columns))
	for from := 0; from < len(columns); from++ {
		to, sum := from, 0.0
		for ; to < len(columns) && sum+columns[to].mean <= 1+unityRounding; to++ {
			sum += columns[to].mean
		}
		if sum >= 1-unityRounding {
			for j := from; j < to; j++ {
				family[j] = from + 1
			}
			from = to - 1
		}
	}
	return family
}

// confined reports whether another column of its family is off where column j is on, and not just by
// chance, or else j is a far fainter copy of another.
func confined(j int, columns []column, families []int, all *linalg.Matrix, rows float64) bool {
	overlaps := all.Row(j).Hi
	few := rows <= fewRows*overlaps[j] || overlaps[j] == 0 // its overlap with itself is one over its share of the rows
	anyFamily := columns[j].mean <= unityRounding          // no sum can tell which
	tall, off, high, copied, tails := columns[j].tall(), false, false, false, 0
	for k := range columns {
		c, overlap := &columns[k], overlaps[k]
		if k == j || families[k] != families[j] && !anyFamily || c.variance < leastVariance {
			continue
		}
		if overlap > zeroOverlap && overlap < tailOverlap {
			tails++
		}
		if off = off || overlap <= offOverlap; c.tall() {
			rise := (overlap - 1) * c.mean // of its mean, where column j is on
			tall, high = true, high || rise > 0 && rise*rise >= c.variance
		}
		if own := columns[j].mean; own < copyMean && c.mean >= fainter*own && overlap > 0 {
			copied = copied || overlap*overlap >= copyCosine*copyCosine*overlaps[j]*all.At(k, k).Hi
		}
		if tall && (copied || off && (high || tails >= leastTails || few)) {
			return true
		}
	}
	return false
}

// oneLargeBasis lets a sample speak for columns that are too many to compare. They are a basis if
// most have another that is all but zero where they are on.
func oneLargeBasis(a linalg.Arithmetic, s data.Spread, columns []column) bool {
	const runs, length = 8, 8 // a run holds cubic splines that do not meet, and the runs hold bumps that are far apart
	var sample []int32
	for run := range runs {
		sample = append(sample, indices(columns[run*(len(columns)/runs):][:length])...)
	}
	overlaps, apart := s.Overlaps(a, sample), 0
	for j := range sample {
		if slices.Min(overlaps.Row(j).Hi) < tailOverlap {
			apart++
		}
	}
	return 2*apart >= len(sample)
}
