package blr_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr"
)

// line returns n noisy points of y = 1 + 2x, for x in [0, 1].
func line(n int) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(n, 1, nil), make([]float64, n)
	for i := range y {
		x.Set(i, 0, rng.Float64())
		y[i] = 1 + 2*x.At(i, 0) + 0.1*rng.NormFloat64()
	}
	return x, y
}

// must stands for the error handling that these examples leave out.
func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	x := mat.NewDense(6, 1, []float64{1, 2, 3, 4, 5, 6}) // one row for each observation
	y := []float64{2.9, 5.2, 6.8, 9.1, 11.2, 12.8}

	post, err := blr.Default().Fit(x, y, nil) // no prior or noise to choose
	if err != nil {
		log.Fatal(err)
	}
	p, _ := post.Predict([]float64{7})
	lo, hi := p.Observed.Interval(0.95)
	fmt.Printf("%.1f, between %.1f and %.1f\n", p.Observed.Mean, lo, hi)
	// Output: 15.0, between 13.9 and 16.0
}

func ExampleModel_Fit() {
	x, y := line(50)
	post, err := blr.Model{PriorCov: blr.Isotropic(10), NoiseVar: 0.01, Intercept: true}.Fit(x, y, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("slope %.2f ± %.2f, by the %v form\n", post.Coef(0).Mean, post.Coef(0).StdDev(), post.Form())
	// Output: slope 1.95 ± 0.05, by the precision form
}

// Weights are precisions: here, one over the square of each measurement's error.
func ExampleModel_Fit_weights() {
	measurements, errs := []float64{10, 12}, []float64{0.1, 1}
	weights := []float64{1 / (errs[0] * errs[0]), 1 / (errs[1] * errs[1])}
	post := must(blr.Model{PriorCov: blr.Flat(), NoiseVar: 1}.Fit(mat.NewDense(2, 1, []float64{1, 1}), measurements, weights))
	fmt.Printf("%.3f ± %.3f\n", post.Coef(0).Mean, post.Coef(0).StdDev())
	// Output: 10.020 ± 0.100
}

// With more features than rows, only an N×N matrix is factored.
func ExampleModel_Fit_wide() {
	x := mat.NewDense(2, 100_000, nil)
	x.Set(0, 0, 1)
	x.Set(1, 1, 3)
	post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}.Fit(x, []float64{2, 2}, nil))
	fmt.Printf("%v form: sds %.2f, %.2f, %.2f\n", post.Form(), post.Coef(0).StdDev(), post.Coef(1).StdDev(), post.Coef(2).StdDev())
	// Output: Woodbury form: sds 0.71, 0.32, 1.00
}

func ExampleModel_Fit_errors() {
	x := mat.NewDense(3, 2, []float64{1, 2, 2, 4, 3, 6})
	_, err := blr.Model{PriorCov: blr.Flat(), NoiseVar: 1}.Fit(x, []float64{1, 2, 3}, nil)
	fmt.Println(errors.Is(err, blr.ErrImproper))
	fmt.Println(err)
	// Output:
	// true
	// blr: improper posterior: columns [0 1] of x are linearly dependent, so a flat prior leaves their coefficients open; drop one, or use a proper prior such as Standardized
}

// A flat prior with unknown noise is ordinary least squares, with its exact intervals.
func ExampleFlat() {
	x, y := line(10)
	ols := blr.Model{PriorCov: blr.Flat(), UnknownNoise: true, Intercept: true}
	fmt.Print(must(ols.Fit(x, y, nil)).Table([]string{"slope"}))
	// Output:
	// mean          sd        2.5%       97.5%
	// slope            1.8769     0.24955      1.3785      2.3753
	// (intercept)      1.0588      0.1813     0.69677      1.4209
	// noise sd 0.15231 (8 degrees of freedom)
}

// The coefficients are known to be equal, so a row about one informs the other.
func ExampleFull() {
	tied := blr.Full(mat.NewSymDense(2, []float64{1, 1, 1, 1}))
	post := must(blr.Model{PriorCov: tied, NoiseVar: 1}.Fit(mat.NewDense(1, 2, []float64{1, 0}), []float64{4}, nil))
	fmt.Printf("%.2f\n", post.Mean(nil))
	// Output: [2.00 2.00]
}

func ExampleDiagonal() {
	pinned := blr.Model{PriorMean: []float64{0, 5}, PriorCov: blr.Diagonal([]float64{100, 0}), NoiseVar: 1}
	fmt.Printf("%.2f\n", must(pinned.Fit(mat.NewDense(1, 2, []float64{1, 1}), []float64{8}, nil)).Mean(nil))
	// Output: [2.97 5.00]
}

