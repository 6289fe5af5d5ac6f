package blr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
)

var ridge = blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1, Intercept: true}

// shapes are those of the comparison with scikit-learn, which docs/performance.md reports.
var shapes = [][2]int{
	{100, 10}, {10_000, 50}, {1_000_000, 20}, {100_000, 200}, {20_000, 1000}, {2000, 2000}, {100, 2000}, {500, 20_000},
}

// oddShapes check that speed does not hang on the sizes that it was tuned to.
var oddShapes = [][2]int{{7, 3}, {100_003, 1}, {1237, 37}, {4096, 256}, {8192, 512}, {1025, 1023}, {511, 513}, {33, 4097}, {120, 100_000}}

// draw returns standard normal features, and a response with signal variance 2 and noise variance 1.
func draw(n, p int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, theta := mat.NewDense(n, p, nil), make([]float64, n), make([]float64, p)
	for j := range theta {
		theta[j] = rng.NormFloat64() * math.Sqrt(2/float64(p))
	}
	for i := range y {
		y[i] = 3 + rng.NormFloat64()
		for j, row := 0, x.RawRowView(i); j < p; j++ {
			row[j] = rng.NormFloat64()
			y[i] += theta[j] * row[j]
		}
	}
	return x, y
}

func overShapes(b *testing.B, shapes [][2]int, run func(b *testing.B, x *mat.Dense, y []float64)) {
	for _, s := range shapes {
		b.Run(fmt.Sprintf("%dx%d", s[0], s[1]), func(b *testing.B) {
			b.ReportAllocs()
			x, y := draw(s[0], s[1])
			run(b, x, y)
		})
	}
}

func fitting(m blr.Model) func(b *testing.B, x *mat.Dense, y []float64) {
	return func(b *testing.B, x *mat.Dense, y []float64) {
		for b.Loop() {
			must(m.Fit(x, y, nil))
		}
		reportRate(b, x, 1, 1.0/3)
	}
}

// reportRate counts the given multiples of long·short² and of short³ operations, for the sides of x.
func reportRate(b *testing.B, x *mat.Dense, products, cubes float64) {
	n, p := x.Dims()
	long, short := float64(max(n, p)), float64(min(n, p))
	b.ReportMetric((products*long+cubes*short)*short*short*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkFit(b *testing.B)        { overShapes(b, shapes, fitting(ridge)) }
func BenchmarkOddFit(b *testing.B)     { overShapes(b, oddShapes, fitting(ridge)) }
func BenchmarkDefault(b *testing.B)    { overShapes(b, shapes, fitting(blr.Default())) }
func BenchmarkOddDefault(b *testing.B) { overShapes(b, oddShapes, fitting(blr.Default())) }

// BenchmarkGrowth shows that time is linear in the longer side.
func BenchmarkGrowth(b *testing.B) {
	overShapes(b, [][2]int{{10_000, 30}, {100_000, 30}, {1_000_000, 30}, {120, 1000}, {120, 10_000}, {120, 100_000}}, fitting(ridge))
}

// BenchmarkHardFit times fits that need double-double.
func BenchmarkHardFit(b *testing.B) {
	overShapes(b, shapes, func(b *testing.B, x *mat.Dense, y []float64) {
		m := harden(x, y)
		repeat(func() { must(m.Fit(x, y, nil)) })(b)
	})
}

// harden repeats a row and a column, and returns a model whose vague prior makes that matter.
func harden(x *mat.Dense, y []float64) blr.Model {
	x.SetCol(1, mat.Col(nil, 0, x))
	x.SetRow(2, x.RawRowView(1))
	y[2] = y[1]
	return blr.Model{PriorCov: blr.Isotropic(1e10), NoiseVar: 1, Intercept: true}
}

// plainGonum finds the posterior mean by the smaller form, with no intercept and no checks.
func plainGonum(b *testing.B, x *mat.Dense, y []float64) {
	n, p := x.Dims()
	for b.Loop() {
		var gram mat.SymDense
		var chol mat.Cholesky
		var v, mean mat.VecDense
		if p > n {
			gram.SymOuterK(1, x)
		} else {
			gram.SymOuterK(1, x.T())
		}
		for i := range min(n, p) {
			gram.SetSym(i, i, gram.At(i, i)+1)
		}
		chol.Factorize(&gram)
		if p > n {
			must(0, chol.SolveVecTo(&v, mat.NewVecDense(n, y)))
			mean.MulVec(x.T(), &v)
		} else {
			v.MulVec(x.T(), mat.NewVecDense(n, y))
			must(0, chol.SolveVecTo(&mean, &v))
		}
	}
}

func BenchmarkPlainGonum(b *testing.B) { overShapes(b, shapes, plainGonum) }

// BenchmarkCrossover times both forms on either side of p = N.
func BenchmarkCrossover(b *testing.B) {
	across := [][2]int{{300, 30}, {300, 100}, {300, 300}, {300, 900}, {300, 3000}}
	for _, form := range []blr.Form{blr.PrecisionForm, blr.WoodburyForm} {
		m := ridge
		m.Form = form
		b.Run(form.String(), func(b *testing.B) { overShapes(b, across, fitting(m)) })
	}
	b.Run("gonum", func(b *testing.B) { overShapes(b, across, plainGonum) })
}

type opaque struct{ mat.Matrix }

// BenchmarkInputs times other layouts, priors and kinds of column, each beside the plain case.
func BenchmarkInputs(b *testing.B) {
	overShapes(b, [][2]int{{30_001, 77}, {151, 1501}}, func(b *testing.B, x *mat.Dense, y []float64) {
		n, p := x.Dims()
		rng := rand.New(rand.NewPCG(3, 4))
		weights, cov := make([]float64, n), mat.NewSymDense(p, nil)
		correlated, oneHot, padded := mat.DenseCopyOf(x), mat.NewDense(n, p, nil), mat.NewDense(n+1, p+3, nil)
		for i := range weights {
			weights[i] = 0.5 + rng.Float64()
			for j := range p {
				correlated.Set(i, j, x.At(i, 0)+0.1*x.At(i, j))
				if j%7 == 0 {
					oneHot.Set(i, j+rng.IntN(min(7, p-j)), 1)
				}
			}
		}
		for i := range p {
			for j := range p {
				cov.SetSym(i, j, math.Pow(0.5, math.Min(60, math.Abs(float64(i-j)))))
			}
		}
		view := padded.Slice(1, n+1, 1, p+1).(*mat.Dense)
		view.Copy(x)
		full := blr.Model{PriorCov: blr.Full(cov), NoiseVar: 1, Intercept: true}
		for _, c := range []struct {
			name    string
			model   blr.Model
			x       mat.Matrix
			weights []float64
		}{
			{"plain", ridge, x, nil}, {"view", ridge, view, nil}, {"transposed", ridge, mat.DenseCopyOf(x.T()).T(), nil},
			{"opaque", ridge, opaque{x}, nil}, {"weights", ridge, x, weights}, {"full", full, x, nil},
			{"correlated", ridge, correlated, nil}, {"onehot", ridge, oneHot, nil},
		} {
			b.Run(c.name, repeat(func() { must(c.model.Fit(c.x, y, c.weights)) }))
		}
		b.Run("Full", repeat(func() { blr.Full(cov) }))
	})
}

func repeat(operation func()) func(b *testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			operation()
		}
	}
}

