package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The sizes, in bytes, that prefetching goes by.
const cacheLine, page = 64, 4096

// tile keeps a block of lanes × 3 vectors in registers, which is as many as leave room for the operands.
func (v isa) tile() {
	v.function("tile", "func(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int)")
	row := v.rows(stride("aRow"))
	aStep, bStep, left := stride("aStep"), stride("bStep"), integer("width")
	column := GP64()
	XORQ(column, column)
	eachRowOfC := func(body func(i int, c Mem)) {
		c, cRow := base("c"), stride("cRow")
		ADDQ(column, c)
		for i := range v.lanes {
			body(i, Mem{Base: c})
			ADDQ(cRow, c)
		}
	}
	size := 8 * v.lanes
	for n := 3; n > 0; n-- {
		while(left, n*v.lanes, func() {
			eachRowOfC(func(_ int, c Mem) {
				for at := 0; at < n*size; at += cacheLine {
					PREFETCHT0(c.Offset(at))
				}
			})
			sum := v.zeros(n * v.lanes)
			a, b := base("a"), base("b")
			ADDQ(column, b)
			repeat(integer("depth"), func() {
				bs := make([]VecVirtual, n)
				for j := range bs {
					bs[j] = v.vec()
					VMOVUPD(Mem{Base: b, Disp: j * size}, bs[j])
				}
				PREFETCHT0(Mem{Base: a, Index: aStep, Scale: 8})
				for i := range v.lanes {
					x := v.broadcast(row(a, i))
					for j := range bs {
						VFMADD231PD(x, bs[j], sum[i*n+j])
					}
				}
				ADDQ(aStep, a)
				ADDQ(bStep, b)
			})
			sign := v.scalar("sign")
			eachRowOfC(func(i int, c Mem) {
				for j := range n {
					VFMADD213PD(c.Offset(j*size), sign, sum[i*n+j])
					VMOVUPD(sum[i*n+j], c.Offset(j*size))
				}
			})
			ADDQ(U8(n*size), column)
		})
	}
	leave()
}

// substitute solves for the rows of a tile, from the first or from the last.
func (v isa) substitute(name string, fromLast bool) {
	v.function(name, "func(width int, r []float64, rRow int, b []float64, bRow int)")
	r, b := base("r"), base("b")
	rRow, bRow := v.rows(stride("rRow")), v.rows(stride("bRow"))
	one, bits := XMM(), GP64()
	MOVQ(U64(math.Float64bits(1)), bits)
	VMOVQ(bits, one)
	inverse := make([]VecVirtual, v.lanes)
	for i := range inverse {
		x := XMM()
		inverse[i] = v.vec()
		VDIVSD(rRow(r, i).Offset(8*i), one, x)
		VBROADCASTSD(x, inverse[i])
	}
	order := make([]int, v.lanes)
	for n := range order {
		if order[n] = n; fromLast {
			order[n] = v.lanes - 1 - n
		}
	}
	while(integer("width"), v.lanes, func() {
		x := make([]VecVirtual, v.lanes)
		for n, i := range order {
			x[i] = v.vec()
			VMOVUPD(bRow(b, i), x[i])
			for _, k := range order[:n] {
				VFNMADD231PD(v.broadcast(rRow(r, min(i, k)).Offset(8*max(i, k))), x[k], x[i])
			}
			VMULPD(inverse[i], x[i], x[i])
			VMOVUPD(x[i], bRow(b, i))
		}
		ADDQ(U8(8*v.lanes), b)
	})
	leave()
}

// inner returns the product of the n elements at x and y, in every lane.
func (v isa) inner(x, y, n Register) VecVirtual {
	sum := v.zeros(4)
	v.sweep(n, 4, func(cursors []cursor) {
		for i, c := range cursors {
			VFMADD231PD(c.load(x), c.load(y), sum[i])
		}
	})
	VADDPD(sum[1], sum[0], sum[0])
	VADDPD(sum[3], sum[2], sum[2])
	VADDPD(sum[2], sum[0], sum[0])
	return v.total(sum[0])
}

// total replaces every lane of x by their sum.
func (v isa) total(x VecVirtual) VecVirtual {
	for width := v.lanes / 2; width > 0; width /= 2 {
		VADDPD(v.swapped(x, width), x, x)
	}
	return x
}

func (v isa) dot() {
	v.function("dot", "func(x, y []float64) float64")
	sum := v.inner(base("x"), base("y"), length("x"))
	VZEROUPPER()
	Store(sum.AsX(), ReturnIndex(0))
	RET()
}

func (v isa) dots() {
	v.function("dots", "func(y []float64, sign float64, a []float64, aRow int, x []float64)")
	y, a, x, aRow, n := base("y"), base("a"), base("x"), stride("aRow"), length("x")
	sign := v.scalar("sign")
	repeat(length("y"), func() {
		sum := v.inner(a, x, n).AsX()
		VFMADD213SD(Mem{Base: y}, sign.AsX(), sum)
		VMOVSD(sum, Mem{Base: y})
		ADDQ(U8(8), y)
		ADDQ(aRow, a)
	})
	leave()
}

