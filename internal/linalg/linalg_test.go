package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr/blr/internal/dd"
)

func random(a Arithmetic, rng *rand.Rand, rows, cols int) Matrix {
	m := a.Matrix(rows, cols)
	for i := range m.Hi {
		m.Hi[i] = math.NaN() // the padding must never reach a result
	}
	for i := range rows {
		for j := range cols {
			m.Set(i, j, dd.Of(rng.NormFloat64()))
		}
	}
	return m
}

// naive returns AᵀB by the definition, in double-double.
func naive(a, b Matrix) Matrix {
	c := DoubleDouble.Matrix(a.Cols, b.Cols)
	for i := range a.Cols {
		for j := range b.Cols {
			var sum dd.Float
			for k := range a.Rows {
				sum = sum.Add(a.At(k, i).Mul(b.At(k, j)))
			}
			c.Set(i, j, sum)
		}
	}
	return c
}

func requireEqual(t *testing.T, what string, got, want Matrix, upper bool, tolerance float64) {
	t.Helper()
	for i := range want.Rows {
		for j := range want.Cols {
			if e := got.At(i, j).Sub(want.At(i, j)).Hi; (j >= i || !upper) && !(math.Abs(e) <= tolerance) {
				t.Fatalf("%s: element (%d, %d) of %d × %d is off by %g", what, i, j, want.Rows, want.Cols, e)
			}
		}
	}
}

func triangle(r Factor) Matrix {
	m := DoubleDouble.Matrix(r.Rows, r.Cols)
	for i := range r.Rows {
		m.Upper(i).CopyFrom(r.Upper(i))
	}
	return m
}

func gramOf(a Arithmetic, b Matrix) Matrix {
	return a.Gram(b.Rows, b.Cols, func(block Matrix, first int) {
		block.CopyFrom(b.View(first, 0, block.Rows, b.Cols))
	})
}

func inBoth(t *testing.T, test func(t *testing.T, a Arithmetic, rng *rand.Rand)) {
	for name, a := range map[string]Arithmetic{"float64": Float64, "double-double": DoubleDouble} {
		t.Run(name, func(t *testing.T) { test(t, a, rand.New(rand.NewPCG(1, 2))) })
	}
}

func TestProducts(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, s := range [][3]int{{1, 1, 1}, {7, 9, 3}, {131, 25, 33}, {20, 101, 197}, {9001, 11, 2}, {12, 530, 1}} {
			x, y := random(a, rng, s[0], s[1]), random(a, rng, s[0], s[2])
			tolerance, want := 4*a.Unit()*float64(s[0]), naive(x, y)
			plain, transposed := a.Matrix(s[1], s[2]), a.Matrix(s[1], s[2])
			plain.AddProduct(1, a.Transposed(x), y)
			transposed.AddTProduct(1, x, y)
			requireEqual(t, "AB", plain, want, false, tolerance)
			requireEqual(t, "AᵀB", transposed, want, false, tolerance)
			requireEqual(t, "Gram", gramOf(a, x), naive(x, x), true, tolerance)
			requireEqual(t, "RowGram", a.RowGram(a.Transposed(x)), naive(x, x), true, tolerance)

			column, dots, combined := a.Vector(s[0]), a.Vector(s[1]).Column(), a.Vector(s[1]).Column()
			y.CopyColumn(column, 0)
			dots.AddProduct(1, a.Transposed(x), column.Column())
			combined.AddTProduct(1, x, column.Column())
			requireEqual(t, "Ax", dots, want.View(0, 0, s[1], 1), false, tolerance)
			requireEqual(t, "Aᵀx", combined, want.View(0, 0, s[1], 1), false, tolerance)
		}
	})
}

// andLarge adds a side of several panels, which takes minutes under emulation.
func andLarge(sides ...int) []int {
	if testing.Short() {
		return sides
	}
	return append(sides, 270)
}

func TestCholeskySolvesAndUpdates(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, n := range andLarge(1, 2, 8, 15, 17, 64, 139) {
			x := random(a, rng, 2*n+3, n)
			tolerance := 16 * a.Unit() * float64(n)
			r, done := gramOf(a, x).Cholesky()
			if done != n {
				t.Fatalf("stopped at pivot %d of %d", done, n)
			}
			requireEqual(t, "RᵀR", naive(triangle(r), triangle(r)), naive(x, x), false, tolerance)

			wide := random(a, rng, n, 101)
			for _, b := range []Matrix{wide, a.Copy(x.Row(0)).Column()} {
				forward, back := a.Clone(b), a.Clone(b)
				r.SolveT(forward)
				r.Solve(back)
				requireEqual(t, "RᵀR⁻ᵀB", naive(triangle(r), forward), b, false, tolerance)
				requireEqual(t, "RR⁻¹B", naive(DoubleDouble.Transposed(triangle(r)), back), b, false, tolerance)
			}

			rest := x.View(1, 0, x.Rows-1, n)
			r.Update(-1, a.Copy(x.Row(0)))
			requireEqual(t, "downdate", naive(triangle(r), triangle(r)), naive(rest, rest), false, tolerance)
			r.Update(1, a.Copy(x.Row(0)))
			requireEqual(t, "update", naive(triangle(r), triangle(r)), naive(x, x), false, tolerance)
		}
	})
}

func TestCholeskyNamesTheFailedPivot(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, k := range []int{0, 5, 16, 149} {
			g := gramOf(a, random(a, rng, 200, 150))
			g.Set(k, k, dd.Of(-1))
			least := k
			if !a.Precise() {
				least = max(0, k-leafSide+1) // gonum names only the block
			}
			if _, done := g.Cholesky(); done < least || done > k {
				t.Errorf("failed at pivot %d, want %d to %d", done, least, k)
			}
		}
	})
}

func identity(a Arithmetic, n int) Matrix {
	m := a.Matrix(n, n)
	m.AddDiagonal(dd.Of(1))
	return m
}

func TestInverse(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, n := range andLarge(1, 7, 24, 25, 131) {
			x := random(a, rng, 2*n+3, n)
			r, _ := gramOf(a, x).Cholesky()
			inverse := a.Inverse(r)
			inverse.Mirror()
			requireEqual(t, "G⁻¹G", naive(inverse, naive(x, x)), identity(a, n), false, 16*a.Unit())
		}
	})
}
