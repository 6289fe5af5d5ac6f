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

// Triangle is the double-double factor of a dense covariance.
type Triangle struct {
	L      linalg.Matrix // square, with zero columns beyond the rank
	Pivots []int         // the rows of L in an order that makes it lower triangular; one per unit of rank
	// Truncation bounds what LLᵀ leaves out of the caller's matrix, at a unit diagonal.
	Truncation float64
	// Condition is the norm of the inverse at a unit diagonal. It is the largest float64 if singular.
	Condition float64

	// Given is the caller's matrix, to be written out again. It may be empty.
	Given       linalg.Matrix
	IsPrecision bool
}

const (
	rankTolerance        = 0x1p-50 // a pivot this small beside its diagonal element counts as zero
	mostTruncation       = 1e-10   // a remainder larger than this is not rounding
	ownRounding          = 1e4     // times the Unit is what the factorization itself leaves
	alignedRankTolerance = 1e-26   // the same as rankTolerance, for a matrix that is already of exact rank
	mostCondition        = 1e21    // beyond it, double-double cannot tell the matrix from a singular one
)

var precise = linalg.DoubleDouble

// NewFull factors a positive semidefinite covariance.
func NewFull(cov mat.Symmetric) Cov {
	sigma, err := data.ReadSymmetric("the covariance given to Full", cov)
	if err != nil {
		return Cov{Err: err}
	}
	variances, given := precise.Diagonal(sigma), linalg.Float64.Clone(sigma)
	if r, condition := factor(sigma); condition <= mostCondition {
		r.ClearLower()
		root := &Triangle{L: precise.Transposed(r.Matrix), Condition: condition, Given: given}
		for k := range sigma.Rows {
			root.Pivots = append(root.Pivots, k)
		}
		return Cov{Kind: Dense, Scale: 1, Variances: variances, Triangle: root}
	}
	root, err := factorPivoted(precise.Clone(given), variances, rankTolerance, nil)
	if err != nil {
		return Cov{Err: err}
	}
	root.Given = given
	return Cov{Kind: Dense, Scale: 1, Variances: variances, Triangle: root}
}

// NewFromPrecision factors the inverse of a positive definite precision RᵀR, as L = R⁻¹.
func NewFromPrecision(prec mat.Symmetric) Cov {
	m, err := data.ReadSymmetric("the precision given to FromPrecision", prec)
	if err != nil {
		return Cov{Err: err}
	}
	given := linalg.Float64.Clone(m)
	r, condition := factor(m)
	if condition > mostCondition {
		return Cov{Err: fault.New(fault.ErrValue, "the precision given to FromPrecision is not positive definite; add to its diagonal")}
	}
	p := m.Rows
	identity := linalg.UnitColumns(p, linalg.Sequence(0, p))
	transposed, variances := identity.Solved(precise, r), linalg.Float64.Vector(p)
	variances.AddColumnSquares(transposed)
	root := &Triangle{L: precise.Matrix(p, p), Condition: condition, Given: given, IsPrecision: true}
	for k := range p {
		root.Pivots = append(root.Pivots, p-1-k)
		root.L.SetColumn(k, transposed.Row(p-1-k))
	}
	return Cov{Kind: Dense, Scale: 1, Variances: variances.Hi, Triangle: root}
}

// Matrix returns the caller's matrix, or if that is not known the covariance that L stands for.
func (t *Triangle) Matrix() linalg.Matrix {
	if t.Given.Rows > 0 {
		return t.Given
	}
	sigma := precise.RowGram(t.L)
	sigma.Mirror()
	return sigma
}

// factor overwrites m with its Cholesky factor, and returns its Condition.
func factor(m linalg.Matrix) (linalg.Factor, float64) {
	r, health := accuracy.Factorize(m, precise.Diagonal(m))
	return r, health.RelErrBound
}

// Aligned returns the same covariance with another root, if that would suit data with these sums
// of squares better. A dense L mixes the columns, so that one in very large units swamps every
// whitened column; a triangular L that takes the largest first confines each to its own.
func (c Cov) Aligned(squares []float64) (Cov, bool) {
	if c.Kind == Blocks {
		return c.alignedBlocks(squares)
	}
	if c.Kind != Dense {
		return c, false
	}
	sigma := precise.RowGram(c.L)
	sigma.Mirror()
	root, err := factorPivoted(sigma, precise.Diagonal(sigma), alignedRankTolerance, squares)
	if err != nil || slices.Equal(root.Pivots, c.Pivots) {
		return c, false
	}
	root.Truncation, root.Condition = max(root.Truncation, c.Truncation), c.Condition
	root.Given, root.IsPrecision = c.Given, c.IsPrecision
	c.Triangle = root
	return c, true
}

func (c Cov) alignedBlocks(squares []float64) (_ Cov, changed bool) {
	c.Blocks = slices.Clone(c.Blocks)
	for k, b := range c.Blocks {
		aligned, ok := b.Cov.Aligned(squares[:b.Columns])
		c.Blocks[k].Cov, changed, squares = aligned, changed || ok, squares[b.Columns:]
	}
	return c, changed
}

// factorPivoted is Cholesky with pivoting, stopped where only rounding is left; gonum's
// PivotedCholesky cannot tell that remainder from an indefinite one. It takes first the feature
// with most variance left: as a share of its own, or else times its priority.
func factorPivoted(sigma linalg.Matrix, variances []float64, tolerance float64, priority []float64) (*Triangle, error) {
	p := sigma.Rows
	root := &Triangle{Condition: math.MaxFloat64}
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
			if !(left <= mostTruncation) {
				return nil, fault.New(fault.ErrValue, "the covariance given to Full is not positive semidefinite, as its row %d, column %d shows", i, j)
			}
			if left > ownRounding*precise.Unit() {
				root.Truncation = max(root.Truncation, left)
			}
		}
	}
	root.L = precise.Transposed(u)
	return root, nil
}
