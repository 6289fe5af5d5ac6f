// Package data reads the caller's rows, checks them, and reduces them to what each form needs:
// moments for the precision form, and independent contrasts for the Woodbury form.
package data

import (
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

var precise = linalg.DoubleDouble

// Table reads any mat.Matrix in blocks, without copying it whole.
type Table struct {
	Rows, Cols int
	raw        linalg.Matrix // the caller's storage, which has no padding
	transposed bool
	reader     reader      // set when there is no storage to read
	compressed *compressed // the same, if it holds some columns by their non-zeros
	precise    bool        // the reader's values are double-double
}

// reader fills dst from row i and column j on. It is called concurrently.
type reader interface {
	read(dst linalg.Matrix, i, j int)
}

// NewTable checks the shape of the argument of the given name.
func NewTable(name string, x mat.Matrix) (Table, error) {
	if isNil(x) {
		return Table{}, fault.New(fault.ErrShape, "%s is nil", name)
	}
	var t Table
	if t.Rows, t.Cols = x.Dims(); t.Rows < 1 || t.Cols < 1 {
		return Table{}, fault.New(fault.ErrShape, "%s is empty (%d × %d)", name, t.Rows, t.Cols)
	}
	if longest := max(t.Rows, t.Cols); longest > fault.MaxElements {
		return Table{}, fault.Array(1, longest, "a row of "+name+", or a column,", "use fewer columns, or take the rows in batches")
	}
	if g, ok := x.(Generator); ok {
		return generatedTable(g, t.Rows, t.Cols), nil
	}
	// Only gonum's own types are unwrapped: a type that embeds one may give At another meaning.
	for inner := x; ; t.transposed = !t.transposed {
		switch m := inner.(type) {
		case mat.Transpose:
			inner = m.Matrix
			continue
		case mat.TransposeVec:
			inner = m.Vector
			continue
		case *mat.Dense:
			raw := m.RawMatrix()
			t.raw = linalg.Matrix{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Hi: raw.Data}
		case *mat.VecDense:
			raw := m.RawVector()
			t.raw = linalg.Matrix{Rows: raw.N, Cols: 1, Stride: raw.Inc, Hi: raw.Data}
		case mat.RowNonZeroDoer:
			return compress(name, t.Rows, t.Cols, m.DoRowNonZero, false, t.transposed)
		case mat.ColNonZeroDoer:
			return compress(name, t.Rows, t.Cols, m.DoColNonZero, true, t.transposed)
		default:
			t.reader = &opaque{Matrix: x}
		}
		return t, nil
	}
}

func isNil(x mat.Matrix) bool {
	if v := reflect.ValueOf(x); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return true
	}
	wrapper, ok := x.(mat.Untransposer)
	return ok && reflect.TypeOf(x).Kind() == reflect.Struct && isNil(wrapper.Untranspose())
}

// Read returns the block of the size of scratch at row i and column j, in float64. It is a view of
// the caller's storage if that lies in rows, and otherwise a copy in scratch.
func (t *Table) Read(scratch linalg.Matrix, i, j int) linalg.Matrix {
	switch scratch = scratch.In(linalg.Float64); {
	case scratch.Cols == 0:
	case t.reader != nil:
		t.reader.read(scratch, i, j)
	case t.transposed:
		scratch.SetTransposed(t.raw.View(j, i, scratch.Cols, scratch.Rows))
	default:
		return t.raw.View(i, j, scratch.Rows, scratch.Cols)
	}
	return scratch
}

// read fills dst, in its own arithmetic.
func (t *Table) read(dst linalg.Matrix, i, j int) {
	if t.precise {
		t.reader.read(dst, i, j)
	} else {
		dst.CopyFrom(t.Read(dst, i, j))
	}
}

// Load fills dst from row i and column j on, less the origin and with each row scaled.
func (t *Table) Load(dst linalg.Matrix, i, j int, origin, scale linalg.Vector) {
	if dst.Cols == 0 {
		return
	}
	if !t.precise {
		dst.SetShifted(t.Read(dst, i, j), origin, scale)
		return
	}
	if f, ok := t.reader.(*serial); ok && f.load(dst, i, j, origin, scale) {
		return
	}
	a := precise.Borrow()
	defer a.Release()
	block, shift := a.Matrix(dst.Rows, dst.Cols), a.Copy(origin)
	t.reader.read(block, i, j)
	for r := range block.Rows {
		block.Row(r).Sub(shift)
	}
	if dst.CopyFrom(block); scale.Len() > 0 {
		dst.ScaleRows(scale)
	}
}

func (t *Table) inRows() bool { return t.reader == nil && !t.transposed }

// Row returns row i. It is a view of the caller's storage if that lies in rows, and otherwise a copy
// in scratch.
func (t *Table) Row(scratch []float64, i int) []float64 {
	if t.inRows() {
		return t.raw.Hi[i*t.raw.Stride:][:t.Cols]
	}
	return t.Read(linalg.Matrix{Rows: 1, Cols: t.Cols, Stride: max(2, t.Cols), Hi: scratch}, i, 0).Hi[:t.Cols]
}

