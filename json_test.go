package blr

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

// codecs copy a value into a pointer to its type.
var codecs = map[string]func(from, to any) error{
	"json": func(from, to any) error { return json.Unmarshal(must(json.Marshal(from)), to) },
	"gob": func(from, to any) error {
		var buffer bytes.Buffer
		return errors.Join(gob.NewEncoder(&buffer).Encode(from), gob.NewDecoder(&buffer).Decode(to))
	},
}

func TestValuesSurviveByValueByPointerAndAsFields(t *testing.T) {
	for codec, send := range codecs {
		for _, wrap := range []func(pointer reflect.Value) reflect.Value{
			func(pointer reflect.Value) reflect.Value { return pointer },
			reflect.Value.Elem,
			func(pointer reflect.Value) reflect.Value {
				holder := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Field", Type: pointer.Elem().Type()}})).Elem()
				holder.Field(0).Set(pointer.Elem())
				return holder
			},
		} {
			for name, want := range samples() {
				t.Run(codec+"/"+name, func(t *testing.T) {
					sent := wrap(reflect.ValueOf(want))
					got := reflect.New(sent.Type())
					ok(t, send(sent.Interface(), got.Interface()))
					if got.Elem().Kind() == reflect.Pointer {
						got = got.Elem()
					} else if got.Elem().Type().Name() == "" {
						got = got.Elem().Field(0).Addr()
					}
					requireSameAnswers(t, got.Interface().(codable), want, 0)
				})
			}
		}
	}
}

func TestModelsAndValidationsSurvive(t *testing.T) {
	x, y, w := sampleData()
	w[3] = 0
	models := []Model{Default(), withNoise(leastSquares, TunedSerial())}
	for _, value := range samples() {
		if post, isPosterior := value.(*Posterior); isPosterior && post.result.Features() == 4 && post.model.NoiseVar > 1e-9 {
			models = append(models, post.Model())
		}
	}
	for seed := range 6 {
		m, x, y, w := blockProblem(2 * seed)
		var got Model
		tuned := must(m.Fit(x, y, w))
		ok(t, codecs["json"](tuned.Model(), &got))
		samePosterior(t, must(got.Fit(x, y, w)), tuned, 1e-9)
	}
	for _, send := range codecs {
		for _, m := range models {
			var model Model
			var validation Validation
			want := must(m.LeaveOneOut(x, y, w))
			ok(t, errors.Join(send(m, &model), send(want, &validation)))
			samePosterior(t, must(model.Fit(x, y, w)), must(m.Fit(x, y, w)), 0)
			if !reflect.DeepEqual(&validation, want) || validation.Coverage(0.999999) == 0 && m.UnknownNoise {
				t.Errorf("got %+v, want %+v", validation, want)
			}
		}
	}
}

func TestAModelCanBeWrittenByHand(t *testing.T) {
	var m Model
	ok(t, json.Unmarshal([]byte(`{"PriorCov": {"Kind": "Blocks", "Blocks": [
		{"Name": "dose", "Columns": 1, "Cov": {"Kind": "Flat"}}, {"Columns": 3, "Cov": {"Kind": "Isotropic", "Variance": 1}}]},
		"UnknownNoise": true, "Intercept": true, "Tuning": "evidence", "Form": 2, "NoiseCorr": {"Kind": "Serial", "Phi": 0.5}}`), &m))
	x, y, _ := sampleData()
	want := withNoise(mixedModel(TuneEvidence, fixed(1), learned(3)), Serial(0.5))
	want.Form = WoodburyForm
	samePosterior(t, must(m.Fit(x, y, nil)), must(want.Fit(x, y, nil)), 0)

	for text, word := range map[string]string{
		`{"PriorCov": {"Kind": "Isotropic"}}`: "take Variance", `{"PriorCov": {"Kind": "Flat", "Varience": 1}}`: "Varience",
		`{"PriorCov": {"Kind": "Full", "Matrix": [[1, 0], [1, 1]]}}`: "symmetric", `{"PriorCov": {"Kind": "Full", "Matrix": [[1, 0]]}}`: "row 0",
		`{"Tuning": "best"}`: "relevance", `{"NoiseCorr": {"Phi": 0.5}}`: "Kind", `{"NoiseCorr": {"Kind": "Serial"}}`: "takes Phi",
		`{"PriorCov": {"Kind": "Isotropic", "Variance": 1, "Variances": [1, 2]}}`: "wrong fields",
	} {
		refused(t, json.Unmarshal([]byte(text), &m), ErrEncoding, word)
	}
	refused(t, json.Unmarshal([]byte(`{"PriorCov": {"Kind": "Isotropic", "Variance": -1}}`), &m), ErrValue, "-1")
	refused(t, errorOf(json.Marshal(Model{PriorCov: Isotropic(-1)})), ErrValue, "-1")
}

func TestAPosteriorsJSONShowsItsMeansAndNoise(t *testing.T) {
	text := string(must(json.Marshal(must(Model{PriorCov: Isotropic(3), NoiseVar: 1}.Fit(column(1), vec{4}, nil)))))
	var shown struct{ Mean vec }
	ok(t, json.Unmarshal([]byte(text), &shown))
	if near(t, "mean", shown.Mean[0], 3, 1e-14); !strings.Contains(text, `"NoiseVar":1,`) {
		t.Errorf("got %s", text)
	}
	refused(t, json.Unmarshal([]byte(`{}`), new(Posterior)), ErrEncoding)
}
