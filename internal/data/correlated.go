package data

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// mostCondition is the condition of a correlation matrix up to which its double-double factor keeps
// ten digits of the noise's variance in every direction.
const mostCondition = 1e20

// FactorCorrelation returns the Cholesky factor of a double-double matrix, which it overwrites.
func FactorCorrelation(m linalg.Matrix) (linalg.Factor, error) {
	factor, health := accuracy.Factorize(m, precise.Diagonal(m))
	if !(health.RelErrBound <= mostCondition) {
		return factor, fault.New(fault.ErrValue, "the matrix given to Correlated is not positive definite; add to its diagonal")
	}
	return factor, nil
}

// Correlated returns the innovations under a correlation matrix, given with its factor.
func (r *Rows) Correlated(matrix linalg.Matrix, factor linalg.Factor) (_ *Rows, err error) {
	if err := fault.Array(r.X.Rows, r.X.Cols, "the copy of x that Correlated decorrelates", "use Serial, or fewer features"); err != nil {
		return nil, err
	}
	if err := r.CheckFinite(); err != nil {
		return nil, err
	}
	kept := r.helmert(false)
	if kept.Len() < r.X.Rows {
		if factor, err = FactorCorrelation(precise.GatherColumns(precise.GatherRows(matrix, kept.Order), kept.Order)); err != nil {
			return nil, err
		}
	}
	// The whitened rows R⁻ᵀW^½x have unit weight, and gains R⁻ᵀW^½1.
	gains := precise.Vector(kept.Len())
	for k, root := range kept.scale {
		gains.Set(k, root)
	}
	factor.SolveT(gains.Column())
	v, weights := &innovations{plain: r, gains: make([]float64, r.X.Rows)}, make([]float64, r.X.Rows)
	for i := range v.gains {
		v.gains[i] = 1
	}
	for k, i := range kept.Order {
		unit := kept.scale[k].Hi / factor.At(k, k).Hi // of the innovation, in the caller's units
		if math.Abs(gains.Hi[k]) < leastGain*unit {
			gains.Set(k, dd.Of(leastGain*unit))
		}
		v.gains[i], weights[i] = gains.Hi[k]/unit, unit*unit
	}
	v.apply = func(x *Table) Table {
		all := precise.Matrix(x.Rows, x.Cols)
		x.read(all, 0, 0)
		// Taking out one row first keeps a constant column exact.
		origin, whitened := precise.Copy(all.Row(r.heaviest)), precise.GatherRows(all, kept.Order)
		for k := range whitened.Rows {
			whitened.Row(k).Sub(origin)
		}
		factor.SolveT(kept.Mul(precise, whitened))
		for k := range whitened.Rows {
			whitened.Row(k).Scale(gains.At(k).Inv())
			whitened.Row(k).Add(dd.Of(1), origin)
		}
		all.ScatterRows(kept.Order, whitened)
		return Table{Rows: x.Rows, Cols: x.Cols, reader: stored{all}, precise: true}
	}
	return v.rows(weights), nil
}

type stored struct{ linalg.Matrix }

func (s stored) read(dst linalg.Matrix, i, j int) { dst.CopyFrom(s.View(i, j, dst.Rows, dst.Cols)) }
