package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// rowsPerTask is how many rows are summed apart: enough to repay sharing them out.
const rowsPerTask = 4096

// Scores sum up the predictions, as blr.Validation describes.
type Scores struct {
	RMSE, LogScore, R2, Outlier, DF float64
	Studentized                     []float64
}

// Scores returns those of the rows of positive weight.
func (c *Check) Scores() Scores {
	rows := c.rows.Plain()
	n, y := rows.X.Rows, rows.Y.Hi
	s := Scores{Studentized: make([]float64, n), DF: max(0, c.result.DF-1)}
	t, mean := student.New(s.DF), c.result.Response.Mean.Hi
	if !c.result.Totals.Centred || rows != c.rows {
		mean = stat.Mean(y, rows.Weights)
	}
	type sums struct{ weight, squares, spread, logDensity, largest float64 }
	var all sums
	parallel.Reduce(n, rowsPerTask, 500*float64(n), parallel.Linger, func(from, to int) sums {
		var weight, squares, spread, logDensity, largest float64
		var logScales dd.LogSum
		for i := from; i < to; i++ {
			p, w := c.predictions.At(i), rows.Weight(i)
			if s.Studentized[i] = math.NaN(); w == 0 {
				continue
			}
			miss := y[i] - p.Mean
			z := miss / p.Observed
			s.Studentized[i] = z
			weight, squares, spread, logDensity = weight+w, squares+w*miss*miss, spread+w*(y[i]-mean)*(y[i]-mean), logDensity+t.LogProb(z)
			if math.Abs(z) > largest {
				largest = math.Abs(z)
			}
			logScales.Add(p.Observed)
		}
		return sums{weight, squares, spread, logDensity - logScales.Value(), largest}
	}, func(part sums) {
		all = sums{all.weight + part.weight, all.squares + part.squares, all.spread + part.spread, all.logDensity + part.logDensity, max(all.largest, part.largest)}
	})
	if rows.Count < n {
		s.Studentized = slices.DeleteFunc(s.Studentized, math.IsNaN)
	}
	count := float64(rows.Count)
	s.RMSE, s.LogScore, s.Outlier = math.Sqrt(all.squares/all.weight), all.logDensity/count, min(1, 2*count*t.Tail(all.largest))
	if all.spread > 0 {
		s.R2 = 1 - all.squares/all.spread
	}
	if c.result.Exact {
		s.Outlier = 1
	}
	return s
}
