package basis

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/kernel"
)

// Radial returns a Gaussian bump, exp(−‖x − c‖²/2ℓ²), at each row c of centres.
func Radial(centres mat.Matrix, lengthScale float64) Basis {
	table, err := data.NewTable("Radial's centres", centres)
	if err = cmp.Or(err, checkPositive("Radial's length scale", lengthScale)); err != nil {
		return Basis{err: err}
	}
	var own []float64
	err = table.EachRow(func(i int, row []float64) error {
		own = append(own, row...)
		return data.CheckRow("Radial's centres", i, row)
	})
	if err != nil {
		return Basis{err: err}
	}
	return leaf(table.Cols, table.Rows, func(dst, x []float64) {
		for k := range dst {
			square := 0.0
			for j, c := range own[k*len(x):][:len(x)] {
				d := (x[j] - c) / lengthScale
				square += d * d
			}
			dst[k] = math.Exp(-square / 2)
		}
	})
}

// RandomFourier returns features whose inner product approaches the kernel exp(−‖x − x′‖²/2ℓ²) as
// their number grows (Rahimi and Recht, 2007). Under the prior Isotropic(s), the model approaches
// the Gaussian process of variance s. With far more features than rows it is fitted in the
// Woodbury form.
//
// The same src gives the same features, which a saved posterior needs.
func RandomFourier(inputs, features int, lengthScale float64, src rand.Source) Basis {
	err := cmp.Or(checkCount("RandomFourier's number of inputs", inputs), checkCount("RandomFourier's number of features", features),
		checkPositive("RandomFourier's length scale", lengthScale))
	switch {
	case err != nil:
		return Basis{err: err}
	case src == nil:
		return failed(fault.ErrValue, "RandomFourier's src is nil; pass one such as rand.NewPCG(1, 2)")
	case float64(inputs)*float64(features) > mostValues:
		return failed(fault.ErrTooLarge, "RandomFourier's inputs times features is over 2³⁰")
	}
	// Each wave gives a sine and a cosine. Its random phase matters only to an odd last sine.
	rng, waves := rand.New(src), (features+1)/2
	phases, frequencies := make([]float64, waves), make([]float64, inputs*waves)
	for k := range phases {
		phases[k] = 2 * math.Pi * rng.Float64()
		for j := range inputs {
			frequencies[j*waves+k] = rng.NormFloat64() / lengthScale
		}
	}
	scale := math.Sqrt(2 / float64(features))
	return leaf(inputs, features, func(dst, x []float64) {
		angles, cosines := dst[:waves], dst[waves:]
		copy(angles, phases)
		kernel.Combine(angles, 1, frequencies, waves, x)
		for k, angle := range angles {
			sin, cos := math.Sincos(angle)
			if angles[k] = scale * sin; k < len(cosines) {
				cosines[k] = scale * cos
			}
		}
	})
}
