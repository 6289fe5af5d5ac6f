package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/sparse"
)

// rows is the design's matrix for a table. It is a data.Effect, so the fit asks for its dense
// columns a block of rows at a time.
type rows struct {
	*design
	count  int
	bound  []boundPart // the columns of any other parts are zero
	rest   *sparse.Matrix
	effect bool
}

// boundPart is a part with a table's columns.
type boundPart struct {
	*part
	x      []float64
	values [][]float64 // of each multiplier
	cells  []int32     // of each row
	slots  []int32     // the place in kept of each cell, if there is a baseline
}

// rows binds some parts, in the matrix's order, to a table. A skipped row may hold anything.
func (d *design) rows(f *frame.Frame, parts []*part, weights weighting) (*rows, error) {
	r := &rows{design: d}
	for _, p := range parts {
		b, err := p.bind(f, d.terms[p.term])
		if err == nil && p.prior == flat {
			err = b.checkFixed(f, d.terms[p.term], weights)
		}
		if err != nil {
			return nil, err
		}
		r.bound = append(r.bound, b)
	}
	r.count = f.Rows
	return r, r.compress()
}

func (p *part) bind(f *frame.Frame, t Term) (b boundPart, err error) {
	b = boundPart{part: p, values: make([][]float64, len(p.multipliers))}
	if p.shape != nil {
		if b.x, err = readNumbers(f, p.input.name, p.input.kind, t); err != nil {
			return b, err
		}
	}
	for k, m := range p.multipliers {
		if b.values[k], err = readNumbers(f, m.name, m.kind, t); err != nil {
			return b, err
		}
	}
	if p.grouping != nil {
		b.cells, err = p.grouping.cellsOf(f)
	}
	if p.kept != nil {
		b.slots = slices.Repeat([]int32{-1}, p.grouping.cells())
		for slot, cell := range p.kept {
			b.slots[cell] = int32(slot)
		}
	}
	return b, err
}

// checkFixed refuses what a flat prior can say nothing about.
func (b *boundPart) checkFixed(f *frame.Frame, t Term, weights weighting) error {
	for _, name := range b.named {
		c, err := f.Column(name)
		if err != nil {
			return err
		}
		for row := range f.Rows {
			if c.Missing(row) && !weights.skips(row) {
				return fault.New(fault.ErrValue, "column %q is missing in row %d, which %v cannot take; make the term Linear, or drop the row", name, row, t)
			}
		}
	}
	for row, cell := range b.cells {
		if cell == unseen && !weights.skips(row) {
			factor, err := f.Factor(b.grouping.columns...)
			if err != nil {
				return err
			}
			name := frame.CellName(b.grouping.columns, b.grouping.columns, factor.Levels, int(factor.Codes[row]))
			return fault.New(fault.ErrValue, "row %d has %q, which %v was not fitted to; only a Group or a Linear term can take a new level", row, name, t)
		}
	}
	return nil
}

// value returns multiplier k in a row.
func (b *boundPart) value(k, row int) float64 {
	m, v := &b.multipliers[k], b.values[k][row]
	if math.IsNaN(v) {
		v = m.mean
	}
	if m.centred {
		v -= m.mean
	}
	return v
}

// locate returns the first of a row's columns, or −1 if it has none, and what multiplies its features.
func (b *boundPart) locate(row int) (column int, scale float64) {
	scale = 1
	for k := range b.multipliers {
		scale *= b.value(k, row)
	}
	var slot int32
	switch {
	case b.cells == nil:
		return b.first, scale
	case b.slots == nil:
		slot = b.cells[row]
	case b.cells[row] == unseen:
		scale /= 2 // a stranger to a Linear term of two levels lies half way between them
	default:
		slot = b.slots[b.cells[row]]
	}
	if slot < 0 {
		return -1, scale
	}
	return b.first + int(slot)*b.width(), scale
}

// write writes a row's features, times the scale.
func (b *boundPart) write(dst []float64, row int, scale float64) {
	if b.shape == nil {
		dst[0] = scale
		return
	}
	if b.shape.features(dst, b.x[row]); scale != 1 {
		floats.Scale(scale, dst)
	}
}