func ExampleModel_LeaveOneOut() {
	x, y := line(200)
	v := must(blr.Default().LeaveOneOut(x, y, nil))
	fmt.Printf("RMSE %.2f, coverage %.2f, wrong model: %v\n", v.RMSE, v.Coverage(0.95), v.Misfit < 0.01)

	for i := range y {
		y[i] += math.Pow(x.At(i, 0), 2)
	}
	fmt.Println("once the line is bent:", must(blr.Default().LeaveOneOut(x, y, nil)).Misfit < 0.01)
	// Output:
	// RMSE 0.10, coverage 0.96, wrong model: false
	// once the line is bent: true
}

func ExamplePosterior_PredictRows() {
	x, y := line(50)
	post := must(blr.Default().Fit(x, y, nil))
	for _, p := range must(post.PredictRows(nil, mat.NewDense(2, 1, []float64{0.5, 10}))) {
		fmt.Printf("%.1f: the line ± %.2f, a new point ± %.2f\n", p.Latent.Mean, p.Latent.StdDev(), p.Observed.StdDev())
	}
	// Output:
	// 2.0: the line ± 0.02, a new point ± 0.11
	// 20.5: the line ± 0.48, a new point ± 0.49
}

func ExamplePosterior_PredictCovariance() {
	post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}.Fit(mat.NewDense(1, 1, []float64{1}), []float64{2}, nil))
	var cov mat.SymDense
	if err := post.PredictCovariance(&cov, mat.NewDense(2, 1, []float64{1, -2})); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(&cov))
	// Output:
	// ⎡ 0.5  -1.0⎤
	// ⎣-1.0   2.0⎦
}

// Draws answer questions that have no formula, such as where the line crosses 2.
func ExamplePosterior_Rand() {
	x, y := line(50)
	post, src := must(blr.Default().Fit(x, y, nil)), rand.NewPCG(1, 2)
	draw, early := make([]float64, post.Dim()), 0
	for range 1000 {
		post.Rand(draw, src)
		if slope, intercept := draw[0], draw[1]; (2-intercept)/slope < 0.5 {
			early++
		}
	}
	fmt.Printf("it crosses before 0.5 with probability %.1f\n", float64(early)/1000)
	// Output: it crosses before 0.5 with probability 0.3
}

func ExamplePosterior_LogEvidence() {
	x, y := line(50)
	for _, noise := range []float64{0.01, 0.1, 1} {
		post := must(blr.Model{PriorCov: blr.Isotropic(10), NoiseVar: noise * noise, Intercept: true}.Fit(x, y, nil))
		fmt.Printf("noise sd %v: %.0f\n", noise, post.LogEvidence())
	}
	// Output:
	// noise sd 0.01: -2581
	// noise sd 0.1: 34
	// noise sd 1: -49
}

// Two equal columns show the sum of their coefficients, and never the difference.
func ExamplePosterior_Directions() {
	x := mat.NewDense(3, 2, []float64{1, 1, 2, 2, 3, 3})
	post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 0.1}.Fit(x, []float64{1, 2, 3}, nil))
	for _, d := range must(post.Directions()) {
		fmt.Printf("θ₀ %+.0f·θ₁ keeps %.1f%% of its variance\n", d.Vector[1]/d.Vector[0], 100*d.Remaining)
	}
	// Output:
	// θ₀ +1·θ₁ keeps 0.4% of its variance
	// θ₀ -1·θ₁ keeps 100.0% of its variance
}

func ExamplePosterior_Relevant() {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(60, 500, nil), make([]float64, 60)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = 3*x.At(i, 7) - 2*x.At(i, 42) + 0.3*rng.NormFloat64()
	}
	fmt.Println(must(blr.Default().Fit(x, y, nil)).Relevant())
	// Output: [7 42]
}