// BenchmarkConcurrentFits runs eight fits per core at once. Compare it with BenchmarkFit.
func BenchmarkConcurrentFits(b *testing.B) {
	overShapes(b, [][2]int{{10_000, 50}, {100, 2000}}, func(b *testing.B, x *mat.Dense, y []float64) {
		b.SetParallelism(8)
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				must(ridge.Fit(x, y, nil))
			}
		})
	})
}

func BenchmarkLeaveOneOut(b *testing.B) {
	overShapes(b, shapes, func(b *testing.B, x *mat.Dense, y []float64) {
		repeat(func() { must(ridge.LeaveOneOut(x, y, nil)) })(b)
		if n, p := x.Dims(); p > n {
			reportRate(b, x, 1, 4.0/3)
		} else {
			reportRate(b, x, 2, 1.0/3)
		}
	})
}

func BenchmarkRelevance(b *testing.B) {
	overShapes(b, [][2]int{{2000, 500}, {200, 2000}}, func(b *testing.B, x *mat.Dense, y []float64) {
		rng := rand.New(rand.NewPCG(3, 4))
		for i := range y {
			y[i] = 0.5 * rng.NormFloat64()
			for j := range 10 {
				y[i] += (1 + 0.2*float64(j)) * x.At(i, j)
			}
		}
		m := blr.Default()
		m.Tuning = blr.TuneRelevance
		repeat(func() { must(m.Fit(x, y, nil)) })(b)
	})
}

func BenchmarkPredictRows(b *testing.B) {
	overShapes(b, [][2]int{{1_000_000, 20}, {100_000, 200}, {20_000, 1000}}, func(b *testing.B, x *mat.Dense, y []float64) {
		post := must(ridge.Fit(x, y, nil))
		repeat(func() { must(post.PredictRows(nil, x)) })(b)
		reportRate(b, x, 1, 0)
	})
}

func BenchmarkPredict(b *testing.B) {
	overShapes(b, [][2]int{{10_000, 50}}, func(b *testing.B, x *mat.Dense, y []float64) {
		post := must(ridge.Fit(x, y, nil))
		repeat(func() { must(post.Predict(x.RawRowView(0))) })(b)
	})
}

