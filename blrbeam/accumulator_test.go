package blrbeam

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
)

func normal(n, p int) (x *mat.Dense, y []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y = mat.NewDense(n, p, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = x.At(i, 0) + rng.NormFloat64()
	}
	return x, y
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A runner may reuse a row's memory, and may extract a result at any time and then go on.
func TestEachResultEqualsLeastSquaresOnTheRowsSoFar(t *testing.T) {
	const p = 3
	x, y := normal(3*leastBatch+10, p)
	var a accumulator
	results, reused := map[int]blr.Summary{}, make([]float64, p)
	for i := range y {
		check(t, a.add(mat.Row(reused, i, x), y[i], 1))
		if n := i + 1; n == 10 || n == leastBatch+10 || n == len(y) {
			s, err := a.result()
			check(t, err)
			results[n] = s
		}
	}
	for n, s := range results {
		var want mat.VecDense
		check(t, want.SolveVec(x.Slice(0, n, 0, p), mat.NewVecDense(n, y[:n])))
		got, err := blr.Model{PriorCov: blr.Flat(), UnknownNoise: true}.FitSummary(&s)
		check(t, err)
		for j := range p {
			if d := got.Coef(j); math.Abs(d.Mean-want.AtVec(j)) > 1e-10 || d.DF != float64(n-p) {
				t.Errorf("after %d rows, coefficient %d is %v, want %v", n, j, d, want.AtVec(j))
			}
		}
	}
}

// BenchmarkSummarize times the combiner against AddRows on large batches, without the runner's own
// costs. Narrow rows come from the cache, as they do when Beam has just decoded them.
func BenchmarkSummarize(b *testing.B) {
	for _, c := range []struct{ rows, features, passes int }{{20_000, 20, 50}, {20_000, 200, 10}, {20_000, 1000, 3}} {
		x, y := normal(c.rows, c.features)
		b.Run(fmt.Sprintf("AddRows/%d", c.features), func(b *testing.B) {
			for b.Loop() {
				var s blr.Summary
				for range c.passes {
					check(b, s.AddRows(x, y, nil))
				}
			}
		})
		b.Run(fmt.Sprintf("Combiner/%d", c.features), func(b *testing.B) {
			for b.Loop() {
				check(b, combine(x, y, c.passes))
			}
		})
	}
}

func combine(x *mat.Dense, y []float64, passes int) (err error) {
	var fn summarizeFn
	a := fn.CreateAccumulator()
	for range passes {
		for i := range y {
			if a, err = fn.AddInput(a, Row{X: x.RawRowView(i), Y: y[i]}); err != nil {
				return err
			}
		}
	}
	_, err = fn.ExtractOutput(a)
	return err
}
