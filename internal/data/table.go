// Package data reads the caller's rows, checks them, and reduces them to what each form needs:
// moments for the precision form, and independent contrasts for the Woodbury form.
package data

import (
	"reflect"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Table reads any mat.Matrix in blocks, without copying it whole.
type Table struct {
	Rows, Cols int
	raw        linalg.Matrix // the caller's storage, which has no padding
	transposed bool
	opaque     mat.Matrix  // set when there is no storage to read
	mu         *sync.Mutex // At need not be safe for concurrent use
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
		default:
			t.opaque, t.mu = x, new(sync.Mutex)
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

// Read returns the block of the size of scratch at row i and column j. It is a view of the
// caller's storage if that lies in rows, and otherwise a copy in scratch.
func (t *Table) Read(scratch linalg.Matrix, i, j int) linalg.Matrix {
	scratch = scratch.In(linalg.Float64)
	switch {
	case t.opaque != nil:
		t.mu.Lock()
		defer t.mu.Unlock()
		for r := range scratch.Rows {
			row := scratch.Row(r).Hi
			for c := range row {
				row[c] = t.opaque.At(i+r, j+c)
			}
		}
	case t.transposed:
		scratch.SetTransposed(t.raw.View(j, i, scratch.Cols, scratch.Rows))
	default:
		return t.raw.View(i, j, scratch.Rows, scratch.Cols)
	}
	return scratch
}

// Load fills dst from row i and column j on, less the origin and with each row scaled.
func (t *Table) Load(dst linalg.Matrix, i, j int, origin, scale linalg.Vector) {
	dst.SetShifted(t.Read(dst, i, j), origin, scale)
}

// CopyRow copies row i into dst.
func (t *Table) CopyRow(dst []float64, i int) {
	copy(dst, t.Read(linalg.Matrix{Rows: 1, Cols: t.Cols, Stride: t.Cols, Hi: dst}, i, 0).Hi[:t.Cols])
}

// CopyColumn copies column j into dst.
func (t *Table) CopyColumn(dst []float64, j int) {
	t.Read(linalg.Of(dst).Column(), 0, j).CopyColumn(linalg.Of(dst), 0)
}

// BlockRows returns a number of rows that fits in the cache.
func (t *Table) BlockRows() int { return max(1, min(t.Rows, 128, 32768/t.Cols)) }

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
		block := buffer.View(0, 0, min(size, to-first), t.Cols)
		t.Load(block, first, 0, centre, linalg.Vector{})
		visit(scratch, block, first)
		scratch.Reset()
	}
}

// EachRow passes every row to visit, in order, until it returns an error.
func (t *Table) EachRow(visit func(i int, row []float64) error) error {
	scratch := linalg.Float64.Borrow()
	defer scratch.Release()
	buffer := scratch.Matrix(t.BlockRows(), t.Cols)
	for first := 0; first < t.Rows; first += buffer.Rows {
		block := t.Read(buffer.View(0, 0, min(buffer.Rows, t.Rows-first), t.Cols), first, 0)
		for i := range block.Rows {
			if err := visit(first+i, block.Row(i).Hi); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckFinite names the first element that is not finite. Any such element spoils the sums that
// it enters, so this slow scan is needed only once a sum is spoilt.
func (t *Table) CheckFinite(name string) error {
	return t.EachRow(func(i int, row []float64) error { return CheckRow(name, i, row) })
}

// CheckRow names the first element of row i that is not finite.
func CheckRow(name string, i int, row []float64) error {
	for j, v := range row {
		if !fault.Finite(v) {
			return fault.New(fault.ErrValue, "%s has %v at row %d, column %d; it must be finite", name, v, i, j)
		}
	}
	return nil
}
