package storage

import (
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
	"github.com/blr/blr/internal/sparse"
)

// The loaders report whether a record makes sense, since it may have been edited.

func compressed(m *sparse.Matrix) format.Compressed {
	c := format.Compressed{Lengths: make([]int32, m.Rows()), Index: m.Index, Values: m.Value}
	for i := range c.Lengths {
		c.Lengths[i] = int32(len(m.Columns(i)))
	}
	return c
}

func expanded(c format.Compressed, cols int) *sparse.Matrix {
	m := &sparse.Matrix{Cols: cols, Start: make([]int, len(c.Lengths)+1), Index: c.Index, Value: c.Values}
	for i, n := range c.Lengths {
		m.Start[i+1] = m.Start[i] + int(n)
	}
	return m
}

func positive(values []float64) bool { return len(values) == 0 || slices.Min(values) > 0 }

// validDense reports whether the columns are in order and in range, and have every dense block.
func validDense(dense []int32, l *prior.Root) bool {
	list := sparse.Matrix{Cols: l.Features(), Start: []int{0, len(dense)}, Index: dense}
	if !list.Valid() {
		return false
	}
	for k, s := range l.Select(linalg.Float64, dense).Spans {
		if s.Triangle != nil && s.To-s.From != l.Spans[k].To-l.Spans[k].From {
			return false
		}
	}
	return true
}

// LoadCholesky returns the factor that a record holds.
func LoadCholesky(r *format.Posterior, t *data.Totals, l *prior.Root) (Cholesky, bool) {
	a := r.Arithmetic()
	if !r.Sparse {
		return &Dense{R: linalg.Factor{Matrix: r.Factor}}, r.Factor.Rows == r.Features && r.Factor.PositiveDiagonal()
	}
	y, head := layout{t, r.DenseColumns, slices.Concat(r.Order, r.DenseColumns)}, expanded(r.NonZeros, len(r.Order))
	width := len(y.dense)
	if t.Centred {
		width++
	}
	permutation := slices.Equal(slices.Sorted(slices.Values(y.columns)), linalg.Sequence(0, r.Features))
	if !permutation || !validDense(y.dense, l) || !head.Valid() || r.Factor.Rows != width || head.Value.Precise() != a.Precise() {
		return nil, false
	}
	u := sparse.Upper{Pattern: sparse.NewPattern(r.Features, r.Order, *head), Diagonal: r.Diagonal, Values: head.Value, Dense: r.Tail}
	factor := &sparse.Bordered{Factor: sparse.NewFactor(a, u), Border: r.Border, Corner: r.Factor}
	return newSparseFactor(a, y, l, factor), u.Valid() && positive(factor.Pivots(a))
}

// Save stores the design in a record.
func (d *Design) Save(r *format.Posterior) {
	if r.Rows = d.dense; d.x != nil {
		r.Sparse, r.DenseColumns, r.NonZeros, r.Weights = true, d.columns, compressed(d.x), d.Helmert.Weights
	}
}

// LoadDesign returns the design that a record holds. It has a Helmert only if it is sparse.
func LoadDesign(r *format.Posterior, l *prior.Root) (*Design, bool) {
	d := &Design{dense: r.Rows}
	if !r.Sparse {
		return d, true
	}
	d.columns, d.x = r.DenseColumns, expanded(r.NonZeros, r.Features)
	if len(r.Weights) == 0 || !positive(r.Weights) || !d.x.Valid() || !validDense(d.columns, l) {
		return nil, false
	}
	d.Helmert, d.xT = data.NewHelmert(r.Weights, r.Model.Intercept), d.x.Transposed()
	return d, d.Helmert.Len() == d.dense.Rows && len(l.Select(linalg.Float64, d.columns).Flat) == len(l.Flat)
}
