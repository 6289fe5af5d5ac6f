package basis

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
)

type vec = []float64

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestClosedForms(t *testing.T) {
	const u = 0.3
	for name, c := range map[string]struct {
		basis   Basis
		x, want vec
	}{
		"Legendre":       {Polynomial(4, 10, 30), vec{20 + 10*u}, vec{u, (3*u*u - 1) / 2, (5*u*u - 3) * u / 2, (35*u*u*u*u - 30*u*u + 3) / 8}},
		"cubic":          {BSpline(6, 3, 0, 3), vec{1 + u}, vec{0, (1 - u) * (1 - u) * (1 - u) / 6, (3*u*u*u - 6*u*u + 4) / 6, (-3*u*u*u + 3*u*u + 3*u + 1) / 6, u * u * u / 6, 0}},
		"its top end":    {BSpline(5, 3, 0, 1), vec{1}, vec{0, 0, 1.0 / 6, 4.0 / 6, 1.0 / 6}},
		"beyond it":      {BSpline(3, 1, 0, 2), vec{-1}, vec{2, -1, 0}},
		"a cubic above":  {BSpline(5, 3, 0, 2), vec{5}, vec{0, 0, 1.0/6 - 1.5, 4.0 / 6, 1.0/6 + 1.5}},
		"a cubic below":  {BSpline(5, 3, 0, 2), vec{-1}, vec{1.0/6 + 0.5, 4.0 / 6, 1.0/6 - 0.5, 0, 0}},
		"a huge integer": {Fourier(1, 12), vec{12<<49 + 1}, vec{0.5, math.Sqrt(0.75)}},
		"steps":          {BSpline(3, 0, 0, 3), vec{1.5}, vec{0, 1, 0}},
		"a timestamp":    {Fourier(3, 86400), vec{86400*20000 + 7200}, vec{0.5, math.Sqrt(0.75), math.Sqrt(0.75), 0.5, 1, 0}},
		"radial":         {Radial(mat.NewDense(2, 2, vec{0, 0, 3, 4}), 5), vec{3, 4}, vec{math.Exp(-0.5), 1}},
		"concatenated":   {Concat(Constant(), Linear(3), Concat(Polynomial(1, 0, 2).On(1), Linear(2)).On(2, 0)), vec{5, 6, 7}, vec{1, 5, 6, 7, 4, 7, 5}},
	} {
		if got := must(c.basis.Row(nil, c.x)); !floats.EqualApprox(got, c.want, 1e-14) || c.basis.Len() != len(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWholeNumbersFallInTheirOwnStep(t *testing.T) {
	for count := 1; count < 100; count++ {
		for x := range count {
			if must(BSpline(count, 0, 0, float64(count)).Row(nil, vec{float64(x)}))[x] != 1 {
				t.Fatalf("%d is not in step %d of %d", x, x, count)
			}
		}
	}
}

func TestQuarterTurnsAreExact(t *testing.T) {
	quarters := [4][2]float64{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}
	for name, c := range map[string]struct {
		steps          int // in a period
		period, origin float64
	}{
		"months": {12, 12, 0}, "years": {12, 1, 1958}, "radians": {24, 2 * math.Pi, 0}, "Julian days": {24, 1, 2460000},
		"seconds": {48, 86400, 86400 * 20000}, "weeks": {52, 365.25, 0}, "minutes": {1440, 24, -240},
	} {
		b := Fourier(c.steps/2, c.period)
		for i := range 2000 {
			row := must(b.Row(nil, vec{c.origin + float64(i)*(c.period/float64(c.steps))}))
			for k := 1; k <= c.steps/2; k++ {
				if got := [2]float64(row[2*k-2:]); 4*k*i%c.steps == 0 && got != quarters[4*k*i/c.steps%4] {
					t.Fatalf("%s: harmonic %d at step %d is %v", name, k, i, got)
				}
			}
		}
	}
}

func everything() Basis {
	return Concat(Polynomial(5, -1, 1).On(0), BSpline(12, 3, -1, 1).On(1), Fourier(4, 0.5).On(1),
		Radial(mat.NewDense(2, 2, vec{0, 0, 1, 1}), 1), RandomFourier(2, 9, 1, rand.NewPCG(1, 2)))
}

func uniform(n, inputs int) *mat.Dense {
	rng, x := rand.New(rand.NewPCG(3, 4)), mat.NewDense(n, inputs, nil)
	x.Apply(func(int, int, float64) float64 { return 2*rng.Float64() - 1 }, x)
	return x
}

func TestMatrixEqualsRows(t *testing.T) {
	b, x := everything(), uniform(1001, 2)
	h := must(b.Matrix(mat.DenseCopyOf(x.T()).T()))
	for i := range 1001 {
		if !slices.Equal(h.RawRowView(i), must(b.Row(nil, x.RawRowView(i)))) {
			t.Fatalf("row %d differs", i)
		}
	}
}

func TestPolynomialsAreWellConditioned(t *testing.T) {
	years := mat.NewVecDense(500, floats.Span(make(vec, 500), 1958, 2002))
	if cond := mat.Cond(must(Polynomial(20, 1958, 2002).Matrix(years)), 2); cond > 10 {
		t.Errorf("the condition number is %g", cond)
	}
}

// The exact process has mean kᵀM⁻¹y and variance 1 − kᵀM⁻¹k, where M = K + σ²I.
func TestRandomFeaturesApproachTheGaussianProcess(t *testing.T) {
	const n, tests, length, noise = 30, 20, 0.5, 0.01
	x := uniform(n+tests, 2)
	k, y := mat.NewDense(n+tests, n, nil), make(vec, n)
	k.Apply(func(i, j int, _ float64) float64 {
		return math.Exp(-math.Pow(floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)/length, 2) / 2)
	}, k)
	for i := range y {
		y[i] = math.Sin(3*x.At(i, 0)) * x.At(i, 1)
		k.Set(i, i, 1+noise)
	}
	var inverse mat.Dense
	must(0, inverse.Inverse(k.Slice(0, n, 0, n)))

	gap := func(features int) (worst float64) {
		h := must(RandomFourier(2, features, length, rand.NewPCG(5, 6)).Matrix(x))
		post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: noise}.Fit(h.Slice(0, n, 0, features), y, nil))
		if post.Form() != blr.WoodburyForm {
			t.Errorf("%d features took the %v form", features, post.Form())
		}
		for i := n; i < n+tests; i++ {
			got, row := must(post.Predict(h.RawRowView(i))).Latent, k.RowView(i)
			sd := math.Sqrt(1 - mat.Inner(row, &inverse, row))
			worst = max(worst, math.Abs(got.Mean-mat.Inner(row, &inverse, mat.NewVecDense(n, y)))/sd, math.Abs(got.Scale/sd-1))
		}
		return worst
	}
	// The gap should fall as the root of the number of features, here by a factor of 50.
	if few, many := gap(101), gap(250_000); many > 0.02 || many > few/10 {
		t.Errorf("the gap is %.3f sds with few features, and %.3f with many", few, many)
	}
}

