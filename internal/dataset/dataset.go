// Package dataset holds the public data that the examples and tests use. README.md has the credits.
package dataset

import (
	"embed"
	"encoding/csv"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

//go:embed *.csv
var files embed.FS

// Load returns the features, response and feature names of "co2", "diabetes" or "longley".
func Load(name string) (x *mat.Dense, y []float64, names []string) {
	records := must(csv.NewReader(must(files.Open(name + ".csv"))).ReadAll())
	n, p := len(records)-1, len(records[0])-1
	all := mat.NewDense(n, p+1, nil)
	all.Apply(func(i, j int, _ float64) float64 { return must(strconv.ParseFloat(records[i+1][j], 64)) }, all)
	return mat.DenseCopyOf(all.Slice(0, n, 0, p)), mat.Col(nil, p, all), records[0][:p]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
