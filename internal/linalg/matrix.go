package linalg

import (
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
)

// Matrix is a row-major matrix whose numbers are held as in a Vector.
//
// Its storage is padded to whole blocks, so that kernels never meet a ragged edge. Products and
// solves may write anything in the padding, and nothing there reaches a result. A view that they
// write to must therefore start on a block, and end on a block or at the edge.
type Matrix struct {
	Rows, Cols, Stride int
	Hi                 []float64
	gap                int
	solo               bool // work on it stays on the calling goroutine, and so never allocates
}

// block is a multiple of every kernel's lanes, and one cache line.
const block = 8

func padded(n int) int { return (n + block - 1) &^ (block - 1) }

func (m Matrix) isVector() bool { return m.Stride == 1 }

// Precise reports whether m is double-double.
func (m *Matrix) Precise() bool { return m.gap != 0 }

// span views n elements of the storage.
func (m *Matrix) span(at, n int) Vector { return Vector{m.Hi[at : at+n], m.gap} }

// from views the storage from one element to its end.
func (m *Matrix) from(at int) Vector { return Vector{m.Hi[at:], m.gap} }

func (m *Matrix) low(at int) []float64 { return m.from(at).Lo() }

// Flat views the rows of a whole matrix, with their padding, as one vector.
func (m Matrix) Flat() Vector { return m.span(0, m.Rows*m.Stride) }

// At returns one element.
func (m *Matrix) At(i, j int) dd.Float { return Vector{m.Hi, m.gap}.At(i*m.Stride + j) }

// Set sets one element.
func (m *Matrix) Set(i, j int, x dd.Float) { Vector{m.Hi, m.gap}.Set(i*m.Stride+j, x) }

// Row views row i.
func (m *Matrix) Row(i int) Vector { return m.span(i*m.Stride, m.Cols) }

// Upper views row i from the diagonal on.
func (m *Matrix) Upper(i int) Vector { return m.span(i*m.Stride+i, m.Cols-i) }

// View views rows × cols elements, from row i and column j.
func (m Matrix) View(i, j, rows, cols int) Matrix {
	return Matrix{rows, cols, m.Stride, m.Hi[min(i*m.Stride+j, len(m.Hi)):], m.gap, m.solo}
}

// Solo returns m such that work on it never starts goroutines.
func (m Matrix) Solo() Matrix {
	m.solo = true
	return m
}

// In returns m as an operand of the arithmetic a, which is no finer than its own.
func (m Matrix) In(a Arithmetic) Matrix {
	if !a.precise {
		m.gap = 0
	}
	return m
}

// CopyFrom copies src, of either arithmetic, into the top left of m.
func (m Matrix) CopyFrom(src Matrix) {
	for i := range src.Rows {
		m.Row(i).CopyFrom(src.Row(i))
	}
}

// CopyColumn copies the top of column j into dst.
func (m Matrix) CopyColumn(dst Vector, j int) {
	for i := range dst.Hi {
		dst.Hi[i] = m.Hi[i*m.Stride+j]
	}
	switch {
	case dst.Precise() && m.Precise():
		lows, from := dst.Lo(), m.low(0)
		for i := range lows {
			lows[i] = from[i*m.Stride+j]
		}
	case dst.Precise():
		clear(dst.Lo())
	}
}

// SetColumn copies v into the top of column j.
func (m Matrix) SetColumn(j int, v Vector) {
	for i := range v.Hi {
		m.Set(i, j, v.At(i))
	}
}

// SetTransposed sets m to the transpose of src.
func (m Matrix) SetTransposed(src Matrix) {
	kernel.Transpose(m.Hi, m.Stride, src.Hi, src.Stride, src.Rows, src.Cols)
	if m.Precise() {
		kernel.Transpose(m.low(0), m.Stride, src.low(0), src.Stride, src.Rows, src.Cols)
	}
}

// Transposed returns a transposed copy of m.
func (a Arithmetic) Transposed(m Matrix) Matrix {
	t := a.Matrix(m.Cols, m.Rows)
	t.SetTransposed(m)
	return t
}

// clearPadding zeroes what lies between m and the ends of its last blocks.
func (m Matrix) clearPadding() {
	for i := range padded(m.Rows) {
		row := m.span(i*m.Stride, padded(m.Cols))
		if i < m.Rows {
			row = row.Slice(m.Cols, row.Len())
		}
		row.Clear()
	}
}

// ScaleRows multiplies row i by scale[i].
func (m Matrix) ScaleRows(scale Vector) {
	if m.isVector() {
		m.Flat().Mul(scale)
		return
	}
	if !m.Precise() && m.Cols <= len(zeros) { // short rows would not repay a call for each
		kernel.Shift(m.Hi, m.Stride, m.Hi, m.Stride, zeros[:m.Cols], scale.Hi[:m.Rows])
		return
	}
	for i := range m.Rows {
		m.Row(i).Scale(scale.At(i))
	}
}

// AddColumnSquares adds the squared norm of each column of m to v.
func (v Vector) AddColumnSquares(m Matrix) {
	if m.isVector() {
		v.Set(0, v.At(0).Add(m.Flat().Dot(m.Flat())))
		return
	}
	for i := range m.Rows {
		v.AddSquares(m.Row(i))
	}
}

// BlockRows is the most rows that SetShifted takes.
const BlockRows = 256

var ones, zeros = slices.Repeat([]float64{1}, BlockRows), make([]float64, narrowSide)

// Ones returns n ≤ BlockRows ones, to be read only.
func Ones(n int) Vector { return Of(ones[:n]) }

// SetShifted sets m[i][j] to (src[i][j] − origin[j])·scale[i], where src is float64 and may be m
// itself. An empty scale is all ones. The origin is used as in Offset.
func (m Matrix) SetShifted(src Matrix, origin, scale Vector) {
	unscaled := ones[:m.Rows]
	if !m.Precise() {
		if origin.Precise() {
			kernel.Shift(m.Hi, m.Stride, src.Hi, src.Stride, origin.Hi, unscaled)
			src, origin = m, Of(origin.Lo())
		}
		if scale.Hi == nil {
			scale = Of(unscaled)
		}
		kernel.Shift(m.Hi, m.Stride, src.Hi, src.Stride, origin.Hi, scale.Hi)
		return
	}
	for i := range m.Rows {
		row := m.Row(i)
		row.CopyFrom(Of(src.Row(i).Hi))
		row.Sub(origin)
	}
	if scale.Hi != nil {
		m.ScaleRows(scale)
	}
}

// SetAffine sets column j to (y − origin)·scale, and the next to scale. An empty scale is all ones.
func (m Matrix) SetAffine(j int, y []float64, origin float64, scale Vector) {
	if scale.Hi == nil {
		scale = Of(ones)
	}
	if !m.Precise() {
		for i, s := range scale.Hi[:len(y)] {
			pair := m.Hi[i*m.Stride+j:][:2]
			pair[0], pair[1] = (y[i]-origin)*s, s
		}
		return
	}
	for i, v := range y {
		m.Set(i, j, dd.Sum(v, -origin).Mul(scale.At(i)))
		m.Set(i, j+1, scale.At(i))
	}
}
