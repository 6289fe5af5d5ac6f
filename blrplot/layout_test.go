package blrplot

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/dataset"
)

func fitted(x, y vec, curve Curve) *plot.Plot {
	return must(Fit(must(blr.Default().Fit(mat.NewVecDense(len(x), x), y, curve.Weights)), x, y, curve))
}

func gallery() map[string]*plot.Plot {
	x, y, _ := dataset.Load("diabetes")
	post, v := must(blr.Default().Fit(x, y, nil)), must(blr.Default().LeaveOneOut(x, y, nil))
	return map[string]*plot.Plot{
		"Fit":          fitted(mat.Col(nil, 2, x), y, Curve{Draws: 2}),
		"weighted Fit": fitted(mat.Col(nil, 2, x), y, Curve{Weights: y}),
		"Coefficients": must(Coefficients(post, nil)),
		"Ellipses":     must(Ellipses(post, 4, 5, nil)),
		"Residuals":    must(Residuals(v, nil, y)),
		"Calibration":  must(Calibration(v)),
	}
}

func TestEveryColourIsOpaque(t *testing.T) {
	for name, p := range gallery() {
		var record recorder.Canvas
		p.Draw(draw.NewCanvas(&record, 360, 216))
		for _, action := range record.Actions {
			if set, ok := action.(*recorder.SetColor); ok && set.Color != nil {
				if _, _, _, alpha := set.Color.RGBA(); alpha != 0xffff {
					t.Fatalf("%s uses %v", name, set.Color)
				}
			}
		}
	}
}

func TestTheLegendLiesBesideTheData(t *testing.T) {
	page := draw.NewCanvas(new(recorder.Canvas), 360, 216)
	for name, p := range gallery() {
		p.Legend.Add("the caller's own long entry")
		width := p.Legend.Rectangle(page).Size().X
		if data := p.DataCanvas(page); data.Max.X > page.Max.X-width {
			t.Errorf("%s: the data reach %v, and the legend starts at %v", name, data.Max.X, page.Max.X-width)
		}
		p.Legend = plot.NewLegend()
		if data := p.DataCanvas(page); data.Max.X < page.Max.X-20 {
			t.Errorf("%s: with no legend, the data stop at %v", name, data.Max.X)
		}
	}
}

func labels(ticks []plot.Tick) (all []string) {
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		lo, hi float64
		want   []string
	}{
		{-230, 810, []string{"-200", "0", "200", "400", "600", "800"}},
		{-0.11, 0.3, []string{"-0.1", "0.0", "0.1", "0.2", "0.3"}},
		{1958, 2002, []string{"1960", "1970", "1980", "1990", "2000"}},
		{1700000001, 1700000003, []string{"1700000001.0", "1700000001.5", "1700000002.0", "1700000002.5", "1700000003.0"}},
		{0, 3.5e-20, []string{"0", "1e-20", "2e-20", "3e-20"}},
	} {
		if got := labels(roundTicks{}.Ticks(c.lo, c.hi)); !slices.Equal(got, c.want) {
			t.Errorf("[%v, %v]: got %q, want %q", c.lo, c.hi, got, c.want)
		}
	}
}

func TestTicksAreTrueAndIncludeZeroAtAnyScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		lo := rng.NormFloat64() * math.Pow10(rng.IntN(560)-280)
		hi := lo + math.Abs(lo)*math.Pow(10, 2-15*rng.Float64())
		ticks := roundTicks{}.Ticks(lo, hi)
		hasZero := slices.ContainsFunc(ticks, func(tick plot.Tick) bool { return tick.Value == 0 })
		lies := slices.ContainsFunc(ticks, func(tick plot.Tick) bool { return must(strconv.ParseFloat(tick.Label, 64)) != tick.Value })
		if len(ticks) < 2 || lies || hasZero != (lo <= 0 && 0 <= hi) {
			t.Fatalf("[%v, %v] has ticks %v", lo, hi, ticks)
		}
	}
}

func TestAConstantResponseOfAnySize(t *testing.T) {
	for _, y := range (vec{0, 5, 1e-17, 1e17, -1e100}) {
		p := fitted(vec{1, 2, 3, 4}, vec{y, y, y, y}, Curve{})
		if ticks := p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max); !(p.Y.Min < y && y < p.Y.Max) || len(ticks) < 2 {
			t.Errorf("y = %v: the axis is [%v, %v], with ticks %v", y, p.Y.Min, p.Y.Max, ticks)
		}
		if found := texts(t, p); !slices.Contains(found, "mean") {
			t.Errorf("y = %v: the picture has only %q", y, found)
		}
	}
}
