package linalg

import "github.com/blr/blr/internal/dd"

// ScaleBoth multiplies element (i, j) by rows[i]·columns[j]. An empty rows is all ones.
func (m Matrix) ScaleBoth(rows, columns Vector) {
	for i := 0; i < m.Rows && m.Cols > 0; i++ {
		if m.Row(i).Mul(columns); rows.Len() > 0 {
			m.Row(i).Scale(rows.At(i))
		}
	}
}

// AddUpper adds alpha times the upper triangle of b to that of m.
func (m Matrix) AddUpper(alpha dd.Float, b Matrix) {
	for i := range m.Rows {
		m.Upper(i).Add(alpha, b.Upper(i))
	}
}

// ScaleSymmetric replaces the upper triangle of m by that of diag(d)·m·diag(d).
func (m Matrix) ScaleSymmetric(d Vector) {
	for i := range d.Hi {
		m.Upper(i).Scale(d.At(i))
		m.Upper(i).Mul(d.Slice(i, m.Cols))
	}
}

// Mirror copies the upper triangle to the lower.
func (m Matrix) Mirror() {
	for i := 0; i < m.Rows; i += block {
		n := min(block, m.Rows-i)
		for k := i; k < i+n; k++ {
			for j := i; j < k; j++ {
				m.Set(k, j, m.At(j, k))
			}
		}
		m.View(i+n, i, m.Rows-i-n, n).SetTransposed(m.View(i, i+n, n, m.Rows-i-n))
	}
}

// ClearLower zeroes what lies below the diagonal.
func (m Matrix) ClearLower() {
	for i := range m.Rows {
		m.span(i*m.Stride, i).Clear()
	}
}

// Diagonal returns the diagonal, rounded.
func (a Arithmetic) Diagonal(m Matrix) []float64 {
	d := a.Floats(m.Rows)
	for i := range d {
		d[i] = m.Hi[i*m.Stride+i]
	}
	return d
}

// PositiveDiagonal reports whether every element of the diagonal is positive.
func (m *Matrix) PositiveDiagonal() bool {
	for i := range m.Rows {
		if !(m.Hi[i*m.Stride+i] > 0) {
			return false
		}
	}
	return true
}

// SymmetricColumn returns column j of a symmetric matrix.
func (a Arithmetic) SymmetricColumn(m Matrix, j int) Vector {
	v := a.Vector(m.Rows)
	m.CopyColumn(v.Slice(0, j), j)
	v.Slice(j, m.Rows).CopyFrom(m.Upper(j))
	return v
}

// CloneUpper returns the upper triangle of m in this arithmetic.
func (a Arithmetic) CloneUpper(m Matrix) Matrix {
	const shortRow = 64 // up to which one long copy beats a short one for each row
	if m.Rows <= shortRow {
		return a.Clone(m)
	}
	c := a.Matrix(m.Rows, m.Cols)
	for i := range m.Rows {
		c.Upper(i).CopyFrom(m.Upper(i))
	}
	return c
}

// ScaleUpper multiplies the upper triangle by alpha.
func (m Matrix) ScaleUpper(alpha dd.Float) {
	for i := range m.Rows {
		m.Upper(i).Scale(alpha)
	}
}

// AddDiagonal adds x to the diagonal.
func (m Matrix) AddDiagonal(x dd.Float) {
	for i := range m.Rows {
		if m.Precise() {
			m.Set(i, i, m.At(i, i).Add(x))
		} else {
			m.Hi[i*m.Stride+i] += x.Hi
		}
	}
}
