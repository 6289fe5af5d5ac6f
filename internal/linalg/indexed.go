package linalg

import "github.com/blr/blr/internal/dd"

// Operations on elements and rows that are picked by index. Unlike the rest, the double-double
// ones take float64 operands too, since sparse values are the caller's own.

// foldTerms is how many float64 terms are summed before the sum is folded into a double-double
// one. It keeps the rounding of any long sum within Unit.
const foldTerms = 64

// AddAt adds alpha·x[k] to element index[k] − base of v, for each k.
func (v Vector) AddAt(index []int32, base int, alpha dd.Float, x Vector) {
	values := x.Hi[:len(index)]
	if !v.Precise() {
		for k, j := range index {
			v.Hi[int(j)-base] += alpha.Hi * values[k]
		}
		return
	}
	// A float64 x has no low parts, so its high ones stand in for them, times zero.
	hi, lo, lows, lowFactor := v.Hi, v.Lo(), values, 0.0
	if x.Precise() {
		lows, lowFactor = x.Lo()[:len(index)], alpha.Hi
	}
	for k, j := range index {
		at, p := int(j)-base, dd.Product(alpha.Hi, values[k])
		s := dd.Sum(hi[at], p.Hi)
		s = dd.Sum(s.Hi, s.Lo+(lo[at]+(p.Lo+alpha.Lo*values[k]+lowFactor*lows[k])))
		hi[at], lo[at] = s.Hi, s.Lo
	}
}

// DotAt returns Σ v[index[k]]·x[k].
func (a Arithmetic) DotAt(v Vector, index []int32, x Vector) (sum dd.Float) {
	if a.precise {
		for k, j := range index {
			sum = sum.Add(v.At(int(j)).Mul(x.At(k)))
		}
		return sum
	}
	part, values := 0.0, x.Hi[:len(index)]
	for k, j := range index {
		if part += v.Hi[j] * values[k]; k%foldTerms == foldTerms-1 {
			sum, part = sum.Add(dd.Of(part)), 0
		}
	}
	return dd.Of(sum.Hi + part)
}

// AddRowsAt adds sign·Σ x[k]·(row index[k] of b) to row i of m, which may be b itself.
func (m *Matrix) AddRowsAt(i int, sign float64, b *Matrix, index []int32, x Vector) {
	switch a := (Arithmetic{precise: m.Precise()}); {
	case len(index) == 0:
	case m.Stride == 1:
		sum := a.DotAt(b.from(0), index, x)
		m.Set(i, 0, m.At(i, 0).Add(dd.Float{Hi: sign * sum.Hi, Lo: sign * sum.Lo}))
	case a.precise || len(index) <= foldTerms:
		row := m.Row(i)
		for k, j := range index {
			alpha := x.At(k)
			row.Add(dd.Float{Hi: sign * alpha.Hi, Lo: sign * alpha.Lo}, b.Row(int(j)))
		}
	default:
		m.Row(i).AddFolded(len(index), foldTerms, func(part Vector, k int) { part.Add(dd.Of(sign*x.Hi[k]), b.Row(int(index[k]))) })
	}
}

// AddFolded has add put each of n terms into a vector, and adds their sum to v. A float64 sum is
// folded into a double-double one after every so many terms.
func (v Vector) AddFolded(n, every int, add func(sum Vector, k int)) {
	if v.Precise() || n <= every {
		for k := range n {
			add(v, k)
		}
		return
	}
	scratch := DoubleDouble.Borrow()
	defer scratch.Release()
	total, part := scratch.Copy(v), scratch.Vector(v.Len())
	for k := range n {
		if add(Of(part.Hi), k); k%every == every-1 || k == n-1 {
			total.Add(dd.Of(1), part)
			clear(part.Hi)
		}
	}
	v.CopyFrom(total)
}

// Gather returns the elements of v at the indices.
func (a Arithmetic) Gather(v Vector, index []int32) Vector {
	out := a.Vector(len(index))
	out.SetGathered(v, index)
	return out
}

// SetGathered sets element k of v to element index[k] of src.
func (v Vector) SetGathered(src Vector, index []int32) { v.SetGatheredFrom(src, index, 0) }

// SetGatheredFrom is SetGathered for indices that count the first element of src as base.
func (v Vector) SetGatheredFrom(src Vector, index []int32, base int) {
	for k, j := range index {
		v.Hi[k] = src.Hi[int(j)-base]
	}
	if v.Precise() && src.Precise() {
		to, from := v.Lo(), src.Lo()
		for k, j := range index {
			to[k] = from[int(j)-base]
		}
	}
}

// Scatter sets element index[k] of v to element k of src.
func (v Vector) Scatter(index []int32, src Vector) {
	for k, j := range index {
		v.Set(int(j), src.At(k))
	}
}

// GatherRows returns the rows of m at the indices.
func (a Arithmetic) GatherRows(m Matrix, index []int32) Matrix {
	out := a.Like(m, len(index))
	out.SetGatheredRows(m, index)
	return out
}

// SetGatheredRows sets row k of m to row index[k] of src.
func (m Matrix) SetGatheredRows(src Matrix, index []int32) {
	if m.isVector() {
		m.Flat().SetGathered(src.Flat(), index)
		return
	}
	for k, i := range index {
		m.Row(k).CopyFrom(src.Row(int(i)))
	}
}

// GatherColumns returns the columns of m at the indices.
func (a Arithmetic) GatherColumns(m Matrix, index []int32) Matrix {
	out := a.Matrix(m.Rows, len(index))
	for i := range m.Rows {
		out.Row(i).SetGathered(m.Row(i), index)
	}
	return out
}

// ScatterRows sets row index[k] of m to row k of src.
func (m Matrix) ScatterRows(index []int32, src Matrix) {
	if m.isVector() {
		m.Flat().Scatter(index, src.Flat())
		return
	}
	for k, i := range index {
		m.Row(int(i)).CopyFrom(src.Row(k))
	}
}

// Sequence returns the indices from, …, to−1.
func Sequence(from, to int) []int32 {
	index := make([]int32, to-from)
	for k := range index {
		index[k] = int32(from + k)
	}
	return index
}
