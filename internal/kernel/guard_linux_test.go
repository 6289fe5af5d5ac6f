package kernel

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// Each slice here ends at a page that faults when it is read or written.
func TestNothingPastASliceIsTouched(t *testing.T) {
	if os.Getenv("BLR_WANT_KERNEL") == "AVX2" {
		t.Skip("QEMU faults on the lanes that a masked load leaves out, which a processor does not")
	}
	const slots, room = 16, 1 << 18
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, slots*(room+page), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	for i := range slots {
		if err := syscall.Mprotect(memory[i*(room+page)+room:][:page], syscall.PROT_NONE); err != nil {
			t.Fatal(err)
		}
	}
	next := 0
	compare(t, func(n int) []float64 {
		next = (next + 1) % slots
		return unsafe.Slice((*float64)(unsafe.Pointer(&memory[next*(room+page)+room-8*n])), n)
	})
}
