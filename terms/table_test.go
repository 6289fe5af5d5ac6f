package terms_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/blr/blr"
	"github.com/blr/blr/terms"
)

func TestFromStructs(t *testing.T) {
	type town string
	type place struct{ Town town }
	type row struct {
		place
		Rooms  *int
		Sold   time.Time
		Photos []string
		note   string
	}
	day := time.Unix(1e9, 0)
	rows := []row{{place{"Ash"}, new(3), day, nil, "a"}, {place: place{"Elm"}}}
	want := terms.Table{"Town": []town{"Ash", "Elm"}, "Rooms": []*int{new(3), nil}, "Sold": []time.Time{day, {}}}
	for _, slice := range []any{rows, []*row{&rows[0], &rows[1]}} {
		if got := must(terms.FromStructs(slice)); !reflect.DeepEqual(got, want) {
			t.Errorf("%T gave %v, want %v", slice, got, want)
		}
	}
	for _, bad := range []any{nil, rows[0], []int{1}, []*row{&rows[0], nil}, []struct{ hidden int }{{1}}, []struct{ *place }{{}}} {
		if _, err := terms.FromStructs(bad); !errors.Is(err, blr.ErrValue) {
			t.Errorf("%#v gave %v", bad, err)
		}
	}
}

func requireError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got %v, want %v with %q", err, kind, words)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func TestBadTablesAndModels(t *testing.T) {
	nan := math.NaN()
	table := terms.Table{
		"y": vec{1, 2, 4, 3, 6, 5}, "x": vec{1, 2, 3, 4, 5, 7}, "double": vec{2, 4, 6, 8, 10, 14}, "same": vec{2, 2, 2, 2, 2, 2},
		"short": vec{1}, "inf": vec{1, 2, math.Inf(1), 4, 5, 6}, "gap": vec{1, 2, 3, nan, 5, 6}, "void": make([]*int, 6),
		"huge": vec{1e200, 2, 3, 4, 5, 6}, "tiny": vec{1e-200, 0, 0, 0, 0, 0}, "minus": vec{1, -1, 1, 1, 1, 1}, "scalar": 3, "nested": make([]vec, 6),
		"mixed": []any{1, 2, 3, 4, "five", 6}, "text": []string{"a", "b", "a", "b", "a", "b"}, "one": make([]bool, 6),
	}
	for _, c := range []struct {
		model terms.Model
		kind  error
		words string
	}{
		{model("Y"), blr.ErrShape, `no column "Y"`},
		{model("text"), blr.ErrValue, `"text" holds strings`},
		{model("void"), blr.ErrImproper, `"void" has 0 usable rows`},
		{model("huge", terms.Fixed("x")), blr.ErrIllConditioned, `"huge"`},
		{terms.Model{Response: "y", Weights: "minus"}, blr.ErrValue, `"minus" is -1 in row 1`},
		{terms.Model{Response: "y", Weights: "gap"}, blr.ErrValue, `"gap" is NaN in row 3`},
		{model("y", terms.Linear("short")), blr.ErrShape, `"short" has 1 rows`},
		{model("y", terms.Group("inf")), blr.ErrValue, `"inf" is +Inf in row 2`},
		{model("y", terms.Fixed("gap")), blr.ErrValue, `"gap" is missing in row 3`},
		{model("y", terms.Linear("void")), blr.ErrValue, `"void" is missing in every row`},
		{model("y", terms.Smooth("huge")), blr.ErrIllConditioned, `"huge"`},
		{model("y", terms.Smooth("tiny")), blr.ErrIllConditioned, `"tiny"`},
		{model("y", terms.Linear("scalar")), blr.ErrValue, `"scalar" is no slice`},
		{model("y", terms.Linear("nested")), blr.ErrValue, `"nested" is a [][]float64`},
		{model("y", terms.Linear("mixed")), blr.ErrValue, `"mixed" starts with numbers, but has a string in row 4`},
		{model("y", terms.Season("text", 2)), blr.ErrValue, `"text" holds strings, but Season(text, 2) needs numbers`},
		{model("y", terms.Fixed("same")), blr.ErrImproper, `"same" is constant`},
		{model("y", terms.Trend("same")), blr.ErrValue, `"same" is constant`},
		{model("y", terms.Fixed("one")), blr.ErrImproper, `Fixed(one) has no level`},
		{model("y", terms.Group("one")), blr.ErrValue, `Group(one) has only one level`},
		{model("y", terms.Fixed("x", "text", "double")), blr.ErrImproper, `"x", "double"`},
		{model("y", terms.Group("text").By("text")), blr.ErrValue, `"text" twice`},
		{model("y", terms.Linear("x"), terms.Linear("text", "x")), blr.ErrValue, `Linear(x) twice`},
		{model("y", terms.Linear("y")), blr.ErrValue, `is the response`},
		{model("y", terms.Season("x", nan)), blr.ErrValue, `period`},
		{model("y", terms.Group()), blr.ErrValue, `names no column`},
		{model("y", terms.Term{}), blr.ErrValue, `kind ""`},
	} {
		_, err := c.model.Fit(table)
		requireError(t, err, c.kind, c.words)
		_, err = c.model.LeaveOneOut(table)
		requireError(t, err, c.kind, c.words)
	}

	fit := must(model("y", terms.Fixed("text"), terms.Trend("x")).Fit(table))
	for words, rows := range map[string]terms.Table{
		`row 1 has "text[c]"`:         {"text": []string{"a", "c"}, "x": vec{1, 2}},
		`"text" is missing in row 0`:  {"text": []*string{nil}, "x": vec{1}},
		`"x" holds times`:             {"text": []string{"a"}, "x": []time.Time{time.Unix(1, 0)}},
		`row 1 is so far from the fi`: {"text": []string{"a", "a"}, "x": vec{1, 1e300}},
		`row 0 is so far from the fi`: {"text": []string{"a"}, "x": vec{1e120}},
	} {
		_, err := fit.Predict(rows)
		requireError(t, err, blr.ErrValue, words)
	}
	if none := must(fit.Predict(pick(terms.Table{"text": table["text"], "x": table["x"]}))); len(none) != 0 {
		t.Errorf("no rows gave %v", none)
	}
	_, err := must(model("y", terms.Fixed("x").By("double")).Fit(table)).Predict(terms.Table{"x": vec{1, 1e200}, "double": vec{1, 1e200}})
	requireError(t, err, blr.ErrValue, "row 1", "Fixed(x).By(double)")
	_, err = must(model("y", terms.Fixed("text"), terms.Group("text")).Fit(table)).Coef("text[b]")
	requireError(t, err, blr.ErrValue, "several coefficients")
	_, err = fit.Coef("text[a]")
	requireError(t, err, blr.ErrValue, `"text[a]"`)
	_, err = fit.Effect(terms.Smooth("x"), table)
	requireError(t, err, blr.ErrValue, "no term Smooth(x)")
	for _, empty := range []*terms.Fit{nil, {}} {
		_, err = empty.Predict(table)
		requireError(t, err, blr.ErrShape)
		_, _, err = empty.Test(terms.Fixed("x"))
		requireError(t, err, blr.ErrShape)
	}
}

