package linalg

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/blr/blr/internal/dd"
)

func TestScaledRowGram(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, s := range [][2]int{{1, 1}, {9, 5}, {50, 1301}, {3, 9001}, {267, 300}} {
			z, scale := random(a, rng, s[0], s[1]+3).View(0, 3, s[0], s[1]), DoubleDouble.Vector(s[1])
			before, scaled := DoubleDouble.Clone(z), DoubleDouble.Matrix(s[1], s[0])
			for j := range z.Cols {
				scale.Set(j, dd.Of(rng.Float64()).Sqrt())
				for i := range z.Rows {
					scaled.Set(j, i, z.At(i, j).Mul(scale.At(j)))
				}
			}
			requireEqual(t, "ZS²Zᵀ", a.ScaledRowGram(z, scale), naive(scaled, scaled), true, 4*a.Unit()*float64(s[1]))
			requireEqual(t, "Z", z, before, false, 0)
		}
	})
}

// contrastGram writes Helmert's contrasts of the rows of x to z, and returns ZZᵀ and the squared
// norms of Z's columns.
func contrastGram(a Arithmetic, z, x Matrix) (Matrix, Vector) {
	mean, squares := a.Vector(x.Cols), a.Vector(x.Cols)
	origin, shares, scales := a.Copy(x.Row(0)), make([]dd.Float, z.Rows), make([]dd.Float, z.Rows)
	for i := range shares {
		shares[i] = dd.Of(float64(i + 2)).Inv()
		scales[i] = dd.Of(1).Sub(shares[i]).Sqrt()
	}
	return a.FillRowGram(z, Vector{}, func(panel Matrix, first int) {
		end := first + panel.Cols
		origin, mean, squares := origin.Slice(first, end), mean.Slice(first, end), squares.Slice(first, end)
		for i := range panel.Rows {
			Prefetch(x.Row(min(i+1+RowsAhead, x.Rows-1)).Hi[first:end])
			panel.SetContrast(i, x.Row(i + 1).Hi[first:end], origin, mean, squares, shares[i], scales[i])
		}
	}), squares
}

func TestContrastsKeepTheScatterAboutTheMean(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, s := range [][2]int{{2, 1}, {10, 13}, {61, 2003}, {270, 301}} {
			x, z := random(Float64, rng, s[0], s[1]), a.Matrix(s[0]-1, s[1])
			gram, squares := contrastGram(a, z, x)
			want := DoubleDouble.Vector(x.Cols)
			for j := range x.Cols {
				var sum, square dd.Float
				for i := range x.Rows {
					sum, square = sum.Add(x.At(i, j)), square.Add(x.At(i, j).Mul(x.At(i, j)))
				}
				want.Set(j, square.Sub(sum.Mul(sum).Div(dd.Of(float64(x.Rows)))))
			}
			requireEqual(t, "scatter", squares.Column(), want.Column(), false, 4*a.Unit()*float64(x.Rows))
			requireEqual(t, "ZZᵀ", gram, naive(a.Transposed(z), a.Transposed(z)), true, 4*a.Unit()*float64(x.Cols))
		}
	})
}

func TestLargeMatricesIgnoreWhatTheirMemoryHeld(t *testing.T) {
	const cols = 4001
	for _, a := range []Arithmetic{Float64, DoubleDouble} {
		for _, rows := range []int{301, 301, 301, 13, 13, 13} {
			runtime.GC() // frees the last round's memory for this one
			zeroed, unset := a.Matrix(rows, cols), a.Unset(rows, cols)
			for i := range rows {
				unset.Row(i).Clear()
			}
			for _, m := range []Matrix{zeroed, unset} {
				all := m.Hi[:len(m.Hi)+m.gap]
				if at := slices.IndexFunc(all, func(x float64) bool { return x != 0 }); at >= 0 {
					t.Fatalf("element %d is %g", at, all[at])
				}
				for i := range all {
					all[i] = 1
				}
			}
		}
	}
}
