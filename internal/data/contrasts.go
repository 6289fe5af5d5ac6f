package data

import (
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/sparse"
)

// Contrasts are the rows as the Woodbury form takes them.
type Contrasts struct {
	Totals
	Response Response
	Helmert  *Helmert
	H        linalg.Matrix // of the dense columns
	Gram     linalg.Matrix // H·diag(Scales)²·Hᵀ, if it was asked for and came at no extra pass
	Scales   linalg.Vector // empty if they are all ones

	// If some columns are sparse, Dense lists the others. Sparse holds them as they came, with the
	// rows in Helmert's order, since their contrasts would fill in.
	Dense  []int32
	Sparse *sparse.Matrix
}

// Product asks for the Gram matrix of the contrasts, so that each part is multiplied while it is in
// the cache.
type Product struct {
	Wanted bool
	Scale  func(mean, variance float64) float64 // of a column; nil for one
}

// Contrasts makes the one copy of x that a wide fit holds.
func (r *Rows) Contrasts(a linalg.Arithmetic, centred bool, product Product) (*Contrasts, error) {
	if s := r.split; s != nil {
		c, err := r.denseRows().Contrasts(a, centred, Product{})
		if err != nil {
			return nil, err
		}
		var b sparse.Builder
		for _, i := range c.Helmert.Order {
			index, values := s.x.Row(int(i))
			for k, j := range index {
				if s.counts[j] > 0 {
					b.Add(j, values.At(k))
				}
			}
			b.EndRow(precise)
		}
		c.Dense, c.Sparse = s.dense, new(b.Matrix(r.X.Cols))
		c.Totals, err = r.sparseTotals(a, &c.Totals)
		return c, err
	}
	p := r.X.Cols
	if err := fault.Array(r.Count, p, "the Woodbury form's copy of x", "use fewer rows or features, or a Sparse if x is mostly zeros"); err != nil {
		return nil, err
	}
	if r.Count < r.X.Rows || r.Count == 1 {
		// Dropped rows and a lone row enter no sum, so nothing later would notice them.
		if err := r.CheckFinite(); err != nil {
			return nil, err
		}
	}
	scratch := a.Borrow()
	defer scratch.Release()
	h, origin := r.helmert(centred), r.origin(scratch, centred)
	c := &Contrasts{Helmert: h, H: a.Unset(h.Len(), p), Response: h.Response(a, r)}
	c.Totals = Totals{Count: float64(r.Count), LogWeight: r.logWeight, Weight: h.weight, Centred: centred, Mean: precise.Vector(p)}
	mean, squares := scratch.Vector(p), a.Vector(p)
	if product.Scale != nil && fractions(origin.Hi[:p]) {
		product = Product{}
	} else if product.Scale != nil {
		c.Scales = a.Vector(p)
	}
	fill := func(panel linalg.Matrix, from int) {
		to := from + panel.Cols
		r.contrast(a, h, panel, from, origin.Slice(from, to), mean.Slice(from, to), squares.Slice(from, to))
		for j := from; j < to && product.Scale != nil; j++ {
			c.Scales.Hi[j] = product.Scale(origin.Hi[j]+mean.Hi[j], squares.Hi[j]/h.weight.Hi)
		}
	}
	switch _, locked := r.X.reader.(*opaque); {
	case r.X.makesWholeRows():
		fill(c.H, 0)
	case product.Wanted && locked && !a.Precise(): // cores that read it would only wait on each other
		fill(c.H, 0)
		c.Gram = a.FillRowGram(c.H, c.Scales, func(linalg.Matrix, int) {})
	case product.Wanted:
		c.Gram = a.FillRowGram(c.H, c.Scales, fill)
	default:
		const panel = 1024                  // columns, whose running means stay in the first-level cache
		const cost = 32.0 / linalg.CopyCost // of an element, in multiply-adds
		parallel.Blocks(p, panel, cost*float64(c.H.Rows)*float64(p), func(from, to int) {
			fill(c.H.View(0, from, c.H.Rows, to-from), from)
		})
	}
	for j := range p {
		c.Mean.Set(j, mean.At(j).Add(origin.At(j)))
	}
	c.Squares, c.Roundoff = squares.Hi, append(make([]float64, 0, p), squares.Hi...)
	if !(c.Response.Squares <= accuracy.MaxSquare) {
		return nil, r.OutOfRange(p)
	}
	return c, r.roundoff(a, c.Roundoff, origin.Hi)
}

// fractions reports whether a row lies between zero and one, and not only at those ends. It may be
// of a basis, whose scales no column's own moments give.
func fractions(row []float64) bool {
	return !slices.ContainsFunc(row, func(v float64) bool { return v < 0 || v > 1 }) &&
		slices.ContainsFunc(row, func(v float64) bool { return v > 0 && v < 1 })
}

// contrast writes the contrasts of some columns, from that one on, and sums them up.
func (r *Rows) contrast(a linalg.Arithmetic, h *Helmert, panel linalg.Matrix, from int, origin, mean, squares linalg.Vector) {
	t := &r.X
	if t.precise {
		if h.skip > 0 {
			t.Load(a.Turned(mean.Column()), r.heaviest, from, origin, linalg.Vector{})
		}
		for i := range panel.Rows {
			t.Load(panel.Band(i, i+1), h.Row(i), from, origin, linalg.Vector{})
			h.step(i, panel.Row(i), mean)
			squares.AddSquares(panel.Row(i))
		}
		return
	}
	inRows, to := t.inRows(), from+panel.Cols
	// Any other source is much faster to read whole, if no row is dropped or out of turn.
	whole := !inRows && panel.Rows > 0 && h.Row(panel.Rows-1)-h.Row(0) == panel.Rows-1
	if whole {
		t.Read(panel, h.Row(0), from)
	}
	for i := range panel.Rows {
		row := panel.Row(i).Hi
		if inRows {
			row = t.raw.Row(h.Row(i)).Hi[from:to]
			linalg.Prefetch(t.raw.Row(h.Row(min(i+linalg.RowsAhead, panel.Rows-1))).Hi[from:to])
		} else if !whole {
			t.Read(panel.Band(i, i+1), h.Row(i), from)
		}
		panel.SetContrast(i, row, origin, mean, squares, h.share[i], h.scale[i])
	}
}
