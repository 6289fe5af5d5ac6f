package blrplot

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

// firms returns the Grunfeld data, with dates and a column of two levels, and a fit of the terms.
func firms(list ...terms.Term) (*terms.Fit, terms.Table) {
	table := dataset.Columns("grunfeld")
	var dates []time.Time
	var early []bool
	for _, year := range table["year"].(vec) {
		dates, early = append(dates, time.Date(int(year), 1, 1, 0, 0, 0, 0, time.UTC)), append(early, year < 1945)
	}
	table["date"], table["early"] = dates, early
	return must(terms.Model{Response: "invest", Terms: list}.Fit(table)), table
}

func TestAnEffectReachesAsFarAsItsBand(t *testing.T) {
	fit, table := firms(terms.Fixed("value"))
	p, slope := must(Effect(fit, terms.Fixed("value"), table)), must(fit.Coef("value"))
	_, steepest := slope.Interval(level)
	values := table["value"].(vec)
	requireRange(t, "value", p.X, slices.Min(values), slices.Max(values))
	requireRange(t, "effect", p.Y, 0, steepest*slices.Max(values))
}

func TestEffectsOfEachKind(t *testing.T) {
	curves, cycle := terms.Smooth("capital").By("early"), terms.Season("year", 10)
	fit, table := firms(curves, cycle, terms.Trend("date"), terms.Group("firm").By("value"))
	for term, want := range map[*terms.Term][]string{
		&curves:                              {"capital", "early[false]", "early[true]"},
		new(terms.Trend("date")):             {"1940", "1950", "effect of Trend(date)"},
		new(terms.Group("firm").By("value")): {"value"},
	} {
		found := texts(t, must(Effect(fit, *term, table)))
		for _, text := range want {
			if !slices.Contains(found, text) {
				t.Errorf("%v: %q is not among %q", term, text, found)
			}
		}
	}
	requireRange(t, "one period", must(Effect(fit, cycle, table)).X, 1930, 1940)
}

func TestLevelsAreInOrder(t *testing.T) {
	fit, _ := firms(terms.Group("firm"))
	// In a balanced table the order is that of the firms' means.
	got := labels(must(Levels(fit, terms.Group("firm"))).Y.Tick.Marker.Ticks(0, 0))
	if len(got) != 11 || got[0] != "firm[General Motors]" || got[1] != "firm[US Steel]" || got[10] != "firm[Diamond Match]" {
		t.Errorf("the order is %q", got)
	}
}

func TestStandardizedCoefficientsIgnoreUnits(t *testing.T) {
	list := []terms.Term{terms.Fixed("early", "capital", "value"), terms.Group("firm")}
	fit, table := firms(list...)
	want := must(Standardized(fit))
	for i := range table["value"].(vec) {
		table["value"].(vec)[i] *= 1e6
	}
	got := must(Standardized(must(terms.Model{Response: "invest", Terms: list}.Fit(table))))
	if names := labels(got.Y.Tick.Marker.Ticks(0, 0)); !slices.Equal(names, []string{"value", "capital", "early[true]"}) || math.Abs(got.X.Max/want.X.Max-1) > 1e-6 {
		t.Errorf("%q reach %v, want %v", names, got.X.Max, want.X.Max)
	}
}

func TestPredictionsRunOnPastTheResponses(t *testing.T) {
	table := terms.Table{"x": []int{3, 1, 2}, "y": vec{math.NaN(), -5, 2}}
	unit := blr.Prediction{Observed: blr.Dist{Mean: 1, Scale: 1}}
	p := must(Predictions([]blr.Prediction{unit, unit, unit}, table, "x", "y"))
	requireRange(t, "x", p.X, 1, 3)
	requireRange(t, "y", p.Y, -5, 1+1.959963984540054)
}

func TestTimeTicks(t *testing.T) {
	start := float64(time.Date(2023, 11, 28, 22, 10, 0, 0, time.UTC).Unix())
	for span, want := range map[float64]string{
		3 * 3600:  "23:00:00|00:00:00|01:00:00",
		4 * day:   "Nov 29|Nov 30|Dec 1|Dec 2",
		year:      "Jan 2024|Mar 2024|May 2024|Jul 2024|Sep 2024|Nov 2024",
		20 * year: "2025|2030|2035|2040",
	} {
		if got := strings.Join(labels(timeTicks{}.Ticks(start, start+span)), "|"); got != want {
			t.Errorf("%v seconds have the ticks %s, want %s", span, got, want)
		}
	}
}

func TestBadTermsAreErrors(t *testing.T) {
	cycle := terms.Season("year", 10)
	fit, table := firms(terms.Group("firm"), terms.Linear("value", "capital"), cycle)
	failure := func(_ *plot.Plot, err error) error { return err }
	for words, err := range map[string]error{
		"nil or empty":      failure(Effect(nil, cycle, table)),
		"no term":           failure(Levels(fit, terms.Group("year"))),
		"with Levels":       failure(Effect(fit, terms.Group("firm"), table)),
		"with Effect":       failure(Levels(fit, cycle)),
		"one column at a":   failure(Effect(fit, terms.Linear("value", "capital"), table)),
		"two different":     failure(Effect(fit, terms.Linear("value"), terms.Table{"value": vec{1}})),
		"no slopes":         failure(Standardized(fit, cycle)),
		"are 0 predictions": failure(Predictions(nil, table, "year", "invest")),
		"hold strings":      failure(Predictions(nil, table, "firm", "invest")),
	} {
		if !errors.Is(err, blr.ErrValue) && !errors.Is(err, blr.ErrShape) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
