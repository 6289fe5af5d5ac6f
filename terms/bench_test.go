package terms_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/blr/blr/terms"
)

// curvedTable has a response that is a sum of curves in its other columns.
func curvedTable(rows, curves int) (terms.Table, []terms.Term) {
	rng := rand.New(rand.NewPCG(1, 2))
	y := series(rows, func(int) float64 { return rng.NormFloat64() })
	table, smooths := terms.Table{"y": y}, []terms.Term(nil)
	for j := range curves {
		name, x := "x"+strconv.Itoa(j), series(rows, func(int) float64 { return rng.Float64() })
		for i := range y {
			y[i] += math.Sin(float64(j+1) * x[i])
		}
		table[name], smooths = x, append(smooths, terms.Smooth(name))
	}
	return table, smooths
}

// groupedTable has an intercept and a slope for each of a tenth as many levels as rows.
func groupedTable(rows int, zipf bool) terms.Table {
	rng, levels := rand.New(rand.NewPCG(1, 2)), rows/10
	draw := func(int) int { return rng.IntN(levels) }
	if zipf {
		ranks := rand.NewZipf(rng, 1.01, 1, uint64(levels-1))
		draw = func(int) int { return int(ranks.Uint64()) }
	}
	normal := func(int) float64 { return rng.NormFloat64() }
	ids, x, intercepts, slopes := series(rows, draw), series(rows, normal), series(levels, normal), series(levels, normal)
	return terms.Table{
		"id": ids, "name": series(rows, func(i int) string { return "user-" + strconv.Itoa(ids[i]) }), "x": x,
		"y": series(rows, func(i int) float64 { return intercepts[ids[i]] + (1+slopes[ids[i]]/2)*x[i] + normal(i) }),
	}
}

func benchmarkFit(b *testing.B, name string, m terms.Model, table terms.Table) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(m.Fit(table))
		}
	})
}

func BenchmarkSmooths(b *testing.B) {
	for _, rows := range []int{1000, 1e6} {
		table, smooths := curvedTable(rows, 8)
		benchmarkFit(b, fmt.Sprint(rows, "/given"), model("y", smooths...), table)
		benchmarkFit(b, fmt.Sprint(rows, "/chosen"), terms.Model{Response: "y"}, table)
	}
}

func BenchmarkGroups(b *testing.B) {
	for _, sizes := range []string{"even", "zipf"} {
		table := groupedTable(1e6, sizes == "zipf")
		for _, key := range []string{"id", "name"} {
			benchmarkFit(b, sizes+"/"+key+"/intercepts", reml("y", terms.Fixed("x"), terms.Group(key)), table)
			benchmarkFit(b, sizes+"/"+key+"/slopes", reml("y", terms.Fixed("x"), terms.Group(key), terms.Group(key).By("x")), table)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	table := groupedTable(1e6, false)
	fit := must(model("y", terms.Smooth("x"), terms.Group("name")).Fit(table))
	for name, rows := range map[string]terms.Table{"all": table, "one": {"x": []float64{1}, "name": []string{"user-7"}}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(fit.Predict(rows))
			}
		})
	}
}
