package terms_test

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/blr/blr"
	"github.com/blr/blr/terms"
)

func TestAFitAndAModelSurviveJSONAndGob(t *testing.T) {
	type saved struct {
		Model   terms.Model
		Value   terms.Fit
		Pointer *terms.Fit
	}
	table := mixedTable(200)
	fit := must(everyTerm().Fit(pick(table, span(0, 160)...)))
	table["shop"].([]string)[0] = "new"
	var fromJSON, fromGob saved
	var buffer bytes.Buffer
	original := saved{everyTerm(), *fit, fit}
	if err := errors.Join(json.Unmarshal(must(json.Marshal(original)), &fromJSON), gob.NewEncoder(&buffer).Encode(original), gob.NewDecoder(&buffer).Decode(&fromGob)); err != nil {
		t.Fatal(err)
	}
	for _, s := range []saved{fromJSON, fromGob} {
		if !reflect.DeepEqual(s.Model, original.Model) {
			t.Errorf("the model became %v", s.Model)
		}
		for _, restored := range []*terms.Fit{&s.Value, s.Pointer} {
			samePredictions(t, "restored", must(restored.Predict(table)), must(fit.Predict(table)), 1e-12)
			if restored.String() != fit.String() {
				t.Errorf("the report became\n%v\nfrom\n%v", restored, fit)
			}
		}
	}
}

// golden holds a saved fit with every kind of part, and what it predicted when it was saved.
func golden() (data []byte, table terms.Table, want []blr.Prediction) {
	var file struct {
		Fit         struct{ State []byte }
		Table       terms.Table
		Predictions []blr.Prediction
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/fit-v1.json")), &file))
	return file.Fit.State, file.Table, file.Predictions
}

func TestVersion1Opens(t *testing.T) {
	data, table, want := golden()
	var fit terms.Fit
	must(0, fit.UnmarshalBinary(data))
	samePredictions(t, "golden", must(fit.Predict(table)), want, 1e-8)
	for size := 0; size < len(data); size += 97 {
		requireError(t, fit.UnmarshalBinary(data[:size]), blr.ErrEncoding)
	}
	requireError(t, fit.UnmarshalBinary(must(fit.Posterior().MarshalBinary())), blr.ErrEncoding, "something else")
	requireError(t, json.Unmarshal([]byte(`{"State": 3}`), &fit), blr.ErrEncoding)
}

// open mends the checksum, and requires the data to be refused or else to be usable.
func open(t *testing.T, data []byte, table terms.Table) {
	if end := len(data) - 4; end > 0 {
		binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
	}
	var fit terms.Fit
	if err := fit.UnmarshalBinary(data); err != nil {
		requireError(t, err, blr.ErrEncoding)
		return
	}
	if predictions, err := fit.Predict(table); err == nil && len(predictions) == 0 || fit.String() == "" {
		t.Errorf("the fit opened, but is empty")
	}
}

func TestNoDamagedWordCausesAPanic(t *testing.T) {
	data, table, _ := golden()
	for at := 8; at < bytes.Index(data, []byte("blrP")); at += 8 {
		for _, change := range []byte{1, 2, 0xff} {
			damaged := slices.Clone(data)
			damaged[at] += change
			open(t, damaged, table)
		}
	}
}

func FuzzFit(f *testing.F) {
	data, table, _ := golden()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) { open(t, slices.Clone(data), table) })
}