func (r *rows) Dims() (rows, columns int)    { return r.count, r.columns }
func (r *rows) T() mat.Matrix                { return mat.Transpose{Matrix: r} }
func (r *rows) Parts() (int, *sparse.Matrix) { return r.dense, r.rest }
func (r *rows) OmitsIntercept() bool         { return r.effect }

func (r *rows) At(i, j int) float64 {
	for _, b := range r.bound {
		if column, scale := b.locate(i); column >= 0 && column <= j && j < column+b.width() {
			features := make([]float64, b.width())
			b.write(features, i, scale)
			return features[j-column]
		}
	}
	return 0
}

// bandRows is how many rows every part visits in turn, while they are in the first-level cache.
const bandRows = 16

func (r *rows) Fill(dst []float64, stride, first, rows int) {
	for from := 0; from < rows; from += bandRows {
		to := min(rows, from+bandRows)
		for i := from; i < to; i++ {
			clear(dst[i*stride:][:r.dense])
		}
		for k := 0; k < len(r.bound) && !r.bound[k].sparse; k++ {
			b := &r.bound[k]
			if c, ok := b.shape.(*curve); ok && b.cells == nil && len(b.multipliers) == 0 {
				c.fill(dst[from*stride+b.first:], stride, b.x[first+from:first+to])
				continue
			}
			width := b.width()
			for i := from; i < to; i++ {
				if column, scale := b.locate(first + i); column >= 0 {
					b.write(dst[i*stride+column:][:width], first+i, scale)
				}
			}
		}
	}
}

const (
	// rowsPerTask is enough rows to repay handing them to another core.
	rowsPerTask = 1 << 14
	// elementCost is about what making an element costs, in multiply-adds of a matrix product.
	elementCost = 100
)

// compress makes the sparse columns. A row without a cell gets zeros in the first one's columns,
// so that all rows have one length, and can be made at the same time.
func (r *rows) compress() error {
	if r.dense == r.columns {
		return nil
	}
	parts := slices.DeleteFunc(slices.Clone(r.bound), func(b boundPart) bool { return !b.sparse })
	var length int
	for _, b := range parts {
		length += b.width()
	}
	if err := fault.Array(r.count, length, "the terms that repeat for each level", "use fewer of them, or fewer rows"); err != nil {
		return err
	}
	start, index, values := make([]int, r.count+1), make([]int32, r.count*length), make([]float64, r.count*length)
	parallel.Blocks(r.count, rowsPerTask, elementCost*float64(len(values)), func(from, to int) {
		at := from * length
		for row := from; row < to; row++ {
			for k := range parts {
				b := &parts[k]
				width := b.width()
				column, scale := b.locate(row)
				if column >= 0 {
					b.write(values[at:][:width], row, scale)
				}
				for j := range width {
					index[at+j] = int32(max(column, b.first) + j)
				}
				at += width
			}
			start[row+1] = at
		}
	})
	r.rest = &sparse.Matrix{Cols: r.columns, Start: start, Index: index, Value: linalg.Of(values)}
	return nil
}

// unexplained returns the prior variance of a row's effect that its columns leave out, relative to
// that of a coefficient. It comes from a new level, a missing number, or an input beyond the data.
func (b *boundPart) unexplained(row int, scratch []float64) float64 {
	known, expected := 1.0, 1.0 // the square of the multipliers, and its expectation
	for k := range b.multipliers {
		m, v := &b.multipliers[k], b.value(k, row)
		square := v * v
		known *= square
		if math.IsNaN(b.values[k][row]) {
			// The missing share of the fitted rows has already put the rest into the noise.
			square += m.present * m.sd * m.sd
		}
		expected *= square
	}
	if b.cells != nil && b.cells[row] == unseen {
		if known = 0; b.slots != nil {
			expected /= 4 // either side of half way
		}
	}
	switch {
	case !b.curved():
		return expected - known
	case math.IsNaN(b.x[row]):
		return expected * b.input.present
	}
	variance := expected * b.shape.beyond(b.x[row])
	if expected > known {
		b.shape.features(scratch, b.x[row])
		variance += (expected - known) * floats.Dot(scratch, scratch)
	}
	return variance
}
