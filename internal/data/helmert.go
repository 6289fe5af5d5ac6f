package data

import (
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Helmert turns weighted rows into independent rows of unit weight that hold no intercept.
//
// Taken in turn, the heaviest first, each row is replaced by its difference from the weighted mean
// of those before it. That difference has variance σ²(1/w + 1/W), where W is their weight, and is
// independent of the others, so n rows give n − 1 contrasts. Without an intercept, each row is
// just scaled by √w.
type Helmert struct {
	Order        []int32   // the rows of positive weight
	Weights      []float64 // in that order
	skip         int       // how many of them give no contrast
	share, scale []dd.Float
	weight       dd.Float
}

func (r *Rows) helmert(centred bool) *Helmert {
	order, weights := make([]int32, 0, r.Count), make([]float64, 0, r.Count)
	if centred {
		order, weights = append(order, int32(r.heaviest)), append(weights, r.Weight(r.heaviest))
	}
	for i := range r.X.Rows {
		if w := r.Weight(i); w > 0 && (!centred || i != r.heaviest) {
			order, weights = append(order, int32(i)), append(weights, w)
		}
	}
	h := NewHelmert(weights, centred)
	h.Order = order
	return h
}

// NewHelmert returns the contrasts for rows of these weights, without their Order.
func NewHelmert(weights []float64, centred bool) *Helmert {
	h := &Helmert{Weights: weights}
	if centred {
		h.skip, h.weight = 1, dd.Of(weights[0])
	}
	h.share, h.scale = make([]dd.Float, len(weights)-h.skip), make([]dd.Float, len(weights)-h.skip)
	for i, w := range weights[h.skip:] {
		gain := dd.Of(w)
		if centred {
			h.share[i], gain = Welford(h.weight, gain)
		}
		h.scale[i], h.weight = gain.Sqrt(), h.weight.Add(dd.Of(w))
	}
	return h
}

// Identity reports whether the contrasts are the rows themselves.
func (h *Helmert) Identity() bool {
	return h.skip == 0 && !slices.ContainsFunc(h.Weights, func(w float64) bool { return w != 1 })
}

// Len returns the number of contrasts.
func (h *Helmert) Len() int { return len(h.scale) }

// Row returns the caller's row that contrast i ends with.
func (h *Helmert) Row(i int) int { return int(h.Order[i+h.skip]) }

// step turns row into contrast i, and brings the mean of the rows up to date.
func (h *Helmert) step(i int, row, mean linalg.Vector) {
	if h.skip > 0 {
		row.Sub(mean)
		mean.Add(h.share[i], row)
	}
	if h.scale[i] != dd.Of(1) {
		row.Scale(h.scale[i])
	}
}

// Response returns the response of the rows as the Woodbury form takes it.
func (h *Helmert) Response(a linalg.Arithmetic, r *Rows) Response {
	var origin, mean dd.Float
	if h.skip > 0 {
		origin = r.Y.At(int(h.Order[0]))
	}
	out := Response{Vector: a.Vector(h.Len())}
	for i := range h.scale {
		difference := r.Y.At(h.Row(i)).Sub(origin).Sub(mean)
		mean = mean.Add(h.share[i].Mul(difference))
		out.Vector.Set(i, difference.Mul(h.scale[i]))
	}
	out.Mean, out.Total = mean.Add(origin), out.Vector.Dot(out.Vector)
	out.Squares, out.Roundoff = out.Total.Hi, r.responseRoundoff(a, out.Total.Hi, origin.Hi)
	return out
}

// Mul returns KM, where K takes rows that are listed by Order to their contrasts. It overwrites M.
func (h *Helmert) Mul(a linalg.Arithmetic, m linalg.Matrix) linalg.Matrix {
	mean := a.Vector(m.Cols)
	if h.skip > 0 {
		mean.CopyFrom(m.Row(0))
	}
	for i := range h.scale {
		if h.skip > 0 {
			m.Row(i).CopyFrom(m.Row(i + 1))
		}
		h.step(i, m.Row(i), mean)
	}
	return m.Band(0, h.Len())
}

// MulT returns KᵀM, by the steps of Mul in reverse.
func (h *Helmert) MulT(a linalg.Arithmetic, m linalg.Matrix) linalg.Matrix {
	out := a.Like(m, len(h.Weights))
	for i := h.Len() - 1; i >= 0; i-- {
		row := out.Row(i + h.skip)
		if row.Add(h.scale[i], m.Row(i)); h.skip > 0 {
			row.Add(h.share[i], out.Row(0))
			out.Row(0).Sub(row)
		}
	}
	return out
}

// Operator returns K.
func (h *Helmert) Operator(a linalg.Arithmetic) linalg.Matrix {
	identity := a.Matrix(len(h.Weights), len(h.Weights))
	identity.AddDiagonal(dd.Of(1))
	return h.Mul(a, identity)
}

// Inherit adds to the squared size of each contrast that of the mean which was subtracted from
// it, since its rounding is relative to both.
func (h *Helmert) Inherit(sizes []float64) {
	mean := 0.0
	for i, size := range sizes {
		scale, share := h.scale[i].Hi, h.share[i].Hi
		sizes[i] += scale * scale * mean
		mean += size * (share / scale) * (share / scale)
	}
}

// AddSizes adds to the squared size of each contrast that of its terms, given the size of each row.
func (h *Helmert) AddSizes(sizes, rows []float64) {
	mean := 0.0
	if h.skip > 0 {
		mean = rows[0]
	}
	for i, size := range rows[h.skip:] {
		sizes[i] += h.scale[i].Hi * h.scale[i].Hi * (size + mean)
		mean += h.share[i].Hi * (size - mean)
	}
}
