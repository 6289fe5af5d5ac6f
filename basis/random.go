package basis

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/kernel"
)

// RandomFourier returns features whose inner product approaches the kernel exp(−‖x − x′‖²/2ℓ²) as
// their number grows (Rahimi and Recht, 2007). Under the prior Isotropic(s), the model approaches
// the Gaussian process of variance s. With far more features than rows it is fitted in the
// Woodbury form.
//
// The same src gives the same features, and so does a saved copy of the basis.
func RandomFourier(inputs, features int, lengthScale float64, src rand.Source) Basis {
	if err := cmp.Or(checkWaves(inputs, features), checkPositive("RandomFourier's length scale", lengthScale)); err != nil {
		return Basis{err: err}
	}
	if src == nil {
		return failed(fault.ErrValue, "RandomFourier's src is nil; pass one such as rand.NewPCG(1, 2)")
	}
	rng, count := rand.New(src), waveCount(features)
	phases, frequencies := make([]float64, count), make([]float64, inputs*count)
	for k := range phases {
		phases[k] = 2 * math.Pi * rng.Float64()
		for j := range inputs {
			frequencies[j*count+k] = rng.NormFloat64() / lengthScale
		}
	}
	return newWaves(inputs, features, phases, frequencies)
}

func checkWaves(inputs, features int) error {
	return cmp.Or(
		checkCount("RandomFourier's number of inputs", inputs),
		checkCount("RandomFourier's number of features", features),
		fault.Array(inputs, features, "RandomFourier", "use fewer features"))
}

// waveCount allows each wave a sine and a cosine. Its random phase matters only to an odd last sine.
func waveCount(features int) int { return (features + 1) / 2 }

func newWaves(inputs, features int, phases, frequencies []float64) Basis {
	if err := cmp.Or(checkWaves(inputs, features), fault.AllFinite("RandomFourier's frequencies", frequencies)); err != nil {
		return Basis{err: err}
	}
	if len(phases) != waveCount(features) || len(frequencies) != inputs*len(phases) {
		return failed(fault.ErrShape, "%d phases and %d frequencies do not make %d features of %d inputs", len(phases), len(frequencies), features, inputs)
	}
	return leaf(&waves{inputs, features, phases, frequencies}, inputs, features)
}

type waves struct {
	inputs, features int
	phases           []float64
	frequencies      []float64 // those of every wave in the first input, then in the second, and so on
}

func (w *waves) expand(dst, x []float64) {
	count, scale := len(w.phases), math.Sqrt(2/float64(w.features))
	angles, cosines := dst[:count], dst[count:]
	copy(angles, w.phases)
	kernel.Combine(angles, 1, w.frequencies, count, x)
	for k, angle := range angles {
		sin, cos := math.Sincos(angle)
		angles[k] = scale * sin
		if k < len(cosines) {
			cosines[k] = scale * cos
		}
	}
}

func (w *waves) record() partRecord {
	return partRecord{Kind: kindRandomFourier, Inputs: w.inputs, Features: w.features, Phases: w.phases, Frequencies: w.frequencies}
}
