package linalg

import (
	"os"
	"syscall"
	"unsafe"
)

// populateWrite is Linux's MADV_POPULATE_WRITE, which package syscall lacks.
const populateWrite = 23

// prefault maps a new slice in bulk, since a fault for each page costs a wide fit a third of its
// time. It is only a hint, and has no lasting effect on the application's heap.
func prefault(x []float64) {
	page := os.Getpagesize()
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 8*len(x))
	skip := int(-uintptr(unsafe.Pointer(&x[0])) % uintptr(page))
	if len(bytes) < skip+2*page {
		return
	}
	// Walking pages that are mapped already is slow too, so the middle one speaks for them all.
	if bytes = bytes[skip:]; !resident(&bytes[len(bytes)/2/page*page]) {
		_ = syscall.Madvise(bytes, populateWrite)
	}
}

func resident(page *byte) bool {
	var status byte
	_, _, err := syscall.Syscall(syscall.SYS_MINCORE, uintptr(unsafe.Pointer(page)), 1, uintptr(unsafe.Pointer(&status)))
	return err == 0 && status&1 == 1
}