func (v isa) combine() {
	v.function("combine", "func(y []float64, sign float64, a []float64, aRow int, x []float64)")
	y, aRow, sign := base("y"), stride("aRow"), v.scalar("sign")
	v.sweep(length("y"), 4, func(cursors []cursor) {
		sum := v.zeros(len(cursors))
		a, x := base("a"), base("x")
		repeat(length("x"), func() {
			weight := v.broadcast(Mem{Base: x})
			for i, c := range cursors {
				VFMADD231PD(c.load(a), weight, sum[i])
			}
			ADDQ(U8(8), x)
			ADDQ(aRow, a)
		})
		for i, c := range cursors {
			VFMADD213PD(c.load(y), sign, sum[i])
			c.store(sum[i], y)
		}
	})
	leave()
}

// reflect takes half a tile's rows at a time, which is as many as leave room for their operands.
func (v isa) reflect() {
	v.function("reflect", "func(a []float64, aRow int, p, q, x, y []float64)")
	a, aRow, n := base("a"), stride("aRow"), length("y")
	p, q, x, y := base("p"), base("q"), base("x"), base("y")
	half := v.lanes / 2
	while(n, v.lanes, func() {
		for first := 0; first < v.lanes; first += half {
			rows, sums := make([]Register, half), v.zeros(half)
			var ps, qs, xs []VecVirtual
			for i := range rows {
				rows[i] = clone(a)
				ADDQ(aRow, a)
				at := 8 * (first + i)
				ps = append(ps, v.broadcast(Mem{Base: p, Disp: at}))
				qs = append(qs, v.broadcast(Mem{Base: q, Disp: at}))
				xs = append(xs, v.broadcast(Mem{Base: x, Disp: at}))
			}
			c := cursor{isa: v, index: GP64()}
			update := func(use func(i int, element VecVirtual)) {
				pj, qj, xj := c.load(p), c.load(q), c.load(x)
				for i, row := range rows {
					element := c.load(row)
					VFNMADD231PD(ps[i], qj, element)
					VFNMADD231PD(qs[i], pj, element)
					c.store(element, row)
					VFMADD231PD(element, xj, sums[i])
					use(i, element)
				}
			}
			XORQ(c.index, c.index)
			update(func(int, VecVirtual) {}) // a block on the diagonal has no mirror image
			top, done := label(), label()
			Label(top)
			ADDQ(U8(v.lanes), c.index)
			CMPQ(c.index, n)
			JGE(LabelRef(done))
			yj := c.load(y)
			update(func(i int, element VecVirtual) { VFMADD231PD(element, xs[i], yj) })
			c.store(yj, y)
			JMP(LabelRef(top))
			Label(done)
			for i, sum := range sums {
				at, total := Mem{Base: y, Disp: 8 * (first + i)}, v.total(sum).AsX()
				VADDSD(at, total, total)
				VMOVSD(total, at)
			}
		}
		for _, r := range []Register{a, p, q, x, y} {
			ADDQ(U8(8*v.lanes), r)
		}
	})
	leave()
}

func (v isa) shift() {
	v.function("shift", "func(dst []float64, dstRow int, src []float64, srcRow int, origin, scale []float64)")
	dst, src, origin, scale := base("dst"), base("src"), base("origin"), base("scale")
	dstRow, srcRow, n := stride("dstRow"), stride("srcRow"), length("origin")
	// The caller's rows come from memory, and the hardware does not prefetch across pages.
	ahead := GP64()
	MOVQ(U32(page), ahead)
	CMPQ(srcRow, ahead)
	CMOVQGT(srcRow, ahead)
	ADDQ(src, ahead)
	repeat(length("scale"), func() {
		s := v.broadcast(Mem{Base: scale})
		v.each(n, func(c cursor) {
			PREFETCHT0(c.at(ahead))
			x := c.load(src)
			VSUBPD(c.load(origin), x, x)
			VMULPD(s, x, x)
			c.store(x, dst)
		})
		ADDQ(U8(8), scale)
		ADDQ(srcRow, src)
		ADDQ(srcRow, ahead)
		ADDQ(dstRow, dst)
	})
	leave()
}

func (v isa) contrast() {
	v.function("contrast", "func(dst, src, origin, mean, squares []float64, share, scale float64)")
	dst, src, origin, mean, squares := base("dst"), base("src"), base("origin"), base("mean"), base("squares")
	share, scale := v.scalar("share"), v.scalar("scale")
	v.each(length("dst"), func(c cursor) {
		x, m, sum := c.load(src), c.load(mean), c.load(squares)
		VSUBPD(c.load(origin), x, x)
		VSUBPD(m, x, x)
		VFMADD231PD(share, x, m)
		VMULPD(scale, x, x)
		VFMADD231PD(x, x, sum)
		c.store(x, dst)
		c.store(m, mean)
		c.store(sum, squares)
	})
	leave()
}

