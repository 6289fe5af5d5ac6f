// Package basis expands inputs into features, so that a linear model can fit curves.
//
//	b := basis.Concat(basis.Polynomial(2, 1958, 2002), basis.Fourier(3, 1))
//	h, err := b.Matrix(years)
//	...
//	post, err := blr.Default().Fit(h, y, nil)
//
// A model's intercept supplies the constant, so only [Constant] and [BSpline] contain one.
// Errors wrap those of package blr. A bad argument to a constructor is reported on first use.
package basis

import (
	"fmt"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// Basis maps a row of inputs to a row of features. It is immutable, and safe for concurrent use.
type Basis struct {
	parts    []part
	features int
	inputs   int
	open     bool // the row may have more inputs than are used
	err      error
}

// part writes some features from some columns of the input.
type part struct {
	columns  []int
	features int
	expand   func(dst, x []float64)
}

// mostValues limits a matrix or a table of frequencies to 8 GiB.
const mostValues = 1 << 30

func leaf(inputs, features int, expand func(dst, x []float64)) Basis {
	columns := make([]int, inputs)
	for j := range columns {
		columns[j] = j
	}
	return Basis{parts: []part{{columns, features, expand}}, features: features, inputs: inputs}
}

func failed(kind error, format string, args ...any) Basis {
	return Basis{err: fault.New(kind, format, args...)}
}

// Len returns the number of features.
func (b Basis) Len() int { return b.features }

// On returns b applied to the given columns of a wider row. With [Concat] it makes additive models.
func (b Basis) On(columns ...int) Basis {
	if b.err = b.check(len(columns)); b.err != nil {
		return b
	}
	b.parts, b.inputs, b.open = slices.Clone(b.parts), 0, true
	for _, column := range columns {
		if column < 0 {
			return failed(fault.ErrValue, "On was given column %d", column)
		}
		b.inputs = max(b.inputs, column+1)
	}
	for k, p := range b.parts {
		b.parts[k].columns = make([]int, len(p.columns))
		for i, j := range p.columns {
			b.parts[k].columns[i] = columns[j]
		}
	}
	return b
}

// Concat returns the features of each basis in turn. They all see the same row of inputs.
func Concat(bases ...Basis) Basis {
	all := Basis{open: true}
	for _, b := range bases {
		all.parts, all.features = append(all.parts, b.parts...), all.features+b.features
		all.inputs, all.open = max(all.inputs, b.inputs), all.open && b.open
	}
	for k, b := range bases {
		if err := b.check(all.inputs); err != nil {
			return Basis{err: fmt.Errorf("%w (argument %d of Concat)", err, k)}
		}
	}
	return all
}

func (b Basis) check(inputs int) error {
	switch {
	case b.err != nil:
		return b.err
	case b.features == 0:
		return fault.New(fault.ErrShape, "the basis is empty")
	case inputs < b.inputs || inputs > b.inputs && !b.open:
		return fault.New(fault.ErrShape, "the basis takes %d inputs, but there are %d; On chooses its columns from a wider row", b.inputs, inputs)
	}
	return nil
}

// Row returns the features of one row of inputs in dst, which is allocated if it is empty, and
// otherwise must have length Len. Given dst, it does not allocate.
func (b Basis) Row(dst, x []float64) ([]float64, error) {
	if err := b.check(len(x)); err != nil {
		return nil, err
	}
	if err := fault.AllFinite("x", x); err != nil {
		return nil, err
	}
	if len(dst) == 0 {
		dst = slices.Grow(dst, b.features)[:b.features]
	} else if len(dst) != b.features {
		panic(fmt.Sprintf("basis: dst has length %d, want %d", len(dst), b.features))
	}
	scratch := linalg.Float64.Borrow()
	defer scratch.Release()
	// A copy lets dst overlap x.
	inputs := scratch.Floats(len(x))
	copy(inputs, x)
	if !b.expand(scratch, dst, inputs) {
		return nil, errOverflow
	}
	return dst, nil
}

var errOverflow = fault.New(fault.ErrValue, "x is so far outside the basis's range that a feature overflows")

// expand reports whether every feature is finite.
func (b *Basis) expand(scratch linalg.Arithmetic, dst, x []float64) bool {
	at := 0
	for _, p := range b.parts {
		chosen := scratch.Floats(len(p.columns))
		for i, j := range p.columns {
			chosen[i] = x[j]
		}
		p.expand(dst[at:at+p.features], chosen)
		at += p.features
	}
	return !slices.ContainsFunc(dst, func(v float64) bool { return !fault.Finite(v) })
}

// Matrix returns the features of each row of x. A single input is a column, such as a mat.VecDense.
// A result of more than 2³⁰ values is refused.
func (b Basis) Matrix(x mat.Matrix) (*mat.Dense, error) {
	table, err := data.NewTable("x", x)
	if err == nil {
		err = b.check(table.Cols)
	}
	values := float64(table.Rows) * float64(b.features)
	if err == nil && values > mostValues {
		err = fault.New(fault.ErrTooLarge, "%d rows of %d features are more than 2³⁰ values; expand them in batches, into a Summary", table.Rows, b.features)
	}
	if err == nil {
		err = table.CheckFinite("x")
	}
	if err != nil {
		return nil, err
	}
	h := mat.NewDense(table.Rows, b.features, nil)
	var overflown atomic.Bool
	size := max(1, min(table.BlockRows(), 32768/b.features))
	table.EachBlock(linalg.Float64, linalg.Float64.Vector(table.Cols), size, parallel.Worthwhile*values/1e4, func(scratch linalg.Arithmetic, block linalg.Matrix, first int) {
		for i := range block.Rows {
			if scratch.Reset(); !b.expand(scratch, h.RawRowView(first+i), block.Row(i).Hi) {
				overflown.Store(true)
			}
		}
	})
	if overflown.Load() {
		return nil, errOverflow
	}
	return h, nil
}
