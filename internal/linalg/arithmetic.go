// Package linalg is the seam between the mathematics and the two arithmetics. A Vector or Matrix
// holds float64 or double-double numbers, and each operation works in the arithmetic of the value
// that it writes, so an algorithm written over this package runs in either.
//
// A float64 operation accepts double-double operands and rounds them; the reverse is a bug.
// Scalars are always double-double. Symmetric matrices are held in their upper triangle.
package linalg

// Arithmetic makes zeroed vectors and matrices of one precision, on the heap or in reused memory.
type Arithmetic struct {
	precise bool
	store   *store
}

// The two arithmetics, on the heap.
var (
	Float64      = Arithmetic{}
	DoubleDouble = Arithmetic{precise: true}
)

// Precise reports whether a is double-double.
func (a Arithmetic) Precise() bool { return a.precise }

// Unit is a generous figure for the rounding in a blocked inner product, relative to the product
// of its operands' norms. The long run of TestPromiseOnRandomMixtures measures its margin.
func (a Arithmetic) Unit() float64 {
	if a.precise {
		return 0x1p-101
	}
	return 0x1p-49
}

// PlainTerms is how many terms can be summed one after another in float64, within its Unit.
const PlainTerms = 128

// Floats returns n zeros.
func (a Arithmetic) Floats(n int) []float64 {
	if a.store == nil {
		return allocate(n, true)
	}
	return a.store.take(n, true)
}

// Vector returns a vector of n zeros.
func (a Arithmetic) Vector(n int) Vector {
	if !a.precise {
		return Vector{Hi: a.Floats(n)}
	}
	gap := padded(max(1, n))
	return Vector{a.Floats(2 * gap)[:n], gap}
}

// Copy returns v in this arithmetic.
func (a Arithmetic) Copy(v Vector) Vector {
	c := a.Vector(v.Len())
	c.CopyFrom(v)
	return c
}

// Matrix returns a matrix of zeros.
func (a Arithmetic) Matrix(rows, cols int) Matrix {
	stride := strideFor(cols)
	v := a.Vector(padded(rows) * stride)
	return Matrix{rows, cols, stride, v.Hi, v.gap, a.store != nil && a.store.owned}
}

// Unset returns a matrix whose elements may be anything, for a caller that writes every one before
// it is read. The padding is zero.
func (a Arithmetic) Unset(rows, cols int) Matrix {
	if rows*cols <= pagedArray { // clearing it whole is faster
		return a.Matrix(rows, cols)
	}
	m := Matrix{Rows: rows, Cols: cols, Stride: strideFor(cols)}
	n := padded(rows) * m.Stride
	if a.precise {
		m.gap = max(block, n)
	}
	if a.store == nil {
		m.Hi = allocate(n+m.gap, false)[:n]
	} else {
		m.Hi, m.solo = a.store.take(n+m.gap, false)[:n], a.store.owned
	}
	for at := cols; at < rows*m.Stride && cols < m.Stride; at += m.Stride {
		if clear(m.Hi[at:][:m.Stride-cols]); a.precise {
			clear(m.Hi[m.gap+at : m.gap+at+m.Stride-cols])
		}
	}
	m.from(rows * m.Stride).Clear()
	return m
}

// strideFor pads a row to whole cache lines. An odd number of them keeps a column out of a single
// cache set, which matters once a row is longer than a strip.
func strideFor(cols int) int {
	stride := padded(cols)
	if stride > stripCols && stride%(2*block) == 0 {
		stride += block
	}
	return stride
}

// Like returns zeros with as many columns as m, laid out as m is.
func (a Arithmetic) Like(m Matrix, rows int) Matrix {
	if m.isVector() {
		return a.Vector(rows).Column()
	}
	return a.Matrix(rows, m.Cols)
}

// Clone returns m in this arithmetic.
func (a Arithmetic) Clone(m Matrix) Matrix {
	c := a.Like(m, m.Rows)
	if c.Stride == m.Stride && m.Rows > 0 {
		n := (m.Rows-1)*m.Stride + m.Cols
		c.span(0, n).CopyFrom(m.span(0, n))
	} else {
		c.CopyFrom(m)
	}
	return c
}

// Borrow returns the same arithmetic over scratch memory, which lasts until Release or Reset.
func (a Arithmetic) Borrow() Arithmetic { return Arithmetic{a.precise, stores.Get().(*store)} }

// Own returns the same arithmetic over memory of its own, which lasts until Reset. Its matrices
// are Solo.
func (a Arithmetic) Own() Arithmetic { return Arithmetic{a.precise, &store{owned: true}} }

// Reset lets memory be handed out again.
func (a Arithmetic) Reset() {
	if a.store.used = 0; len(a.store.sheets) > 0 {
		a.store.releaseSheets()
	}
}

// Release gives borrowed memory back.
func (a Arithmetic) Release() {
	a.Reset()
	stores.Put(a.store)
}

// With returns the precision of b over the memory of a.
func (a Arithmetic) With(b Arithmetic) Arithmetic { return Arithmetic{b.precise, a.store} }
