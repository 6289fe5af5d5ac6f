package linalg

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/blr/blr/internal/parallel"
)

// prefault maps a large new slice in bulk, since a fault for each page costs a wide fit a third of
// its time. It is only a hint, and has no lasting effect on the application's heap.
func prefault(x []float64) {
	const populateWrite, step = 23, 4 << 20
	if 8*len(x) < 4*step {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 8*len(x))
	bytes = bytes[-uintptr(unsafe.Pointer(&x[0]))%uintptr(os.Getpagesize()):]
	parallel.Blocks(len(bytes), step, parallel.Worthwhile, func(from, to int) {
		_ = syscall.Madvise(bytes[from:to], populateWrite)
	})
}
