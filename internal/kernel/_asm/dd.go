package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// pair is a vector of double-double numbers.
type pair struct{ hi, lo VecVirtual }

// slices are the two halves of a double-double slice.
type slices struct{ hi, lo Register }

func bases(name string) slices { return slices{base(name + "Hi"), base(name + "Lo")} }

func (s slices) advance(bytes Op) {
	ADDQ(bytes, s.hi)
	ADDQ(bytes, s.lo)
}

func (c cursor) loadPair(s slices) pair { return pair{c.load(s.hi), c.load(s.lo)} }

func (c cursor) storePair(x pair, s slices) {
	c.store(x.hi, s.hi)
	c.store(x.lo, s.lo)
}

func (v isa) zeroPairs(n int) []pair {
	z := make([]pair, n)
	for i := range z {
		z[i] = pair{v.zeros(1)[0], v.zeros(1)[0]}
	}
	return z
}

// twoSum replaces a by the rounded a + b, and b by the rounding error.
func (v isa) twoSum(a, b VecVirtual) {
	s, t := v.vec(), v.vec()
	VADDPD(b, a, s)
	VSUBPD(a, s, t)
	VSUBPD(t, b, b)
	VSUBPD(t, s, t)
	VSUBPD(t, a, t)
	VADDPD(t, b, b)
	VMOVAPD(s, a)
}

// addProduct adds x·y to sum, leaving it unnormalised.
func (v isa) addProduct(sum, x, y pair) {
	p, e := v.vec(), v.vec()
	VMULPD(x.hi, y.hi, p)
	VMOVAPD(p, e)
	VFMSUB231PD(x.hi, y.hi, e)
	VFMADD231PD(x.hi, y.lo, e)
	VFMADD231PD(x.lo, y.hi, e)
	v.add(sum, pair{p, e})
}

// add adds x to sum, leaving sum unnormalised and x destroyed.
func (v isa) add(sum, x pair) {
	v.twoSum(sum.hi, x.hi)
	VADDPD(x.hi, x.lo, x.lo)
	VADDPD(x.lo, sum.lo, sum.lo)
}

func (v isa) normalise(x pair) { v.twoSum(x.hi, x.lo) }

// times multiplies by zero or a power of two, which is exact.
func (x pair) times(factor VecVirtual) {
	VMULPD(factor, x.hi, x.hi)
	VMULPD(factor, x.lo, x.lo)
}

func (v isa) tileDD() {
	v.function("tileDD", "func(depth, width int, sign float64, aHi, aLo []float64, aRow, aStep int, bHi, bLo []float64, bStep int, cHi, cLo []float64, cRow int)")
	row := v.rows(stride("aRow"))
	left, column := integer("width"), GP64()
	XORQ(column, column)
	advance := func(s slices, step string) { s.advance(stride(step)) }
	while(left, v.lanes, func() {
		sum := v.zeroPairs(v.lanes)
		a, b := bases("a"), bases("b")
		here := cursor{isa: v, index: column}
		repeat(integer("depth"), func() {
			y := here.loadPair(b)
			for i := range sum {
				v.addProduct(sum[i], pair{v.broadcast(row(a.hi, i)), v.broadcast(row(a.lo, i))}, y)
			}
			advance(a, "aStep")
			advance(b, "bStep")
		})
		c, sign := bases("c"), v.scalar("sign")
		for _, s := range sum {
			s.times(sign)
			v.add(s, here.loadPair(c))
			v.normalise(s)
			here.storePair(s, c)
			advance(c, "cRow")
		}
		ADDQ(U8(v.lanes), column)
	})
	leave()
}

func (v isa) dotDD() {
	v.function("dotDD", "func(xHi, xLo, yHi, yLo []float64) (hi, lo float64)")
	x, y, sum := bases("x"), bases("y"), v.zeroPairs(1)[0]
	v.each(length("xHi"), func(c cursor) { v.addProduct(sum, c.loadPair(x), c.loadPair(y)) })
	for width := v.lanes / 2; width > 0; width /= 2 {
		v.add(sum, pair{v.swapped(sum.hi, width), v.swapped(sum.lo, width)})
	}
	v.normalise(sum)
	VZEROUPPER()
	Store(sum.hi.AsX(), Return("hi"))
	Store(sum.lo.AsX(), Return("lo"))
	RET()
}

func (v isa) contrastDD() {
	v.function("contrastDD", "func(dstHi, dstLo, src, originHi, originLo, meanHi, meanLo, squaresHi, squaresLo []float64, shareHi, shareLo, scaleHi, scaleLo float64)")
	dst, src, origin, mean, squares := bases("dst"), base("src"), bases("origin"), bases("mean"), bases("squares")
	share, scale := pair{v.scalar("shareHi"), v.scalar("shareLo")}, pair{v.scalar("scaleHi"), v.scalar("scaleLo")}
	v.each(length("dstHi"), func(c cursor) {
		d := pair{c.load(src), v.zeros(1)[0]}
		for _, less := range []slices{origin, mean} {
			x := v.zeroPairs(1)[0]
			VSUBPD(c.load(less.hi), x.hi, x.hi)
			VSUBPD(c.load(less.lo), x.lo, x.lo)
			v.add(d, x)
			v.normalise(d)
		}
		store := func(to slices, sum, x, y pair) {
			v.addProduct(sum, x, y)
			v.normalise(sum)
			c.storePair(sum, to)
		}
		store(mean, c.loadPair(mean), share, d)
		scaled := v.zeroPairs(1)[0]
		store(dst, scaled, scale, d)
		store(squares, c.loadPair(squares), scaled, scaled)
	})
	leave()
}

// accumulateDD emits z = keep·z + x·y.
func (v isa) accumulateDD(x func(cursor) pair) {
	z, y, keep := bases("z"), bases("y"), v.scalar("keep")
	v.each(length("zHi"), func(c cursor) {
		sum := c.loadPair(z)
		sum.times(keep)
		v.addProduct(sum, x(c), c.loadPair(y))
		v.normalise(sum)
		c.storePair(sum, z)
	})
	leave()
}

func (v isa) scaleAddDD() {
	v.function("scaleAddDD", "func(zHi, zLo []float64, keep, xHi, xLo float64, yHi, yLo []float64)")
	x := pair{v.scalar("xHi"), v.scalar("xLo")}
	v.accumulateDD(func(cursor) pair { return x })
}

func (v isa) mulAddDD() {
	v.function("mulAddDD", "func(zHi, zLo []float64, keep float64, xHi, xLo, yHi, yLo []float64)")
	x := bases("x")
	v.accumulateDD(func(c cursor) pair { return c.loadPair(x) })
}
