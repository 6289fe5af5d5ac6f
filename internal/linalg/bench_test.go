package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func report(b *testing.B, flops float64) {
	b.ReportMetric(flops*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkGram(b *testing.B) {
	for _, s := range [][2]int{{100_000, 22}, {10_000, 52}, {20_000, 202}, {20_000, 500}, {10_000, 1002}, {2000, 2002}} {
		x := random(Float64, rand.New(rand.NewPCG(1, 2)), s[0], s[1])
		b.Run(fmt.Sprintf("%dx%d", s[0], s[1]), func(b *testing.B) {
			for b.Loop() {
				gramOf(Float64, x)
			}
			report(b, float64(s[0])*float64(s[1]*s[1]))
		})
	}
}

// BenchmarkWide times the passes that a wide fit makes over its copy of x, with the copy's allocation.
func BenchmarkWide(b *testing.B) {
	for _, s := range [][2]int{{100, 2000}, {130, 2600}, {410, 17_000}, {500, 20_000}} {
		x := random(Float64, rand.New(rand.NewPCG(1, 2)), s[0], s[1])
		b.Run(fmt.Sprintf("%dx%d", s[0], s[1]), func(b *testing.B) {
			for b.Loop() {
				z := Float64.Unset(x.Rows-1, x.Cols)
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

func BenchmarkCholesky(b *testing.B) {
	overSides(b, []int{10, 100, 500, 2000}, 1.0/3, func(g Matrix) { g.Cholesky() })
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

func BenchmarkOrthogonalize(b *testing.B) {
	overSides(b, []int{4, 8, 16, 130, 512}, 1, func(g Matrix) {
		g.Cholesky()
		g.ClearLower()
		g.Orthogonalize()
	})
}