func (v isa) union() {
	v.function("union", "func(y, a []float64, aRow, rows int)")
	y, aRow, zero := base("y"), stride("aRow"), v.zeros(1)[0]
	v.sweep(length("y"), 4, func(cursors []cursor) {
		bits := make([]VecVirtual, len(cursors))
		for i, c := range cursors {
			bits[i] = c.load(y)
		}
		a := base("a")
		repeat(integer("rows"), func() {
			for i, c := range cursors {
				x := c.load(a)
				VADDPD(zero, x, x)
				VORPD(x, bits[i], bits[i])
			}
			ADDQ(aRow, a)
		})
		for i, c := range cursors {
			c.store(bits[i], y)
		}
	})
	leave()
}

// accumulate emits z = keep·z + x·y.
func (v isa) accumulate(x func(cursor) VecVirtual) {
	z, y, keep := base("z"), base("y"), v.scalar("keep")
	v.each(length("z"), func(c cursor) {
		sum := c.load(z)
		VMULPD(keep, sum, sum)
		VFMADD231PD(x(c), c.load(y), sum)
		c.store(sum, z)
	})
	leave()
}

func (v isa) scaleAdd() {
	v.function("scaleAdd", "func(z []float64, keep, x float64, y []float64)")
	x := v.scalar("x")
	v.accumulate(func(cursor) VecVirtual { return x })
}

func (v isa) mulAdd() {
	v.function("mulAdd", "func(z []float64, keep float64, x, y []float64)")
	x := base("x")
	v.accumulate(func(c cursor) VecVirtual { return c.load(x) })
}

func (v isa) rotate() {
	v.function("rotate", "func(x, y []float64, diagonal, above, below float64)")
	x, y := base("x"), base("y")
	diagonal, above, below := v.scalar("diagonal"), v.scalar("above"), v.scalar("below")
	v.each(length("x"), func(c cursor) {
		oldX, oldY, newX := c.load(x), c.load(y), v.vec()
		VMULPD(diagonal, oldX, newX)
		VFMADD231PD(above, oldY, newX)
		VMULPD(diagonal, oldY, oldY)
		VFMADD231PD(below, oldX, oldY)
		c.store(newX, x)
		c.store(oldY, y)
	})
	leave()
}

// rotateRows carries in registers the row that two rotations share.
func (v isa) rotateRows() {
	v.function("rotateRows", "func(a []float64, aRow, width int, cos, sin []float64)")
	const vectors = 8 // enough to hide the latency from one rotation to the next
	aRow := stride("aRow")
	v.sweep(integer("width"), vectors, func(cursors []cursor) {
		above, below, cos, sin := base("a"), base("a"), base("cos"), base("sin")
		carried := make([]VecVirtual, len(cursors))
		for i, at := range cursors {
			carried[i] = at.load(above)
		}
		repeat(length("cos"), func() {
			ADDQ(aRow, below)
			c, s := v.broadcast(Mem{Base: cos}), v.broadcast(Mem{Base: sin})
			for i, at := range cursors {
				y, done := at.load(below), v.vec()
				VMULPD(s, y, done)
				VFMADD231PD(c, carried[i], done)
				VMULPD(c, y, y)
				VFNMADD213PD(y, s, carried[i])
				at.store(done, above)
			}
			MOVQ(below, above)
			ADDQ(U8(8), cos)
			ADDQ(U8(8), sin)
		})
		for i, at := range cursors {
			at.store(carried[i], above)
		}
	})
	leave()
}

// transpose is bound by memory, so its AVX2 form serves both instruction sets.
func transpose() {
	v := isa{name: "AVX2", lanes: 4}
	v.function("transpose", "func(dst []float64, dstRow int, src []float64, srcRow, rows, cols int)")
	dstTop, srcTop, dstRow, srcRow := base("dst"), base("src"), stride("dstRow"), stride("srcRow")
	to, from := v.rows(dstRow), v.rows(srcRow)
	while(integer("rows"), 4, func() {
		dst, src := clone(dstTop), clone(srcTop)
		while(integer("cols"), 4, func() {
			for half := range 2 {
				var pair [2]VecVirtual
				for i := range pair {
					pair[i] = YMM()
					VMOVUPD(from(src, i).Offset(16*half), pair[i].AsX())
					VINSERTF128(U8(1), from(src, i+2).Offset(16*half), pair[i], pair[i])
				}
				low := YMM()
				VUNPCKLPD(pair[1], pair[0], low)
				VUNPCKHPD(pair[1], pair[0], pair[0])
				VMOVUPD(low, to(dst, 2*half))
				VMOVUPD(pair[0], to(dst, 2*half+1))
			}
			ADDQ(U8(32), src)
			LEAQ(Mem{Base: dst, Index: dstRow, Scale: 4}, dst)
		})
		ADDQ(U8(32), dstTop)
		LEAQ(Mem{Base: srcTop, Index: srcRow, Scale: 4}, srcTop)
	})
	leave()
}

// prefetch needs no vectors, so one form serves both instruction sets.
func prefetch() {
	isa{name: "AVX2"}.function("prefetch", "func(x []float64)")
	at, left := base("x"), length("x")
	while(left, cacheLine/8, func() {
		PREFETCHT0(Mem{Base: at})
		ADDQ(U8(cacheLine), at)
	})
	PREFETCHT0(Mem{Base: at, Index: left, Scale: 8, Disp: -8}) // x need not start on a line
	RET()
}
