package fit

import (
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// scale is what a draw takes from the source besides its standard normals: the sd of the noise, and
// the shift of the mean response.
type scale struct{ sd, shift float64 }

// randomize takes all that one draw needs from the source.
func (r *Result) randomize(normals, noise []float64, src rand.Source) (s scale) {
	rng := rand.New(src)
	s.sd = math.Sqrt(r.NoiseVar) * student.RandScale(r.DF, src)
	for _, row := range [...][]float64{normals, noise} {
		for j := range row {
			row[j] = rng.NormFloat64()
		}
	}
	if r.Totals.Centred {
		s.shift = s.sd * math.Sqrt(r.MeanVariance()) * rng.NormFloat64()
	}
	return s
}

// place stores the coefficients, with any intercept last, given their deviation at unit noise.
func (r *Result) place(dst []float64, deviation linalg.Vector, s scale) {
	if deviation.Scale(dd.Of(s.sd)); r.Totals.Centred {
		dst[deviation.Len()] = r.Intercept.Add(dd.Of(s.shift)).Sub(deviation.Dot(r.Totals.Mean)).Hi
	}
	deviation.Add(dd.Of(1), r.Theta)
	copy(dst, deviation.Hi)
}

// Draw stores one draw in dst, and does not allocate.
func (r *Result) Draw(dst []float64, src rand.Source) {
	a := r.Arith.Borrow()
	defer a.Release()
	normals := a.Vector(r.Features() + r.Form.Noises())
	s := r.randomize(normals.Hi, nil, src)
	r.place(dst, r.L.MulLVector(a, r.Form.Deviation(a, normals)), s)
}

// Sample stores a draw in each row of dst. The batches take their turns at the source in order, and
// each is transformed while the next takes its turn.
func (r *Result) Sample(dst linalg.Matrix, src rand.Source) {
	size := r.BatchSize()
	turns := make([]chan struct{}, (dst.Rows+size-1)/size+1)
	for k := range turns {
		turns[k] = make(chan struct{})
	}
	close(turns[0])
	parallel.Blocks(dst.Rows, size, float64(dst.Rows)*(r.Form.Cost()+256*float64(dst.Cols)), func(from, to int) {
		a := r.Arith.Borrow()
		defer a.Release()
		normals, noise, scales := a.Matrix(to-from, r.Features()), a.Matrix(to-from, r.Form.Noises()), make([]scale, to-from)
		func() {
			defer close(turns[from/size+1]) // even if the source panics
			<-turns[from/size]
			for k := range scales {
				scales[k] = r.randomize(normals.Row(k).Hi, noise.Row(k).Hi, src)
			}
		}()
		deviations := a.Turned(r.L.MulL(a, r.Form.Deviations(a, a.Turned(normals), a.Turned(noise))))
		for k, s := range scales {
			r.place(dst.Row(from+k).Hi, deviations.Row(k), s)
		}
	})
}
