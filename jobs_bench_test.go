package blr_test

// Our side of the jobs that bench/run times beside a peer. bench/peers.py and bench/peers.R
// simulate the same kinds of data.

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/terms"
)

func jobSeries(n int, next func() float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = next()
	}
	return v
}

// BenchmarkJobStandOut times the default's search for features that stand out.
func BenchmarkJobStandOut(b *testing.B) {
	scaleOnly := blr.Default()
	scaleOnly.Tuning = blr.TuneScale
	for kind, strong := range map[string]int{"none": 0, "ten": 10} {
		for name, m := range map[string]blr.Model{"Default": blr.Default(), "TuneScale": scaleOnly} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				overShapes(b, [][2]int{{10_000, 50}, {20_000, 1000}}, func(b *testing.B, x *mat.Dense, y []float64) {
					for i := range y {
						y[i] += 5 * floats.Sum(x.RawRowView(i)[:strong])
					}
					repeat(func() { must(m.Fit(x, y, nil)) })(b)
				})
			})
		}
	}
}

func BenchmarkJobDirections(b *testing.B) {
	x, y := draw(3000, 512)
	post := must(ridge.Fit(x, y, nil))
	b.Run("Fit/3000x512", repeat(func() { must(ridge.Fit(x, y, nil)) }))
	b.Run("Directions/3000x512", repeat(func() { must(post.Directions()) }))
}

// BenchmarkJobStream times Add and then Rand, on rows that cycle.
func BenchmarkJobStream(b *testing.B) {
	const windowRows = 1000
	plain := blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}
	for _, p := range []int{12, 64, 256} {
		x, y := draw(3*windowRows, p)
		run := func(name string, round func(x []float64, y float64)) {
			b.Run(fmt.Sprintf("%s/%d", name, p), func(b *testing.B) {
				i := 0
				next := func() { round(x.RawRowView(i), y[i]); i = (i + 1) % len(y) }
				for range windowRows {
					next()
				}
				repeat(next)(b)
			})
		}
		run("plain", streamRound(must(blr.NewStream(plain, p))))
		run("Default", streamRound(must(blr.NewStream(blr.Default(), p))))
		run("window", streamRound(must(blr.NewWindow(plain, p, windowRows))))
		run("gonum", gonumRound(p))
	}
}

func streamRound(s *blr.Stream) func(x []float64, y float64) {
	var dst []float64
	rng, rows := rand.NewPCG(1, 2), 0
	return func(x []float64, y float64) {
		must(0, s.Add(x, y, 1))
		// The default has no posterior until a few rows have shown it the noise.
		if rows++; rows > 10 {
			dst = must(s.Rand(dst, rng))
		}
	}
}

// gonumRound is streamRound with gonum's own rank-one update.
func gonumRound(p int) func(x []float64, y float64) {
	identity, rng := mat.NewSymDense(p, nil), rand.New(rand.NewPCG(1, 2))
	for j := range p {
		identity.SetSym(j, j, 1)
	}
	var chol mat.Cholesky
	chol.Factorize(identity)
	sum, mean, z := mat.NewVecDense(p, nil), mat.NewVecDense(p, nil), mat.NewVecDense(p, nil)
	return func(x []float64, y float64) {
		row := mat.NewVecDense(p, x)
		chol.SymRankOne(&chol, 1, row)
		sum.AddScaledVec(sum, y, row)
		must(0, chol.SolveVecTo(mean, sum))
		for j := range p {
			z.SetVec(j, rng.NormFloat64())
		}
		blas64.Trsv(blas.NoTrans, chol.RawU().(*mat.TriDense).RawTriangular(), z.RawVector())
		z.AddVec(z, mean)
	}
}

// BenchmarkJobRatings fits three crossed groups to lme4's InstEval data.
func BenchmarkJobRatings(b *testing.B) {
	name := os.Getenv("BLR_RATINGS")
	if name == "" {
		b.Skip("BLR_RATINGS must name a CSV file with columns s, d, dept, service and y; bench/run makes one")
	}
	file := must(os.Open(name))
	records, table := must(csv.NewReader(file).ReadAll()), terms.Table{}
	must(0, file.Close())
	for j, heading := range records[0] {
		var column []int
		for _, record := range records[1:] {
			column = append(column, must(strconv.Atoi(record[j])))
		}
		table[heading] = column
	}
	m := terms.Model{Response: "y", REML: true, Terms: []terms.Term{terms.Fixed("service"), terms.Group("s"), terms.Group("d"), terms.Group("dept")}}
	repeat(func() { must(m.Fit(table)) })(b)
}

func BenchmarkJobGroups(b *testing.B) { groupsJob(b, 0, terms.Fixed("x"), terms.Group("g")) }

func BenchmarkJobSlopes(b *testing.B) {
	groupsJob(b, 0.5, terms.Fixed("x"), terms.Group("g"), terms.Group("g").By("x"))
}

func groupsJob(b *testing.B, slopeSD float64, list ...terms.Term) {
	const n, levels = 1_000_000, 100_000
	b.Run(fmt.Sprintf("%dx%d", n, levels), func(b *testing.B) {
		rng := rand.New(rand.NewPCG(1, 2))
		effects, slopes := jobSeries(levels, rng.NormFloat64), jobSeries(levels, rng.NormFloat64)
		g, x, y := make([]int, n), jobSeries(n, rng.NormFloat64), jobSeries(n, rng.NormFloat64)
		for i := range g {
			g[i] = rng.IntN(levels)
			y[i] += effects[g[i]] + (1+slopeSD*slopes[g[i]])*x[i]
		}
		m, table := terms.Model{Response: "y", Terms: list, REML: true}, terms.Table{"g": g, "x": x, "y": y}
		repeat(func() { must(m.Fit(table)) })(b)
	})
}

