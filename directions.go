package blr

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Direction is a combination of the coefficients, and how much the data have said about it.
type Direction struct {
	// Vector has a weight for each feature, in the coefficients' own units. Its length is one, and
	// its largest element is positive.
	Vector []float64
	// Remaining is the posterior variance of Vector·θ as a share of its prior variance: near zero
	// if the data have settled it, and near one if it is still open.
	Remaining float64
}

// Directions returns combinations of the coefficients that are uncorrelated both before and after
// the data, the best learned first. There are at most min(N, p); of any combination that is
// uncorrelated with them all, the data say nothing. The intercept has no part in them.
//
// It takes O(p·min(N, p)²) time. A flat prior has no variance to compare with, and is [ErrValue].
func (p *Posterior) Directions() ([]Direction, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	r := p.result
	if len(r.L.Flat) > 0 {
		return nil, fault.New(ErrValue, "Directions compares with the prior's variance, which Flat lacks; use a proper prior such as Standardized")
	}
	axes, remaining, err := r.Form.Axes()
	if err != nil {
		return nil, err
	}
	var directions []Direction
	axes = r.L.Dual(r.Arith, axes)
	for k, share := range remaining {
		v := slices.Clip(axes.Row(k).Hi)
		if length := floats.Norm(v, 2); length > 0 {
			floats.Scale(math.Copysign(1/length, floats.Max(v)+floats.Min(v)), v)
			directions = append(directions, Direction{v, min(1, share)})
		}
	}
	slices.SortStableFunc(directions, func(a, b Direction) int { return cmp.Compare(a.Remaining, b.Remaining) })
	// With fewer rows than features, the precision form also finds directions that no row touches.
	for n := len(directions); n > 0 && float64(n) > r.Totals.Count && directions[n-1].Remaining > 1-accuracy.Tolerance; n-- {
		directions = directions[:n-1]
	}
	return directions[:min(len(directions), r.Features())], nil
}

// eigen returns the eigenvectors of RᵀR as rows of unit length, and the ridge over each eigenvalue.
func eigen(r linalg.Factor, ridge float64) (axes linalg.Matrix, shares []float64) {
	axes, shares = linalg.Float64.CloneUpper(r.Matrix), make([]float64, r.Rows)
	axes.ClearLower()
	axes.Orthogonalize()
	for k := range shares {
		length := floats.Norm(axes.Row(k).Hi, 2)
		floats.Scale(1/length, axes.Row(k).Hi)
		shares[k] = ridge / length / length
	}
	return axes, shares
}

const directionsAdvice = "use Coef or Contrast for the combinations that matter"

func (f *precision) Axes() (axes linalg.Matrix, remaining []float64, err error) {
	p := f.Features()
	if err := fault.Square(p, "Directions", directionsAdvice); err != nil {
		return axes, nil, err
	}
	if r, dense := f.r.Triangle(); dense {
		axes, remaining = eigen(r, f.Ridge.Hi)
		return axes, remaining, nil
	}
	// A sparse factor is of a larger matrix, so A⁻¹ is factored instead.
	r, _ := f.Covariance(f.Arith, f.Arith, linalg.UnitColumns(p, linalg.Sequence(0, p))).Cholesky()
	axes, remaining = eigen(r, 1/f.Ridge.Hi)
	for k, share := range remaining {
		remaining[k] = 1 / share
	}
	return axes, remaining, nil
}

// Axes uses that M has the eigenvalues of A that are not trivial, and that its eigenvector q gives Zᵀq.
func (f *woodbury) Axes() (axes linalg.Matrix, remaining []float64, err error) {
	if err := fault.Array(f.r.Rows, f.Features(), "Directions", directionsAdvice); err != nil {
		return axes, nil, err
	}
	axes, remaining = eigen(f.r, f.Ridge.Hi)
	a := f.Arith
	axes = linalg.Float64.Transposed(f.z.MulT(a, a.Clone(linalg.Float64.Transposed(axes)), true))
	const rounding = 1e-27 // of the trace is all that is left of Zᵀq where rows repeat
	least := 0.0
	for _, span := range f.L.Spans {
		least += rounding * f.L.Trace(span, f.Totals.Squares)
	}
	for k := range remaining {
		if row := axes.Row(k); row.Dot(row).Hi <= least {
			clear(row.Hi)
		}
	}
	return axes, remaining, nil
}
