// Package fault holds the library's kinds of error, so that every layer can return them.
package fault

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// The kinds of error. Package blr documents them.
var (
	ErrShape          = errors.New("blr: wrong shape")
	ErrValue          = errors.New("blr: bad value")
	ErrImproper       = errors.New("blr: improper posterior")
	ErrIllConditioned = errors.New("blr: cannot give eight correct digits")
	ErrTooLarge       = errors.New("blr: too large")
	ErrEncoding       = errors.New("blr: bad encoding")
)

// New returns an error of the given kind.
func New(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

const (
	// MaxElements is the most numbers in any array that the library allocates: 8 GiB of float64, or
	// 512 MiB in a 32-bit address space.
	MaxElements = MaxSide * MaxSide
	// MaxSide is the side of the largest square matrix: 32,768, or 8,192.
	MaxSide = 8192 << (bits.UintSize / 64 * 2)
)

// Array refuses an array that is too large to allocate.
func Array(rows, cols int, what, advice string) error {
	if max(1, float64(rows))*max(1, float64(cols)) > MaxElements {
		return New(ErrTooLarge, "%s needs %d × %d numbers, and the limit on one array is %d × %d; %s", what, rows, cols, MaxSide, MaxSide, advice)
	}
	return nil
}

// Square is Array for a square matrix.
func Square(side int, what, advice string) error { return Array(side, side, what, advice) }

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// NonNegative reports whether v is finite and not below zero.
func NonNegative(v float64) bool { return v >= 0 && v <= math.MaxFloat64 }

// AllFinite names the first element of the argument that is not finite.
func AllFinite(name string, values []float64) error {
	for i, v := range values {
		if !Finite(v) {
			return New(ErrValue, "%s[%d] is %v; it must be finite", name, i, v)
		}
	}
	return nil
}

// AllNonNegative names the first element of the argument that is negative or not finite.
func AllNonNegative(name string, values []float64) error {
	for i, v := range values {
		if !NonNegative(v) {
			return New(ErrValue, "%s[%d] is %v; it must be finite and not negative", name, i, v)
		}
	}
	return nil
}

// Range is the error for magnitudes whose squares float64 cannot hold.
func Range(what string) error {
	return New(ErrIllConditioned, "%s is too large or too small to square in float64; change its units", what)
}

// Columns is an error that lies with some columns of x, for callers that know them by name.
type Columns struct {
	Indices []int
	Err     error
}

func (c *Columns) Error() string { return c.Err.Error() }
func (c *Columns) Unwrap() error { return c.Err }

// Sized returns dst, or a new slice if it is empty. A dst of any other length is a programmer's
// slip, and panics.
func Sized[T any](dst []T, n int) []T {
	if len(dst) == 0 {
		return slices.Grow(dst, n)[:n]
	}
	if len(dst) != n {
		panic(fmt.Sprintf("blr: dst has length %d, want %d", len(dst), n))
	}
	return dst
}
