package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// isa hides the differences between the two instruction sets.
type isa struct {
	name  string
	lanes int
	masks Mem // four words of ones, then four of zeros
}

func (v isa) function(name, signature string) {
	TEXT(name+v.name, NOSPLIT, signature)
	Pragma("noescape")
}

func leave() {
	VZEROUPPER()
	RET()
}

func (v isa) vec() VecVirtual {
	if v.lanes == 8 {
		return ZMM()
	}
	return YMM()
}

func (v isa) zeros(n int) []VecVirtual {
	z := make([]VecVirtual, n)
	for i := range z {
		z[i] = v.vec()
		VXORPD(z[i], z[i], z[i])
	}
	return z
}

func (v isa) broadcast(m Mem) VecVirtual {
	x := v.vec()
	VBROADCASTSD(m, x)
	return x
}

// scalar broadcasts a float64 parameter.
func (v isa) scalar(name string) VecVirtual { return v.broadcast(address(name)) }

func address(name string) Mem {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

func integer(name string) Register { return Load(Param(name), GP64()) }
func base(name string) Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) Register  { return Load(Param(name).Len(), GP64()) }

// stride loads a count of elements as a count of bytes.
func stride(name string) Register {
	r := integer(name)
	SHLQ(U8(3), r)
	return r
}

func clone(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

var labels int

func label() string {
	labels++
	return fmt.Sprint("l", labels)
}

// repeat emits body n times over, counting n down to zero.
func repeat(n Register, body func()) {
	top, done := label(), label()
	TESTQ(n, n)
	JLE(LabelRef(done))
	Label(top)
	body()
	DECQ(n)
	JNZ(LabelRef(top))
	Label(done)
}

// while emits body for as long as at least step remain in left, which it counts down.
func while(left Register, step int, body func()) {
	top, done := label(), label()
	CMPQ(left, U8(step))
	JL(LabelRef(done))
	Label(top)
	body()
	SUBQ(U8(step), left)
	CMPQ(left, U8(step))
	JGE(LabelRef(top))
	Label(done)
}

// rows returns the addresses of the first lanes rows that lie step bytes apart.
func (v isa) rows(step Register) func(first Register, i int) Mem {
	odd := map[int]Register{1: step}
	for i := 3; i < v.lanes; i += 2 {
		odd[i] = GP64()
		LEAQ(Mem{Base: odd[i-2], Index: step, Scale: 2}, odd[i])
	}
	return func(first Register, i int) Mem {
		if i == 0 {
			return Mem{Base: first}
		}
		scale := i & -i
		return Mem{Base: first, Index: odd[i/scale], Scale: uint8(scale)}
	}
}

// cursor reads and writes one vector's worth of a slice, whole or masked.
type cursor struct {
	isa
	index  Register
	offset int
	mask   Register
}

func (c cursor) at(slice Register) Mem {
	return Mem{Base: slice, Index: c.index, Scale: 8, Disp: c.offset}
}

func (c cursor) load(slice Register) VecVirtual {
	x := c.vec()
	switch {
	case c.mask == nil:
		VMOVUPD(c.at(slice), x)
	case c.lanes == 8:
		VMOVUPD_Z(c.at(slice), c.mask, x)
	default:
		VMASKMOVPD(c.at(slice), c.mask, x)
	}
	return x
}

func (c cursor) store(x VecVirtual, slice Register) {
	switch {
	case c.mask == nil:
		VMOVUPD(x, c.at(slice))
	case c.lanes == 8:
		VMOVUPD(x, c.mask, c.at(slice))
	default:
		VMASKMOVPD(x, c.mask, c.at(slice))
	}
}

// sweep emits body over n elements: unroll vectors at a time, then one, then a masked remainder.
func (v isa) sweep(n Register, unroll int, body func(cursors []cursor)) {
	index, left := GP64(), clone(n)
	XORQ(index, index)
	for {
		cursors := make([]cursor, unroll)
		for i := range cursors {
			cursors[i] = cursor{isa: v, index: index, offset: 8 * v.lanes * i}
		}
		while(left, unroll*v.lanes, func() {
			body(cursors)
			ADDQ(U8(unroll*v.lanes), index)
		})
		if unroll == 1 {
			break
		}
		unroll = 1
	}
	done := label()
	TESTQ(left, left)
	JZ(LabelRef(done))
	body([]cursor{{isa: v, index: index, mask: v.mask(left)}})
	Label(done)
}

// each is sweep for a body that treats every vector alike.
func (v isa) each(n Register, body func(c cursor)) {
	v.sweep(n, 1, func(cursors []cursor) { body(cursors[0]) })
}

// mask selects the first n lanes. It destroys n.
func (v isa) mask(n Register) Register {
	r := GP64()
	if v.lanes == 8 {
		k := K()
		MOVQ(I32(-1), r)
		BZHIQ(n, r, r)
		KMOVW(r.As32(), k)
		return k
	}
	y := YMM()
	LEAQ(v.masks, r)
	NEGQ(n)
	VMOVUPD(Mem{Base: r, Index: n, Scale: 8, Disp: 32}, y)
	return y
}

// swapped returns x with neighbouring groups of width lanes exchanged.
func (v isa) swapped(x VecVirtual, width int) VecVirtual {
	y := v.vec()
	switch width {
	case 1:
		VPERMILPD(U8(0x55), x, y)
	case 2:
		VPERMPD(U8(0x4e), x, y)
	default:
		VSHUFF64X2(U8(0x4e), x, x, y)
	}
	return y
}
