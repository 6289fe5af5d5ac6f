package linalg

import (
	"strings"
	"unsafe"

	"github.com/blr/blr/internal/parallel"
)

const (
	// largeArray is the number of elements, 8 MB, from which an array is worth preparing in bulk.
	// BenchmarkWide measures it.
	largeArray = 1 << 20
	// An array of over pagedArray elements, 32 kB, starts on a page.
	pagedArray = 1 << 12
	// arrayPiece is how many of them one core prepares at a time.
	arrayPiece = 1 << 17
	// memoryCost is about how many multiply-adds fit in the time that an element takes to come
	// from memory, or to go there.
	memoryCost = 16
)

// allocate returns n elements on the heap, with room to pad them. They are zeros if zeroed is set.
//
// A large make zeroes on one core, and leaves a fault to be taken for each new page. That is over
// a tenth of a wide fit, which overwrites every element anyway.
func allocate(n int, zeroed bool) []float64 {
	if n < largeArray {
		if !zeroed && n > pagedArray {
			return uninitialized(padded(n))[:n]
		}
		return make([]float64, n, padded(n))
	}
	x := uninitialized(padded(n))
	parallel.Blocks(len(x), arrayPiece, memoryCost*float64(n), func(from, to int) {
		prefault(x[from:to])
		if zeroed {
			clear(x[from:to])
		}
	})
	return x[:n]
}

// uninitialized takes the room of a strings.Builder, which is the one allocation that the standard
// library does not zero. The builder and its string are not used again.
func uninitialized(n int) []float64 {
	var b strings.Builder
	b.Grow(8 * n)
	b.WriteByte(0) // an empty string has no address
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.StringData(b.String()))), n)
}
