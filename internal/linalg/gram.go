package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
)

// BenchmarkGram and BenchmarkWide measure these sizes.
const (
	// broadSide is the side beyond which cores always share each block of rows. Below it they may
	// take their own chunks of rows, which is faster, but needs a sum for each.
	broadSide = 1100
	// narrowSide is the side up to which the sum and a block of stripDepth rows stay in the
	// second-level cache. Beyond it, deeper blocks make fewer passes over the sum.
	narrowSide = 256

	// maxChunkDepth is the most rows that are summed in plain arithmetic, which bounds the rounding.
	maxChunkDepth = 32 * BlockRows
	// A chunk repays its fold if it has minChunkDepth rows, and foldDepth for each column.
	minChunkDepth, foldDepth = 512, 4
	// sharedChunks is how many chunks are made for the cores' sake alone.
	sharedChunks = 16
	// fillCost is about how many multiply-adds fit in the time that fill takes for one element.
	fillCost = 2 * memoryCost
)

// blocking is how many rows of B are filled and multiplied at a time.
type blocking struct {
	narrow int // up to narrowSide; beyond it a block has BlockRows
	piece  int // of such a broader block, for each core that helps to fill it
	// leastWork repays sharing the chunks out.
	leastWork float64
	then      parallel.Afterwards
}

// CopyCost is how many times more work it takes to repay sharing out a new copy of x, whose pages
// must then move between cores.
const CopyCost = 3

// Where B's rows are columns in memory, it takes more of them to read at full speed. Such a B is a
// new copy.
var (
	byRows    = blocking{stripDepth, BlockRows / 8, parallel.Worthwhile, parallel.Linger}
	byColumns = blocking{BlockRows, BlockRows / 2, CopyCost * parallel.Worthwhile, parallel.Leave}
)

// Gram returns BᵀB for a depth × side matrix B that is never held whole. Fill must write the rows
// of B from first on into block, which has at most BlockRows rows; it is called concurrently.
func (a Arithmetic) Gram(depth, side int, fill func(block Matrix, first int)) Matrix {
	return a.gram(depth, side, byRows, fill)
}

func (a Arithmetic) gram(depth, side int, sizes blocking, fill func(block Matrix, first int)) Matrix {
	return a.sumChunks(depth, side, sizes, func(sum Matrix, from, to int) { a.addGram(sum, from, to, sizes, fill) })
}

// sumChunks has add sum the depth in chunks, and sums the chunks in double-double if they are
// deep, so that the rounding does not grow with the depth.
func (a Arithmetic) sumChunks(depth, side int, sizes blocking, add func(sum Matrix, from, to int)) Matrix {
	total := a.Matrix(side, side)
	if side > narrowSide && len(total.Hi) < largeArray { // a larger one is mapped already
		prefault(total.Hi)
	}
	work := total.cost(float64(depth) * float64(side+fillCost) * float64(side+fillCost) / 2)
	chunks := 1 + (depth-1)/maxChunkDepth
	if side <= broadSide && work >= sizes.leastWork {
		least := max(minChunkDepth, foldDepth*side)
		if !a.precise && chunks == 1 && side <= narrowSide {
			least /= 2 // the fold is in float64, and in the cache
		}
		// An even number keeps cores level.
		chunks = max(chunks+chunks%2, min(sharedChunks, depth/least+1)&^1)
	}
	if chunks <= 1 || depth < foldDepth*side {
		add(total, 0, depth)
		return total
	}
	if side > broadSide {
		work = 0
	}
	// Each block of a chunk adds a rounding, and so does each chunk that is folded in float64.
	if a.precise || depth <= maxChunkDepth || depth/chunks+chunks*BlockRows <= maxChunkDepth {
		a.foldChunks(total, depth, chunks, work, sizes.then, add)
		return total
	}
	scratch := DoubleDouble.Borrow()
	defer scratch.Release()
	sum := scratch.Matrix(side, side)
	a.foldChunks(sum, depth, chunks, work, sizes.then, add)
	for i := range side {
		total.Upper(i).CopyFrom(sum.Upper(i))
	}
	return total
}

// foldChunks adds the chunks to the sum in order, in its own arithmetic.
func (a Arithmetic) foldChunks(sum Matrix, depth, chunks int, work float64, then parallel.Afterwards, add func(sum Matrix, from, to int)) {
	type part struct {
		Matrix
		memory Arithmetic
	}
	parallel.Reduce(depth, padded((depth+chunks-1)/chunks), work, then, func(from, to int) part {
		if from == 0 { // no fold can come before this one is done
			add(sum.In(a), from, to)
			return part{}
		}
		memory := a.Borrow()
		p := part{memory.Matrix(sum.Rows, sum.Cols), memory}
		add(p.Matrix, from, to)
		return p
	}, func(p part) {
		if p.Rows == 0 {
			return
		}
		defer p.memory.Release()
		if p.Precise() == sum.Precise() {
			sum.AddUpper(dd.Of(1), p.Matrix)
			return
		}
		row := p.memory.With(DoubleDouble).Vector(sum.Cols)
		for i := range sum.Rows {
			row.CopyFrom(p.Upper(i))
			sum.Upper(i).Add(dd.Of(1), row)
		}
	})
}

func (a Arithmetic) addGram(sum Matrix, from, to int, sizes blocking, fill func(block Matrix, first int)) {
	scratch := a.Borrow()
	defer scratch.Release()
	step := sizes.narrow
	if sum.Cols > narrowSide {
		step = BlockRows
	} else if a.precise {
		step = stripDepth // its rows take twice the cache
	}
	buffer := scratch.Unset(min(step, to-from), sum.Cols)
	for first := from; first < to; first += step {
		rows := buffer.View(0, 0, min(step, to-first), sum.Cols)
		if sum.Cols > narrowSide {
			fillShared(rows, first, sizes.piece, fill)
		} else {
			fill(rows, first)
		}
		sum.AddSymmetric(1, rows, rows)
	}
}

func fillShared(rows Matrix, first, piece int, fill func(block Matrix, first int)) {
	parallel.Blocks(rows.Rows, piece, rows.cost(fillCost*float64(rows.Rows*rows.Cols)), func(from, to int) {
		fill(rows.View(from, 0, to-from, rows.Cols), first+from)
	})
}