func TestTheReportIsShortAndLinesUp(t *testing.T) {
	const rows = 400
	table, _ := curvedTable(rows, 1)
	table["id"] = series(rows, func(i int) string { return strconv.Itoa(i % 100) })
	table["kind"] = series(rows, func(i int) string { return strconv.Itoa(i % 41) })
	table["面積"] = table["x0"]
	table["a\n%d\x1b[2J"] = series(rows, func(i int) int { return i % 7 })
	report := fmt.Sprint(must(model("y", terms.Fixed("kind"), terms.Group("id"), terms.Smooth("面積"), terms.Group("a\n%d\x1b[2J")).Fit(table)))
	tables := strings.Split(strings.ReplaceAll(report, "面積", "wide"), "\n\n")
	if len(tables) != 3 || !strings.HasSuffix(tables[1], "and 26 more, nearer zero in standard errors") || !strings.Contains(tables[1], "\nwide ") || !strings.Contains(report, `Group("a\n%d\x1b[2J")`) {
		t.Fatal(report)
	}
	for _, lines := range [][]string{strings.Split(tables[1], "\n")[:17], strings.Split(tables[2], "\n")} {
		for _, line := range lines {
			if len(line) != len(lines[0]) {
				t.Fatalf("%q does not line up:\n%s", line, report)
			}
		}
	}
}
