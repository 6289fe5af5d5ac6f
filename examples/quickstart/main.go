// Quickstart fits the diabetes data, and prints the coefficients and intervals for patients that
// the fit has not seen.
package main

import (
	"fmt"
	"log"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/dataset"
)

func main() {
	const trained = 342
	x, y, names := dataset.Load("diabetes")
	n, p := x.Dims()
	xTrain, xTest, yTrain, yTest := x.Slice(0, trained, 0, p), x.Slice(trained, n, 0, p), y[:trained], y[trained:]

	// Default learns the noise and the scale of the prior from the data.
	post, err := blr.Default().Fit(xTrain, yTrain, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(post.Table(names))

	predictions, err := post.PredictRows(nil, xTest)
	if err != nil {
		log.Fatal(err)
	}
	inside := 0
	for i, prediction := range predictions {
		lo, hi := prediction.Observed.Interval(0.95)
		if lo <= yTest[i] && yTest[i] <= hi {
			inside++
		}
		if i < 5 {
			fmt.Printf("held out %3.0f, predicted %3.0f, 95%% interval %3.0f to %3.0f\n", yTest[i], prediction.Observed.Mean, lo, hi)
		}
	}
	fmt.Printf("%d of %d held-out values lie in their intervals\n\n", inside, len(yTest))

	// If you know the prior and the noise, say so instead.
	explicit, err := blr.Model{PriorCov: blr.Isotropic(100), NoiseVar: 55 * 55, Intercept: true}.Fit(xTrain, yTrain, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("with an explicit prior and noise, bmi is %.2f ± %.2f\n", explicit.Coef(2).Mean, explicit.Coef(2).StdDev())
}
