package data

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Rows are observations with independent noise. Whether X and Y are finite shows only as they are summed.
type Rows struct {
	X         Table
	Y         linalg.Vector
	Weights   []float64
	Count     int // rows of positive weight
	logWeight float64
	heaviest  int

	innovations *innovations // set if these rows were made from correlated ones
	whole       *Rows        // set if these are only the dense columns of others
	split       *split       // set if some columns are taken by their non-zeros
}

// NewRows checks the arguments of a fit.
func NewRows(x Table, y, weights []float64) (*Rows, error) {
	if len(y) != x.Rows {
		return nil, fault.New(fault.ErrShape, "y has %d elements, but x has %d rows", len(y), x.Rows)
	}
	if weights != nil && len(weights) != x.Rows {
		return nil, fault.New(fault.ErrShape, "weights has %d elements, but x has %d rows; nil means all ones", len(weights), x.Rows)
	}
	if err := fault.AllNonNegative("weights", weights); err != nil {
		return nil, err
	}
	r := &Rows{X: x, Y: linalg.Of(y), Count: len(y)}
	r.weigh(weights)
	return r, nil
}

func (r *Rows) weigh(weights []float64) {
	if r.Weights = weights; weights == nil {
		return
	}
	r.heaviest = 0
	var logSum dd.LogSum
	count, heaviest := 0, 0.0
	for i, w := range weights {
		if w == 0 {
			continue
		}
		if count++; w > heaviest {
			r.heaviest, heaviest = i, w
		}
		logSum.Add(w)
	}
	r.Count = count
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
	whole.Scale(dd.Of(1 / math.Sqrt(max(whole.Dot(whole).Hi, accuracy.Underflow))))
}

// Without returns the rows with row i dropped.
func (r *Rows) Without(i int) *Rows {
	weights := slices.Clone(r.Weights)
	if weights == nil {
		weights = slices.Repeat([]float64{1}, r.X.Rows)
	}
	weights[i] = 0
	rest := &Rows{X: r.X, Y: r.Y}
	rest.weigh(weights)
	return rest
}

// With returns the same rows with another response, as the caller would give it.
func (r *Rows) With(y []float64) *Rows {
	other := *r
	if other.Y = linalg.Of(y); r.innovations != nil {
		other.innovations = new(*r.innovations)
		other.innovations.plain, other.Y = r.Plain().With(y), r.innovations.filter(y)
	}
	return &other
}

// origin returns the point that sums are taken about. Differences from the heaviest row are
// small where the weight is large, and exactly zero in a constant column.
func (r *Rows) origin(a linalg.Arithmetic, centred bool) linalg.Vector {
	p := r.X.Cols
	origin := a.Vector(p + 1)
	if centred {
		r.X.CopyRow(origin.Hi[:p], r.heaviest)
		origin.Hi[p] = r.Y.Hi[r.heaviest]
	}
	return origin
}

// CheckFinite names the first value in x or y that is not finite.
func (r *Rows) CheckFinite() error {
	if r.whole != nil {
		r = r.whole
	}
	r = r.Plain()
	if err := r.X.CheckFinite("x"); err != nil {
		return err
	}
	return fault.AllFinite("y", r.Y.Hi)
}

// roundoff turns the sums of squares of [x y 1] about the origin into their Roundoff, in place.
// This is where values that are not finite, or whose squares are not, come to light.
func (r *Rows) roundoff(a linalg.Arithmetic, squares, origin []float64) error {
	p := r.X.Cols
	var quiet []int
	for j, square := range squares {
		if !(square <= accuracy.MaxSquare) {
			return r.OutOfRange(j)
		}
		if squares[j] = a.Unit() * square; square < accuracy.MinSquare && j < p {
			quiet = append(quiet, j)
		} else if j == p {
			squares[j] = r.responseRoundoff(a, square, origin[p])
		}
	}
	if quiet != nil {
		r.X.EachRow(func(i int, row []float64) bool {
			for _, j := range quiet {
				if row[j] != origin[j] && r.Weight(i) > 0 {
					squares[j] = max(squares[j], accuracy.Underflow)
				}
			}
			return true
		})
	}
	return nil
}

func (r *Rows) responseRoundoff(a linalg.Arithmetic, square, origin float64) float64 {
	for i := 0; square < accuracy.MinSquare && i < r.X.Rows; i++ {
		if r.Y.Hi[i] != origin && r.Weight(i) > 0 {
			return max(a.Unit()*square, accuracy.Underflow)
		}
	}
	return a.Unit() * square
}

// OutOfRange explains a sum of squares of column j of [x y 1] that is not finite, or nearly not.
func (r *Rows) OutOfRange(j int) error {
	if err := r.CheckFinite(); err != nil {
		return err
	}
	if p := r.X.Cols; r.whole != nil && j < p {
		return ColumnRange(int(r.whole.split.dense[j]), r.whole.X.Cols)
	}
	return ColumnRange(j, r.X.Cols)
}

// ColumnRange is the error for column j of [x y 1] being too large, for p features.
func ColumnRange(j, p int) error {
	if j < p {
		return &fault.Columns{Indices: []int{j}, Err: fault.Range(ColumnName(j, p))}
	}
	return fault.Range(ColumnName(j, p))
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

// eachNonZeros visits the rows of positive weight, in order, by their non-zeros and perhaps some zeros.
func (r *Rows) eachNonZeros(visit func(i int, index []int32, values []float64)) {
	a := linalg.Float64.Borrow()
	defer a.Release()
	for first := 0; first < r.X.Rows; first += linalg.BlockRows {
		block := r.X.NonZeros(a, first, min(first+linalg.BlockRows, r.X.Rows))
		for i := range block.Rows() {
			if r.Weight(first+i) > 0 {
				index, values := block.Row(i)
				visit(first+i, index, values.Hi)
			}
		}
		a.Reset()
	}
}

// Distinct counts the different rows [x y] among those of positive weight, and stops at most.
func (r *Rows) Distinct(most int) int {
	r = r.Plain()
	a, seen := linalg.Float64.Borrow(), map[uint64]bool{}
	defer a.Release()
	for i := 0; i < r.X.Rows && len(seen) < most; i++ {
		if r.Weight(i) == 0 {
			continue
		}
		a.Reset()
		row, key := r.X.NonZeros(a, i, i+1), hash(r.Y.Hi[i])
		index, values := row.Row(0)
		for k, j := range index {
			key += columnKey(int(j), values.Hi[k])
		}
		seen[key] = true
	}
	return len(seen)
}
