//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// supported lists the sets that this processor runs, fastest first.
func supported() (sets []set) {
	avx2 := cpu.X86.HasAVX2 && cpu.X86.HasFMA
	if avx2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2 {
		sets = append(sets, set{
			"AVX-512", 8,
			tileAVX512, forwardAVX512, backwardAVX512, dotAVX512, dotsAVX512, combineAVX512, reflectAVX512,
			shiftAVX512, contrastAVX512, unionAVX512,
			scaleAddAVX512, mulAddAVX512, rotateAVX512, rotateRowsAVX512, transposeAVX2, prefetchAVX2,
			tileDDAVX512, dotDDAVX512, contrastDDAVX512, scaleAddDDAVX512, mulAddDDAVX512,
		})
	}
	if avx2 {
		sets = append(sets, set{
			"AVX2", 4,
			tileAVX2, forwardAVX2, backwardAVX2, dotAVX2, dotsAVX2, combineAVX2, reflectAVX2,
			shiftAVX2, contrastAVX2, unionAVX2,
			scaleAddAVX2, mulAddAVX2, rotateAVX2, rotateRowsAVX2, transposeAVX2, prefetchAVX2,
			tileDDAVX2, dotDDAVX2, contrastDDAVX2, scaleAddDDAVX2, mulAddDDAVX2,
		})
	}
	return append(sets, twins(4))
}
