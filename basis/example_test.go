package basis_test

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// wave returns n points of y = sin x, for x in [0, 6].
func wave(n int) (x *mat.VecDense, y []float64) {
	x = mat.NewVecDense(n, floats.Span(make([]float64, n), 0, 6))
	for i := range n {
		y = append(y, math.Sin(x.AtVec(i)))
	}
	return x, y
}

func ExampleBSpline() {
	x, y := wave(40)
	spline := basis.BSpline(12, 3, 0, 6)
	post := must(blr.Default().Fit(must(spline.Matrix(x)), y, nil))
	p := must(post.Predict(must(spline.Row(nil, []float64{math.Pi / 2}))))
	fmt.Printf("%.2f\n", p.Latent.Mean)
	// Output: 1.00
}

// A trend in the first input, and a daily cycle in the second.
func ExampleConcat() {
	b := basis.Concat(basis.Polynomial(2, 0, 10).On(0), basis.Fourier(1, 24).On(1))
	fmt.Printf("%.2f\n", must(b.Row(nil, []float64{10, 4})))
	// Output: [1.00 1.00 0.87 0.50]
}

// Like the Gaussian process that it approaches, it returns to its prior far from the data.
func ExampleRandomFourier() {
	x, y := wave(10)
	features := basis.RandomFourier(1, 5000, 1, rand.NewPCG(1, 2))
	post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 0.01}.Fit(must(features.Matrix(x)), y, nil))
	for _, at := range []float64{3, 30} {
		fmt.Printf("sd at %v: %.1f\n", at, must(post.Predict(must(features.Row(nil, []float64{at})))).Latent.StdDev())
	}
	// Output:
	// sd at 3: 0.1
	// sd at 30: 1.0
}

func ExampleBasis_MarshalJSON() {
	saved := must(json.Marshal(basis.Fourier(1, 24).On(1)))
	fmt.Println(string(saved))

	var b basis.Basis
	if err := json.Unmarshal(saved, &b); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(b.Row(nil, []float64{10, 6})))
	// Output:
	// {"Version":1,"Inputs":2,"Parts":[{"Kind":"Fourier","On":[1],"Harmonics":1,"Period":24}]}
	// [1 0]
}
