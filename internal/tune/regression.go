package tune

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// regression is a ridge regression of r on Z, on its way to having only one ridge.
type regression struct {
	fit.Regression
	sizes
	rhs   linalg.Vector // r if Wide, or else Zᵀr
	total dd.Float      // rᵀr
	blur  float64       // the relative error that integrate left
	// Integrating out each flat column leaves an eigenvalue of zero, whose rounding would swamp a
	// small ridge. That many are set to the largest of the diagonal instead, and then not counted.
	placeholders int
}

// sizes describe the Gram matrix over the columns that are not flat.
type sizes struct {
	trace, largest float64 // of its diagonal
	smallest       float64 // squared norm of a column of Z, but for zero
}

func newRegression(a linalg.Arithmetic, s fit.System) (r regression, ok bool) {
	if r.Regression, ok = s.Regression(a); !ok {
		return r, false
	}
	p, diagonal := s.Untuned(), a.Diagonal(r.Gram)
	if !r.Wide {
		linalg.Of(diagonal).Scatter(p.L.Flat, a.Vector(len(p.L.Flat)))
	}
	for _, d := range diagonal {
		r.trace, r.largest = r.trace+d, max(r.largest, d)
	}
	r.smallest = smallestColumn(p)
	return r, true
}

func smallestColumn(p *fit.Problem) float64 {
	smallest := math.Inf(1)
	for _, span := range p.L.Spans {
		for j := span.From; j < span.To && !span.Flat; j++ {
			if size := p.Totals.Squares[j] * p.L.Variance(j); size < smallest && size > 0 {
				smallest = size
			}
		}
	}
	return smallest
}

func (r *regression) setResponse(a linalg.Arithmetic, p *fit.Problem, y *data.Response) {
	if r.total = y.Total; r.Wide {
		r.rhs = a.Copy(y.Vector)
	} else {
		r.rhs = p.Whitened(a, y.Vector)
	}
}

// integrate takes out the flat coefficients, and a further coefficient on each column that has
// extra variance.
func (r *regression) integrate(a linalg.Arithmetic, p *fit.Problem, extra []fit.Extra) {
	columns, precisions := make([]int32, len(extra)), a.Vector(len(extra)+len(p.L.Flat))
	for k, e := range extra {
		columns[k] = e.Column
		precisions.Set(k, dd.Of(e.Variance).Inv())
	}
	switch r.placeholders = len(p.L.Flat); {
	case precisions.Len() == 0:
	case r.Wide:
		r.whiten(a, columns, precisions, p.L.Flat)
	default:
		r.eliminate(a, slices.Concat(columns, p.L.Flat), precisions, p.L.Flat)
	}
}

// factor overwrites m with its Cholesky factor, and notes what that does to the digits.
func (r *regression) factor(a linalg.Arithmetic, m linalg.Matrix) linalg.Factor {
	factor, health := accuracy.Factorize(m, a.Diagonal(m))
	r.blur += a.Unit() * health.RelErrBound
	return factor
}

// eliminate is Gaussian elimination of coefficients with the given prior precisions.
func (r *regression) eliminate(a linalg.Arithmetic, columns []int32, precisions linalg.Vector, flat []int32) {
	r.Gram.Mirror()
	rows, rhs := a.GatherRows(r.Gram, columns), a.Gather(r.rhs, columns)
	corner := a.GatherColumns(rows, columns)
	for k := range columns {
		corner.Set(k, k, corner.At(k, k).Add(precisions.At(k)))
	}
	factor := r.factor(a, corner)
	factor.SolveT(rows)
	factor.SolveT(rhs.Column())
	for _, j := range flat {
		// Nothing but rounding would be left of these.
		r.rhs.Set(int(j), dd.Float{})
		rows.SetColumn(int(j), a.Vector(rows.Rows))
		r.Gram.SetColumn(int(j), a.Vector(int(j)))
		r.Gram.Upper(int(j)).Clear()
		r.Gram.Set(int(j), int(j), dd.Of(r.largest))
	}
	r.Gram.AddSymmetric(-1, rows, rows)
	r.rhs.Column().AddTProduct(-1, rows, rhs.Column())
	r.total = r.total.Sub(rhs.Dot(rhs))
}

