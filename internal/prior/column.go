package prior

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
)

const (
	// leastVariance is the smallest that can be divided by.
	leastVariance = 1 / accuracy.MaxSquare
	// A basis has unit height, and most of its functions that the data cover are at least this tall.
	tallHeight = 0.15
	// Two heights differ if one is this many times the other.
	heightStep = 2
	// A column that rests on this many rows shows little of its neighbours, or of its own scale.
	fewRows = 5
)

// column is the weighted mean, variance and mean square of a feature.
type column struct {
	index                  int32
	share                  bool // it may be a rare part of a mixture, or a rare word
	mean, variance, square float64
}

func columnOf(s *data.Totals, j int) column {
	mean, variance := s.Mean.Hi[j], s.Squares[j]/s.Weight.Hi
	return column{index: int32(j), mean: mean, variance: variance, square: variance + mean*mean}
}

// indicator reports whether c, if never negative, is zeros and ones.
func (c *column) indicator() bool { return math.Abs(c.square-c.mean) <= accuracy.Promise*c.mean }

func indices(columns []column) []int32 {
	list := make([]int32, len(columns))
	for k, c := range columns {
		list[k] = c.index
	}
	return list
}

// height is the typical value of a column where it is not zero.
func (c column) height() float64 { return c.square / c.mean }

func (c column) tall() bool                    { return c.height() >= tallHeight }
func (c column) vanishes() bool                { return c.variance < leastVariance }
func (c column) fainterThan(other column) bool { return heightStep*c.height() <= other.height() }

// skewed reports whether the sd is at least the mean, as in an indicator of half the rows or fewer.
func (c column) skewed() bool { return c.variance >= c.mean*c.mean || c.vanishes() }

// restsOnFew counts the rows as an indicator of the same skew would have them.
func (c column) restsOnFew(rows float64) bool { return rows*c.mean <= fewRows*c.height() }
