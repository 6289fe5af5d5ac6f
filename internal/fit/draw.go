package fit

import (
	"math"
	"math/rand/v2"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// randomness is all that some draws take from the source, with a row for each.
type randomness struct {
	memory         linalg.Arithmetic
	normals, noise linalg.Matrix
	sds, shifts    []float64 // of the noise, and of the mean response
}

func (x *randomness) take(r *Result, draws int, src rand.Source) {
	a, rng := r.Arith.Borrow(), rand.New(src)
	rows := func(length int) linalg.Matrix {
		if draws == 1 { // a vector has less padding to clear
			return a.Turned(a.Vector(length).Column())
		}
		return a.Matrix(draws, length)
	}
	*x = randomness{a, rows(r.Features()), rows(r.Form.Noises()), a.Floats(draws), a.Floats(draws)}
	for k := range draws {
		x.sds[k] = math.Sqrt(r.NoiseVar) * student.RandScale(r.DF, src)
		for _, row := range [...][]float64{x.normals.Row(k).Hi, x.noise.Row(k).Hi} {
			for j := range row {
				row[j] = rng.NormFloat64()
			}
		}
		if r.Totals.Centred {
			x.shifts[k] = x.sds[k] * math.Sqrt(r.MeanVariance()) * rng.NormFloat64()
		}
	}
}

// transform stores a draw of the coefficients in each row of dst, with any intercept last.
func (r *Result) transform(dst linalg.Matrix, x *randomness) {
	a := x.memory
	defer a.Release()
	deviations := a.Turned(r.L.MulL(a, r.Form.Deviations(a, a.Turned(x.normals), a.Turned(x.noise))))
	for k, sd := range x.sds {
		theta, out := deviations.Row(k), dst.Row(k).Hi
		if theta.Scale(dd.Of(sd)); r.Totals.Centred {
			out[theta.Len()] = r.Intercept.Add(dd.Of(x.shifts[k])).Sub(theta.Dot(r.Totals.Mean)).Hi
		}
		theta.Add(dd.Of(1), r.Theta)
		copy(out, theta.Hi)
	}
}

// Draw stores a draw in each row of dst, at once. One draw does not allocate.
func (r *Result) Draw(dst linalg.Matrix, src rand.Source) {
	var x randomness
	x.take(r, dst.Rows, src)
	r.transform(dst, &x)
}

// Sample is Draw for many rows. The batches take their turns at the source in order, and each is
// transformed while the next takes its turn.
func (r *Result) Sample(dst linalg.Matrix, src rand.Source) {
	size := r.BatchSize()
	turns := make([]chan struct{}, (dst.Rows+size-1)/size+1)
	for k := range turns {
		turns[k] = make(chan struct{})
	}
	close(turns[0])
	parallel.Blocks(dst.Rows, size, float64(dst.Rows)*(r.Form.Cost()+256*float64(dst.Cols)), func(from, to int) {
		var x randomness
		func() {
			defer close(turns[from/size+1])
			<-turns[from/size]
			x.take(r, to-from, src)
		}()
		r.transform(dst.Band(from, to), &x)
	})
}
