package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/student"
)

// Misfit asks whether the model lacks a square: that of its own prediction, or, where there are
// rows to spare, that of any one dense feature. Each gets the t test for an added column, and the
// two questions have equal shares of the false alarms.
func (c *Check) Misfit() float64 {
	r, plain := c.result, c.rows.Plain()
	if r.Exact || r.ResidualDF() <= 1 {
		return 1
	}
	g := make([]float64, plain.X.Rows)
	least, questions := 1.0, 0.0
	if r.Features() > 1 {
		c.predict(g)
		least, questions = c.testSquare(g), 1
	}
	if dense, columns := plain.Dense(); len(columns) > 0 && r.Totals.Count > float64(len(columns)) {
		dense.X.CopyColumn(g, c.mostCurved(dense, columns))
		least, questions = min(least, leastOf(float64(len(columns)), c.testSquare(g))), questions+1
	}
	return leastOf(max(1, questions), least)
}

// predict stores the regression function at each row. A row's own fitted value would share its
// noise, and its prediction from the others does not; but that of an innovation includes the noise before it.
func (c *Check) predict(g []float64) {
	if plain := c.rows.Plain(); plain != c.rows {
		c.result.EachBatch(&plain.X, false, func(first int, offsets, _ linalg.Vector) { copy(g[first:], offsets.Hi) })
		return
	}
	for i := range g {
		g[i] = c.predictions.At(i).Mean
	}
}

// leastOf returns the chance that the least of n independent p-values is at most p.
func leastOf(n, p float64) float64 { return -math.Expm1(n * math.Log1p(-p)) }

// testSquare returns the p-value for adding the square of g as a column. It overwrites g.
func (c *Check) testSquare(g []float64) float64 {
	const leastRest = 1e-12 // of the gain; any less of the RSS is rounding
	r, plain := c.result, c.rows.Plain()
	plain.Standardize(g)
	linalg.Of(g).Mul(linalg.Of(g))
	plain.Standardize(g)

	// The column's own penalized RSS, were it the response, is the part of it that the model lacks.
	rows := c.rows.With(g)
	lacking := r.Form.Unexplained(rows)
	if !(lacking > 0) {
		return 1 // it is in the model already, as the square of an indicator is
	}
	gain, df := math.Pow(linalg.Of(rows.Y.Hi).Dot(linalg.Of(c.weightedResiduals)).Hi/math.Sqrt(lacking), 2), r.ResidualDF()-1
	return 2 * student.New(df).Tail(math.Sqrt(df*gain/max(r.PenalizedRSS.Hi-gain, leastRest*gain, accuracy.Underflow)))
}

// mostCurved returns which of the columns has the centred square most correlated with the residuals.
func (c *Check) mostCurved(rows *data.Rows, columns []int32) (best int) {
	t, n, a := &c.result.Totals, len(columns), linalg.Float64
	if n == 1 {
		return 0
	}
	centre, weight := a.Gather(t.Mean, columns), float64(rows.Count)
	if rows.Weights != nil {
		weight = floats.Sum(rows.Weights)
	}
	if !t.Centred {
		centre, _ = rows.Residuals(a, centre, linalg.Vector{}, a.Vector(rows.X.Rows), dd.Of(-1))
		centre.Scale(dd.Of(1 / weight))
	}
	memory := a.Borrow()
	defer memory.Release()
	scales := memory.Matrix(rows.X.BlockRows(), n) // to keep fourth powers in range
	for k, j := range columns {
		if t.Squares[j] > accuracy.MinVariance {
			scales.Set(0, k, dd.Of(math.Sqrt(weight/t.Squares[j])))
		}
	}
	for i := range scales.Rows {
		scales.Row(i).CopyFrom(scales.Row(0))
	}
	sums := rows.Sweep(a, centre, 3*n, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		w := rows.WeightsFrom(scratch, first, d.Rows).Column()
		d.Flat().Mul(scales.Flat())
		d.Flat().Mul(d.Flat())
		sum.Slice(0, n).Column().AddTProduct(1, d, linalg.Of(c.weightedResiduals[first:first+d.Rows]).Column())
		sum.Slice(n, 2*n).Column().AddTProduct(1, d, w)
		d.Flat().Mul(d.Flat())
		sum.Slice(2*n, 3*n).Column().AddTProduct(1, d, w)
	})
	products, squares, fourths := sums.Hi[:n], sums.Hi[n:2*n], sums.Hi[2*n:]
	total, most := floats.Sum(c.weightedResiduals), 0.0
	for j := range n {
		mean := squares[j] / weight
		spread := fourths[j] - mean*squares[j]
		if score := math.Abs(products[j]-mean*total) / math.Sqrt(spread); spread > accuracy.Tolerance*fourths[j] && score > most {
			best, most = j, score
		}
	}
	return best
}
