package data

import "github.com/blr/blr/internal/linalg"

// Powers has Σ e·d², Σ w·d² and Σ w·d⁴ for each column, where d = (x − centre)·scale.
type Powers struct{ Products, Squares, Fourths []float64 }

// Powers sums them in float64, given e for each row.
func (r *Rows) Powers(centre, scales linalg.Vector, e []float64) Powers {
	s, p, a := r.split, r.X.Cols, linalg.Float64
	if s == nil {
		return r.densePowers(centre, scales, e)
	}
	out := Powers{a.Floats(p), a.Floats(p), a.Floats(p)}
	square := func(j int32, x float64) float64 {
		d := (x - centre.Hi[j]) * scales.Hi[j]
		return d * d
	}
	add := func(j int32, e, w, square, fourth float64) {
		out.Products[j], out.Squares[j], out.Fourths[j] = out.Products[j]+e*square, out.Squares[j]+w*square, out.Fourths[j]+w*fourth
	}
	// Every row counts as if it were zero, and each non-zero corrects that.
	var sumE, sumW float64
	for i := range r.X.Rows {
		sumE, sumW = sumE+e[i], sumW+r.Weight(i)
		index, values := s.x.Row(i)
		for k, j := range index {
			own, zero := square(j, values.Hi[k]), square(j, 0)
			add(j, e[i], r.Weight(i), own-zero, own*own-zero*zero)
		}
	}
	for _, j := range s.active {
		zero := square(j, 0)
		add(j, sumE, sumW, zero, zero*zero)
	}
	if len(s.dense) > 0 {
		dense := r.denseRows().densePowers(a.Gather(centre, s.dense), a.Gather(scales, s.dense), e)
		for k, j := range s.dense {
			out.Products[j], out.Squares[j], out.Fourths[j] = dense.Products[k], dense.Squares[k], dense.Fourths[k]
		}
	}
	return out
}

func (r *Rows) densePowers(centre, scales linalg.Vector, e []float64) Powers {
	p, memory := r.X.Cols, linalg.Float64.Borrow()
	defer memory.Release()
	repeated := memory.Matrix(r.X.BlockRows(), p)
	for i := range repeated.Rows {
		repeated.Row(i).CopyFrom(scales)
	}
	sums := r.Sweep(linalg.Float64, centre, 3*p, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		w := r.WeightsFrom(scratch, first, d.Rows).Column()
		d.Flat().Mul(repeated.Flat())
		d.Flat().Mul(d.Flat())
		sum.Slice(0, p).Column().AddTProduct(1, d, linalg.Of(e[first:first+d.Rows]).Column())
		sum.Slice(p, 2*p).Column().AddTProduct(1, d, w)
		d.Flat().Mul(d.Flat())
		sum.Slice(2*p, 3*p).Column().AddTProduct(1, d, w)
	})
	return Powers{sums.Hi[:p], sums.Hi[p : 2*p], sums.Hi[2*p:]}
}
