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
	records := read(name)
	n, p := len(records)-1, len(records[0])-1
	all := mat.NewDense(n, p+1, nil)
	all.Apply(func(i, j int, _ float64) float64 { return must(strconv.ParseFloat(records[i+1][j], 64)) }, all)
	return mat.DenseCopyOf(all.Slice(0, n, 0, p)), mat.Col(nil, p, all), records[0][:p]
}

// Columns returns the columns of any of the files by name, each a []float64 or else a []string.
func Columns(name string) map[string]any {
	records, columns := read(name), map[string]any{}
	for j, header := range records[0] {
		var texts []string
		var numbers []float64
		for _, record := range records[1:] {
			texts = append(texts, record[j])
			if v, err := strconv.ParseFloat(record[j], 64); err == nil {
				numbers = append(numbers, v)
			}
		}
		if columns[header] = texts; len(numbers) == len(texts) {
			columns[header] = numbers
		}
	}
	return columns
}

func read(name string) [][]string {
	return must(csv.NewReader(must(files.Open(name + ".csv"))).ReadAll())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
