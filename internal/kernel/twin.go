package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/dd"
)

// twins returns the kernels in Go, for tiles of the given height.
func twins(lanes int) set {
	s := set{
		name: "Go", lanes: lanes,
		dot: floats.Dot, dots: dotsGo, combine: combineGo, shift: shiftGo, contrast: contrastGo, union: unionGo,
		scaleAdd: scaleAddGo, mulAdd: mulAddGo,
		rotate: rotateGo, rotateRows: rotateRowsGo, transpose: transposeGo, prefetch: func([]float64) {},
		dotDD: dotDDGo, contrastDD: contrastDDGo, scaleAddDD: scaleAddDDGo, mulAddDD: mulAddDDGo,
	}
	s.tile = func(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int) {
		for j := 0; j < width && depth > 0; j += 4 {
			for i := 0; i < lanes; i += 2 {
				tile2x4(depth, sign, a[i*aRow:], aRow, aStep, b[j:], bStep, c[i*cRow+j:], cRow)
			}
		}
	}
	s.forward = func(width int, r []float64, rRow int, b []float64, bRow int) {
		for i := range lanes {
			row := b[i*bRow:][:width]
			for k := range i {
				scaleAddGo(row, 1, -r[k*rRow+i], b[k*bRow:])
			}
			scaleAddGo(row, 0, 1/r[i*rRow+i], row)
		}
	}
	s.backward = func(width int, r []float64, rRow int, b []float64, bRow int) {
		for i := lanes - 1; i >= 0; i-- {
			row := b[i*bRow:][:width]
			for k := lanes - 1; k > i; k-- {
				scaleAddGo(row, 1, -r[i*rRow+k], b[k*bRow:])
			}
			scaleAddGo(row, 0, 1/r[i*rRow+i], row)
		}
	}
	s.reflect = func(a []float64, aRow int, p, q, x, y []float64) {
		for i := range y {
			row, first := a[i*aRow:][:len(y)], i&-lanes
			pi, qi, xi, sum := p[i], q[i], x[i], 0.0
			for j := first; j < len(row); j++ {
				element := row[j] - pi*q[j] - qi*p[j]
				row[j] = element
				sum += element * x[j]
				if j >= first+lanes {
					y[j] += element * xi
				}
			}
			y[i] += sum
		}
	}
	s.tileDD = func(depth, width int, sign float64, aHi, aLo []float64, aRow, aStep int, bHi, bLo []float64, bStep int, cHi, cLo []float64, cRow int) {
		for i := range lanes {
			for j := range width {
				var sum dd.Float
				for k, at, bt := 0, i*aRow, j; k < depth; k, at, bt = k+1, at+aStep, bt+bStep {
					p := dd.Product(aHi[at], bHi[bt])
					s := dd.Sum(sum.Hi, p.Hi)
					sum = dd.Float{Hi: s.Hi, Lo: sum.Lo + (s.Lo + (p.Lo + aHi[at]*bLo[bt] + aLo[at]*bHi[bt]))}
				}
				at := i*cRow + j
				sum = dd.Float{Hi: sign * sum.Hi, Lo: sign * sum.Lo}.Add(dd.Float{Hi: cHi[at], Lo: cLo[at]})
				cHi[at], cLo[at] = sum.Hi, sum.Lo
			}
		}
	}
	return s
}

// tile2x4 is the largest block whose sums and operands fit the registers of every processor.
func tile2x4(depth int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int) {
	var c00, c01, c02, c03, c10, c11, c12, c13 float64
	for at, bt := 0, 0; depth > 0; depth, at, bt = depth-1, at+aStep, bt+bStep {
		// A bounds check before each load keeps the compiler from hoisting them all, and spilling.
		a0, a1, x := a[at], a[at+aRow], b[bt]
		c00, c10 = c00+a0*x, c10+a1*x
		x = b[bt+1]
		c01, c11 = c01+a0*x, c11+a1*x
		x = b[bt+2]
		c02, c12 = c02+a0*x, c12+a1*x
		x = b[bt+3]
		c03, c13 = c03+a0*x, c13+a1*x
	}
	top, bottom := c[:4], c[cRow:][:4]
	top[0], bottom[0] = top[0]+sign*c00, bottom[0]+sign*c10
	top[1], bottom[1] = top[1]+sign*c01, bottom[1]+sign*c11
	top[2], bottom[2] = top[2]+sign*c02, bottom[2]+sign*c12
	top[3], bottom[3] = top[3]+sign*c03, bottom[3]+sign*c13
}

func dotsGo(y []float64, sign float64, a []float64, aRow int, x []float64) {
	for i := range y {
		y[i] += sign * floats.Dot(x, a[i*aRow:][:len(x)])
	}
}

func combineGo(y []float64, sign float64, a []float64, aRow int, x []float64) {
	k := 0
	for ; k+4 <= len(x); k += 4 {
		x0, x1, x2, x3 := sign*x[k], sign*x[k+1], sign*x[k+2], sign*x[k+3]
		a0, a1 := a[k*aRow:][:len(y)], a[(k+1)*aRow:][:len(y)]
		a2, a3 := a[(k+2)*aRow:][:len(y)], a[(k+3)*aRow:][:len(y)]
		for j := range y {
			y[j] += (x0*a0[j] + x1*a1[j]) + (x2*a2[j] + x3*a3[j])
		}
	}
	for ; k < len(x); k++ {
		scaleAddGo(y, 1, sign*x[k], a[k*aRow:])
	}
}

