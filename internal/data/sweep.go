package data

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Sweep passes the features, less the centre, to visit in blocks, which it may overwrite.
// It returns the total of what the visits add to sum. Visits run concurrently.
func (r *Rows) Sweep(a linalg.Arithmetic, centre linalg.Vector, width int, visit func(scratch linalg.Arithmetic, sum linalg.Vector, block linalg.Matrix, first int)) linalg.Vector {
	total, step := linalg.DoubleDouble.Vector(width), r.X.BlockRows()
	work := 16 * float64(r.X.Rows) * float64(r.X.Cols) // bound by memory, not by multiply-adds
	parallel.Reduce(r.X.Rows, 32*step, work, func(from, to int) linalg.Vector {
		sum := a.Vector(width)
		r.X.blocks(a, centre, from, to, step, func(scratch linalg.Arithmetic, block linalg.Matrix, first int) {
			visit(scratch, sum, block, first)
		})
		return linalg.DoubleDouble.Copy(sum)
	}, func(sum linalg.Vector) { total.Add(dd.Of(1), sum) })
	return total
}

// WeightsFrom returns the weights of a block of n rows.
func (r *Rows) WeightsFrom(a linalg.Arithmetic, first, n int) linalg.Vector {
	if r.Weights == nil {
		return a.Copy(linalg.Ones(n))
	}
	return a.Copy(linalg.Of(r.Weights[first : first+n]))
}

// Residuals returns Σ w·e·d and Σ w·e², where d = x − centre and e = response − level − d·theta.
// An empty theta is zero.
func (r *Rows) Residuals(a linalg.Arithmetic, centre, theta linalg.Vector, response []float64, level dd.Float) (gradient linalg.Vector, squares dd.Float) {
	p := r.X.Cols
	total := r.Sweep(a, centre, p+1, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		e, weighted := scratch.Vector(d.Rows), r.WeightsFrom(scratch, first, d.Rows)
		for i, v := range response[first : first+d.Rows] {
			e.Set(i, dd.Of(v).Sub(level))
		}
		if theta.Len() > 0 {
			e.Column().AddProduct(-1, d, theta.Column())
		}
		weighted.Mul(e)
		sum.Slice(0, p).Column().AddTProduct(1, d, weighted.Column())
		sum.Set(p, sum.At(p).Add(weighted.Dot(e)))
	})
	return a.Copy(total.Slice(0, p)), total.At(p)
}
