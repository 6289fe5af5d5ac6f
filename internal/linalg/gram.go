package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
)

// broadSide is the side beyond which cores always share each block of rows. Below it they may
// take their own rows, which is faster, but needs a sum for each.
const broadSide = 1100

// Gram returns BᵀB for a depth × side matrix B that is never held whole. Fill must write the rows
// of B from first on into block, which has at most BlockRows rows; it is called concurrently.
func (a Arithmetic) Gram(depth, side int, fill func(block Matrix, first int)) Matrix {
	return a.sumChunks(depth, side, func(sum Matrix, from, to int) { a.addGram(sum, from, to, fill) })
}

// sumChunks has add sum the depth in chunks, and sums the chunks in double-double, so that the
// rounding does not grow with the depth.
func (a Arithmetic) sumChunks(depth, side int, add func(sum Matrix, from, to int)) Matrix {
	total := a.Matrix(side, side)
	work := total.cost(float64(depth) * float64(side+32) * float64(side+32) / 2)
	chunks := 1 + (depth-1)/(32*BlockRows)
	if side <= broadSide && work >= parallel.Worthwhile {
		// A chunk must be deep enough to repay its fold, and an even number keeps cores level.
		chunks = max(chunks+chunks%2, min(16, depth/max(512, 4*side))&^1)
	}
	if chunks <= 1 || depth < 4*side {
		add(total, 0, depth)
		return total
	}
	if side > broadSide {
		work = 0
	}
	scratch := DoubleDouble.Borrow()
	defer scratch.Release()
	sum, row := scratch.Matrix(side, side), scratch.Vector(side)
	type part struct {
		Matrix
		memory Arithmetic
	}
	parallel.Reduce(depth, (depth+chunks-1)/chunks, work, func(from, to int) part {
		memory := a.Borrow()
		p := part{memory.Matrix(side, side), memory}
		add(p.Matrix, from, to)
		return p
	}, func(p part) {
		for i := range side {
			row.CopyFrom(p.Upper(i))
			sum.Upper(i).Add(dd.Of(1), row)
		}
		p.memory.Release()
	})
	for i := range side {
		total.Upper(i).CopyFrom(sum.Upper(i))
	}
	return total
}

func (a Arithmetic) addGram(sum Matrix, from, to int, fill func(block Matrix, first int)) {
	scratch := a.Borrow()
	defer scratch.Release()
	step := stripDepth
	if sum.Cols > 256 {
		step = BlockRows
	}
	buffer := scratch.Matrix(min(step, to-from), sum.Cols)
	for first := from; first < to; first += step {
		rows := buffer.View(0, 0, min(step, to-first), sum.Cols)
		if sum.Cols > 256 {
			fillShared(rows, first, fill)
		} else {
			fill(rows, first)
		}
		sum.AddSymmetric(1, rows, rows)
	}
}

func fillShared(rows Matrix, first int, fill func(block Matrix, first int)) {
	parallel.Blocks(rows.Rows, 32, rows.cost(32*float64(rows.Rows*rows.Cols)), func(from, to int) {
		fill(rows.View(from, 0, to-from, rows.Cols), first+from)
	})
}
