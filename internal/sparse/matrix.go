// Package sparse holds matrices by their non-zeros, and factors them, in either arithmetic.
package sparse

import "github.com/blr/blr/internal/linalg"

// Matrix is a matrix in compressed rows. Row i has the elements Start[i] to Start[i+1]−1 of Index
// and Value, in increasing order of Index.
type Matrix struct {
	Cols  int
	Start []int
	Index []int32
	Value linalg.Vector
}