// CopyRow copies row i into dst.
func (t *Table) CopyRow(dst []float64, i int) { copy(dst, t.Row(dst, i)) }

// CopyColumn copies column j into dst.
func (t *Table) CopyColumn(dst []float64, j int) {
	const rows, lineCost = 1 << 14, 128 // each element takes a line of the cache
	parallel.Blocks(len(dst), rows, lineCost*float64(len(dst)), func(from, to int) {
		part := linalg.Of(dst[from:to])
		t.Read(part.Column(), from, j).CopyColumn(part, 0)
	})
}

// BlockRows returns a number of rows that fits in the cache.
func (t *Table) BlockRows() int {
	const mostRows, cacheElements = 128, 32768
	return max(1, min(t.Rows, mostRows, cacheElements/max(1, t.Cols)))
}

// EachBlock passes the rows, less the centre, to visit in blocks of the given size, which it may
// overwrite. Visits run concurrently, each with scratch memory of its own.
func (t *Table) EachBlock(a linalg.Arithmetic, centre linalg.Vector, size int, work float64, visit func(scratch linalg.Arithmetic, block linalg.Matrix, first int)) {
	parallel.Blocks(t.Rows, size*min(16, 1+t.Rows/size/64), work, func(from, to int) {
		t.blocks(a, centre, from, to, size, visit)
	})
}

func (t *Table) blocks(a linalg.Arithmetic, centre linalg.Vector, from, to, size int, visit func(scratch linalg.Arithmetic, block linalg.Matrix, first int)) {
	memory, scratch := a.Borrow(), a.Borrow()
	defer memory.Release()
	defer scratch.Release()
	buffer := memory.Matrix(min(size, to-from), t.Cols)
	for first := from; first < to; first += size {
		block := buffer.Band(0, min(size, to-first))
		t.Load(block, first, 0, centre, linalg.Vector{})
		visit(scratch, block, first)
		scratch.Reset()
	}
}

// EachRow passes every row to visit, in order, until it returns false.
func (t *Table) EachRow(visit func(i int, row []float64) bool) {
	scratch := linalg.Float64.Borrow()
	defer scratch.Release()
	buffer := scratch.Matrix(t.BlockRows(), t.Cols)
	for first := 0; first < t.Rows; first += buffer.Rows {
		block := t.Read(buffer.Band(0, min(buffer.Rows, t.Rows-first)), first, 0)
		for i := range block.Rows {
			if !visit(first+i, block.Row(i).Hi) {
				return
			}
		}
	}
}

// CheckFinite names the first element that is not finite. Any such element spoils the sums that
// it enters, so this slow scan is needed only once a sum is spoilt.
func (t *Table) CheckFinite(name string) (err error) {
	if t.compressed != nil {
		t = &t.compressed.leading // the non-zeros were checked as they came
	}
	if t.Cols > 0 {
		t.EachRow(func(i int, row []float64) bool {
			err = CheckRow(name, i, row)
			return err == nil
		})
	}
	return err
}

// CheckRow names the first element of row i that is not finite.
func CheckRow(name string, i int, row []float64) error {
	for j, v := range row {
		if !fault.Finite(v) {
			return notFinite(name, v, i, j)
		}
	}
	return nil
}

func notFinite(name string, v float64, i, j int) error {
	return fault.New(fault.ErrValue, "%s has %v at row %d, column %d; it must be finite", name, v, i, j)
}

// ReadSymmetric checks a covariance, precision or correlation matrix, and copies it to double-double.
func ReadSymmetric(name string, s mat.Symmetric) (linalg.Matrix, error) {
	if !isNil(s) {
		if err := fault.Square(s.SymmetricDim(), name, "use one with structure, such as Diagonal or Serial"); err != nil {
			return linalg.Matrix{}, err
		}
	}
	table, err := NewTable(name, s)
	if err != nil {
		return linalg.Matrix{}, err
	}
	m := precise.Matrix(table.Rows, table.Rows)
	table.EachRow(func(i int, row []float64) bool {
		copy(m.Row(i).Hi, row)
		switch err = CheckRow(name, i, row); {
		case err != nil:
		case row[i] < 0:
			err = fault.New(fault.ErrValue, "%s has %v at row %d, column %d; its diagonal must not be negative", name, row[i], i, i)
		case row[i] > 0 && !accuracy.InRange(row[i]):
			err = fault.Range(name)
		}
		return err == nil
	})
	return m, err
}

// Pick returns the table of only these columns, which are in order.
func (t *Table) Pick(columns []int) Table {
	if len(columns) == t.Cols {
		return *t
	}
	turned := linalg.Float64.Matrix(len(columns), t.Rows)
	for k, j := range columns {
		t.CopyColumn(turned.Row(k).Hi, j)
	}
	return Table{Rows: t.Rows, Cols: len(columns), raw: turned, transposed: true}
}
