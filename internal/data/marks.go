package data

// What moments cannot show about a column: the signs of its values, and how many bits they have.

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

const (
	negativeBit = 1 << 63
	// A difference of numbers that should be equal has at most coarseBits after its first. A value
	// with more is fine.
	coarseBits = 12
	fineBits   = 1<<(52-coarseBits) - 1
)

// marksOf returns one for a negative value, and one for a fine one, and otherwise zeros. A branch
// would be mispredicted half the time.
func marksOf(v float64) (negative, fine float64) {
	bits := math.Float64bits(v + 0) // −0 is 0
	return float64(int64(bits >> 63)), float64(int64((bits&fineBits + fineBits) >> (52 - coarseBits)))
}

// Negative reports for each feature whether it has ever been negative. It may look only at the given ones.
func (s Spread) Negative(columns []int32) []bool {
	negative := make([]bool, s.Features())
	if summary := s.source.summary; summary != nil {
		for j, count := range summary.Negatives {
			negative[j] = count > 0
		}
		return negative
	}
	for j, bits := range s.source.Rows.union(columns, negativeBit) {
		negative[j] = bits&negativeBit != 0
	}
	return negative
}

// Coarse reports for each of the given features, which must vary, whether none of its values is fine.
func (s Spread) Coarse(columns []int32) []bool {
	coarse, summary := make([]bool, s.Features()), s.source.summary
	if summary == nil {
		bits := s.source.Rows.union(columns, fineBits)
		for _, j := range columns {
			coarse[j] = bits[j]&fineBits == 0
		}
		return coarse
	}
	for _, j := range columns {
		// Fine values that are forgotten still speak for an idle column, since its spread is theirs.
		_, present, _ := summary.column(int(j))
		coarse[j] = summary.Fine[j] <= accuracy.Tolerance*summary.Count*math.Abs(present.Hi/s.Squares[j])
	}
	return coarse
}

// union returns for each given column the bits that are set in its values, in rows that have any
// weight. It stops after the first block if that shows every mask in each of them.
func (r *Rows) union(columns []int32, masks ...uint64) []uint64 {
	bits, dense := make([]uint64, r.X.Cols), &r.X
	if c := r.X.compressed; c != nil {
		for i := range r.X.Rows {
			index, values := c.rest.Row(i)
			for k := 0; k < len(index) && r.Weight(i) > 0; k++ {
				bits[index[k]] |= math.Float64bits(values.Hi[k] + 0)
			}
		}
		dense = &c.leading
	}
	step := dense.BlockRows()
	for _, rows := range [][2]int{{0, step}, {step, dense.Rows}} {
		left, right := dense.Cols, 0
		for _, j := range columns {
			if int(j) < dense.Cols && slices.ContainsFunc(masks, func(mask uint64) bool { return bits[j]&mask == 0 }) {
				left, right = min(left, int(j)), max(right, int(j)+1)
			}
		}
		if n := min(rows[1], dense.Rows) - rows[0]; left < right && n > 0 {
			const blocksPerTask, elementCost = 32, 16 // it is bound by memory
			parallel.Reduce(n, blocksPerTask*step, elementCost*float64(n)*float64(right-left), parallel.Linger, func(from, to int) []float64 {
				return r.unionOf(dense, rows[0]+from, rows[0]+to, left, right)
			}, func(part []float64) {
				for k, v := range part {
					bits[left+k] |= math.Float64bits(v)
				}
			})
		}
	}
	return bits
}

// unionOf is union for the rows [from, to) and the columns [left, right) of x, with the bits held as numbers.
func (r *Rows) unionOf(x *Table, from, to, left, right int) []float64 {
	scratch := linalg.Float64.Borrow()
	defer scratch.Release()
	bits, buffer := make([]float64, right-left), scratch.Matrix(x.BlockRows(), right-left)
	for first := from; first < to; first += buffer.Rows {
		block := x.Read(buffer.Band(0, min(buffer.Rows, to-first)), first, left)
		for start, i := 0, 0; i <= block.Rows; i++ {
			if i < block.Rows && r.Weight(first+i) > 0 {
				continue
			}
			if start < i {
				kernel.Union(bits, block.Hi[start*block.Stride:], block.Stride, i-start)
			}
			start = i + 1
		}
	}
	return bits
}
