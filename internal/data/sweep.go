package data

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Sweep passes the features, less the centre, to visit in blocks, which it may overwrite.
// It returns the total of what the visits add to sum, in double-double. Visits run concurrently.
func (r *Rows) Sweep(a linalg.Arithmetic, centre linalg.Vector, width int, visit func(scratch linalg.Arithmetic, sum linalg.Vector, block linalg.Matrix, first int)) linalg.Vector {
	const foldBlocks = 32 // are summed before the sum is folded into the double-double total
	step := r.X.BlockRows()
	part := func(from, to int) linalg.Vector {
		both := precise.Vector(width)
		sum := both.Column().In(a).Flat()
		r.X.blocks(a, centre, from, to, step, func(scratch linalg.Arithmetic, block linalg.Matrix, first int) {
			visit(scratch, sum, block, first)
		})
		return both
	}
	if r.X.Rows <= foldBlocks*step {
		return part(0, r.X.Rows)
	}
	total := precise.Vector(width)
	work := float64(r.X.Rows) * (16*float64(r.X.Cols+1) + float64(width)) // mostly bound by memory
	parallel.Reduce(r.X.Rows, foldBlocks*step, work, parallel.Linger, part, func(sum linalg.Vector) { total.Add(dd.Of(1), sum) })
	return total
}

// WeightsFrom returns the weights of a block of n rows.
func (r *Rows) WeightsFrom(a linalg.Arithmetic, first, n int) linalg.Vector {
	if r.Weights == nil {
		return a.Copy(linalg.Ones(n))
	}
	return a.Copy(linalg.Of(r.Weights[first : first+n]))
}

// Residuals returns Σ w·e·d and Σ w·e², where d = x − centre and e = y − intercept − d·theta.
// An empty theta is zero.
func (r *Rows) Residuals(a linalg.Arithmetic, centre, theta, y linalg.Vector, intercept dd.Float) (gradient linalg.Vector, squares dd.Float) {
	s := r.split
	if s == nil {
		return r.residuals(a, centre, theta, y, intercept, linalg.Vector{})
	}
	// The sparse columns move to the response's side, and leave the dense ones as usual.
	centre, y = precise.Copy(centre), precise.Copy(y)
	var denseTheta linalg.Vector
	if theta.Len() > 0 {
		denseTheta, theta = a.Gather(theta, s.dense), precise.Copy(theta)
		theta.Scatter(s.dense, precise.Vector(len(s.dense)))
		s.x.AddProduct(y.Column(), -1, theta.Column())
		intercept = intercept.Sub(theta.Dot(centre))
	}
	weighted, total := precise.Vector(y.Len()), precise.Vector(r.X.Cols)
	dense, squares := r.denseRows().residuals(a, precise.Gather(centre, s.dense), denseTheta, y, intercept, weighted)
	var sum dd.Float
	for i := range weighted.Hi {
		index, values := s.x.Row(i)
		total.AddAt(index, 0, weighted.At(i), values)
		sum = sum.Add(weighted.At(i))
	}
	total.Add(sum.Neg(), centre)
	total.Scatter(s.dense, dense)
	return a.Copy(total), squares
}

// residuals also stores each w·e in out, unless that is empty.
func (r *Rows) residuals(a linalg.Arithmetic, centre, theta, y linalg.Vector, intercept dd.Float, out linalg.Vector) (gradient linalg.Vector, squares dd.Float) {
	p := r.X.Cols
	// The difference of two double-doubles rounds by a share of the larger, which for a timestamp is
	// far more than its spread allows. So the centre's low parts are taken out afterwards.
	var low linalg.Vector
	if r.X.precise && a.Precise() && centre.Precise() {
		centre, low = a.Copy(linalg.Of(centre.Hi)), a.Copy(linalg.Of(centre.Lo()))
		if theta.Len() > 0 {
			intercept = intercept.Sub(low.Dot(theta))
		}
	}
	total := r.Sweep(a, centre, p+2, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		e, weighted := scratch.Vector(d.Rows), r.WeightsFrom(scratch, first, d.Rows)
		if part := y.Slice(first, first+d.Rows); a.Precise() || y.Precise() {
			for i := range e.Hi {
				e.Set(i, part.At(i).Sub(intercept))
			}
		} else {
			for i, v := range part.Hi {
				e.Hi[i] = (v - intercept.Hi) - intercept.Lo
			}
		}
		if theta.Len() > 0 {
			e.Column().AddProduct(-1, d, theta.Column())
		}
		if weighted.Mul(e); out.Len() > 0 {
			out.Slice(first, first+d.Rows).CopyFrom(weighted)
		}
		if p > 0 {
			sum.Slice(0, p).Column().AddTProduct(1, d, weighted.Column())
		}
		sum.Set(p, sum.At(p).Add(weighted.Dot(e)))
		if low.Len() > 0 {
			sum.Set(p+1, sum.At(p+1).Add(weighted.Dot(scratch.Copy(linalg.Ones(d.Rows)))))
		}
	})
	if low.Len() > 0 {
		total.Slice(0, p).Add(total.At(p+1).Neg(), low)
	}
	return a.Copy(total.Slice(0, p)), total.At(p)
}