func BenchmarkJobSmooths(b *testing.B) {
	const smooths = 8
	for _, n := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprintf("%dx%d", n, smooths), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			y := jobSeries(n, rng.NormFloat64)
			m, table := terms.Model{Response: "y"}, terms.Table{"y": y}
			for k := 1; k <= smooths; k++ {
				name, x := fmt.Sprint("x", k), jobSeries(n, rng.Float64)
				for i := range y {
					y[i] += math.Sin(float64(k) * x[i])
				}
				table[name], m.Terms = x, append(m.Terms, terms.Smooth(name))
			}
			repeat(func() { must(m.Fit(table)) })(b)
		})
	}
}

// BenchmarkJobMarkers fits genotypes of 0, 1 or 2 and a flat covariate by REML.
func BenchmarkJobMarkers(b *testing.B) {
	const n, p = 1814, 10_346
	b.Run(fmt.Sprintf("%dx%d", n, p), func(b *testing.B) {
		rng := rand.New(rand.NewPCG(1, 2))
		x := mat.NewDense(n, 1+p, jobSeries(n*(1+p), func() float64 { return float64(rng.IntN(2) + rng.IntN(2)) }))
		effects, y := jobSeries(p, rng.NormFloat64), jobSeries(n, rng.NormFloat64)
		for i := range y {
			row := x.RawRowView(i)
			row[0] = float64(rng.IntN(2))
			y[i] += 5*row[0] + floats.Dot(row[1:], effects)*math.Sqrt(2.0/p)
		}
		m := blr.Model{UnknownNoise: true, Intercept: true, Tuning: blr.TuneEvidence, PriorCov: blr.Blocks(
			blr.Block{Name: "covariate", Columns: 1, Cov: blr.Flat()},
			blr.Block{Name: "markers", Columns: p, Cov: blr.Isotropic(1)})}
		repeat(func() { must(m.Fit(x, y, nil)) })(b)
	})
}

// BenchmarkJobSparse is named by rows, columns and values in a row.
func BenchmarkJobSparse(b *testing.B) {
	for _, size := range [][3]int{{1_000_000, 2000, 10}, {3000, 1_000_000, 100}} {
		n, p, perRow := size[0], size[1], size[2]
		b.Run(fmt.Sprintf("%dx%dx%d", n, p, perRow), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			x, theta, y := blr.NewSparse(p), jobSeries(p, rng.NormFloat64), jobSeries(n, rng.NormFloat64)
			columns, values := make([]int, perRow), make([]float64, perRow)
			for i := range y {
				for k := range columns {
					columns[k], values[k] = rng.IntN(p), rng.NormFloat64()
					y[i] += theta[columns[k]] * values[k]
				}
				must(0, x.AppendRow(columns, values))
			}
			m := blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}
			repeat(func() { must(m.Fit(x, y, nil)) })(b)
		})
	}
}

func BenchmarkJobSerial(b *testing.B) {
	overShapes(b, [][2]int{{100_000, 10}}, func(b *testing.B, x *mat.Dense, y []float64) {
		rng, noise := rand.New(rand.NewPCG(3, 4)), 0.0
		for i := range y {
			noise = 0.7*noise + rng.NormFloat64()
			y[i] = floats.Sum(x.RawRowView(i)) + noise
		}
		m := blr.Model{PriorCov: blr.Flat(), UnknownNoise: true, Intercept: true, NoiseCorr: blr.TunedSerial()}
		repeat(func() { must(m.Fit(x, y, nil)) })(b)
	})
}

// BenchmarkJobResponses is named by rows, features and responses.
func BenchmarkJobResponses(b *testing.B) {
	for name, m := range map[string]blr.Model{"fixed": ridge, "Default": blr.Default()} {
		for _, size := range [][3]int{{5000, 200, 1000}, {200, 5000, 200}} {
			n, p, responses := size[0], size[1], size[2]
			b.Run(fmt.Sprintf("%s/%dx%dx%d", name, n, p, responses), func(b *testing.B) {
				rng := rand.New(rand.NewPCG(3, 4))
				x, _ := draw(n, p)
				var y mat.Dense
				y.Mul(x, mat.NewDense(p, responses, jobSeries(p*responses, rng.NormFloat64)))
				y.Apply(func(_, _ int, v float64) float64 { return 3 + v*math.Sqrt(2/float64(p)) + rng.NormFloat64() }, &y)
				repeat(func() { must(m.FitResponses(x, &y, nil)) })(b)
			})
		}
	}
}

// BenchmarkJobSample is named by rows, features and draws.
func BenchmarkJobSample(b *testing.B) {
	const n, p, draws = 840, 6578, 1000
	x, y := draw(n, p)
	post, rng := must(ridge.Fit(x, y, nil)), rand.NewPCG(1, 2)
	batch, size := mat.NewDense(draws, post.Dim(), nil), fmt.Sprintf("%dx%dx%d", n, p, draws)
	b.Run("Sample/"+size, repeat(func() { post.Sample(batch, rng) }))
	b.Run("Rand/"+size, repeat(func() {
		for i := range draws {
			post.Rand(batch.RawRowView(i), rng)
		}
	}))
}
