package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr/blr/internal/dd"
)

func identity(a Arithmetic, n int) Matrix {
	m := a.Matrix(n, n)
	m.AddDiagonal(dd.Of(1))
	return m
}

func TestInverse(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, n := range []int{1, 7, 24, 25, 131, 270} {
			x := random(a, rng, 2*n+3, n)
			r, _ := gramOf(a, x).Cholesky()
			inverse := a.Inverse(r)
			inverse.Mirror()
			requireEqual(t, "G⁻¹G", naive(inverse, naive(x, x)), identity(a, n), false, 16*a.Unit())
		}
	})
}

func TestTridiagonalizeIsAnOrthogonalSimilarity(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, s := range [][2]int{{1, 1}, {5, 2}, {9, 9}, {3, 43}, {150, 131}} {
			x, n := random(a, rng, s[0], s[1]), s[1]
			diagonal, offDiagonal, q := a.Tridiagonalize(gramOf(a, x))
			want := a.Matrix(n, n)
			for i := range n {
				if want.Set(i, i, diagonal.At(i)); i > 0 {
					want.Set(i-1, i, offDiagonal.At(i))
				}
			}
			if offDiagonal.Hi[0] != 0 {
				t.Errorf("the off-diagonal starts with %g", offDiagonal.Hi[0])
			}
			qT := identity(a, n)
			q.MulT(qT)
			requireEqual(t, "QQᵀ", naive(qT, qT), identity(a, n), false, 4*a.Unit())
			xQ := naive(a.Transposed(x), a.Transposed(qT))
			requireEqual(t, "QᵀGQ", naive(xQ, xQ), want, true, 4*a.Unit()*float64(s[0]+n))

			first := a.Vector(n)
			first.Set(n-1, dd.Of(1))
			q.MulT(first.Column())
			requireEqual(t, "Qᵀ of a vector", first.Column(), qT.View(0, n-1, n, 1), false, 4*a.Unit())
		}
	})
}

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
	return a.FillRowGram(z, func(panel Matrix, first int) Vector {
		end := first + panel.Cols
		origin, mean, squares := origin.Slice(first, end), mean.Slice(first, end), squares.Slice(first, end)
		for i := range panel.Rows {
			panel.SetContrast(i, x.Row(i + 1).Hi[first:end], origin, mean, squares, shares[i], scales[i])
		}
		return Vector{}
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

// BenchmarkWide times the passes that a wide fit makes over its copy of x, with the copy's allocation.
func BenchmarkWide(b *testing.B) {
	for _, s := range [][2]int{{100, 2000}, {130, 2600}, {410, 17_000}, {500, 20_000}} {
		x := random(Float64, rand.New(rand.NewPCG(1, 2)), s[0], s[1])
		b.Run(fmt.Sprintf("%dx%d", s[0], s[1]), func(b *testing.B) {
			for b.Loop() {
				z := Float64.Matrix(x.Rows-1, x.Cols)
				gram, _ := contrastGram(Float64, z, x)
				Float64.Combination(z, gram.Row(0))
			}
			report(b, float64(s[0]*s[0])*float64(s[1]))
		})
	}
}

// overSides runs a benchmark on Gram matrices, which it may destroy, and reports cubes·side³ operations.
func overSides(b *testing.B, sides []int, cubes float64, run func(g Matrix)) {
	for _, n := range sides {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, work := gramOf(Float64, random(Float64, rand.New(rand.NewPCG(1, 2)), n+50, n)), Float64.Matrix(n, n)
			for b.Loop() {
				work.CopyFrom(g)
				run(work)
			}
			report(b, cubes*math.Pow(float64(n), 3))
		})
	}
}

func BenchmarkTridiagonal(b *testing.B) {
	overSides(b, []int{10, 50, 100, 200, 300, 500, 700, 1000, 2000}, 4.0/3, func(g Matrix) {
		Float64.Tridiagonal(g, Float64.Copy(g.Row(0)))
	})
}

func BenchmarkInverse(b *testing.B) {
	for _, n := range []int{10, 100, 300, 1000, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r, _ := gramOf(Float64, random(Float64, rand.New(rand.NewPCG(1, 2)), n+50, n)).Cholesky()
			for b.Loop() {
				Float64.Inverse(r)
			}
			report(b, 2*math.Pow(float64(n), 3)/3)
		})
	}
}

// BenchmarkDraws times the steps of a batch of draws from a wide posterior.
func BenchmarkDraws(b *testing.B) {
	const n, p = 840, 6578
	rng := rand.New(rand.NewPCG(1, 2))
	z := random(Float64, rng, n, p)
	r, _ := Float64.RowGram(z).Cholesky()
	for _, draws := range []int{96, 1000} {
		short, long, work := random(Float64, rng, n, draws), random(Float64, rng, p, draws), Float64.Matrix(n, draws)
		run := func(name string, flops float64, step func()) {
			b.Run(fmt.Sprint(name, "/", draws), func(b *testing.B) {
				for b.Loop() {
					work.CopyFrom(short)
					step()
				}
				report(b, flops*float64(draws))
			})
		}
		run("Solve", n*n, func() { r.Solve(work) })
		run("SolveT", n*n, func() { r.SolveT(work) })
		run("AddProduct", 2*n*p, func() { work.AddProduct(1, z, long) })
		run("AddTProduct", 2*n*p, func() { long.AddTProduct(1, z, work) })
	}
}