// BenchmarkPosterior times the rest of a posterior's methods, also where it needed double-double.
func BenchmarkPosterior(b *testing.B) {
	for _, kind := range []string{"ordinary", "hard"} {
		b.Run(kind, func(b *testing.B) {
			overShapes(b, [][2]int{{100, 10}, {3000, 512}, {130, 3001}}, func(b *testing.B, x *mat.Dense, y []float64) {
				m := ridge
				if kind == "hard" {
					m = harden(x, y)
				}
				posteriorMethods(b, m, x, y)
			})
		})
	}
}

func posteriorMethods(b *testing.B, m blr.Model, x *mat.Dense, y []float64) {
	_, p := x.Dims()
	post, rng := must(m.Fit(x, y, nil)), rand.NewPCG(1, 2)
	dst, saved, some := post.Mean(nil), must(post.MarshalBinary()), x.Slice(0, 100, 0, p)
	var cov, joint mat.SymDense
	b.Run("Fit", repeat(func() { must(m.Fit(x, y, nil)) }))
	b.Run("FitThenCoef", repeat(func() { must(m.Fit(x, y, nil)).Coef(0) }))
	b.Run("Intercept", repeat(func() { post.Intercept() }))
	b.Run("Predict", repeat(func() { must(post.Predict(x.RawRowView(0))) }))
	b.Run("PredictRows", repeat(func() { must(post.PredictRows(nil, x)) }))
	b.Run("PredictMeans", repeat(func() { must(post.PredictMeans(nil, x)) }))
	b.Run("PredictCovariance", repeat(func() { must(0, post.PredictCovariance(&joint, some)) }))
	b.Run("CovarianceMatrix", repeat(func() { must(0, post.CovarianceMatrix(&cov)) }))
	b.Run("Rand", repeat(func() { post.Rand(dst, rng) }))
	b.Run("Directions", repeat(func() { must(post.Directions()) }))
	b.Run("Table", repeat(func() { post.Table(nil) }))
	b.Run("Marshal", repeat(func() { must(post.MarshalBinary()) }))
	b.Run("Unmarshal", repeat(func() { must(0, new(blr.Posterior).UnmarshalBinary(saved)) }))
}

func BenchmarkInterval(b *testing.B) {
	for _, df := range []float64{0, 1, 5, 30, 400, 1e4, 1e12} {
		b.Run(fmt.Sprint(df), repeat(func() { blr.Dist{Scale: 1, DF: df}.Interval(0.95) }))
	}
}

func BenchmarkAddRows(b *testing.B) {
	overShapes(b, shapes[:5], func(b *testing.B, x *mat.Dense, y []float64) {
		repeat(func() { must(0, new(blr.Summary).AddRows(x, y, nil)) })(b)
		reportRate(b, x, 1, 1.0/3)
	})
}

// BenchmarkAddCounts has columns that are never negative, which a summary must read to the end to know.
func BenchmarkAddCounts(b *testing.B) {
	overShapes(b, shapes[:4], func(b *testing.B, x *mat.Dense, y []float64) {
		x.Apply(func(_, _ int, v float64) float64 { return math.Round(math.Abs(v)) }, x)
		repeat(func() { must(0, new(blr.Summary).AddRows(x, y, nil)) })(b)
	})
}

// BenchmarkHundredMillionRows reports the live heap after summarising 1e8 rows of 20 features.
func BenchmarkHundredMillionRows(b *testing.B) {
	x, y := draw(100_000, 20)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for b.Loop() {
		var s blr.Summary
		for range 1000 {
			must(0, s.AddRows(x, y, nil))
		}
		if _, df := must(blr.Default().FitSummary(&s)).Noise(); df != 1e8-1 {
			b.Fatalf("%v degrees of freedom", df)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		runtime.KeepAlive(&s)
	}
	b.ReportMetric(float64(after.HeapAlloc)-float64(before.HeapAlloc), "live-bytes")
}

// streaming times a step before each round of BenchmarkJobStream, on rows that cycle.
func streaming(b *testing.B, step func(s *blr.Stream, x []float64, y float64)) {
	for _, p := range []int{16, 64, 256} {
		b.Run(fmt.Sprint(p), func(b *testing.B) {
			x, y := draw(1000, p)
			s := must(blr.NewStream(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}, p))
			round, i := streamRound(s), 0
			repeat(func() {
				step(s, x.RawRowView(i), y[i])
				round(x.RawRowView(i), y[i])
				i = (i + 1) % len(y)
			})(b)
		})
	}
}

func BenchmarkStreamForget(b *testing.B) {
	streaming(b, func(s *blr.Stream, _ []float64, _ float64) { must(0, s.Forget(0.999)) })
}

func BenchmarkStreamRemove(b *testing.B) {
	streaming(b, func(s *blr.Stream, x []float64, y float64) {
		must(0, s.Add(x, -y, 1))
		must(0, s.Remove(x, -y, 1))
	})
}
