package terms

import (
	"math"

	"github.com/blr/blr/basis"
)

// shape makes features from one number, which is NaN if it is missing.
type shape interface {
	width() int
	// features writes them to dst.
	features(dst []float64, x float64)
	// beyond returns the prior variance at x that the features leave out, relative to a coefficient's.
	beyond(x float64) float64
}

// gap marks the rows where a number is missing.
type gap struct{}

func (gap) width() int             { return 1 }
func (gap) beyond(float64) float64 { return 0 }

func (gap) features(dst []float64, x float64) {
	if dst[0] = 0; math.IsNaN(x) {
		dst[0] = 1
	}
}

// harmonics are enough to give each hour of a day its own value.
const harmonics = 12

// waves are the harmonics of a period, with amplitudes in proportion to 1/k. That is the spectrum
// of a closed random walk, which allows for a step such as a weekend's.
type waves struct {
	period     float64
	fourier    basis.Basis
	amplitudes []float64 // whose squares sum to one
}

func newWaves(period float64, harmonics int) *waves {
	w := &waves{period, basis.Fourier(harmonics, period), make([]float64, harmonics)}
	var squares float64
	for k := 1; k <= harmonics; k++ {
		squares += 1 / float64(k*k)
	}
	for k := range w.amplitudes {
		w.amplitudes[k] = 1 / (float64(k+1) * math.Sqrt(squares))
	}
	return w
}

func (w *waves) width() int           { return 2 * len(w.amplitudes) }
func (*waves) beyond(float64) float64 { return 0 }

func (w *waves) features(dst []float64, x float64) {
	// Row refuses a missing x, and one so many periods out that it has no phase.
	if _, err := w.fourier.Row(dst, []float64{x}); err != nil {
		clear(dst)
	}
	for j := range dst {
		dst[j] *= w.amplitudes[j/2]
	}
}
