package blr

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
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
	if p.cov.Kind == prior.Flat {
		return nil, fault.New(ErrValue, "Directions compares with the prior's variance, which Flat lacks; use a proper prior such as Standardized")
	}
	// The eigenvectors of RᵀR are those of A, or of M, whose nontrivial eigenvalues are the same.
	factor := p.form.factored().factor
	axes := linalg.Float64.CloneUpper(factor.Matrix)
	axes.ClearLower()
	axes.Orthogonalize()
	remaining := make([]float64, axes.Rows)
	for k := range remaining {
		length := floats.Norm(axes.Row(k).Hi, 2)
		floats.Scale(1/length, axes.Row(k).Hi)
		remaining[k] = min(1, p.ridge.Hi/length/length)
	}
	least := 0.0
	if f, ok := p.form.(*woodbury); ok {
		// An eigenvector q of M gives Zᵀq of A, unless rows repeat and that is only rounding.
		whitened := p.arith.Matrix(axes.Rows, f.z.Cols)
		whitened.AddProduct(1, p.arith.Clone(axes), f.z)
		axes, least = whitened.In(linalg.Float64), 1e-27*p.cov.Trace(p.totals.Squares[:f.z.Cols])
	}
	for k := range remaining {
		if row := axes.Row(k); row.Dot(row).Hi <= least {
			clear(row.Hi)
		}
	}

	var directions []Direction
	axes = p.cov.Dual(p.arith, axes)
	for k, share := range remaining {
		v := slices.Clip(axes.Row(k).Hi)
		if length := floats.Norm(v, 2); length > 0 {
			floats.Scale(math.Copysign(1/length, floats.Max(v)+floats.Min(v)), v)
			directions = append(directions, Direction{v, share})
		}
	}
	slices.SortStableFunc(directions, func(a, b Direction) int { return cmp.Compare(a.Remaining, b.Remaining) })
	// With fewer rows than features, the precision form also finds directions that no row touches.
	for len(directions) > 0 && float64(len(directions)) > p.totals.Count && directions[len(directions)-1].Remaining > 1-1e-9 {
		directions = directions[:len(directions)-1]
	}
	return directions[:min(len(directions), p.features())], nil
}
