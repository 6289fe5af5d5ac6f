package linalg

import "github.com/blr/blr/internal/dd"

// Inverse returns the upper triangle of (RᵀR)⁻¹.
func (a Arithmetic) Inverse(r Factor) Matrix {
	half, inverse := a.Matrix(r.Rows, r.Rows), a.Matrix(r.Rows, r.Rows)
	half.AddDiagonal(dd.Of(1))
	r.SolveT(half)
	inverse.AddSymmetric(1, half, half)
	return inverse
}
