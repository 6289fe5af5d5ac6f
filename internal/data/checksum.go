package data

import (
	"errors"
	"math"

	"github.com/blr/blr/internal/dd"
)

// Checksums tell exactly when removals have left a column constant, as when the last row of a rare
// category leaves a window. The sums cannot: their dust might be hiding a small real spread.
type Checksums struct {
	Rows    uint64   // added and not removed, however discounted
	Columns []uint64 // Σ hash(v) over those rows, for x and y
}

func hash(v float64) uint64 {
	h := math.Float64bits(v + 0) // −0 is 0
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

// count adds a row times over, which is 1 or −1.
func (c *Checksums) count(x []float64, y float64, times int64) {
	c.Rows += uint64(times)
	for j, v := range x {
		c.Columns[j] += uint64(times) * hash(v)
	}
	c.Columns[len(x)] += uint64(times) * hash(y)
}

func (c *Checksums) merge(other Checksums) {
	c.Rows += other.Rows
	for j, sum := range other.Columns {
		c.Columns[j] += sum
	}
}

// checksums makes a pass over the rows if thorough. Otherwise it returns sums that match nothing.
func (r *Rows) checksums(thorough bool) Checksums {
	c := Checksums{Columns: make([]uint64, r.X.Cols+1)}
	if !thorough {
		for j := range c.Columns {
			c.Columns[j] = hash(math.NaN())
		}
		return c
	}
	_ = r.X.EachRow(func(i int, row []float64) error {
		if r.Weight(i) > 0 {
			c.count(row, r.Y[i], 1)
		}
		return nil
	})
	return c
}

// cleanConstants makes the sums of each constant column exact again.
func (m *Moments) cleanConstants() {
	one, share := m.Features()+1, m.Weight().Inv()
	for j, sum := range m.Checksums.Columns {
		if m.Dust[j] == 0 {
			continue
		}
		value := 0.0
		if sum != 0 {
			if value = m.Origin.At(j).Add(m.Sums.At(j, one).Mul(share)).Hi; sum != m.Checksums.Rows*hash(value) {
				continue
			}
		}
		m.Origin.Hi[j], m.Dust[j] = value, 0
		m.Sums.Upper(j).Clear()
		for i := range j {
			m.Sums.Set(i, j, dd.Float{})
		}
	}
}

// Distinct counts the different rows [x y] among those of positive weight, and stops at most.
func (r *Rows) Distinct(most int) int {
	seen, enough := map[uint64]bool{}, errors.New("enough")
	_ = r.X.EachRow(func(i int, row []float64) error {
		if len(seen) >= most {
			return enough
		}
		key := hash(r.Y[i])
		for _, v := range row {
			key = key*0x100000001b3 + hash(v)
		}
		if r.Weight(i) > 0 {
			seen[key] = true
		}
		return nil
	})
	return len(seen)
}
