package linalg

// Band views the rows [from, to). A product may not write to it, unless it is the whole matrix.
func (m Matrix) Band(from, to int) Matrix { return m.View(from, 0, to-from, m.Cols) }

// SetBand copies src to the rows of m from first on.
func (m Matrix) SetBand(first int, src Matrix) {
	if band := m.Band(first, first+src.Rows); m.isVector() {
		band.Flat().CopyFrom(src.Flat())
	} else {
		band.CopyFrom(src)
	}
}

// Turned is Transposed, but between a vector and a matrix of one row it returns a view, which no
// product may use.
func (a Arithmetic) Turned(m Matrix) Matrix {
	switch {
	case m.isVector():
		return Matrix{1, m.Rows, max(block, m.Rows), m.Hi, m.gap, m.solo}
	case m.Rows == 1:
		return m.Row(0).Column()
	}
	return a.Transposed(m)
}

// Arithmetic returns the precision of m, on the heap.
func (m *Matrix) Arithmetic() Arithmetic { return Arithmetic{precise: m.Precise()} }

// Over returns a matrix laid out as m is, in v, which has the length of its storage.
func (m Matrix) Over(v Vector) Matrix { return Matrix{m.Rows, m.Cols, m.Stride, v.Hi, v.gap, false} }

// Packed returns zeros without padding, which no product may use. It has at least two columns.
func (a Arithmetic) Packed(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols}.Over(a.Vector(rows * cols))
}
