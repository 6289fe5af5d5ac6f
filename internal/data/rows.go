package data

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Rows are the caller's observations. Only the finiteness of X is not yet checked.
type Rows struct {
	X          Table
	Y, Weights []float64
	Count      int // rows of positive weight
	logWeight  float64
	heaviest   int
}

// Totals is what a posterior needs to know about its rows, in either form.
// Its vectors have an element for each feature and then one for the response.
type Totals struct {
	Count     float64 // rows of positive weight
	LogWeight float64 // Σ log w over them
	Weight    dd.Float
	Centred   bool
	Mean      linalg.Vector // double-double; zero unless Centred
	Squares   []float64     // Σ w(v − mean)²
	// Dust bounds the rounding: a sum of products of columns i and j is off by about
	// √(Dust[i]·Dust[j]). It is zero only for a column that equals its Mean throughout.
	Dust []float64
}

// Features returns the number of features.
func (t *Totals) Features() int { return max(0, t.Mean.Len()-1) }

// Varying returns the number of features that are not constant.
func (t *Totals) Varying() (n int) {
	for _, dust := range t.Dust[:t.Features()] {
		if dust > 0 {
			n++
		}
	}
	return n
}

// MeanX returns the mean of the features.
func (t *Totals) MeanX() linalg.Vector { return t.Mean.Slice(0, t.Features()) }

// Centre returns MeanX for work in the arithmetic a. In float64 it drops the low parts, and a pass
// over the data with them, unless some feature's mean is large beside its spread.
func (t *Totals) Centre(a linalg.Arithmetic) linalg.Vector {
	mean := t.MeanX()
	for j, m := range mean.Hi {
		if a.Precise() || mean.At(j).Lo != 0 && m*m*t.Weight.Hi > 64*t.Squares[j] {
			return mean
		}
	}
	return linalg.Of(mean.Hi)
}

// MeanY returns the mean of the response.
func (t *Totals) MeanY() dd.Float { return t.Mean.At(t.Features()) }

const (
	leastDust   = 1e-300 // covers products that underflow
	leastSquare = 1e-260 // below it, underflow may be all that makes a column look constant
	mostSquare  = 1e290
)

// NewRows checks the arguments of a fit.
func NewRows(x mat.Matrix, y, weights []float64) (*Rows, error) {
	table, err := NewTable("x", x)
	if err != nil {
		return nil, err
	}
	if len(y) != table.Rows {
		return nil, fault.New(fault.ErrShape, "y has %d elements, but x has %d rows", len(y), table.Rows)
	}
	if weights != nil && len(weights) != table.Rows {
		return nil, fault.New(fault.ErrShape, "weights has %d elements, but x has %d rows; nil means all ones", len(weights), table.Rows)
	}
	if err := fault.AllNonNegative("weights", weights); err != nil {
		return nil, err
	}
	r := &Rows{X: table, Y: y, Count: len(y)}
	r.weigh(weights)
	return r, nil
}

func (r *Rows) weigh(weights []float64) {
	if r.Weights = weights; weights == nil {
		return
	}
	r.Count, r.heaviest = 0, 0
	var logSum dd.LogSum
	for i, w := range weights {
		if w == 0 {
			continue
		}
		r.Count++
		if w > weights[r.heaviest] {
			r.heaviest = i
		}
		logSum.Add(w)
	}
	r.logWeight = logSum.Value()
}

// Weight returns the weight of row i.
func (r *Rows) Weight(i int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[i]
}

// Standardize gives v, which has an element for each row, a weighted mean of zero and a length
// of at most one. Dropped rows get zero.
func (r *Rows) Standardize(v []float64) {
	if r.Weights == nil {
		floats.AddConst(-floats.Sum(v)/float64(len(v)), v)
	} else {
		mean := floats.Dot(v, r.Weights) / floats.Sum(r.Weights)
		for i, w := range r.Weights {
			if v[i] -= mean; w == 0 {
				v[i] = 0
			}
		}
	}
	whole := linalg.Of(v)
	whole.Scale(dd.Of(1 / math.Sqrt(max(whole.Dot(whole).Hi, leastDust))))
}

// Without returns the rows with row i dropped.
func (r *Rows) Without(i int) *Rows {
	weights := slices.Clone(r.Weights)
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(r.Y))
	}
	weights[i] = 0
	rest := *r
	rest.weigh(weights)
	return &rest
}

// origin returns the point that sums are taken about. Differences from the heaviest row are
// small where the weight is large, and exactly zero in a constant column.
func (r *Rows) origin(a linalg.Arithmetic, centred bool) linalg.Vector {
	p := r.X.Cols
	origin := a.Vector(p + 1)
	if centred {
		r.X.CopyRow(origin.Hi[:p], r.heaviest)
		origin.Hi[p] = r.Y[r.heaviest]
	}
	return origin
}

// CheckFinite names the first value in x or y that is not finite.
func (r *Rows) CheckFinite() error {
	if err := r.X.CheckFinite("x"); err != nil {
		return err
	}
	return fault.AllFinite("y", r.Y)
}

// dust turns each column's sum of squares about the origin into its Dust, in place. This is where
// values that are not finite, or whose squares are not, come to light.
func (r *Rows) dust(a linalg.Arithmetic, squares, origin []float64) error {
	p := r.X.Cols
	var quiet []int
	for j, square := range squares {
		if !(square <= mostSquare) {
			if err := r.CheckFinite(); err != nil {
				return err
			}
			return fault.Range(ColumnName(j, p))
		}
		if squares[j] = a.Unit() * square; square < leastSquare && j <= p {
			quiet = append(quiet, j)
		}
	}
	if quiet == nil {
		return nil
	}
	return r.X.EachRow(func(i int, row []float64) error {
		for _, j := range quiet {
			if (j < p && row[j] != origin[j] || j == p && r.Y[i] != origin[p]) && r.Weight(i) > 0 {
				squares[j] = max(squares[j], leastDust)
			}
		}
		return nil
	})
}

// ColumnName names column j of [x y 1], for p features.
func ColumnName(j, p int) string {
	switch j {
	case p:
		return "y"
	case p + 1:
		return "the sum of the weights"
	}
	return fmt.Sprintf("column %d of x", j)
}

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
