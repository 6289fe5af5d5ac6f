package data

import (
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/sparse"
)

// Generator is a matrix whose leading columns are made on demand, and never held whole. Any call
// that takes a mat.Matrix reads one without At.
type Generator interface {
	mat.Matrix
	// Parts returns the number of leading columns, and the other columns or nil. Their indices and
	// Cols are those of the whole matrix.
	Parts() (leading int, rest *sparse.Matrix)
	// Fill writes every leading column of that many rows, from first on. It is called concurrently.
	Fill(dst []float64, stride, first, rows int)
}
