package data

import (
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/sparse"
)

// compressed is a table with some dense leading columns, and the rest by their non-zeros.
type compressed struct {
	leading Table
	rest    *sparse.Matrix
	// If slots is not nil, only the picked columns are read, and slots gives the place of each.
	picked, slots []int32
}

// SparseTable returns a table over rows whose values are finite.
func SparseTable(m *sparse.Matrix) Table {
	if rows := m.Rows(); m.Len() == rows*m.Cols {
		return Table{Rows: rows, Cols: m.Cols, raw: linalg.Matrix{Rows: rows, Cols: m.Cols, Stride: m.Cols, Hi: m.Value.Hi}}
	}
	return (&compressed{rest: m}).table(m.Cols)
}

func (c *compressed) table(cols int) Table {
	return Table{Rows: c.rest.Rows(), Cols: cols, reader: c, compressed: c, precise: c.leading.precise || c.rest.Value.Precise()}
}

// compress copies another package's sparse matrix, which visits its non-zeros by rows or by columns.
func compress(name string, rows, cols int, each func(int, func(i, j int, v float64)), byColumns, transposed bool) (_ Table, err error) {
	flipped := byColumns != transposed
	lines, length := rows, cols
	if flipped {
		lines, length = cols, rows
	}
	var b sparse.Builder
	var line int
	add := func(i, j int, v float64) {
		if byColumns {
			j = i
		}
		row, column := line, j
		if flipped {
			row, column = j, line
		}
		switch {
		case err != nil:
		case j < 0 || j >= length:
			err = fault.New(fault.ErrShape, "%s reports a value at row %d, column %d, but it is %d × %d", name, row, column, rows, cols)
		case !fault.Finite(v):
			err = notFinite(name, v, row, column)
		case b.Len() == fault.MaxElements:
			err = fault.Array(1, b.Len()+1, "the non-zeros of "+name, "fit it in parts, with a Summary")
		default:
			b.Add(int32(j), dd.Of(v))
		}
	}
	for ; line < lines && err == nil; line++ {
		if each(line, add); fault.AllFinite("", b.EndRow(linalg.Float64)) != nil {
			err = fault.Range("a sum of repeated elements of " + name)
		}
	}
	if err != nil {
		return Table{}, err
	}
	m := new(b.Matrix(length))
	if flipped {
		m = m.Transposed()
	}
	return SparseTable(m), nil
}

func (c *compressed) read(dst linalg.Matrix, i, j int) {
	lead := max(0, min(dst.Cols, c.leading.Cols-j))
	if lead > 0 {
		c.leading.read(dst.View(0, 0, dst.Rows, lead), i, j)
	}
	if lead == dst.Cols {
		return
	}
	first, last := int32(j), int32(j+dst.Cols-1)
	if c.slots != nil {
		first, last = c.picked[first], c.picked[last]
	}
	for r := range dst.Rows {
		row := dst.Row(r)
		row.Slice(lead, dst.Cols).Clear()
		index, values := c.rest.Row(i + r)
		if c.slots == nil && dst.Cols == c.rest.Cols && !values.Precise() {
			for k, column := range index {
				row.Hi[column] = values.Hi[k]
			}
			continue
		}
		k := 0
		if len(index) > 0 && index[0] < first {
			k, _ = slices.BinarySearch(index, first)
		}
		for ; k < len(index) && index[k] <= last; k++ {
			slot := int(index[k])
			if c.slots != nil {
				slot = int(c.slots[slot])
			}
			if slot >= 0 && values.Precise() {
				row.Set(slot-j, values.At(k))
			} else if slot >= 0 {
				row.Hi[slot-j] = values.Hi[k]
			}
		}
	}
}

// sparseShare is the share of non-zeros above which the dense kernels are the faster, in a column
// or a whole table.
const sparseShare = 1.0 / 16

// Sparse reports whether the table is best read by its non-zeros.
func (t *Table) Sparse() bool {
	c := t.compressed
	return c != nil && float64(c.rest.Len()) <= sparseShare*4*float64(t.Rows)*float64(t.Cols-c.leading.Cols)
}

// Width returns the mean number of values held for a row.
func (t *Table) Width() int {
	if c := t.compressed; c != nil {
		return c.leading.Cols + 1 + c.rest.Len()/t.Rows
	}
	return t.Cols
}

// NonZeros returns the rows [from, to) by their non-zeros, and perhaps some zeros.
func (t *Table) NonZeros(a linalg.Arithmetic, from, to int) sparse.Matrix {
	leading, rest := t, sparse.Matrix{Start: make([]int, to-from+1)}
	if c := t.compressed; c != nil {
		if leading, rest = &c.leading, c.rest.Band(from, to); leading.Cols == 0 {
			return rest
		}
	}
	if a = a.With(linalg.Float64); t.precise {
		a = a.With(precise)
	}
	q := leading.Cols
	block, size := a.Matrix(to-from, q), (to-from)*q+rest.Len()
	leading.read(block, from, 0)
	m := sparse.Matrix{Cols: t.Cols, Start: make([]int, 1, to-from+1), Index: make([]int32, 0, size), Value: a.Vector(size)}
	all := linalg.Sequence(0, q)
	for i := range block.Rows {
		index, values := rest.Row(i)
		m.Value.Slice(len(m.Index), size).CopyFrom(block.Row(i))
		m.Value.Slice(len(m.Index)+q, size).CopyFrom(values)
		m.Index = append(append(m.Index, all...), index...)
		m.Start = append(m.Start, len(m.Index))
	}
	return m
}

// Blend returns the table whose row k is share·(row i) + (1 − share)·(row j), as pair gives them.
func (t *Table) Blend(memory linalg.Arithmetic, rows int, pair func(k int) (i, j int, share float64)) Table {
	a := linalg.Float64.Borrow()
	defer a.Release()
	if !t.Sparse() {
		m, one, other := memory.Matrix(rows, t.Cols), a.Floats(t.Cols), a.Floats(t.Cols)
		for k := range rows {
			i, j, share := pair(k)
			out, first, second := m.Row(k).Hi, t.Row(one, i), t.Row(other, j)
			for c := range out {
				out[c] = first[c] + (1-share)*(second[c]-first[c])
			}
		}
		return Table{Rows: rows, Cols: t.Cols, raw: m}
	}
	var b sparse.Builder
	for k := range rows {
		i, j, share := pair(k)
		t.addRow(a, &b, i, dd.Of(share))
		t.addRow(a, &b, j, dd.Of(1-share))
		b.EndRow(linalg.Float64)
		a.Reset()
	}
	return SparseTable(new(b.Matrix(t.Cols)))
}

// addRow adds alpha times row i to the row under construction.
func (t *Table) addRow(a linalg.Arithmetic, b *sparse.Builder, i int, alpha dd.Float) {
	row := t.NonZeros(a, i, i+1)
	index, values := row.Row(0)
	for k, j := range index {
		b.Add(j, dd.Of(alpha.Hi*values.Hi[k]))
	}
}

// Empty reports whether row i of a sparse table is known to be all zeros.
func (t *Table) Empty(i int) bool {
	return t.compressed.leading.Cols == 0 && len(t.compressed.rest.Columns(i)) == 0
}
