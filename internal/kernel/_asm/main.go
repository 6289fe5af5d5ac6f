// This program generates the amd64 kernels. Each is described once, and emitted for AVX2 and
// for AVX-512. What a kernel computes is stated by its Go twin in the parent folder.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

//go:generate go run . -out ../kernel_amd64.s -stubs ../stubs_amd64.go -pkg kernel

func main() {
	ConstraintExpr("!purego")
	masks := GLOBL("masks", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, I64(i/4-1))
	}
	for _, v := range []isa{{"AVX2", 4, masks}, {"AVX512", 8, masks}} {
		v.tile()
		v.substitute("forward", false)
		v.substitute("backward", true)
		v.dot()
		v.dots()
		v.combine()
		v.reflect()
		v.shift()
		v.contrast()
		v.union()
		v.scaleAdd()
		v.mulAdd()
		v.rotate()
		v.rotateRows()
		v.tileDD()
		v.dotDD()
		v.contrastDD()
		v.scaleAddDD()
		v.mulAddDD()
	}
	transpose()
	prefetch()
	Generate()
}
