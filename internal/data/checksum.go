package data

import "math"

// Checksums tell exactly when removals have left a column constant, as when the last row of a rare
// category leaves a window. The sums cannot: their roundoff might be hiding a small real spread.
type Checksums struct {
	Rows    uint64   // added and not removed, however discounted
	Columns []uint64 // Σ hash(v) over those rows, for x and y
}

// hash is part of the binary format, and docs/encoding.md specifies it. That of zero is zero.
func hash(v float64) uint64 {
	h := math.Float64bits(v + 0) // −0 is 0
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

// count adds a row times over, which is 1 or −1.
func (c *Checksums) count(x []float64, y float64, times int64) {
	c.Rows += uint64(times)
	sums := c.Columns[:len(x)+1]
	for j, v := range x {
		sums[j] += uint64(times) * hash(v)
	}
	sums[len(x)] += uint64(times) * hash(y)
}

func (c *Checksums) merge(other Checksums) {
	c.Rows += other.Rows
	for j, sum := range other.Columns {
		c.Columns[j] += sum
	}
}

// spoil makes the sums match no constant, in place of a pass over a batch.
func (c *Checksums) spoil() {
	for j := range c.Columns {
		c.Columns[j] = hash(math.NaN())
	}
}

// tally counts a batch into the checksums and the marks.
func (s *Summary) tally(r *Rows) {
	r.eachNonZeros(func(i int, index []int32, values []float64) {
		for k, j := range index {
			s.Checksums.Columns[j] += hash(values[k])
			negative, fine := marksOf(values[k])
			s.Negatives[j] += negative
			s.Fine[j] += fine
		}
		s.Checksums.Rows++
		s.Checksums.Columns[r.X.Cols] += hash(r.Y.Hi[i])
	})
}

// cleanConstants makes the sums of each constant column exact again.
func (s *Summary) cleanConstants() {
	one, share := s.Features()+1, s.Weight().Inv()
	for j, sum := range s.Checksums.Columns {
		if s.Roundoff[j] == 0 {
			continue
		}
		value := 0.0
		if sum != 0 {
			value = s.Origin.At(j).Add(s.Sums.At(j, one).Mul(share)).Hi
		}
		if sum != s.Checksums.Rows*hash(value) {
			continue
		}
		if s.makeConstant(j, value); s.Fading.Steps > 0 {
			s.restartFading(j)
		}
	}
}