func ExamplePosterior_MarshalBinary() {
	x, y := line(50)
	post := must(blr.Default().Fit(x, y, nil))
	var saved bytes.Buffer
	var restored blr.Posterior
	if err := errors.Join(gob.NewEncoder(&saved).Encode(post), gob.NewDecoder(&saved).Decode(&restored)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(restored.Coef(0) == post.Coef(0))
	// Output: true
}

func ExampleDist() {
	d := blr.Dist{Mean: 10, Scale: 2, DF: 5}
	lo, hi := d.Interval(0.9)
	fmt.Printf("sd %.2f, 90%% in [%.2f, %.2f], P(over 15) = %.3f\n", d.StdDev(), lo, hi, d.Survival(15))
	// Output: sd 2.58, 90% in [5.97, 14.03], P(over 15) = 0.027
}

// Each shard could be on another machine.
func ExampleSummary() {
	x, y := line(1000)
	var total blr.Summary
	for from := 0; from < len(y); from += 250 {
		var shard blr.Summary
		if err := errors.Join(shard.AddRows(x.Slice(from, from+250, 0, 1), y[from:from+250], nil), total.Merge(&shard)); err != nil {
			log.Fatal(err)
		}
	}
	post := must(blr.Default().FitSummary(&total))
	fmt.Printf("%.2f\n", post.Mean(nil))
	// Output: [2.00 1.00]
}

func ExampleStream() {
	stream := must(blr.NewStream(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 0.01}, 1))
	for _, y := range []float64{2.1, 1.9, 2} {
		p := must(stream.Predict([]float64{1}))
		fmt.Printf("expected %.2f ± %.2f\n", p.Observed.Mean, p.Observed.StdDev())
		if err := stream.Add([]float64{1}, y, 1); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// expected 0.00 ± 1.00
	// expected 2.08 ± 0.14
	// expected 1.99 ± 0.12
}

func ExampleNewStream() {
	x, y := line(200)
	stream := must(blr.NewStream(blr.Default(), 1))
	for i := range y {
		if err := errors.Join(stream.Forget(0.999), stream.Add(x.RawRowView(i), y[i], 1)); err != nil {
			log.Fatal(err)
		}
	}
	p := must(stream.Predict([]float64{0.5}))
	fmt.Printf("%.1f ± %.1f\n", p.Observed.Mean, p.Observed.StdDev())
	// Output: 2.0 ± 0.1
}

// The fill value leaves no trace once it has left the window.
func ExampleNewWindow() {
	x, y := line(200)
	y[20] = 9.97e36
	window := must(blr.NewWindow(blr.Default(), 1, 100))
	for i := range y {
		if err := window.Add(x.RawRowView(i), y[i], 1); err != nil {
			log.Fatal(err)
		}
	}
	p := must(window.Predict([]float64{0.5}))
	fmt.Printf("%.1f ± %.1f\n", p.Observed.Mean, p.Observed.StdDev())
	// Output: 2.0 ± 0.1
}

func ExampleStream_Grow() {
	x, y := line(50)
	stream := must(blr.NewStream(blr.Default(), 1))
	must(0, stream.AddRows(x, y, nil))

	if err := errors.Join(stream.Grow(1), stream.Add([]float64{0.5, 1}, 7, 1)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the new level adds %.0f\n", must(stream.Posterior()).Coef(1).Mean)
	// Output: the new level adds 5
}

func ExampleStream_Forget() {
	stream := must(blr.NewStream(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}, 1))
	if err := stream.Add([]float64{1}, 5, 99); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		fmt.Printf("sd %.2f\n", must(stream.Predict([]float64{1})).Latent.StdDev())
		if err := stream.Forget(0.01); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// sd 0.10
	// sd 0.71
	// sd 1.00
}

// One goroutine learns, and publishes snapshots that any number of handlers read without a lock.
func ExampleStream_Posterior() {
	x, y := line(50)
	stream := must(blr.NewStream(blr.Default(), 1))
	must(0, stream.AddRows(x, y, nil))
	var current atomic.Pointer[blr.Posterior]

	// In the goroutine that learns, now and then:
	current.Store(must(stream.Posterior()))

	// In any handler:
	p := must(current.Load().Predict([]float64{0.5}))
	fmt.Printf("%.1f\n", p.Observed.Mean)
	// Output: 2.0
}

// classes returns the scores of 600 pupils in 30 schools. Column 0 is hours of study, which add 2
// each, and the rest mark the school, whose effects have an sd of 3.
func classes() (*blr.Sparse, []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, effect := blr.NewSparse(31), make([]float64, 600), 0.0
	for i := range y {
		school, hours := i/20, 4*rng.Float64()
		if i%20 == 0 {
			effect = 3 * rng.NormFloat64()
		}
		must(0, x.AppendRow([]int{0, 1 + school}, []float64{hours, 1}))
		y[i] = 50 + 2*hours + effect + 5*rng.NormFloat64()
	}
	return x, y
}

// A mixed model: an unpenalised slope, and an effect for each school, of a variance that is learned.
func ExampleBlocks() {
	x, y := classes()
	model := blr.Model{
		PriorCov: blr.Blocks(
			blr.Block{Name: "hours", Columns: 1, Cov: blr.Flat()},
			blr.Block{Name: "school", Columns: 30, Cov: blr.Isotropic(1)},
		),
		UnknownNoise: true, Intercept: true, Tuning: blr.TuneEvidence,
	}
	post := must(model.Fit(x, y, nil))
	schools := post.Components()[1]
	fmt.Printf("slope %.1f; %s sd %.1f, worth %.0f coefficients\n", post.Coef(0).Mean, schools.Name, math.Sqrt(schools.Variance), schools.EDF)
	// Output: slope 2.3; school sd 2.4, worth 24 coefficients
}

func ExamplePosterior_Contrast() {
	x, y := classes()
	post := must(blr.Default().Fit(x, y, nil))

	c := make([]float64, post.Dim())
	c[1], c[2] = 1, -1
	difference := must(post.Contrast(c))
	fmt.Printf("school 0 beats school 1 with probability %.2f\n", difference.Survival(0))

	_, pValue, err := post.Test(1, 2, 3)
	fmt.Printf("the first three are all average: p = %.2g %v\n", pValue, err)
	// Output:
	// school 0 beats school 1 with probability 0.99
	// the first three are all average: p = 0.079 <nil>
}

// A hundred thousand users, each seen five times.
func ExampleSparse() {
	const users = 100_000
	rng := rand.New(rand.NewPCG(1, 2))
	y := make([]float64, 5*users)
	x := blr.NewSparse(1 + users)
	for i := range y {
		user, price := i%users, rng.Float64()
		if err := x.AppendRow([]int{0, 1 + user}, []float64{price, 1}); err != nil {
			log.Fatal(err)
		}
		y[i] = math.Sin(float64(user)) - 2*price + rng.NormFloat64()
	}
	post := must(blr.Default().Fit(x, y, nil))
	fmt.Printf("price %.1f; each user ± %.1f\n", post.Coef(0).Mean, post.Coef(1).StdDev())
	// Output: price -2.0; each user ± 0.4
}

// Noise that lingers makes a trend less certain than it looks, and the next value more so.
func ExampleTunedSerial() {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, noise := mat.NewDense(100, 1, nil), make([]float64, 100), 0.0
	for t := range y {
		noise = 0.8*noise + rng.NormFloat64()
		x.Set(t, 0, float64(t))
		y[t] = 0.1*float64(t) + noise
	}
	fmt.Printf("taken as independent, the slope is ± %.3f\n", must(blr.Default().Fit(x, y, nil)).Coef(0).StdDev())

	model := blr.Default()
	model.NoiseCorr = blr.TunedSerial()
	post := must(model.Fit(x, y, nil))
	next := must(post.Forecast(nil, mat.NewDense(2, 1, []float64{100, 101})))

	fmt.Printf("with φ = %.1f, it is ± %.3f\n", post.Model().NoiseCorr.Phi(), post.Coef(0).StdDev())
	fmt.Printf("the next two values are ± %.1f and ± %.1f\n", next[0].Observed.StdDev(), next[1].Observed.StdDev())
	// Output:
	// taken as independent, the slope is ± 0.005
	// with φ = 0.8, it is ± 0.012
	// the next two values are ± 1.0 and ± 1.3
}

func ExampleModel_FitResponses() {
	x, y := line(50)
	traits := mat.NewDense(50, 2, nil) // a column for each response
	traits.Apply(func(i, k int, _ float64) float64 { return math.Pow(-10, float64(k)) * y[i] }, traits)

	for _, post := range must(blr.Default().FitResponses(x, traits, nil)) {
		fmt.Printf("slope %.1f\n", post.Coef(0).Mean)
	}
	// Output:
	// slope 2.0
	// slope -19.5
}

func ExamplePosterior_Sample() {
	x, y := line(50)
	post := must(blr.Default().Fit(x, y, nil))

	draws := mat.NewDense(1000, post.Dim(), nil)
	post.Sample(draws, rand.NewPCG(1, 2))

	fmt.Printf("%.1f\n", stat.Correlation(mat.Col(nil, 0, draws), mat.Col(nil, 1, draws), nil))
	// Output: -0.9
}

func ExamplePosterior_Observed() {
	x, y := line(50)
	post := must(blr.Default().Fit(x, y, nil))
	p := must(post.Predict([]float64{0.5}))
	meanOfFour := post.Observed(p.Latent, 4)
	fmt.Printf("± %.2f for one, ± %.2f for the mean of four\n", p.Observed.StdDev(), meanOfFour.StdDev())
	// Output: ± 0.11 for one, ± 0.06 for the mean of four
}

func ExampleCovariance_MarshalJSON() {
	fmt.Println(string(must(json.Marshal(blr.Default()))))
	// Output:
	// {"PriorMean":null,"PriorCov":{"Kind":"Standardized","Variance":1},"NoiseVar":0,"UnknownNoise":true,"NoiseDF":0,"Intercept":true,"Tuning":"relevance","Form":"auto","NoiseCorr":null}
}