// Response returns the response as the precision form takes it, given the totals of the features.
func (r *Rows) Response(a linalg.Arithmetic, t *Totals) (out Response) {
	origin, offset := 0.0, dd.Float{}
	if t.Centred {
		origin = r.Y.Hi[r.heaviest]
		for i := range r.Y.Hi {
			offset = offset.Add(r.Y.At(i).Sub(dd.Of(origin)).Mul(dd.Of(r.Weight(i))))
		}
		out.Mean = offset.Div(t.Weight).Add(dd.Of(origin))
	}
	out.Vector, out.Total = r.Residuals(a, t.Centre(a), linalg.Vector{}, r.Y, out.Mean)
	out.Squares, out.Roundoff = out.Total.Hi, r.responseRoundoff(a, out.Total.Hi, origin)
	return out
}

// Products is the Vector and Total of the Response, where the caller's y had a mean of zero.
func (r *Rows) Products(a linalg.Arithmetic, t *Totals) (linalg.Vector, dd.Float) {
	if r.innovations != nil {
		y := r.Response(a, t)
		return y.Vector, y.Total
	}
	return r.Residuals(a, t.Centre(a), linalg.Vector{}, r.Y, dd.Float{})
}

// Responses is Response for each column of y, in one pass over x where the rows allow it.
func (r *Rows) Responses(a linalg.Arithmetic, t *Totals, y *Table) []Response {
	out := make([]Response, y.Cols)
	if r.split != nil || r.innovations != nil {
		parallel.For(y.Cols, parallel.Worthwhile, func(k int) { out[k] = r.WithColumn(y, k).Response(a, t) })
		return out
	}
	p, origin := r.X.Cols, a.Vector(y.Cols)
	if t.Centred {
		y.CopyRow(origin.Hi, r.heaviest)
	}
	// The rows are Σ w·d·e for each feature, and then Σ w·e and Σ w·e², where e = y − origin.
	shape := linalg.Float64.Matrix(p+2, y.Cols)
	sums := shape.Over(r.Sweep(a, t.Centre(a), len(shape.Hi), func(scratch linalg.Arithmetic, flat linalg.Vector, d linalg.Matrix, first int) {
		sum := shape.Over(flat)
		e, moments := scratch.Matrix(d.Rows, y.Cols), scratch.Matrix(2, y.Cols)
		roots := r.WeightsFrom(scratch, first, d.Rows)
		roots.Sqrt()
		y.Load(e, first, 0, origin, roots)
		if r.Weights != nil {
			d.ScaleRows(roots)
		}
		moments.CopyFrom(sum.Band(p, p+2)) // the product spills into these rows
		moments.Row(0).Column().AddTProduct(1, e, roots.Column())
		moments.Row(1).AddColumnSquares(e)
		sum.Band(0, p).AddTProduct(1, d, e)
		sum.SetBand(p, moments)
	}))
	products := a.Transposed(sums.Band(0, p).In(a))
	for k := range out {
		sum, square := sums.At(p, k), sums.At(p+1, k)
		out[k] = Response{Vector: products.Row(k), Total: square, Roundoff: a.Unit() * square.Hi}
		if t.Centred {
			offset := sum.Div(t.Weight)
			out[k].Mean, out[k].Total = offset.Add(origin.At(k)), square.Sub(offset.Mul(sum))
			out[k].Roundoff += a.Unit() * offset.Hi * sum.Hi
		}
		if out[k].Squares = math.Abs(out[k].Total.Hi); square.Hi < accuracy.MinSquare {
			out[k].Roundoff = r.WithColumn(y, k).responseRoundoff(a, square.Hi, origin.Hi[k])
		}
	}
	return out
}

// WithColumn returns the same rows with column k of y as their response.
func (r *Rows) WithColumn(y *Table, k int) *Rows {
	column := make([]float64, y.Rows)
	y.CopyColumn(column, k)
	return r.With(column)
}
