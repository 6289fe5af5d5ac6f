package terms_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/blr/blr"
	"github.com/blr/blr/terms"
)

type vec = []float64

func model(response string, list ...terms.Term) terms.Model {
	return terms.Model{Response: response, Terms: list}
}

func reml(response string, list ...terms.Term) terms.Model {
	return terms.Model{Response: response, Terms: list, REML: true}
}

func series[T any](n int, at func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

// pick returns the given rows of a table.
func pick(t terms.Table, rows ...int) terms.Table {
	picked := terms.Table{}
	for name, column := range t {
		from := reflect.ValueOf(column)
		to := reflect.MakeSlice(from.Type(), 0, len(rows))
		for _, i := range rows {
			to = reflect.Append(to, from.Index(i))
		}
		picked[name] = to.Interface()
	}
	return picked
}

func span(from, to int) []int { return series(to-from, func(i int) int { return from + i }) }

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol*math.Abs(want)) {
		t.Errorf("%s = %.12g, want %.12g", what, got, want)
	}
}

func between(t *testing.T, what string, got, lo, hi float64) {
	t.Helper()
	if !(lo <= got && got <= hi) {
		t.Errorf("%s = %.6g, want %g to %g", what, got, lo, hi)
	}
}

// same compares a distribution with a mean and a scale, relative to the larger of those.
func same(t *testing.T, what string, got blr.Dist, mean, scale, tol float64) {
	t.Helper()
	if !(math.Abs(got.Mean-mean) <= tol*max(math.Abs(mean), scale) && math.Abs(got.Scale-scale) <= tol*scale) {
		t.Errorf("%s = %.12g ± %.12g, want %.12g ± %.12g", what, got.Mean, got.Scale, mean, scale)
	}
}

func samePredictions(t *testing.T, what string, got, want []blr.Prediction, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d predictions, want %d", what, len(got), len(want))
	}
	for i := 0; i < len(want) && !t.Failed(); i++ {
		same(t, what+", latent", got[i].Latent, want[i].Latent.Mean, want[i].Latent.Scale, tol)
		same(t, what+", observed", got[i].Observed, want[i].Observed.Mean, want[i].Observed.Scale, tol)
	}
}

// score gathers errors, and the coverage of 95% intervals.
type score struct{ n, squares, inside float64 }

func (s *score) add(d blr.Dist, truth float64) {
	if lo, hi := d.Interval(0.95); lo <= truth && truth <= hi {
		s.inside++
	}
	s.n, s.squares = s.n+1, s.squares+(d.Mean-truth)*(d.Mean-truth)
}

func (s *score) rmse() float64     { return math.Sqrt(s.squares / s.n) }
func (s *score) coverage() float64 { return s.inside / s.n }
