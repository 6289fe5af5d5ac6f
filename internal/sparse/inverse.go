package sparse

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Inverse is as much of the inverse of a bordered matrix as variances need:
//
//	⎡S⁻¹ 0⎤
//	⎣0   0⎦ + VVᵀ        with S⁻¹ only on the pattern of its factor
type Inverse struct {
	Upper
	V      linalg.Matrix
	factor *Factor
}

// Inverse costs about twice the factorization. It uses Takahashi's equations, from the last row up:
//
//	Σ[i][i+1:] = −Σ[i+1:][i+1:]·r/R[i][i]        Σ[i][i] = (1 + rᵀΣr)/R[i][i]²        r = R[i][i+1:]
func (f *Bordered) Inverse(a linalg.Arithmetic) *Inverse {
	s := &Inverse{Upper: Upper{f.Pattern, a.Copy(f.reciprocals), a.Vector(f.Head.Len()), a.Inverse(linalg.Factor{Matrix: f.Dense})}, factor: f.Factor}
	s.Diagonal.Mul(f.reciprocals)
	rows := func(a linalg.Arithmetic, from, to int) {
		var scratch entries
		for i := to - 1; i >= from; i-- {
			if at, r := f.row(i); len(at) > 0 {
				_, product := s.row(i)
				s.multiply(a, product, at, r, &scratch)
				s.Diagonal.Set(i, s.Diagonal.At(i).Mul(product.Dot(r).Add(dd.Of(1))))
				product.Scale(f.reciprocals.At(i).Neg())
			}
		}
	}
	rows(a, f.independent, f.Diagonal.Len())
	parallel.Blocks(f.independent, 1+f.independent/64, 4*scalarCost*float64(f.Head.Len()), func(from, to int) { rows(f.Dense.Arithmetic(), from, to) })
	q := f.Corner.Rows
	if s.V = a.Matrix(f.Size(), q); q > 0 {
		s.V.Band(f.Side(), f.Size()).AddDiagonal(dd.Of(1))
		f.Solve(s.V)
	}
	return s
}

// multiply sets y to Σ[at][at]·x, and reports whether those elements are all on the pattern.
func (s *Inverse) multiply(a linalg.Arithmetic, y linalg.Vector, at []int32, x linalg.Vector, scratch *entries) bool {
	n, h := len(at), s.Diagonal.Len()
	scratch.reserve(a, n)
	y.Clear()
	for k, i := range at {
		sum := s.DiagonalAt(int(i)).Mul(x.At(k))
		if k+1 < n {
			row := scratch.values.Slice(0, n-k-1)
			if int(i) >= h {
				row.SetGatheredFrom(s.tailRow(int(i)), at[k+1:], h)
			} else if index, values := s.row(int(i)); locate(scratch.spare, index, at[k+1:]) {
				row.SetGathered(values, scratch.spare[:n-k-1])
			} else {
				return false
			}
			sum = sum.Add(row.Dot(x.Slice(k+1, n)))
			y.Slice(k+1, n).Add(x.At(k), row)
		}
		y.Set(k, y.At(k).Add(sum))
	}
	return true
}

// EachRow visits the elements of the whole inverse that lie on the pattern or in the corner, by
// position: the diagonal of each row, and the rest of it in float64. The slices are reused.
func (s *Inverse) EachRow(visit func(i int, diagonal dd.Float, at []int32, values []float64)) {
	h, side, a := s.Diagonal.Len(), s.Side(), linalg.Float64
	all, buffer := linalg.Sequence(h, s.V.Rows), a.Floats(s.V.Rows-h)
	for i := range h {
		at, values := s.row(i)
		buffer = append(buffer[:0], values.Hi...)
		for k, j := range at {
			buffer[k] += linalg.Of(s.V.Row(i).Hi).Dot(s.V.Row(int(j))).Hi
		}
		visit(i, s.WholeDiagonalAt(i), at, buffer)
	}
	v := a.Transposed(s.V.Band(h, s.V.Rows))
	for i := h; i < s.V.Rows; i++ {
		row := linalg.Of(buffer[:s.V.Rows-i-1])
		if row.Clear(); i < side {
			copy(row.Hi, s.Dense.Upper(i - h).Hi[1:])
		}
		if v.Rows > 0 && row.Len() > 0 {
			row.Column().AddTProduct(1, v.View(0, i+1-h, v.Rows, row.Len()), s.V.Row(i).Column())
		}
		visit(i, s.WholeDiagonalAt(i), all[i+1-h:], row.Hi)
	}
}

// WholeDiagonalAt returns element (i, i) of the whole inverse.
func (s *Inverse) WholeDiagonalAt(i int) dd.Float {
	sum := s.V.Row(i).Dot(s.V.Row(i))
	if i < s.Side() {
		sum = sum.Add(s.DiagonalAt(i))
	}
	return sum
}

// Quadratics returns xᵀA⁻¹x for each row, whose border is given apart and whose sparse part is to
// be scaled by d, unless that is empty. It also returns the size of the terms of each, which may cancel.
func (s *Inverse) Quadratics(a linalg.Arithmetic, rows *Matrix, d linalg.Vector, border linalg.Matrix) (values linalg.Vector, sizes []float64) {
	values, sizes = a.Vector(rows.Rows()), a.Floats(rows.Rows())
	projected := a.Matrix(rows.Rows(), s.V.Cols)
	projected.AddProduct(1, border, s.V.Band(s.Side(), s.V.Rows))
	var x, work, scratch entries
	for i := range rows.Rows() {
		index, row := rows.Row(i)
		x.set(a, s.Position, index, row)
		for k := 0; k < len(x.at) && d.Len() > 0; k++ {
			x.values.Set(k, x.values.At(k).Mul(d.At(int(s.Order[x.at[k]]))))
		}
		if s.V.Cols > 0 {
			projected.AddRowsAt(i, 1, &s.V, x.at, x.values)
		}
		sum := projected.Row(i).Dot(projected.Row(i))
		// Elements off the pattern are avoided by a step of forward substitution.
		for work.reserve(a, len(x.at)); !s.multiply(a, work.values.Slice(0, len(x.at)), x.at, x.values, &scratch); work.reserve(a, len(x.at)) {
			sum = sum.Add(s.factor.eliminateFirst(a, &x, &work))
		}
		for k, j := range x.at {
			sizes[i] += math.Abs(x.values.Hi[k]) * math.Sqrt(s.DiagonalAt(int(j)).Hi)
		}
		sizes[i] *= sizes[i]
		values.Set(i, sum.Add(work.values.Slice(0, len(x.at)).Dot(x.values)))
	}
	return values, sizes
}

// eliminateFirst solves for the first element of x, which lies in the head, and returns its square.
// It leaves the rest of the right-hand side in x.
func (f *Factor) eliminateFirst(a linalg.Arithmetic, x, work *entries) dd.Float {
	solved := x.values.At(0).Mul(f.reciprocals.At(int(x.at[0])))
	at, r := f.row(int(x.at[0]))
	work.reserve(a, len(x.at)+len(at))
	for k, l := 1, 0; k < len(x.at) || l < len(at); {
		var value dd.Float
		next := int32(math.MaxInt32)
		if l < len(at) {
			next = at[l]
		}
		if k < len(x.at) && x.at[k] <= next {
			next, value, k = x.at[k], x.values.At(k), k+1
		}
		if l < len(at) && at[l] == next {
			value, l = value.Sub(solved.Mul(r.At(l))), l+1
		}
		work.values.Set(len(work.at), value)
		work.at = append(work.at, next)
	}
	*x, *work = *work, *x
	return solved.Mul(solved)
}
