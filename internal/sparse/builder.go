package sparse

import (
	"cmp"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Builder makes a Matrix a row at a time. The zero value has no rows.
type Builder struct {
	start  []int
	index  []int32
	hi, lo []float64 // lo stays nil while every value is a float64
}

// Add adds a value to a column of the row under construction. Columns may come in any order, and repeat.
func (b *Builder) Add(column int32, value dd.Float) {
	if value.Lo != 0 && b.lo == nil {
		b.lo = make([]float64, len(b.hi), len(b.hi)+1)
	}
	if b.index, b.hi = append(b.index, column), append(b.hi, value.Hi); b.lo != nil {
		b.lo = append(b.lo, value.Lo)
	}
}

// Len returns the number of values held.
func (b *Builder) Len() int { return len(b.index) }

// EndRow completes the row, and returns its values. Repeated columns are summed in the arithmetic a.
func (b *Builder) EndRow(a linalg.Arithmetic) []float64 {
	if b.start == nil {
		b.start = []int{0}
	}
	from := b.start[len(b.start)-1]
	for k := from; k < len(b.index); k++ {
		if b.hi[k] == 0 || k > from && b.index[k] <= b.index[k-1] {
			b.tidy(a, from)
			break
		}
	}
	b.start = append(b.start, len(b.index))
	return b.hi[from:]
}

// DropRow takes back the last row that was completed.
func (b *Builder) DropRow() {
	b.start = b.start[:len(b.start)-1]
	b.truncate(b.start[len(b.start)-1])
}

func (b *Builder) truncate(n int) {
	if b.index, b.hi = b.index[:n], b.hi[:n]; b.lo != nil {
		b.lo = b.lo[:n]
	}
}

// tidy sorts the elements from that one on, sums repeats, and drops zeros.
func (b *Builder) tidy(a linalg.Arithmetic, from int) {
	type element struct {
		column int32
		value  dd.Float
	}
	row := make([]element, 0, 32)
	for k := from; k < len(b.index); k++ {
		if row = append(row, element{b.index[k], dd.Of(b.hi[k])}); b.lo != nil {
			row[k-from].value.Lo = b.lo[k]
		}
	}
	slices.SortStableFunc(row, func(x, y element) int { return cmp.Compare(x.column, y.column) })
	b.truncate(from)
	for k, e := range row {
		switch repeats := k+1 < len(row) && row[k+1].column == e.column; {
		case repeats && a.Precise():
			row[k+1].value = e.value.Add(row[k+1].value)
		case repeats:
			row[k+1].value.Hi += e.value.Hi
		case e.value.Hi != 0:
			b.Add(e.column, e.value)
		}
	}
}

// Matrix returns the rows that are complete. Float64 values are shared, not copied.
func (b *Builder) Matrix(cols int) Matrix {
	values := linalg.Of(b.hi)
	if b.lo != nil {
		values = linalg.DoubleDouble.Copy(values)
		copy(values.Lo(), b.lo)
	}
	return Matrix{cols, b.start, b.index, values}
}
