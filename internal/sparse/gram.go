package sparse

import (
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

const (
	// chunkLength is about how many non-zeros stay in the cache while their products are taken.
	chunkLength = 1 << 19
	// A row of the tail is fetched whole if it has fewer than this many elements for each update.
	sweepShare = 32
	// scalarCost is the multiply-adds of a dense kernel in the time of one scattered one.
	scalarCost = 4 * denseAdvantage
)

// chunk is some rows of X by position, in order, without the columns that have none.
type chunk struct {
	// Each row starts where it does in X, so some elements are unused.
	at      []int32
	values  linalg.Vector
	lengths []int32
	// The elements at position i are runs[starts[i]:starts[i+1]], in order of row.
	starts []int32
	runs   []run
}

// run is the elements [from, to) of a chunk: one element, and the rest of its row.
type run struct {
	from, to int32
	weight   float64
}

// AddGram adds XᵀWX to u, which is double-double, with no more rounding than a allows. Nil weights
// are all ones.
//
// It is Gustavson's method, on a chunk of rows at a time: each row of the result is finished before
// the next, so both it and the chunk stay in the cache. Every sum is in the order of X's rows.
func (u *Upper) AddGram(a linalg.Arithmetic, x *Matrix, weights []float64) {
	side := u.Diagonal.Len() + u.Dense.Rows
	length := max(chunkLength, side)
	var c chunk
	for from := 0; from < x.Rows(); {
		to, _ := slices.BinarySearch(x.Start, x.Start[from]+length)
		to = min(to, x.Rows())
		c.set(new(x.Band(from, to)), u.Position, side, weights, from)
		work := scalarCost * float64(c.starts[side]) * float64(c.starts[side]) / float64(to-from)
		parallel.Blocks(side, 1+side/64, work, func(first, last int) {
			var e entries
			scratch := linalg.DoubleDouble.Borrow()
			defer scratch.Release()
			var sum linalg.Vector
			for i := first; i < last; i++ {
				if a.Precise() || !u.busy(i, &c) {
					u.addRow(i, &c, &e)
					continue
				}
				if sum.Len() == 0 {
					sum = scratch.Vector(u.Dense.Rows)
				}
				u.addBusyRow(i, &c, sum)
			}
		})
		from = to
	}
}

// set takes the rows of x, which start at row first of the weights.
func (c *chunk) set(x *Matrix, position []int32, side int, weights []float64, first int) {
	n, offset := x.Len(), x.Start[0]
	if len(c.at) < n {
		c.at, c.runs, c.values = make([]int32, n+n/8), make([]run, n+n/8), new(x.Value.Column()).Arithmetic().Vector(n+n/8)
	}
	c.lengths, c.starts = append(c.lengths[:0], make([]int32, x.Rows())...), append(c.starts[:0], make([]int32, side+2)...)
	parallel.Blocks(x.Rows(), 1+x.Rows()/16, scalarCost*float64(n), func(from, to int) {
		for i := from; i < to; i++ {
			// A dropped row's products may be off the pattern.
			if start := x.Start[i] - offset; weights == nil || weights[first+i] > 0 {
				index, values := x.Row(i)
				c.lengths[i] = int32(place(c.at[start:], c.values.Slice(start, n), position, index, values))
			}
		}
	})
	for i, length := range c.lengths {
		for _, at := range c.at[x.Start[i]-offset:][:length] {
			c.starts[at+2]++
		}
	}
	for i := range side + 1 {
		c.starts[i+1] += c.starts[i]
	}
	for i, length := range c.lengths {
		r := run{from: int32(x.Start[i] - offset), weight: 1}
		if weights != nil {
			r.weight = weights[first+i]
		}
		for r.to = r.from + length; r.from < r.to; r.from++ {
			next := &c.starts[c.at[r.from]+1]
			c.runs[*next] = r
			*next++
		}
	}
}

// addRow adds the chunk's part of row i.
func (u *Upper) addRow(i int, c *chunk, e *entries) {
	h, runs := u.Diagonal.Len(), c.runs[c.starts[i]:c.starts[i+1]]
	if len(runs) == 0 {
		return
	}
	var index []int32
	var row linalg.Vector
	if i < h {
		index, row = u.row(i)
	} else if row = u.tailRow(i); len(runs)*sweepShare > row.Len()-(i-h) {
		linalg.Prefetch(row.Hi[i-h:])
		linalg.Prefetch(row.Lo()[i-h:])
	}
	var diagonal dd.Float
	for _, r := range runs {
		at, values := c.at[r.from:r.to], c.values.Slice(int(r.from), int(r.to))
		alpha := values.At(0)
		if r.weight != 1 {
			alpha = alpha.Mul(dd.Of(r.weight))
		}
		if diagonal = diagonal.Add(alpha.Mul(values.At(0))); len(at) == 1 {
			continue
		}
		if at, values = at[1:], values.Slice(1, len(at)); i >= h {
			row.AddAt(at, h, alpha, values)
			continue
		}
		e.reserve(linalg.Float64, len(at))
		locate(e.spare, index, at)
		row.AddAt(e.spare[:len(at)], 0, alpha, values)
	}
	u.AddToDiagonal(i, diagonal)
}

// busy reports whether row i is in the tail, and has so many updates that sweeping it is cheap beside them.
func (u *Upper) busy(i int, c *chunk) bool {
	runs, updates := c.runs[c.starts[i]:c.starts[i+1]], 0
	if i < u.Diagonal.Len() || c.values.Precise() {
		return false
	}
	for _, r := range runs[:min(len(runs), linalg.PlainTerms)] {
		updates += int(r.to - r.from - 1)
	}
	return updates*sweepShare/4 > u.Diagonal.Len()+u.Dense.Rows-i
}

// addBusyRow is addRow by way of float64 sums, which it takes in the high parts of a vector of zeros.
func (u *Upper) addBusyRow(i int, c *chunk, sum linalg.Vector) {
	h := u.Diagonal.Len()
	row, part := u.tailRow(i).Slice(i-h, sum.Len()), sum.Slice(i-h, sum.Len())
	linalg.Prefetch(row.Hi)
	linalg.Prefetch(row.Lo())
	for runs := range slices.Chunk(c.runs[c.starts[i]:c.starts[i+1]], linalg.PlainTerms) {
		for _, r := range runs {
			values := c.values.Hi[r.from:r.to]
			alpha := r.weight * values[0]
			for k, at := range c.at[r.from:r.to] {
				part.Hi[int(at)-i] += alpha * values[k]
			}
		}
		row.Add(dd.Of(1), part)
		clear(part.Hi)
	}
}
