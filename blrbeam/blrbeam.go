// Package blrbeam summarises rows in an Apache Beam pipeline, so that package blr can fit data that
// are spread over many machines. Each worker keeps a [blr.Summary], and only those travel.
//
// It is a module of its own, so that Beam stays out of programs that do not need it.
package blrbeam

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/blr/blr"
)

// Row is one observation.
type Row struct {
	X []float64
	Y float64
	// Weight is the row's precision. Nil is one, and zero drops the row.
	Weight *float64
}

// Summarize combines a PCollection<Row> into a PCollection<blr.Summary> of one element for each
// window, which [blr.Model.FitSummary] fits. A bad row fails the pipeline with its cause.
func Summarize(s beam.Scope, rows beam.PCollection) beam.PCollection {
	return beam.Combine(s.Scope("blrbeam.Summarize"), &summarizeFn{}, rows)
}

// SummarizePerKey combines a PCollection<KV<K, Row>> into a PCollection<KV<K, blr.Summary>>.
func SummarizePerKey(s beam.Scope, rows beam.PCollection) beam.PCollection {
	return beam.CombinePerKey(s.Scope("blrbeam.SummarizePerKey"), &summarizeFn{}, rows)
}

func init() {
	beam.RegisterType(reflect.TypeFor[Row]())
	// Beam's own coder skips unexported fields, and would empty every Summary without a word.
	beam.RegisterCoder(reflect.TypeFor[blr.Summary](), encode, decode)
	register.Combiner2[blr.Summary, Row](&summarizeFn{})
}

func encode(s blr.Summary) ([]byte, error) { return s.MarshalBinary() }

func decode(data []byte) (s blr.Summary, err error) {
	err = s.UnmarshalBinary(data)
	return s, err
}

type summarizeFn struct{}

func (*summarizeFn) CreateAccumulator() blr.Summary { return blr.Summary{} }

func (*summarizeFn) AddInput(s blr.Summary, row Row) (blr.Summary, error) {
	weight := 1.0
	if row.Weight != nil {
		weight = *row.Weight
	}
	err := s.Add(row.X, row.Y, weight)
	return s, err
}

func (*summarizeFn) MergeAccumulators(a, b blr.Summary) (blr.Summary, error) {
	err := a.Merge(&b)
	return a, err
}
