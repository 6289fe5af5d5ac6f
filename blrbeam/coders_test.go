package blrbeam_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
	"github.com/blr/blr/terms"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	someX     = mat.NewDense(6, 2, []float64{1, 2, 3, 1, 0, 5, 2, 2, 7, 1, 4, 4})
	someY     = []float64{1, 3, 2, 5, 4, 6}
	someTable = terms.Table{"x": mat.Col(nil, 0, someX), "g": []string{"a", "b", "a", "c", "c", "b"}, "y": someY}
	probe     = []float64{1.5, 2.5}
)

// cargo has every type that must travel, as a field.
type cargo struct {
	Posterior   blr.Posterior
	Summary     blr.Summary
	Stream      blr.Stream
	Model       blr.Model
	Covariance  blr.Covariance
	Correlation blr.Correlation
	Validation  blr.Validation
	Basis       basis.Basis
	Terms       terms.Model
	Fit         terms.Fit
}

// nested has them behind pointers and in containers, and some that are not set.
type nested struct {
	Cargo     *cargo
	Pointer   *blr.Posterior
	Slice     []*blr.Summary
	Map       map[string]blr.Posterior
	Nil       *blr.Posterior
	Zero      blr.Posterior
	ZeroModel blr.Model
}

func load() cargo {
	cov := blr.Full(mat.NewSymDense(2, []float64{1, 0.5, 0.5, 2}))
	m := blr.Model{PriorMean: []float64{1, -1}, PriorCov: cov, NoiseVar: 2, Intercept: true}
	stream := must(blr.NewStream(m, 2))
	must(0, stream.AddRows(someX, someY, nil))
	m.NoiseCorr, m.Form, m.Tuning = blr.Serial(0.4), blr.WoodburyForm, blr.TuneScale
	named := terms.Model{Response: "y", Terms: []terms.Term{terms.Fixed("x"), terms.Group("g")}}
	return cargo{
		*must(m.Fit(someX, someY, nil)), *stream.Summary(), *stream, m, cov, m.NoiseCorr,
		*must(m.LeaveOneOut(someX, someY, []float64{1, 2, 0, 1, 1, 1})),
		basis.Concat(basis.Linear(2), basis.BSpline(5, 3, 0, 4).On(1)),
		named, *must(named.Fit(someTable)),
	}
}

// use returns what a value does, so that one that arrives incomplete gives another text.
func use(value any) string {
	show := func(values ...any) string { return fmt.Sprintf("%.9v", values) }
	switch v := reflect.Indirect(reflect.ValueOf(value)).Interface().(type) {
	case blr.Posterior:
		return show(must(v.Predict(probe)))
	case blr.Stream:
		return show(must(v.Predict(probe)))
	case blr.Summary:
		return use(must(blr.Default().FitSummary(&v)))
	case blr.Model:
		return use(must(v.Fit(someX, someY, nil))) + v.Form.String()
	case blr.Covariance:
		return use(blr.Model{PriorCov: v, NoiseVar: 1})
	case blr.Correlation:
		return show(v.Phi())
	case blr.Validation:
		return show(v.Predictions, v.RMSE, v.Coverage(0.5), v.Coverage(0.9))
	case basis.Basis:
		return show(must(v.Row(nil, probe)))
	case terms.Model:
		return use(must(v.Fit(someTable)))
	case terms.Fit:
		return show(must(v.Predict(someTable)))
	case cargo:
		text := ""
		for _, field := range reflect.ValueOf(v).Fields() {
			text += use(field.Interface())
		}
		return text
	case nested:
		return use(v.Cargo) + use(v.Pointer) + use(v.Slice[0]) + use(v.Map["a"]) + show(v.Nil == nil, v.Zero.Dim())
	}
	panic(fmt.Sprintf("unexpected %T", value))
}

func everyValue() (values []any) {
	c := load()
	for _, field := range reflect.ValueOf(&c).Elem().Fields() {
		values = append(values, field.Interface(), field.Addr().Interface())
	}
	n := nested{Cargo: &c, Pointer: &c.Posterior, Slice: []*blr.Summary{&c.Summary}, Map: map[string]blr.Posterior{"a": c.Posterior}}
	return append(values, c, &c, n)
}

func note(way string, value any) { collected.Store(fmt.Sprintf("%T %s", value, way), use(value)) }

func noteElement(value beam.T) { note("as an element", value) }

func noteGroup(_ int, next func(*beam.T) bool) {
	for value := beam.T(nil); next(&value); {
		note("in a group", value)
	}
}

func noteSideInput(_ []byte, value beam.T) { note("as a side input", value) }

type noteFieldFn struct{ Field nested }

func (fn *noteFieldFn) ProcessElement([]byte) { note("in a DoFn", fn.Field) }

func init() {
	beam.RegisterType(reflect.TypeFor[cargo]())
	beam.RegisterType(reflect.TypeFor[nested]())
	register.Function1x0(noteElement)
	register.Function2x0(noteGroup)
	register.Function2x0(noteSideInput)
	register.DoFn1x0[[]byte](&noteFieldFn{})
}

func TestEverythingArrivesWhole(t *testing.T) {
	collected.Clear()
	want := map[string]string{}
	expect := func(value any, ways ...string) {
		for _, way := range ways {
			want[fmt.Sprintf("%T %s", value, way)] = use(value)
		}
	}
	p, s := beam.NewPipelineWithRoot()
	for _, value := range everyValue() {
		one := beam.Create(s, value)
		beam.ParDo0(s, noteElement, beam.Reshuffle(s, one))
		beam.ParDo0(s, noteGroup, beam.GroupByKey(s, beam.AddFixedKey(s, one)))
		beam.ParDo0(s, noteSideInput, beam.Impulse(s), beam.SideInput{Input: one})
		expect(value, "as an element", "in a group", "as a side input")
		if n, ok := value.(nested); ok {
			beam.ParDo0(s, &noteFieldFn{n}, beam.Impulse(s))
			expect(n, "in a DoFn")
		}
	}
	if _, err := prism.Execute(context.Background(), p); err != nil {
		t.Fatal(err)
	}
	for key, text := range want {
		if got, _ := collected.Load(key); got != text {
			t.Errorf("%s: got %v, want %s", key, got, text)
		}
	}
}
