package blrbeam_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/blrbeam"
)

// The runner is in this process, so results can be collected in a variable.
var collected sync.Map

func collect(key int, s blr.Summary) { collected.Store(key, &s) }

func keyByThird(row blrbeam.Row) (int, blrbeam.Row) { return int(row.X[0]) % 3, row }

func TestMain(m *testing.M) {
	register.Function2x0(collect)
	register.Function1x2(keyByThird)
	register.Function1x2(stamp)
	register.Function2x0(collectByWindow)
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func run(rows []blrbeam.Row, perKey bool) error {
	collected.Clear()
	p, s := beam.NewPipelineWithRoot()
	input := beam.Reshuffle(s, beam.CreateList(s, rows))
	if perKey {
		beam.ParDo0(s, collect, blrbeam.SummarizePerKey(s, beam.ParDo(s, keyByThird, input)))
	} else {
		beam.ParDo0(s, collect, beam.AddFixedKey(s, blrbeam.Summarize(s, input)))
	}
	_, err := prism.Execute(context.Background(), p)
	return err
}

// simulate has a timestamp, whose moments float64 would lose, and every kind of weight.
func simulate(n int) (rows []blrbeam.Row) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		x := []float64{1.7e9 + float64(i), rng.NormFloat64(), rng.NormFloat64()}
		weights := []*float64{nil, nil, new(0.0), new(0.5 + rng.Float64())}
		rows = append(rows, blrbeam.Row{X: x, Y: 0.01*float64(i) + x[1] + rng.NormFloat64(), Weight: weights[i%4]})
	}
	return rows
}

func requireFit(t *testing.T, key int, rows []blrbeam.Row) {
	t.Helper()
	x, y, w := mat.NewDense(len(rows), 3, nil), make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		x.SetRow(i, row.X)
		if y[i], w[i] = row.Y, 1; row.Weight != nil {
			w[i] = *row.Weight
		}
	}
	want, err := blr.Default().Fit(x, y, w)
	if err != nil {
		t.Fatal(err)
	}
	summary, found := collected.Load(key)
	if !found {
		t.Fatalf("no summary for key %d", key)
	}
	got, err := blr.Default().FitSummary(summary.(*blr.Summary))
	if err != nil {
		t.Fatal(err)
	}
	for j := range want.Dim() {
		a, b := got.Coef(j), want.Coef(j)
		if !(math.Abs(a.Mean-b.Mean) <= 1e-8*b.Scale && math.Abs(a.Scale/b.Scale-1) <= 1e-8 && a.DF == b.DF) {
			t.Errorf("key %d, coefficient %d: got %v, want %v", key, j, a, b)
		}
	}
}

func TestSummarizeEqualsFit(t *testing.T) {
	rows := simulate(5000)
	if err := run(rows, false); err != nil {
		t.Fatal(err)
	}
	requireFit(t, 0, rows)
}

func TestSummarizePerKeyEqualsFit(t *testing.T) {
	rows, groups := simulate(3000), map[int][]blrbeam.Row{}
	if err := run(rows, true); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		key, _ := keyByThird(row)
		groups[key] = append(groups[key], row)
	}
	for key, group := range groups {
		requireFit(t, key, group)
	}
}

func TestABadRowFailsThePipelineWithItsCause(t *testing.T) {
	for cause, bad := range map[string]blrbeam.Row{
		"x[1] is NaN":  {X: []float64{1, math.NaN(), 1}},
		"0 features":   {},
		"features":     {X: []float64{1, 2}},
		"weight is -1": {X: []float64{1, 2, 3}, Weight: new(-1.0)},
	} {
		if err := run(append(simulate(20), bad), false); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestNoRowsGiveAnEmptySummary(t *testing.T) {
	if err := run([]blrbeam.Row{}, false); err != nil {
		t.Fatal(err)
	}
	summary, found := collected.Load(0)
	if !found {
		t.Fatal("there is no element")
	}
	if _, err := blr.Default().FitSummary(summary.(*blr.Summary)); !errors.Is(err, blr.ErrShape) {
		t.Errorf("fitting it gave %v", err)
	}
}

// stamp gives a row the time in its first feature.
func stamp(row blrbeam.Row) (beam.EventTime, blrbeam.Row) {
	return mtime.FromMilliseconds(int64(1000 * row.X[0])), row
}

func collectByWindow(w beam.Window, s blr.Summary) {
	collected.Store(int(w.MaxTimestamp().Milliseconds()/1000), &s)
}

func TestEachWindowHasItsOwnSummary(t *testing.T) {
	collected.Clear()
	rows := simulate(200)
	p, s := beam.NewPipelineWithRoot()
	windowed := beam.WindowInto(s, window.NewFixedWindows(100*time.Second), beam.ParDo(s, stamp, beam.CreateList(s, rows)))
	beam.ParDo0(s, collectByWindow, blrbeam.Summarize(s, windowed))
	if _, err := prism.Execute(context.Background(), p); err != nil {
		t.Fatal(err)
	}
	requireFit(t, 1.7e9+99, rows[:100])
	requireFit(t, 1.7e9+199, rows[100:])
}
