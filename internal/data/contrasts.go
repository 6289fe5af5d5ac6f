package data

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Helmert turns weighted rows into independent rows of unit weight that hold no intercept.
//
// Taken in turn, the heaviest first, each row is replaced by its difference from the weighted mean
// of those before it. That difference has variance σ²(1/w + 1/W), where W is their weight, and is
// independent of the others, so n rows give n − 1 contrasts. Without an intercept, each row is
// just scaled by √w.
type Helmert struct {
	Order        []int // the rows of positive weight
	skip         int   // how many of them give no contrast
	share, scale []dd.Float
	weight       dd.Float
}

// Contrasts are the rows as the Woodbury form takes them.
type Contrasts struct {
	Totals
	Helmert
	H linalg.Matrix
	Y linalg.Vector
}

func (r *Rows) helmert(centred bool) Helmert {
	h := Helmert{Order: make([]int, 0, r.Count), share: make([]dd.Float, 0, r.Count), scale: make([]dd.Float, 0, r.Count)}
	if centred {
		h.Order, h.skip, h.weight = append(h.Order, r.heaviest), 1, dd.Of(r.Weight(r.heaviest))
	}
	for i := range r.Y {
		w := dd.Of(r.Weight(i))
		if w.Hi == 0 || centred && i == r.heaviest {
			continue
		}
		before := h.weight
		h.weight = h.weight.Add(w)
		var share dd.Float
		if centred {
			share, w = w.Div(h.weight), w.Mul(before.Div(h.weight))
		}
		h.Order, h.share, h.scale = append(h.Order, i), append(h.share, share), append(h.scale, w.Sqrt())
	}
	return h
}

// Row returns the caller's row that contrast i ends with.
func (h *Helmert) Row(i int) int { return h.Order[i+h.skip] }

// step turns row, which holds a difference from the first row, into contrast i, and brings the
// mean of the differences up to date.
func (h *Helmert) step(i int, row, mean linalg.Vector) {
	if h.skip > 0 {
		row.Sub(mean)
		mean.Add(h.share[i], row)
	}
	row.Scale(h.scale[i])
}

// Contrast returns the contrasts of a response, and its mean.
func (h *Helmert) Contrast(a linalg.Arithmetic, y []float64) (linalg.Vector, dd.Float) {
	var origin float64
	if h.skip > 0 {
		origin = y[h.Order[0]]
	}
	out, mean := a.Vector(len(h.scale)), a.Vector(1)
	for i := range out.Hi {
		out.Set(i, dd.Sum(y[h.Row(i)], -origin))
		h.step(i, out.Slice(i, i+1), mean)
	}
	return out, mean.At(0).Add(dd.Of(origin))
}

// Operator returns the matrix that takes a response, listed by Order, to its contrasts.
func (h *Helmert) Operator(a linalg.Arithmetic) linalg.Matrix {
	m, mean := a.Matrix(len(h.scale), len(h.Order)), a.Vector(len(h.Order))
	for i := range m.Rows {
		m.Set(i, 0, dd.Of(-float64(h.skip)))
		m.Set(i, i+h.skip, dd.Of(1))
		h.step(i, m.Row(i), mean)
	}
	return m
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

// Contrasts makes the one copy of x that a wide fit holds.
func (r *Rows) Contrasts(a linalg.Arithmetic, centred bool) (*Contrasts, error) {
	if r.Count < r.X.Rows || r.Count == 1 {
		// Dropped rows and a lone row enter no sum, so nothing later would notice them.
		if err := r.CheckFinite(); err != nil {
			return nil, err
		}
	}
	p, h, origin := r.X.Cols, r.helmert(centred), r.origin(a, centred)
	c := &Contrasts{Helmert: h, H: a.Matrix(len(h.scale), p), Totals: Totals{
		Count: float64(r.Count), LogWeight: r.logWeight, Weight: h.weight, Centred: centred,
		Mean: linalg.DoubleDouble.Vector(p + 1), Dust: make([]float64, p+1),
	}}
	mean, squares := a.Vector(p), a.Vector(p+1)
	parallel.Blocks(p, 1024, 32*float64(c.H.Rows)*float64(p), func(from, to int) {
		origin, mean, squares := origin.Slice(from, to), mean.Slice(from, to), squares.Slice(from, to)
		for i := range c.H.Rows {
			row := c.H.View(i, from, 1, to-from)
			r.X.Load(row, h.Row(i), from, origin, linalg.Vector{})
			h.step(i, row.Row(0), mean)
			squares.AddSquares(row.Row(0))
		}
	})
	var level dd.Float
	c.Y, level = h.Contrast(a, r.Y)
	squares.Set(p, c.Y.Dot(c.Y))
	c.Mean.Set(p, level)
	for j := range p {
		c.Mean.Set(j, mean.At(j).Add(origin.At(j)))
	}
	c.Squares = squares.Hi
	copy(c.Dust, c.Squares)
	return c, r.dust(a, c.Dust, origin.Hi)
}