// whiten is eliminate for a wide problem. The further coefficients join the noise, whose covariance
// RᵀR is then whitened away, and the flat columns are projected out.
func (r *regression) whiten(a linalg.Arithmetic, columns []int32, precisions linalg.Vector, flat []int32) {
	f := r.Columns(flat)
	onBothSides := func(apply func(linalg.Matrix)) {
		r.Gram.Mirror()
		apply(r.Gram)
		r.Gram = a.Transposed(r.Gram)
		apply(r.Gram)
		apply(r.rhs.Column())
	}
	if len(columns) > 0 {
		sds := a.Vector(len(columns))
		for k := range columns {
			sds.Set(k, precisions.At(k).Sqrt().Inv())
		}
		noise := a.ScaledRowGram(r.Columns(columns), sds)
		noise.AddDiagonal(dd.Of(1))
		factor := r.factor(a, noise)
		onBothSides(factor.SolveT)
		factor.SolveT(f)
	}
	if len(flat) > 0 {
		gram, basis := a.Matrix(f.Cols, f.Cols), a.Transposed(f)
		gram.AddSymmetric(1, f, f)
		r.factor(a, gram).SolveT(basis)
		onBothSides(func(m linalg.Matrix) {
			along := a.Like(m, basis.Rows)
			along.AddProduct(1, basis, m)
			m.AddTProduct(-1, basis, along)
		})
		basis.Flat().Scale(dd.Of(r.largest).Sqrt())
		r.Gram.AddSymmetric(1, basis, basis)
	}
	r.total = r.rhs.Dot(r.rhs)
}

// Reduction is the part of a scan that responses on one design share.
type Reduction struct {
	sizes
	wide                  bool
	unit                  float64
	diagonal, offDiagonal []float64
	responses             map[*float64]linalg.Vector // Qᵀ times each right-hand side, by its Vector
}

// NewReduction returns nil unless a scan in float64 would start from the Gram matrix as it is.
func NewReduction(s fit.System, responses []data.Response) *Reduction {
	p, a := s.Untuned(), linalg.Float64
	if len(active(p)) != 1 || len(p.L.Flat) > 0 || p.Arith.Precise() {
		return nil
	}
	r, ok := newRegression(a, s)
	if !ok || !(r.trace >= leastTrace && r.trace <= accuracy.MaxVariance) {
		return nil
	}
	shared := &Reduction{sizes: r.sizes, wide: r.Wide, unit: powerOfTwo(r.trace), responses: map[*float64]linalg.Vector{}}
	r.Gram.ScaleUpper(dd.Of(1 / shared.unit))
	diagonal, offDiagonal, q := a.Tridiagonalize(r.Gram)
	shared.diagonal, shared.offDiagonal = diagonal.Hi, offDiagonal.Hi
	rows := a.Matrix(len(responses), r.Gram.Rows)
	for k := range responses {
		r.setResponse(a, p, &responses[k])
		rows.Row(k).CopyFrom(r.rhs)
	}
	columns := a.Transposed(rows)
	q.MulT(columns)
	rows.SetTransposed(columns)
	for k := range responses {
		shared.responses[&responses[k].Vector.Hi[0]] = rows.Row(k)
	}
	return shared
}

// start is curve.reduce for one of the responses.
func (r *Reduction) start(a linalg.Arithmetic, c *curve, s *Search) ending {
	c.sizes, c.wide, c.unit, c.total = r.sizes, r.wide, r.unit, s.Response.Total.Hi
	c.rhs, c.offDiagonal = r.responses[&s.Response.Vector.Hi[0]].Hi, r.offDiagonal
	couplings := a.Copy(linalg.Of(r.offDiagonal))
	couplings.Mul(couplings)
	return c.findFloor(a, linalg.Of(r.diagonal), couplings, s.Response.Total)
}
