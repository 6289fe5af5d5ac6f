package terms

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/basis"
	"github.com/blr/blr/internal/linalg"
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

// A season has enough harmonics to give each hour of a day its own value. The first few have one
// variance and the rest another, so that a smooth season is not made to ripple.
const broadHarmonics, harmonics = 2, 12

// waves are a run of the harmonics of a period, with amplitudes in proportion to 1/k. That is the
// spectrum of a closed random walk, which allows for a step such as a weekend's.
type waves struct {
	period      float64
	first, last int
	fourier     basis.Basis
	amplitudes  []float64 // whose squares sum to one
}

func newWaves(period float64, first, last int) *waves {
	w := &waves{period: period, first: first, last: last, fourier: basis.Fourier(last, period)}
	for k := first; k <= last; k++ {
		w.amplitudes = append(w.amplitudes, 1/float64(k))
	}
	floats.Scale(1/floats.Norm(w.amplitudes, 2), w.amplitudes)
	return w
}

func (w *waves) width() int           { return 2 * len(w.amplitudes) }
func (*waves) beyond(float64) float64 { return 0 }

func (w *waves) features(dst []float64, x float64) {
	scratch := linalg.Float64.Borrow()
	defer scratch.Release()
	input := scratch.Floats(1)
	input[0] = x
	all, err := w.fourier.Row(scratch.Floats(2*w.last), input)
	if err != nil {
		clear(dst) // x is missing, or so many periods out that it has no phase
		return
	}
	for j, v := range all[len(all)-len(dst):] {
		dst[j] = v * w.amplitudes[j/2]
	}
}
