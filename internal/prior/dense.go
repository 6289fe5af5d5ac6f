package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Root is the double-double factor of a dense covariance.
type Root struct {
	L      linalg.Matrix // square, with zero columns beyond the rank
	Pivots []int         // the rows of L in an order that makes it lower triangular; one per unit of rank
	// Slack bounds what LLᵀ leaves out of the caller's matrix, at a unit diagonal.
	Slack float64
	// Condition is the norm of the inverse at a unit diagonal. It is the largest float64 if singular.
	Condition float64
}

const (
	rankTolerance = 0x1p-50 // a pivot this small beside its diagonal element counts as zero
	mostSlack     = 1e-10   // a remainder larger than this is not rounding
	mostCondition = 1e21    // beyond it, double-double cannot tell the matrix from a singular one
)

var precise = linalg.DoubleDouble

// NewFull factors a positive semidefinite covariance.
func NewFull(cov mat.Symmetric) Cov {
	sigma, err := read("the covariance given to Full", cov)
	if err != nil {
		return Cov{Err: err}
	}
	variances := precise.Diagonal(sigma)
	if r, condition := factor(precise.CloneUpper(sigma)); condition <= mostCondition {
		r.ClearLower()
		root := &Root{L: precise.Transposed(r.Matrix), Condition: condition}
		for k := range sigma.Rows {
			root.Pivots = append(root.Pivots, k)
		}
		return Cov{Kind: Dense, Scale: 1, Variances: variances, Root: root}
	}
	root, err := factorPivoted(sigma, variances, rankTolerance, nil)
	return Cov{Kind: Dense, Scale: 1, Variances: variances, Root: root, Err: err}
}

// NewFromPrecision factors the inverse of a positive definite precision RᵀR, as L = R⁻¹.
func NewFromPrecision(prec mat.Symmetric) Cov {
	m, err := read("the precision given to FromPrecision", prec)
	if err != nil {
		return Cov{Err: err}
	}
	r, condition := factor(m)
	if condition > mostCondition {
		return Cov{Err: fault.New(fault.ErrValue, "the precision given to FromPrecision is not positive definite; add to its diagonal")}
	}
	p := m.Rows
	identity := linalg.Columns{Units: p, Dense: linalg.Matrix{Rows: p}}
	transposed, variances := identity.Solved(precise, r), linalg.Float64.Vector(p)
	variances.AddColumnSquares(transposed)
	root := &Root{L: precise.Matrix(p, p), Condition: condition}
	for k := range p {
		root.Pivots = append(root.Pivots, p-1-k)
		root.L.SetColumn(k, transposed.Row(p-1-k))
	}
	return Cov{Kind: Dense, Scale: 1, Variances: variances.Hi, Root: root}
}

// Errors returns the relative errors in a fit that come from rounding L to the arithmetic a, and
// from the Slack. Either matters only as far as data with these sums of squares can see it.
func (c *Cov) Errors(a linalg.Arithmetic, squares []float64, ridge float64) (rounding, loss float64) {
	var seen float64 // the slack has random signs, so the features' shares add in squares
	for j, square := range squares {
		seen = math.Hypot(seen, square*c.Variances[j]/ridge)
	}
	return a.Unit() * math.Sqrt(min(c.Condition, c.Trace(squares)/ridge)), c.Slack * seen
}

// read checks a symmetric matrix and copies it.
func read(name string, s mat.Symmetric) (linalg.Matrix, error) {
	table, err := data.NewTable(name, s)
	if err == nil {
		err = fault.Square(table.Rows, name, "use Diagonal or Isotropic")
	}
	if err != nil {
		return linalg.Matrix{}, err
	}
	m := precise.Matrix(table.Rows, table.Rows)
	return m, table.EachRow(func(i int, row []float64) error {
		copy(m.Row(i).Hi, row)
		switch err := data.CheckRow(name, i, row); {
		case err != nil:
			return err
		case row[i] < 0:
			return fault.New(fault.ErrValue, "%s has %v at row %d, column %d; its diagonal must not be negative", name, row[i], i, i)
		case row[i] > 1e280 || 0 < row[i] && row[i] < 1e-280:
			return fault.Range(name)
		}
		return nil
	})
}

// factor overwrites m with its Cholesky factor, and returns its Condition.
func factor(m linalg.Matrix) (linalg.Factor, float64) {
	r, health := accuracy.Factorize(precise, m, precise.Diagonal(m))
	return r, health.Amplified
}

// Aligned returns the same covariance with another root, if that would suit data with these sums
// of squares better. A dense L mixes the columns, so that one in very large units swamps every
// whitened column; a triangular L that takes the largest first confines each to its own.
func (c Cov) Aligned(squares []float64) (Cov, bool) {
	if c.Kind != Dense {
		return c, false
	}
	sigma := precise.RowGram(c.L)
	sigma.Mirror()
	root, err := factorPivoted(sigma, precise.Diagonal(sigma), 1e-26, squares)
	if err != nil || slices.Equal(root.Pivots, c.Pivots) {
		return c, false
	}
	root.Slack, root.Condition = max(root.Slack, c.Slack), c.Condition
	c.Root = root
	return c, true
}

// factorPivoted is Cholesky with pivoting, stopped where only rounding is left; gonum's
// PivotedCholesky cannot tell that remainder from an indefinite one. It takes first the feature
// with most variance left: as a share of its own, or else times its priority.
func factorPivoted(sigma linalg.Matrix, variances []float64, tolerance float64, priority []float64) (*Root, error) {
	p := sigma.Rows
	root := &Root{Condition: math.MaxFloat64}
	u, explained, column := precise.Matrix(p, p), precise.Vector(p), precise.Vector(p)
	left := make([]float64, p)
	for k := range p {
		// A negative remainder shows how large the rounding is; a pivot no larger is rounding too.
		pivot, most, least := -1, -1.0, tolerance
		for j, variance := range variances {
			left[j] = accuracy.Ratio(sigma.At(j, j).Sub(explained.At(j)).Hi, variance)
			least = max(least, -left[j])
		}
		for j, merit := range left {
			if priority != nil {
				merit *= variances[j] * priority[j]
			}
			if left[j] > least && merit > most {
				pivot, most = j, merit
			}
		}
		if pivot < 0 {
			break
		}
		row, above := u.Row(k), column.Slice(0, k)
		row.CopyFrom(sigma.Row(pivot))
		u.CopyColumn(above, pivot)
		row.Column().AddTProduct(-1, u.View(0, 0, k, p), above.Column())
		row.Scale(row.At(pivot).Sqrt().Inv())
		for _, j := range root.Pivots {
			row.Set(j, dd.Float{})
		}
		explained.AddSquares(row)
		root.Pivots = append(root.Pivots, pivot)
	}
	rows := u.View(0, 0, len(root.Pivots), p)
	sigma.AddSymmetric(-1, rows, rows)
	for i := range p {
		for j := i; j < p; j++ {
			left := accuracy.Ratio(math.Abs(sigma.At(i, j).Hi), math.Sqrt(variances[i])*math.Sqrt(variances[j]))
			if !(left <= mostSlack) {
				return nil, fault.New(fault.ErrValue, "the covariance given to Full is not positive semidefinite, as its row %d, column %d shows", i, j)
			}
			if left > 1e4*precise.Unit() { // any less is this factorization's own rounding
				root.Slack = max(root.Slack, left)
			}
		}
	}
	root.L = precise.Transposed(u)
	return root, nil
}
