package basis

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr"
)

func viaJSON(in, out any) error { return json.Unmarshal(must(json.Marshal(in)), out) }

func viaGob(in, out any) error {
	var buffer bytes.Buffer
	return errors.Join(gob.NewEncoder(&buffer).Encode(in), gob.NewDecoder(&buffer).Decode(out))
}

// sameRows reports whether a and b give the same features, and refuse the same widths.
func sameRows(a, b Basis) bool {
	x := vec{0.1, -0.7, 0.3, 2, 5, 1, 3}
	for width := range x {
		got, gotErr := a.Row(nil, x[:width])
		want, wantErr := b.Row(nil, x[:width])
		if !slices.Equal(got, want) || (gotErr == nil) != (wantErr == nil) {
			return false
		}
	}
	return true
}

func TestSurvivesJSONAndGob(t *testing.T) {
	type holder struct {
		Value   Basis
		Pointer *Basis
		Map     map[string]Basis
	}
	for k, b := range []Basis{
		{}, Constant(), Constant().On(2), Linear(2), everything(), everything().On(3, 1),
		Concat(Constant(), Linear(1)).On(1), Linear(1).On(0).On(1, 4),
	} {
		for _, via := range []func(in, out any) error{viaJSON, viaGob} {
			var byValue, byPointer Basis
			var fields holder
			must(0, errors.Join(via(b, &byValue), via(&b, &byPointer), via(holder{b, &b, map[string]Basis{"b": b}}, &fields)))
			for way, got := range []Basis{byValue, byPointer, fields.Value, *fields.Pointer, fields.Map["b"]} {
				if !sameRows(got, b) {
					t.Errorf("basis %d changed on way %d", k, way)
				}
			}
		}
	}
}

// Never rewrite the file: every later release must read it so.
func TestVersion1(t *testing.T) {
	saved := must(os.ReadFile("testdata/v1.json"))
	var b Basis
	must(0, json.Unmarshal(saved, &b))
	scale := math.Sqrt(2.0 / 3)
	want := vec{1, 3, 4, 0.5, -0.125, 0, 1.0 / 6, 4.0 / 6, 1.0 / 6, 0, 1, 0, 0, -1, math.Exp(-0.5), 1,
		scale * math.Sin(0.5+3*1+4*0.25), scale * math.Sin(1.5-3*2+4*3), scale * math.Cos(0.5+3*1+4*0.25)}
	if got := must(b.Row(nil, vec{3, 4})); !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("got %v, want %v", got, want)
	}
	var compact bytes.Buffer
	must(0, json.Compact(&compact, saved))
	if got := must(b.MarshalBinary()); !bytes.Equal(got, compact.Bytes()) {
		t.Errorf("the format has changed without a new version: %s", got)
	}
}

func TestBadEncodingsAreRefused(t *testing.T) {
	one := func(part string) string { return `{"Version":1,"Inputs":2,"Parts":[{` + part + `}]}` }
	for text, words := range map[string]string{
		`{}`:                                        "version 0",
		`{"Version":2,"New":1}`:                     "version 2",
		`{"Version":1,"Inputs":1`:                   "end of JSON",
		`{"Version":1,"Inputs":1}`:                  "empty",
		one(`"Kind":"Wavelet"`):                     "Wavelet",
		one(`"Kind":"Linear","In":2`):               "unknown field",
		one(`"Kind":"Linear"`):                      "at least 1",
		one(`"Kind":"Linear","Inputs":1`):           "takes 1 inputs",
		one(`"Kind":"Linear","Inputs":1,"On":[2]`):  "takes 3 inputs",
		one(`"Kind":"Linear","Inputs":1,"On":[-1]`): "column -1",
		one(`"Kind":"Linear","Inputs":2,"On":[]`):   "takes 2 inputs",
		one(`"Kind":"BSpline","On":[0],"Features":3,"Degree":3,"Hi":1`):     "degree",
		one(`"Kind":"Polynomial","On":[0],"Degree":2000000000,"Hi":1`):      "limit",
		one(`"Kind":"Fourier","On":[0],"Harmonics":1`):                      "period",
		one(`"Kind":"Radial","Inputs":2,"LengthScale":1,"Centres":[1,2,3]`): "centres",
		one(`"Kind":"RandomFourier","Inputs":2,"Features":2,"Phases":[1]`):  "frequencies",
	} {
		b := everything()
		if err := b.UnmarshalBinary([]byte(text)); !errors.Is(err, blr.ErrEncoding) || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want ErrEncoding about %q", text, err, words)
		}
		if !sameRows(b, everything()) {
			t.Errorf("%s changed the receiver", text)
		}
	}
	if _, err := json.Marshal(Fourier(1, 0)); !errors.Is(err, blr.ErrValue) {
		t.Errorf("saving a bad basis gave %v", err)
	}
}