func unionGo(y, a []float64, aRow, rows int) {
	for i := range rows {
		for j, v := range a[i*aRow:][:len(y)] {
			y[j] = math.Float64frombits(math.Float64bits(y[j]) | math.Float64bits(v+0))
		}
	}
}

func shiftGo(dst []float64, dstRow int, src []float64, srcRow int, origin, scale []float64) {
	for i, s := range scale {
		to, from := dst[i*dstRow:][:len(origin)], src[i*srcRow:][:len(origin)]
		for j, o := range origin {
			to[j] = (from[j] - o) * s
		}
	}
}

func contrastGo(dst, src, origin, mean, squares []float64, share, scale float64) {
	n := len(dst)
	src, origin, mean, squares = src[:n], origin[:n], mean[:n], squares[:n]
	for j := range dst {
		d := (src[j] - origin[j]) - mean[j]
		mean[j] += share * d
		d *= scale
		dst[j] = d
		squares[j] += d * d
	}
}

func scaleAddGo(z []float64, keep, x float64, y []float64) {
	if y = y[:len(z)]; keep == 0 {
		floats.ScaleTo(z, x, y)
	} else {
		floats.AddScaled(z, x, y)
	}
}

func mulAddGo(z []float64, keep float64, x, y []float64) {
	x, y = x[:len(z)], y[:len(z)]
	for j := range z {
		z[j] = keep*z[j] + x[j]*y[j]
	}
}

func rotateGo(x, y []float64, diagonal, above, below float64) {
	for j, v := range y[:len(x)] {
		x[j], y[j] = diagonal*x[j]+above*v, below*x[j]+diagonal*v
	}
}

func rotateRowsGo(a []float64, aRow, width int, cos, sin []float64) {
	for k, c := range cos {
		rotateGo(a[k*aRow:][:width], a[(k+1)*aRow:], c, sin[k], -sin[k])
	}
}

func transposeGo(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	i := 0
	for ; i+4 <= rows && cols > 0; i += 4 {
		s0, s1, s2, s3 := src[i*srcRow:][:cols], src[(i+1)*srcRow:][:cols], src[(i+2)*srcRow:][:cols], src[(i+3)*srcRow:][:cols]
		for j := range s0 {
			to := dst[j*dstRow+i:][:4]
			to[0], to[1], to[2], to[3] = s0[j], s1[j], s2[j], s3[j]
		}
	}
	for ; i < rows && cols > 0; i++ {
		for j, v := range src[i*srcRow:][:cols] {
			dst[j*dstRow+i] = v
		}
	}
}

func dotDDGo(xHi, xLo, yHi, yLo []float64) (hi, lo float64) {
	var sum dd.Float
	for j := range xHi {
		sum = sum.Add(dd.Float{Hi: xHi[j], Lo: xLo[j]}.Mul(dd.Float{Hi: yHi[j], Lo: yLo[j]}))
	}
	return sum.Hi, sum.Lo
}

func contrastDDGo(dstHi, dstLo, src, originHi, originLo, meanHi, meanLo, squaresHi, squaresLo []float64, shareHi, shareLo, scaleHi, scaleLo float64) {
	share, scale := dd.Float{Hi: shareHi, Lo: shareLo}, dd.Float{Hi: scaleHi, Lo: scaleLo}
	for j := range dstHi {
		mean, squares := dd.Float{Hi: meanHi[j], Lo: meanLo[j]}, dd.Float{Hi: squaresHi[j], Lo: squaresLo[j]}
		d := dd.Of(src[j]).Sub(dd.Float{Hi: originHi[j], Lo: originLo[j]}).Sub(mean)
		mean, d = mean.Add(share.Mul(d)), d.Mul(scale)
		squares = squares.Add(d.Mul(d))
		dstHi[j], dstLo[j], meanHi[j], meanLo[j], squaresHi[j], squaresLo[j] = d.Hi, d.Lo, mean.Hi, mean.Lo, squares.Hi, squares.Lo
	}
}

func scaleAddDDGo(zHi, zLo []float64, keep, xHi, xLo float64, yHi, yLo []float64) {
	x := dd.Float{Hi: xHi, Lo: xLo}
	for j := range zHi {
		z := x.Mul(dd.Float{Hi: yHi[j], Lo: yLo[j]}).Add(dd.Float{Hi: keep * zHi[j], Lo: keep * zLo[j]})
		zHi[j], zLo[j] = z.Hi, z.Lo
	}
}

func mulAddDDGo(zHi, zLo []float64, keep float64, xHi, xLo, yHi, yLo []float64) {
	for j := range zHi {
		scaleAddDDGo(zHi[j:j+1], zLo[j:], keep, xHi[j], xLo[j], yHi[j:], yLo[j:])
	}
}
