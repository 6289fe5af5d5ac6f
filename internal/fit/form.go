package fit

import (
	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/storage"
)

// System is the features, reduced by one of the forms. Here and in Factor, methods take their
// memory from the arithmetic given, and a Response has had Hμ taken out of its Vector and Total.
type System interface {
	// Untuned returns the problem.
	Untuned() *Problem
	// Responses reduces further responses on the same rows.
	Responses(rows *data.Rows, y *data.Table) []data.Response
	// Factorize factors the form's matrix at the given ridges. If last is true it may do so in
	// place, and the system must not be used again.
	Factorize(a linalg.Arithmetic, r Ridges, last bool) Factor
	// Regression returns a dense copy of the system, for a search over one ridge, unless it is too sparse for that.
	Regression(a linalg.Arithmetic) (Regression, bool)
}

// Regression is a ridge regression on Z, as either form holds it.
type Regression struct {
	Wide bool
	Gram linalg.Matrix // ZZᵀ over the columns that are not flat if Wide, or else ZᵀZ
	// Columns returns some columns of Z, if Wide.
	Columns func(index []int32) linalg.Matrix
}

// Factor is one factorization, which gives every product with A⁻¹.
type Factor interface {
	Base() *Factorization
	Woodbury() bool
	// Solve returns the posterior mean.
	Solve(a linalg.Arithmetic, y data.Response) Solution
	// SolveAll is Solve for many responses, on the matrix kernels. Each result is completed when it
	// is asked for, which may be concurrently.
	SolveAll(a linalg.Arithmetic, ys []data.Response) func(k int) Solution
	// Refine improves a solution by another pass over the rows, if the form can.
	Refine(rows *data.Rows, y data.Response, s Solution) (Solution, bool)
	// Variances returns the diagonal of VᵀA⁻¹V, and Covariance its upper triangle, in the
	// arithmetic out. Both may destroy V.
	Variances(a linalg.Arithmetic, v linalg.Columns) linalg.Vector
	Covariance(a, out linalg.Arithmetic, v linalg.Columns) linalg.Matrix
	// Variance is Variances for one vector.
	Variance(a linalg.Arithmetic, v linalg.Vector) float64
	// Apply returns A⁻¹v, and may destroy v.
	Apply(a linalg.Arithmetic, v linalg.Vector) linalg.Vector
	// Deviations returns draws from N(0, A⁻¹), made from standard normals: a column of each matrix
	// for each draw, with a row for each feature, and as many more as Noises says. It may destroy both.
	Deviations(a linalg.Arithmetic, normals, noise linalg.Matrix) linalg.Matrix
	Noises() int
	// Deviation is Deviations for one draw, whose normals are in one vector.
	Deviation(a linalg.Arithmetic, normals linalg.Vector) linalg.Vector
	// LogDet returns the logarithm of the determinant of A, with each column that has a ridge divided by it.
	LogDet() float64
	// Cost returns the multiply-adds in one variance.
	Cost() float64
	// Shortcuts returns nil unless the rows were sparse.
	Shortcuts() storage.Shortcuts

	// Traces returns what Newton's method needs of W = I − ρA⁻¹.
	Traces(a linalg.Arithmetic) Traces
	// Unexplained returns the penalized RSS that the rows' response, of mean zero, would have at μ = 0.
	Unexplained(rows *data.Rows) float64
	// Residuals returns the precision of the responses if the form has it to hand, or else nil.
	Residuals(y data.Response) *Residuals
	// Axes returns the eigenvectors of A as rows of any length, with ρ over each eigenvalue.
	Axes() (axes linalg.Matrix, remaining []float64, err error)
	// Explain says what to change if the factor is Collinear.
	Explain() error
	Save(r *format.Posterior)
}

// Factorization is the part of a Factor that both forms have.
type Factorization struct {
	*Problem
	accuracy.Health
	Roundoff []float64 // of the diagonal of the form's matrix
	// Spare is the share of the estimated rounding that is held in reserve for a stream's updates.
	Spare float64
}

// Base implements Factor.
func (f *Factorization) Base() *Factorization { return f }

// Solution is the posterior mean, with what the evidence needs of it.
type Solution struct {
	U, Theta     linalg.Vector
	PenalizedRSS dd.Float // ‖r − Zu‖² + ρ‖u‖²
	Errors       accuracy.Estimate
}

// Traces has, for blocks k and l, the trace of W's block (k, k) and the squared Frobenius norm of
// its block (k, l). A column with extra variance counts by its block's Share.
type Traces struct {
	Trace   []float64
	Squares linalg.Matrix // the upper triangle
	Exact   bool          // if not, Squares leaves out some small terms
}

// Residuals gives the precision P = ρ·HalfᵀHalf of the responses that Order lists, and Py = ρ·HalfᵀSolved.
type Residuals struct {
	Order  []int32
	Half   linalg.Matrix
	Solved linalg.Vector
	// Unprojected has the squared norm of each column of Half before any flat columns were projected out.
	Unprojected []float64
}

// Method is one way to attempt a fit.
type Method struct {
	Woodbury bool
	Arith    linalg.Arithmetic
	Aligned  bool // a dense prior is first refactored to suit the data
	Fallback bool // the form is not the one that was chosen
}

// Escalate tries ever costlier methods for as long as try asks for another: the chosen form in
// float64, then in double-double, then with its prior aligned, and then if allowed the other form.
func Escalate(woodbury, fallback bool, try func(Method) (again bool)) {
	for _, by := range [...]Method{
		{Woodbury: woodbury, Arith: linalg.Float64},
		{Woodbury: woodbury, Arith: linalg.DoubleDouble},
		{Woodbury: woodbury, Arith: linalg.DoubleDouble, Aligned: true},
		{Woodbury: !woodbury, Arith: linalg.DoubleDouble, Fallback: true},
		{Woodbury: !woodbury, Arith: linalg.DoubleDouble, Fallback: true, Aligned: true},
	} {
		// Only the precision form suffers from a prior that mixes large columns with small.
		if skip := by.Fallback && !fallback || by.Aligned && by.Woodbury; !skip && !try(by) {
			return
		}
	}
}
