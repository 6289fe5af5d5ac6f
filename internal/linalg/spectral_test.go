package linalg

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/dd"
)

func eigenvalues(t *testing.T, n int, at func(i, j int) float64) []float64 {
	s := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			s.SetSym(i, j, at(i, j))
		}
	}
	var e mat.EigenSym
	if !e.Factorize(s, false) {
		t.Fatal("gonum found no eigenvalues")
	}
	return e.Values(nil)
}

func TestSpectralReductionsKeepTheEigenvalues(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, n := range []int{1, 2, 9, 43} {
			x, b := random(a, rng, n, n), random(a, rng, n, 1)
			g, start := naive(x, x), a.Vector(n)
			b.CopyColumn(start, 0)
			want := eigenvalues(t, n, func(i, j int) float64 { return g.At(i, j).Hi })

			diagonal, couplings := a.Tridiagonal(gramOf(a, x), start)
			got := eigenvalues(t, n, func(i, j int) float64 {
				return map[int]float64{i: diagonal.Hi[i], i + 1: math.Sqrt(couplings.Hi[j])}[j]
			})
			requireEqual(t, "tridiagonal", Of(got).Column(), Of(want).Column(), false, 1e-11)
			first := diagonal.At(0).Mul(couplings.At(0))
			if e := first.Sub(naive(b, naive(g, b)).Flat().At(0)).Hi; math.Abs(e) > 16*a.Unit()*first.Hi {
				t.Errorf("bᵀGb is off by %g", e)
			}

			rows := Float64.Clone(x)
			rows.Orthogonalize()
			for i := range got {
				got[i] = rows.Row(i).Dot(rows.Row(i)).Hi
			}
			slices.Sort(got)
			requireEqual(t, "Jacobi", Of(got).Column(), Of(want).Column(), false, 1e-11)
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

// Both bᵀ(G + I)⁻¹b and the determinant of G + I are the same for T, and Cholesky's method gives
// them without any reflection.
func TestTwoStagesKeepWhatTuningNeeds(t *testing.T) {
	inBoth(t, func(t *testing.T, a Arithmetic, rng *rand.Rand) {
		for _, s := range [][2]int{{1, 1}, {3, 2}, {30, 24}, {30, 25}, {30, 26}, {2, 49}, {90, 77}, {100, 203}, {5, preciseTwoStageSide}} {
			x, n := random(a, rng, s[0], s[1]), s[1]
			rhs := random(a, rng, 1, n)
			shifted, half := naive(x, x), DoubleDouble.Copy(rhs.Row(0))
			shifted.AddDiagonal(dd.Of(1))
			r, _ := shifted.Cholesky()
			r.SolveT(half.Column())

			diagonal, offDiagonal := a.twoStages(gramOf(a, x), rhs.Row(0))
			var carry dd.Float
			ratio := dd.Of(1)
			for i := n - 1; i >= 0; i-- {
				pivot := diagonal.At(i).Add(dd.Of(1)).Sub(carry)
				carry = offDiagonal.At(i).Mul(offDiagonal.At(i)).Div(pivot)
				ratio = ratio.Mul(pivot).Div(r.At(i, i).Mul(r.At(i, i)))
			}
			tolerance := 4 * a.Unit() * float64(s[0]+n)
			if e := carry.Div(half.Dot(half)).Sub(dd.Of(1)).Hi; !(math.Abs(e) <= tolerance) {
				t.Errorf("side %d: the quadratic form is off by %g", n, e)
			}
			if e := ratio.Sub(dd.Of(1)).Hi; !(math.Abs(e) <= tolerance) {
				t.Errorf("side %d: the determinant is off by %g", n, e)
			}
		}
	})
}

func TestOrthogonalizeFindsSmallEigenvaluesToFullAccuracy(t *testing.T) {
	const n = 64
	for _, decades := range []float64{0, 3, 8, 11.5, 13, 18} {
		// G = Hᵀ·diag(λ)·H/n for a Hadamard matrix H, whose rows are orthogonal.
		want, x := make([]float64, n), DoubleDouble.Matrix(n, n)
		for i := range n {
			want[i] = math.Pow(10, decades*float64(i)/(n-1))
			for j := range n {
				sign := float64(1 - 2*(bits.OnesCount(uint(i&j))%2))
				x.Set(i, j, dd.Of(want[i]/n).Sqrt().Mul(dd.Of(sign)))
			}
		}
		r, _ := naive(x, x).Cholesky()
		r.ClearLower()
		rows := Float64.Clone(r.Matrix)
		rows.Orthogonalize()
		gram := naive(Float64.Transposed(rows), Float64.Transposed(rows))
		got := Float64.Diagonal(gram)
		for i := range n {
			for j := range i {
				if cosine := gram.At(i, j).Hi / math.Sqrt(got[i]*got[j]); !(math.Abs(cosine) <= 2*orthogonalCosine) {
					t.Fatalf("%g decades: rows %d and %d have cosine %g", decades, i, j, cosine)
				}
			}
		}
		slices.Sort(got)
		worst := 0.0
		for i := range got {
			worst = max(worst, math.Abs(got[i]/want[i]-1))
		}
		if !(worst <= 1e-13) {
			t.Errorf("%g decades: an eigenvalue is off by %g of itself", decades, worst)
		}
	}
}

func TestSpectralReductionsDoNotDependOnTheCores(t *testing.T) {
	x := random(Float64, rand.New(rand.NewPCG(1, 2)), 130, 530)
	on := func(cores int) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		diagonal, offDiagonal := Float64.twoStages(gramOf(Float64, x), x.Row(0))
		rows := Float64.Clone(x)
		rows.Orthogonalize()
		return slices.Concat(diagonal.Hi, offDiagonal.Hi, rows.Row(0).Hi)
	}
	if !slices.Equal(on(1), on(5)) {
		t.Error("one core and five disagree")
	}
}
