// Package sparse holds matrices by their non-zeros, and factors them, in either arithmetic.
package sparse

import (
	"slices"

	"github.com/blr/blr/internal/linalg"
)

// Matrix is a matrix in compressed rows. Row i has the elements Start[i] to Start[i+1]−1 of Index
// and Value, in increasing order of Index.
type Matrix struct {
	Cols  int
	Start []int
	Index []int32
	Value linalg.Vector
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return max(0, len(m.Start)-1) }

// Len returns the number of non-zeros.
func (m *Matrix) Len() int {
	if len(m.Start) == 0 {
		return 0
	}
	return m.Start[len(m.Start)-1] - m.Start[0]
}

// Columns returns the indices of row i.
func (m *Matrix) Columns(i int) []int32 { return m.Index[m.Start[i]:m.Start[i+1]] }

// Row returns the indices and values of row i.
func (m *Matrix) Row(i int) ([]int32, linalg.Vector) {
	from, to := m.Start[i], m.Start[i+1]
	return m.Index[from:to], m.Value.Slice(from, to)
}

// Band views the rows [from, to).
func (m *Matrix) Band(from, to int) Matrix {
	return Matrix{m.Cols, m.Start[from : to+1], m.Index, m.Value}
}

// transposedPattern returns the transpose without values, and where in m each element came from.
func (m *Matrix) transposedPattern() (t Matrix, source []int32) {
	t = Matrix{Cols: m.Rows(), Start: make([]int, m.Cols+2), Index: make([]int32, m.Len())}
	source = make([]int32, m.Len())
	for i := range m.Rows() {
		for _, j := range m.Columns(i) {
			t.Start[j+2]++
		}
	}
	for j := range m.Cols {
		t.Start[j+2] += t.Start[j+1]
	}
	for i := range m.Rows() {
		for k, j := range m.Columns(i) {
			at := t.Start[j+1]
			t.Index[at], source[at], t.Start[j+1] = int32(i), int32(m.Start[i]+k), at+1
		}
	}
	t.Start = t.Start[:m.Cols+1]
	return t, source
}

// Transposed returns a transposed copy.
func (m *Matrix) Transposed() *Matrix {
	t, source := m.transposedPattern()
	values := m.Value.Column()
	t.Value = values.Arithmetic().Gather(m.Value, source)
	return &t
}

// AddProduct adds sign·MB to dst.
func (m *Matrix) AddProduct(dst linalg.Matrix, sign float64, b linalg.Matrix) {
	for i := range m.Rows() {
		index, values := m.Row(i)
		dst.AddRowsAt(i, sign, &b, index, values)
	}
}

// Valid reports whether the rows are well formed, as decoded ones may not be.
func (m *Matrix) Valid() bool {
	if len(m.Start) == 0 || m.Start[0] != 0 || !slices.IsSorted(m.Start) || m.Len() != len(m.Index) {
		return false
	}
	for i := range m.Rows() {
		last := int32(-1)
		for _, j := range m.Columns(i) {
			if j <= last || int(j) >= m.Cols {
				return false
			}
			last = j
		}
	}
	return true
}