// lazy is a matrix that must be refused before it is read.
type lazy struct{ rows, cols int }

func (m lazy) Dims() (int, int)    { return m.rows, m.cols }
func (m lazy) T() mat.Matrix       { return mat.Transpose{Matrix: m} }
func (m lazy) At(int, int) float64 { panic("read") }

func TestBadInputIsAnError(t *testing.T) {
	doubled := Constant()
	for range 40 {
		doubled = Concat(doubled, doubled)
	}
	row := func(b Basis, x ...float64) error { _, err := b.Row(nil, x); return err }
	matrix := func(b Basis, x mat.Matrix) error { _, err := b.Matrix(x); return err }
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{row(Basis{}, 1), blr.ErrShape, "empty"},
		{row(Concat(), 1), blr.ErrShape, "empty"},
		{row(Polynomial(0, 0, 1), 1), blr.ErrValue, "degree"},
		{row(Polynomial(2, 1, 1), 1), blr.ErrValue, "hi − lo"},
		{row(Polynomial(2, 0, 1), 1, 2), blr.ErrShape, "On"},
		{row(Polynomial(2, 0, 1), math.NaN()), blr.ErrValue, "x[0]"},
		{row(Polynomial(2, 0, 1), 1e200), blr.ErrValue, "overflows"},
		{row(BSpline(3, 3, 0, 1), 1), blr.ErrValue, "count"},
		{row(BSpline(4, 3, 0, 1e-300), 1e300), blr.ErrValue, "overflows"},
		{row(Concat(Linear(1), Fourier(1, 0)), 1), blr.ErrValue, "period"},
		{row(Concat(Linear(1), Linear(2)), 1), blr.ErrShape, "argument 0"},
		{row(Linear(1).On(-1), 1), blr.ErrValue, "column -1"},
		{row(Linear(1).On(2), 1, 2), blr.ErrShape, "3 inputs"},
		{row(Linear(1<<30), 1), blr.ErrTooLarge, "limit"},
		{row(Concat(slices.Repeat([]Basis{Polynomial(1<<24, 0, 1)}, 256)...), 1), blr.ErrTooLarge, "limit on a row"},
		{row(doubled), blr.ErrTooLarge, "parts"},
		{row(Polynomial(math.MaxInt, 0, 1), 1), blr.ErrTooLarge, "degree"},
		{row(BSpline(1<<24, 1<<23, 0, 1), 1), blr.ErrTooLarge, "degree"},
		{row(Fourier(math.MaxInt, 1), 1), blr.ErrTooLarge, "harmonics"},
		{row(Linear(1).On(math.MaxInt), 1), blr.ErrTooLarge, "column"},
		{row(RandomFourier(1<<20, 1<<20, 1, rand.NewPCG(1, 2)), 1), blr.ErrTooLarge, "fewer"},
		{row(Radial(lazy{1 << 20, 1 << 20}, 1), 1), blr.ErrTooLarge, "centres"},
		{matrix(Constant(), lazy{10, math.MaxInt}), blr.ErrTooLarge, "a row of x"},
		{matrix(Linear(1), lazy{math.MaxInt, 1}), blr.ErrTooLarge, "batches"},
		{row(Radial(nil, 1), 1), blr.ErrShape, "centres"},
		{row(RandomFourier(1, 2, 1, nil), 1), blr.ErrValue, "src"},
		{matrix(Linear(1), nil), blr.ErrShape, "nil"},
		{matrix(Linear(1), mat.NewVecDense(2, vec{1, math.Inf(1)})), blr.ErrValue, "row 1"},
		{matrix(Polynomial(1<<20, 0, 1), uniform(2000, 1)), blr.ErrTooLarge, "batches"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.words) {
			t.Errorf("got %v, want %v about %q", c.err, c.kind, c.words)
		}
	}
}

func BenchmarkMatrix(b *testing.B) {
	x := uniform(20_000, 1)
	for name, basis := range map[string]Basis{
		"Polynomial": Polynomial(20, -1, 1), "BSpline": BSpline(20, 3, -1, 1), "Fourier": Fourier(10, 1),
		"Radial": Radial(uniform(20, 1), 0.1), "RandomFourier": RandomFourier(1, 1000, 0.1, rand.NewPCG(1, 2)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(basis.Matrix(x))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/20_000/float64(basis.Len()), "ns/feature")
		})
	}
}
