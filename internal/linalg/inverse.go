package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
)

// Inverse returns the upper triangle of (RᵀR)⁻¹, in 2n³/3 operations.
//
// From row j down, column j of the inverse depends only on the rows and columns of R from j on.
// So each group of columns is two solves with a trailing part of R, and needs no other group.
func (a Arithmetic) Inverse(r Factor) Matrix {
	n := r.Rows
	inverse := a.Matrix(n, n)
	// A group ignores the triangle within its own columns, so it must be narrow beside n.
	width := min(solveCols, stripCols*(1+n/(2*panelSide)))
	parallel.Blocks(n, width, inverse.cost(float64(n)*float64(n)*float64(n)/3), func(from, to int) {
		scratch := a.Borrow()
		defer scratch.Release()
		columns, trailing := scratch.Matrix(n-from, to-from).Solo(), r.Part(from, n)
		columns.View(0, 0, to-from, to-from).AddDiagonal(dd.Of(1))
		trailing.SolveT(columns)
		trailing.Solve(columns)
		inverse.View(from, from, to-from, n-from).SetTransposed(columns)
	})
	return inverse
}
