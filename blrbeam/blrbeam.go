// Package blrbeam summarises rows in an Apache Beam pipeline, so that package blr can fit data that
// are spread over many machines. Each worker keeps a [blr.Summary], and only those travel.
//
// Importing it also teaches Beam to carry the library's types: as elements, by pointer, as fields
// of a struct, and as side inputs. Without it, Beam silently drops their unexported fields.
//
// It is a module of its own, so that Beam stays out of programs that do not need it.
package blrbeam

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"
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

// Summarize combines a PCollection<Row> into a PCollection<blr.Summary>, which
// [blr.Model.FitSummary] fits. A bad row fails the pipeline with its cause.
//
// Under Beam's default windowing there is exactly one element, an empty Summary if there are no
// rows. Under any other there is one for each window, or each firing of a trigger, that has rows.
func Summarize(s beam.Scope, rows beam.PCollection) beam.PCollection {
	s = s.Scope("blrbeam.Summarize")
	if firesOnce(rows.WindowingStrategy()) {
		// Beam combines nothing into nothing, so give it a row that counts for nothing.
		rows = beam.Flatten(s, rows, beam.Create(s, Row{Weight: new(0.0)}))
	}
	return beam.Combine(s, &summarizeFn{}, rows)
}

func firesOnce(w *window.WindowingStrategy) bool {
	_, usual := w.Trigger.(*trigger.DefaultTrigger)
	return w.Fn.Kind == window.GlobalWindows && (usual || w.Trigger == nil)
}

// SummarizePerKey combines a PCollection<KV<K, Row>> into a PCollection<KV<K, blr.Summary>>.
func SummarizePerKey(s beam.Scope, rows beam.PCollection) beam.PCollection {
	return beam.CombinePerKey(s.Scope("blrbeam.SummarizePerKey"), &summarizeFn{}, rows)
}

func init() {
	beam.RegisterType(reflect.TypeFor[Row]())
	beam.RegisterCoder(reflect.TypeFor[*accumulator](), encodeAccumulator, decodeAccumulator)
	register.Combiner3[*accumulator, Row, blr.Summary](&summarizeFn{})
}

type summarizeFn struct{}

func (*summarizeFn) CreateAccumulator() *accumulator { return new(accumulator) }

func (*summarizeFn) AddInput(a *accumulator, row Row) (*accumulator, error) {
	weight := 1.0
	if row.Weight != nil {
		weight = *row.Weight
	}
	return a, a.add(row.X, row.Y, weight)
}

func (*summarizeFn) MergeAccumulators(a, b *accumulator) (*accumulator, error) { return a, a.merge(b) }

func (*summarizeFn) ExtractOutput(a *accumulator) (blr.Summary, error) { return a.result() }
