package diagnose

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// Misfit asks whether the model lacks a square: that of its own prediction, or, where there are
// rows to spare, that of any one feature. Each gets the t test for an added column, and the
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
	if p := float64(r.Features()); r.Totals.Count > p {
		plain.X.CopyColumn(g, c.mostCurved(plain))
		least, questions = min(least, leastOf(p, c.testSquare(g))), questions+1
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
	parallel.Blocks(len(g), rowsPerTask, 128*float64(len(g)), func(from, to int) {
		for i := from; i < to; i++ {
			g[i] = c.predictions.At(i).Mean
		}
	})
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

// mostCurved returns the column whose centred square is most correlated with the residuals.
func (c *Check) mostCurved(rows *data.Rows) (best int) {
	t, p, a := &c.result.Totals, rows.X.Cols, linalg.Float64
	if p == 1 {
		return 0
	}
	centre, weight := a.Copy(t.Mean), float64(rows.Count)
	if rows.Weights != nil {
		weight = floats.Sum(rows.Weights)
	}
	if !t.Centred {
		centre, _ = rows.Residuals(a, centre, linalg.Vector{}, a.Vector(rows.X.Rows), dd.Of(-1))
		centre.Scale(dd.Of(1 / weight))
	}
	scales := a.Vector(p) // to keep fourth powers in range
	for j, squares := range t.Squares[:p] {
		if squares > accuracy.MinVariance {
			scales.Hi[j] = math.Sqrt(weight / squares)
		}
	}
	sums := rows.Powers(centre, scales, c.weightedResiduals)
	total, most := floats.Sum(c.weightedResiduals), 0.0
	for j, fourths := range sums.Fourths {
		mean := sums.Squares[j] / weight
		spread := fourths - mean*sums.Squares[j]
		if score := math.Abs(sums.Products[j]-mean*total) / math.Sqrt(spread); spread > accuracy.Tolerance*fourths && score > most {
			best, most = j, score
		}
	}
	return best
}
