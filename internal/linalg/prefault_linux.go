package linalg

import (
	"os"
	"syscall"
	"unsafe"
)

const (
	// populateWrite is Linux's MADV_POPULATE_WRITE, which package syscall lacks.
	populateWrite = 23
	// leastPages is how many pages repay the two system calls.
	leastPages = 16
)

// prefault maps a new slice in bulk, since a fault for each page costs a wide fit a third of its
// time. A sum reads each page before it writes, which takes two faults and interrupts every other
// core. It is only a hint, and has no lasting effect on the application's heap.
func prefault(x []float64) {
	page := os.Getpagesize()
	if 8*len(x) < leastPages*page {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 8*len(x))
	bytes = bytes[-uintptr(unsafe.Pointer(&x[0]))%uintptr(page):]
	// Walking pages that are mapped already is slow too, so the middle one speaks for them all.
	if !resident(&bytes[len(bytes)/2/page*page]) {
		_ = syscall.Madvise(bytes, populateWrite)
	}
}

func resident(page *byte) bool {
	var status byte
	_, _, err := syscall.Syscall(syscall.SYS_MINCORE, uintptr(unsafe.Pointer(page)), 1, uintptr(unsafe.Pointer(&status)))
	return err == 0 && status&1 == 1
}
