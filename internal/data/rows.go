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
)

// Rows are the caller's observations. Whether X and Y are finite shows only as they are summed.
type Rows struct {
	X          Table
	Y, Weights []float64
	Count      int // rows of positive weight
	logWeight  float64
	heaviest   int
}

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
