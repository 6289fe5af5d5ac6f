package linalg

import "github.com/blr/blr/internal/kernel"

// SolveTVector replaces v by R⁻ᵀv.
func (r *Factor) SolveTVector(v Vector) {
	n := r.Rows
	if v.Precise() {
		for k := range n {
			row := r.Upper(k)
			x := v.At(k).Div(row.At(0))
			v.Slice(k, n).Add(x.Neg(), row)
			v.Set(k, x)
		}
		return
	}
	x, i := v.Hi[:n], 0
	for ; i+block <= n; i += block {
		forward((*[block]float64)(x[i:]), r.Hi[i*r.Stride+i:], r.Stride)
		if end := i + block; end < n {
			kernel.Combine(x[end:], -1, r.Hi[i*r.Stride+end:], r.Stride, x[i:end])
		}
	}
	for ; i < n; i++ {
		row := r.Hi[i*r.Stride:][:n]
		x[i] *= 1 / row[i]
		for j := i + 1; j < n; j++ {
			x[j] -= x[i] * row[j]
		}
	}
}

// SolveVector replaces v by R⁻¹v.
func (r *Factor) SolveVector(v Vector) {
	n := r.Rows
	if v.Precise() {
		for k := n - 1; k >= 0; k-- {
			known := v.Slice(k+1, n).Dot(r.Row(k).Slice(k+1, n))
			v.Set(k, v.At(k).Sub(known).Div(r.At(k, k)))
		}
		return
	}
	x, whole := v.Hi[:n], n&^(block-1)
	for i := n - 1; i >= whole; i-- {
		row, rest := r.Hi[i*r.Stride:][:n], x[i]
		for j := n - 1; j > i; j-- {
			rest -= x[j] * row[j]
		}
		x[i] = rest * (1 / row[i])
	}
	for i := whole - block; i >= 0; i -= block {
		if end := i + block; end < n {
			kernel.Dots(x[i:end], -1, r.Hi[i*r.Stride+end:], r.Stride, x[end:])
		}
		backward((*[block]float64)(x[i:]), r.Hi[i*r.Stride+i:], r.Stride)
	}
}

// A solve with one vector waits on each unknown in turn. Written out for a block, the unknowns
// stay in registers, and the reciprocals are ready before they are needed.

func blockRows(r []float64, stride int) (r0, r1, r2, r3, r4, r5, r6, r7 *[block]float64) {
	type row = *[block]float64
	return row(r), row(r[stride:]), row(r[2*stride:]), row(r[3*stride:]), row(r[4*stride:]), row(r[5*stride:]), row(r[6*stride:]), row(r[7*stride:])
}

func forward(x *[block]float64, r []float64, stride int) {
	r0, r1, r2, r3, r4, r5, r6, r7 := blockRows(r, stride)
	x0 := x[0] * (1 / r0[0])
	x1 := (x[1] - x0*r0[1]) * (1 / r1[1])
	x2 := (x[2] - x0*r0[2] - x1*r1[2]) * (1 / r2[2])
	x3 := (x[3] - x0*r0[3] - x1*r1[3] - x2*r2[3]) * (1 / r3[3])
	x4 := (x[4] - x0*r0[4] - x1*r1[4] - x2*r2[4] - x3*r3[4]) * (1 / r4[4])
	x5 := (x[5] - x0*r0[5] - x1*r1[5] - x2*r2[5] - x3*r3[5] - x4*r4[5]) * (1 / r5[5])
	x6 := (x[6] - x0*r0[6] - x1*r1[6] - x2*r2[6] - x3*r3[6] - x4*r4[6] - x5*r5[6]) * (1 / r6[6])
	x7 := (x[7] - x0*r0[7] - x1*r1[7] - x2*r2[7] - x3*r3[7] - x4*r4[7] - x5*r5[7] - x6*r6[7]) * (1 / r7[7])
	x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7] = x0, x1, x2, x3, x4, x5, x6, x7
}

func backward(x *[block]float64, r []float64, stride int) {
	r0, r1, r2, r3, r4, r5, r6, r7 := blockRows(r, stride)
	x7 := x[7] * (1 / r7[7])
	x6 := (x[6] - x7*r6[7]) * (1 / r6[6])
	x5 := (x[5] - x7*r5[7] - x6*r5[6]) * (1 / r5[5])
	x4 := (x[4] - x7*r4[7] - x6*r4[6] - x5*r4[5]) * (1 / r4[4])
	x3 := (x[3] - x7*r3[7] - x6*r3[6] - x5*r3[5] - x4*r3[4]) * (1 / r3[3])
	x2 := (x[2] - x7*r2[7] - x6*r2[6] - x5*r2[5] - x4*r2[4] - x3*r2[3]) * (1 / r2[2])
	x1 := (x[1] - x7*r1[7] - x6*r1[6] - x5*r1[5] - x4*r1[4] - x3*r1[3] - x2*r1[2]) * (1 / r1[1])
	x0 := (x[0] - x7*r0[7] - x6*r0[6] - x5*r0[5] - x4*r0[4] - x3*r0[3] - x2*r0[2] - x1*r0[1]) * (1 / r0[0])
	x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7] = x0, x1, x2, x3, x4, x5, x6, x7
}
