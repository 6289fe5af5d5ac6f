package terms_test

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

type sale struct {
	Price, Area float64
	Town        string
	Lift        bool
}

func sales() []sale {
	rng, rows := rand.New(rand.NewPCG(1, 2)), make([]sale, 300)
	for i := range rows {
		town := rng.IntN(5)
		s := sale{Area: 30 + 120*rng.Float64(), Town: []string{"Ash", "Elm", "Fir", "Oak", "Yew"}[town], Lift: i%3 == 0}
		if s.Price = 30*math.Sqrt(s.Area) + 20*float64(town) + 8*rng.NormFloat64(); s.Lift {
			s.Price += 15
		}
		rows[i] = s
	}
	return rows
}

func Example() {
	table := must(terms.FromStructs(sales()))
	fit := must(terms.Model{Response: "Price"}.Fit(table))
	fmt.Println(fit)

	flats := terms.Table{"Area": []int{80, 80}, "Town": []string{"Oak", "Pine"}, "Lift": []bool{true, true}}
	for _, p := range must(fit.Predict(flats)) {
		lo, hi := p.Observed.Interval(0.95)
		fmt.Printf("%.0f, between %.0f and %.0f\n", p.Observed.Mean, lo, hi)
	}
	// Output:
	// Price: 300 rows, noise sd 8.037
	//
	// coefficient    mean       se    2.5%   97.5%
	// (intercept)     319     13.1   293.3   344.8
	// Area         1.6601  0.01372  1.6331  1.6871
	// Lift[true]    14.66    1.001   12.69   16.63
	//
	// term             sd  effective  size
	// Smooth(Area)  6.063        4.6    11
	// Group(Town)   29.25        4.0     5
	// 342, between 325 and 358
	// 322, between 257 and 388
}

// In lme4 this is invest ~ value + capital + (1 | firm) + (0 + capital | firm).
func ExampleGroup() {
	table := dataset.Columns("grunfeld")
	model := terms.Model{Response: "invest", REML: true, Terms: []terms.Term{
		terms.Fixed("value", "capital"), terms.Group("firm"), terms.Group("firm").By("capital"),
	}}
	fit := must(model.Fit(table))
	slope := must(fit.Coef("firm[US Steel]:capital"))
	fmt.Printf("US Steel's slope differs from the average by %.2f ± %.2f\n", slope.Mean, slope.Scale)
	// Output:
	// US Steel's slope differs from the average by 0.21 ± 0.07
}

func ExampleTrend() {
	table := dataset.Columns("co2")
	model := terms.Model{Response: "co2_ppm", Terms: []terms.Term{terms.Trend("year"), terms.Season("year", 1)}}
	fit := must(model.Fit(table))
	for _, p := range must(fit.Predict(terms.Table{"year": []int{2003, 2007}})) {
		lo, hi := p.Observed.Interval(0.95)
		fmt.Printf("between %.0f and %.0f ppm\n", lo, hi)
	}
	// Output:
	// between 371 and 375 ppm
	// between 374 and 384 ppm
}

func ExampleFit_Effect() {
	fit := must(terms.Model{Response: "Price"}.Fit(must(terms.FromStructs(sales()))))
	effects := must(fit.Effect(terms.Smooth("Area"), terms.Table{"Area": []int{40, 90, 140}}))
	for _, d := range effects {
		fmt.Printf("%.0f ± %.1f\n", d.Mean, d.Scale)
	}
	// Output:
	// -90 ± 1.1
	// 7 ± 1.0
	// 77 ± 1.2
}

func ExampleFit_Test() {
	slopes := terms.Fixed("Area").By("Town")
	model := terms.Model{Response: "Price", Terms: []terms.Term{terms.Fixed("Area", "Town", "Lift"), slopes}}
	f, p, err := must(model.Fit(must(terms.FromStructs(sales())))).Test(slopes)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("do the towns' slopes differ? F = %.2f, p = %.2f\n", f, p)
	// Output:
	// do the towns' slopes differ? F = 1.46, p = 0.22
}

func ExampleModel_LeaveOneOut() {
	table := must(terms.FromStructs(sales()))
	v := must(terms.Model{Response: "Price"}.LeaveOneOut(table))
	fmt.Printf("RMSE %.1f, coverage %.2f\n", v.RMSE, v.Coverage(0.95))
	// Output:
	// RMSE 8.2, coverage 0.95
}

func ExampleFit_MarshalJSON() {
	fit := must(terms.Model{Response: "Price"}.Fit(must(terms.FromStructs(sales()))))
	var restored terms.Fit
	if err := json.Unmarshal(must(json.Marshal(fit)), &restored); err != nil {
		log.Fatal(err)
	}
	fmt.Println(restored.Terms())
	// Output:
	// [Smooth(Area) Linear(Lift) Group(Town)]
}

func ExampleFit_Forecast() {
	rng, noise := rand.New(rand.NewPCG(1, 2)), 0.0
	var hours, load []float64
	for hour := range 240 {
		noise = 0.8*noise + rng.NormFloat64()
		hours, load = append(hours, float64(hour)), append(load, 50+10*math.Sin(2*math.Pi*float64(hour)/24)+noise)
	}

	model := terms.Model{Response: "load", Serial: true, Terms: []terms.Term{terms.Season("hour", 24)}}
	fit := must(model.Fit(terms.Table{"hour": hours, "load": load}))
	next := must(fit.Forecast(terms.Table{"hour": []int{240, 241, 242}}))
	for _, p := range next {
		fmt.Printf("%.1f ± %.1f\n", p.Observed.Mean, p.Observed.Scale)
	}
	// Output:
	// 50.1 ± 0.9
	// 52.6 ± 1.2
	// 54.9 ± 1.3
}
