package linalg

import "github.com/blr/blr/internal/kernel"

// dotLength is the most elements in one of gonum's inner products. So many of narrowSide rows fill
// the second-level cache.
const dotLength = 512

// RowGram returns ZZᵀ.
func (a Arithmetic) RowGram(z Matrix) Matrix { return a.ScaledRowGram(z, Vector{}) }

// ScaledRowGram returns Z·diag(scale)²·Zᵀ. An empty scale is all ones.
func (a Arithmetic) ScaledRowGram(z Matrix, scale Vector) Matrix {
	if scale.Len() == 0 && !kernel.Vectorised() && !a.precise && z.Rows <= narrowSide {
		// While the rows fit in the cache, gonum's inner products outrun a scalar tile.
		return a.sumChunks(z.Cols, z.Rows, byRows, func(sum Matrix, from, to int) {
			for j := from; j < to; j += dotLength {
				for i := range z.Rows {
					below := z.View(i, j, z.Rows-i, min(dotLength, to-j))
					sum.Upper(i).addDots(1, below, below.Row(0))
				}
			}
		})
	}
	return a.FillRowGram(z, scale, func(Matrix, int) {})
}

// FillRowGram is ScaledRowGram for a Z that is yet to be written, in one pass over it. It calls
// fill, concurrently and once for each, to write the panels of z's columns from first on.
func (a Arithmetic) FillRowGram(z Matrix, scale Vector, fill func(panel Matrix, first int)) Matrix {
	return a.gram(z.Cols, z.Rows, byColumns, func(block Matrix, first int) {
		panel := z.View(0, first, z.Rows, block.Rows)
		fill(panel, first)
		if block.SetTransposed(panel); scale.Len() > 0 {
			block.ScaleRows(scale.Slice(first, first+block.Rows))
		}
	})
}
