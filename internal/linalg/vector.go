package linalg

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
)

// Vector holds float64 or double-double numbers. Hi has their nearest float64 values. The low parts
// lie further on in the same array, which keeps a Vector small enough to live in registers.
type Vector struct {
	Hi  []float64
	gap int // from a high part to its low part; zero in float64
}

// Of views x as a float64 vector.
func Of(x []float64) Vector { return Vector{Hi: x} }

// Precise reports whether v is double-double.
func (v Vector) Precise() bool { return v.gap != 0 }

// Lo returns the low parts of a double-double vector.
func (v Vector) Lo() []float64 { return v.Hi[v.gap : v.gap+len(v.Hi)] }

// Len returns the number of elements.
func (v Vector) Len() int { return len(v.Hi) }

// At returns element i.
func (v Vector) At(i int) dd.Float {
	if !v.Precise() {
		return dd.Of(v.Hi[i])
	}
	return dd.Float{Hi: v.Hi[i], Lo: v.Lo()[i]}
}

// Set sets element i.
func (v Vector) Set(i int, x dd.Float) {
	v.Hi[i] = x.Hi
	if v.Precise() {
		v.Lo()[i] = x.Lo
	}
}

// Slice views the elements [from, to).
func (v Vector) Slice(from, to int) Vector { return Vector{v.Hi[from:to], v.gap} }

// Column views v as a matrix of one column, for which operations use the vector kernels.
func (v Vector) Column() Matrix { return Matrix{len(v.Hi), 1, 1, v.Hi, v.gap, false} }

// CopyFrom copies x, of either arithmetic, into the start of v.
func (v Vector) CopyFrom(x Vector) {
	switch n := copy(v.Hi, x.Hi); {
	case v.Precise() && x.Precise():
		copy(v.Lo(), x.Lo())
	case v.Precise():
		clear(v.Lo()[:n])
	}
}

// Clear zeroes v.
func (v Vector) Clear() {
	if clear(v.Hi); v.Precise() {
		clear(v.Lo())
	}
}

// Add adds alpha·x to v.
func (v Vector) Add(alpha dd.Float, x Vector) { v.scaleAdd(1, alpha, x) }

// Sub subtracts x from v.
func (v Vector) Sub(x Vector) { v.scaleAdd(1, dd.Of(-1), x) }

// Scale multiplies v by alpha.
func (v Vector) Scale(alpha dd.Float) { v.scaleAdd(0, alpha, v) }

func (v Vector) scaleAdd(keep float64, alpha dd.Float, x Vector) {
	if !v.Precise() {
		kernel.ScaleAdd(v.Hi, keep, alpha.Hi, x.Hi)
	} else {
		kernel.ScaleAddDD(v.Hi, v.Lo(), keep, alpha, x.Hi, x.Lo())
	}
}

// Mul multiplies v by x, element by element.
func (v Vector) Mul(x Vector) {
	if v.Precise() || len(v.Hi) >= block { // a shorter one would stall on the kernel's masked stores
		v.mulAdd(0, v, x)
		return
	}
	for i, factor := range x.Hi[:len(v.Hi)] {
		v.Hi[i] *= factor
	}
}

// AddSquares adds the square of each element of x to v.
func (v Vector) AddSquares(x Vector) { v.mulAdd(1, x, x) }

func (v Vector) mulAdd(keep float64, x, y Vector) {
	if !v.Precise() {
		kernel.MulAdd(v.Hi, keep, x.Hi, y.Hi)
	} else {
		kernel.MulAddDD(v.Hi, v.Lo(), keep, x.Hi, x.Lo(), y.Hi, y.Lo())
	}
}

// Sqrt replaces each element by its square root.
func (v Vector) Sqrt() {
	if !v.Precise() {
		for i, x := range v.Hi {
			v.Hi[i] = math.Sqrt(x)
		}
		return
	}
	for i := range v.Hi {
		v.Set(i, v.At(i).Sqrt())
	}
}

// Dot returns v·x, in the arithmetic of v.
func (v Vector) Dot(x Vector) dd.Float {
	if !v.Precise() {
		return dd.Of(kernel.Dot(v.Hi, x.Hi))
	}
	return kernel.DotDD(v.Hi, v.Lo(), x.Hi, x.Lo())
}

// Offset subtracts origin from v. Unlike Sub it uses all of a double-double origin in float64
// too, because one rounded mean is too coarse for features like timestamps.
func (v Vector) Offset(origin Vector) {
	v.Sub(origin)
	if !v.Precise() && origin.Precise() {
		v.Sub(Of(origin.Lo()))
	}
}
