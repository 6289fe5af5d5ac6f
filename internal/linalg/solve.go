package linalg

import (
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

// solveCols is how many columns of B are solved together. With panelSide rows they stay in the
// second-level cache.
const solveCols = 4 * stripCols

// SolveT replaces B by R⁻ᵀB.
func (r Factor) SolveT(b Matrix) {
	switch n := r.Rows; {
	case b.isVector():
		r.SolveTVector(b.Flat())
	case n > panelSide:
		top, rest := b.View(0, 0, panelSide, b.Cols), b.View(panelSide, 0, n-panelSide, b.Cols)
		r.Part(0, panelSide).SolveT(top)
		rest.AddTProduct(-1, r.View(0, panelSide, panelSide, n-panelSide), top)
		r.Part(panelSide, n).SolveT(rest)
	default:
		r.inPanels(b, Factor.solveTPanel)
	}
}

// Solve replaces B by R⁻¹B.
func (r Factor) Solve(b Matrix) {
	switch n := r.Rows; {
	case b.isVector():
		r.SolveVector(b.Flat())
	case n > panelSide:
		k := (n - 1) / panelSide * panelSide
		rest, bottom := b.View(0, 0, k, b.Cols), b.View(k, 0, n-k, b.Cols)
		r.Part(k, n).Solve(bottom)
		rest.AddProduct(-1, r.View(0, k, k, n-k), bottom)
		r.Part(0, k).Solve(rest)
	default:
		r.inPanels(b, Factor.solvePanel)
	}
}

// inPanels calls solve on solveCols columns of b at a time, widened to whole tiles.
func (r Factor) inPanels(b Matrix, solve func(Factor, Matrix)) {
	b.Cols = wholeTiles(b.Cols)
	if work := b.cost(float64(r.Rows*r.Rows/2) * float64(b.Cols)); work >= parallel.Worthwhile {
		r.shareColumns(b, work, solve)
		return
	}
	for j := 0; j < b.Cols; j += solveCols {
		solve(r, b.View(0, j, b.Rows, min(solveCols, b.Cols-j)))
	}
}

// shareColumns is apart from inPanels so that only large jobs move to the heap.
func (r Factor) shareColumns(b Matrix, work float64, solve func(Factor, Matrix)) {
	parallel.Blocks(b.Cols, solveCols, work, func(from, to int) { solve(r, b.View(0, from, b.Rows, to-from)) })
}

// solveTPanel takes one tile's height of rows at a time: it subtracts the rows already solved,
// then substitutes within the tile.
func (r Factor) solveTPanel(b Matrix) {
	lanes := kernel.Lanes()
	job := product{c: b, a: r.Matrix, b: b, aRow: 1, aStep: r.Stride, sign: -1}
	for i := 0; i < r.Rows; i += lanes {
		if i > 0 {
			job.tile(i, 0, 0, b.Cols, i)
		}
		if !b.Precise() {
			kernel.Forward(b.Cols, r.Hi[i*r.Stride+i:], r.Stride, b.Hi[i*b.Stride:], b.Stride)
			continue
		}
		for k := i; k < min(i+lanes, r.Rows); k++ {
			row := b.Row(k)
			for known := i; known < k; known++ {
				row.Add(r.At(known, k).Neg(), b.Row(known))
			}
			row.Scale(r.At(k, k).Inv())
		}
	}
}

// solvePanel is solveTPanel from the bottom up.
func (r Factor) solvePanel(b Matrix) {
	lanes := kernel.Lanes()
	job := product{c: b, a: r.Matrix, b: b, aRow: r.Stride, aStep: 1, sign: -1}
	for i := wholeTiles(r.Rows) - lanes; i >= 0; i -= lanes {
		end := min(i+lanes, r.Rows)
		if end < r.Rows {
			job.tile(i, 0, end, b.Cols, r.Rows-end)
		}
		// In a ragged tile, the kernel would start from the padding.
		if !b.Precise() && end == i+lanes {
			kernel.Backward(b.Cols, r.Hi[i*r.Stride+i:], r.Stride, b.Hi[i*b.Stride:], b.Stride)
			continue
		}
		for k := end - 1; k >= i; k-- {
			row := b.Row(k)
			for known := k + 1; known < end; known++ {
				row.Add(r.At(k, known).Neg(), b.Row(known))
			}
			row.Scale(r.At(k, k).Inv())
		}
	}
}
