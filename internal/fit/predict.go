package fit

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// WithoutIntercept returns a result whose predictions are of x·θ alone. It is good for nothing else.
func (r *Result) WithoutIntercept() *Result {
	out := *r
	out.Problem, out.centre = new(*r.Problem), dd.Float{}
	out.Totals.Centred, out.Totals.Mean, out.Response.Mean = false, linalg.DoubleDouble.Vector(r.Features()), dd.Float{}
	return &out
}

// Centred returns x less the mean of the features.
func (r *Result) Centred(a linalg.Arithmetic, x []float64) linalg.Vector {
	d := a.Vector(len(x))
	if copy(d.Hi, x); r.Totals.Centred {
		d.Offset(r.Totals.Mean)
	}
	return d
}

// Combination returns the mean of c·(the mean response) + d·θ, and its standard deviation at unit
// noise. With c = 1 and d = x − mean, that is the regression function at x.
func (r *Result) Combination(a linalg.Arithmetic, c dd.Float, d linalg.Vector) (mean dd.Float, sd float64) {
	mean = r.Response.Mean.Mul(c).Add(d.Dot(r.Theta))
	own := r.Form.Variance(a, r.Whitened(a, d))
	if total := own + c.Hi*r.MeanVariance()*c.Hi; Squarable(total) {
		return mean, math.Sqrt(total)
	}
	// The standard deviation may be in range when the variance is not, as it is far from the
	// centre of a radial feature.
	gain := 0x1p-600
	if own < 1 {
		gain = 0x1p600
	}
	d.Scale(dd.Of(gain))
	return mean, math.Hypot(math.Sqrt(r.Form.Variance(a, r.Whitened(a, d)))/gain, c.Hi*math.Sqrt(r.MeanVariance()))
}

// Squarable reports whether a variance has kept its digits through underflow and overflow.
func Squarable(variance float64) bool {
	return variance > accuracy.MinVariance && variance <= math.MaxFloat64
}

// EachBatch gives visit, concurrently, the prediction for each row less the mean response, and if
// asked its variance at unit noise.
func (r *Result) EachBatch(table *data.Table, withVariances bool, visit func(first int, offsets, variances linalg.Vector)) {
	if table.Sparse() && (!withVariances || r.Form.Shortcuts() != nil) {
		r.eachSparseBatch(table, withVariances, visit)
		return
	}
	size, work := table.BlockRows(), 16*float64(table.Rows)*float64(table.Cols+8)
	if withVariances {
		size, work = r.BatchSize(), work+float64(table.Rows)*r.Form.Cost()
	}
	table.EachBlock(r.Arith, r.Totals.Centre(r.Arith), size, work, func(a linalg.Arithmetic, d linalg.Matrix, first int) {
		var variances linalg.Vector
		offsets := a.Vector(d.Rows)
		if offsets.Column().AddProduct(1, d, r.Theta.Column()); withVariances {
			variances = r.variancesAt(a, d)
		}
		visit(first, offsets, variances)
	})
}

// variancesAt takes rows less their mean.
func (r *Result) variancesAt(a linalg.Arithmetic, d linalg.Matrix) linalg.Vector {
	variances := r.Form.Variances(a, linalg.Columns{Dense: r.L.MulLT(a, a.Turned(d))})
	if r.Totals.Centred {
		variances.Add(r.Totals.Weight.Inv(), a.Copy(linalg.Ones(d.Rows)))
	}
	return variances
}

// meanEffect returns mean·θ in double-double.
func (r *Result) meanEffect() (sum dd.Float) {
	for j := 0; j < r.Features() && r.Totals.Centred; j++ {
		sum = sum.Add(r.Theta.At(j).Mul(r.Totals.Mean.At(j)))
	}
	return sum
}

func (r *Result) eachSparseBatch(table *data.Table, withVariances bool, visit func(first int, offsets, variances linalg.Vector)) {
	// Rows that are not centred need double-double, since x·θ and mean·θ may cancel.
	exact, shortcuts, centre := linalg.DoubleDouble, r.Form.Shortcuts(), r.centre
	if shortcuts == nil {
		centre = r.meanEffect()
	}
	work := 1024 * float64(table.Rows) * float64(table.Width())
	parallel.Blocks(table.Rows, linalg.BlockRows, work, func(from, to int) {
		a := r.Arith.Borrow()
		defer a.Release()
		rows, offsets, variances := table.NonZeros(a, from, to), a.Vector(to-from), linalg.Vector{}
		for i := range offsets.Hi {
			index, values := rows.Row(i)
			offsets.Set(i, exact.DotAt(r.Theta, index, values).Sub(centre))
		}
		if withVariances {
			variances = shortcuts.RowVariances(a, &rows, &r.Totals)
		}
		for i, variance := range variances.Hi {
			if math.IsNaN(variance) {
				scratch := a.Borrow()
				d := scratch.Matrix(1, table.Cols)
				table.Load(d, from+i, 0, r.Totals.Centre(scratch), linalg.Vector{})
				variances.Set(i, r.variancesAt(scratch, d).At(0))
				scratch.Release()
			}
		}
		visit(from, offsets, variances)
	})
}

// BatchSize returns how many variances or draws to find at once: enough to reuse the factor from
// the cache, but little memory beside a wide fit's own.
func (r *Result) BatchSize() int {
	const strip, mostStrips, cachedFeatures = 24, 4, 40_000
	return strip * min(mostStrips, max(1, cachedFeatures/r.Features()))
}

// Variances returns the posterior variances at unit noise of the given coefficients: of u if
// whitened, and otherwise of θ over the square of its Scale.
func (r *Result) Variances(index []int32, whitened bool) linalg.Vector {
	out, shortcuts := r.Arith.Vector(len(index)), r.Form.Shortcuts()
	if shortcuts == nil && len(index) <= r.BatchSize() {
		a := r.Arith.Borrow()
		defer a.Release()
		out.CopyFrom(r.solveVariances(a, index, whitened))
		return out
	}
	open := linalg.Sequence(0, len(index))
	if shortcuts != nil {
		out.SetGathered(shortcuts.Diagonal(r.Arith), index)
		open = slices.DeleteFunc(open, func(k int32) bool {
			return !math.IsNaN(out.Hi[k]) && (whitened || !r.L.Mixed(index[k]))
		})
	}
	parallel.Blocks(len(open), r.BatchSize(), float64(len(open))*r.Form.Cost(), func(from, to int) {
		a := r.Arith.Borrow()
		defer a.Release()
		columns := make([]int32, to-from)
		for k := range columns {
			columns[k] = index[open[from+k]]
		}
		out.Scatter(open[from:to], r.solveVariances(a, columns, whitened))
	})
	return out
}

func (r *Result) solveVariances(a linalg.Arithmetic, index []int32, whitened bool) linalg.Vector {
	if whitened {
		return r.Form.Variances(a, linalg.UnitColumns(r.Features(), index))
	}
	return r.Form.Variances(a, r.L.Targets(a, index))
}
