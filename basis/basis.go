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
	"cmp"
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
// It survives encoding/json and encoding/gob, so it can be saved beside the posterior that it feeds.
type Basis struct {
	parts    []part
	features int
	inputs   int
	open     bool // the row may have more inputs than are used
	err      error
}

// family is one kind of features, with its parameters.
type family interface {
	// expand writes the features of x to dst. They do not overlap.
	expand(dst, x []float64)
	// record returns the arguments that make it again.
	record() partRecord
}

// part writes some features from some columns of the input.
type part struct {
	family
	inputs, features int
	columns          []int // nil for the first inputs, in order
}

func leaf(f family, inputs, features int) Basis {
	return Basis{parts: []part{{family: f, inputs: inputs, features: features}}, features: features, inputs: inputs}
}

func failed(kind error, format string, args ...any) Basis {
	return Basis{err: fault.New(kind, format, args...)}
}

// Len returns the number of features.
func (b Basis) Len() int { return b.features }

// On returns b applied to the given columns of a wider row. With [Concat] it makes additive models.
func (b Basis) On(columns ...int) Basis {
	if err := b.check(len(columns)); err != nil {
		return Basis{err: err}
	}
	b.inputs, b.open = 0, true
	for _, column := range columns {
		if err := checkColumn(column); err != nil {
			return Basis{err: err}
		}
		b.inputs = max(b.inputs, column+1)
	}
	b.parts, columns = slices.Clone(b.parts), slices.Clone(columns)
	for k, p := range b.parts {
		if p.columns == nil {
			b.parts[k].columns = columns[:p.inputs]
			continue
		}
		b.parts[k].columns = make([]int, p.inputs)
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
		all.inputs, all.open = max(all.inputs, b.inputs), all.open && b.open
	}
	parts := 0
	for k, b := range bases {
		err := cmp.Or(b.check(all.inputs), checkJoin(all.features, b.features))
		if parts += len(b.parts); err == nil && parts > maxParts {
			err = fault.New(fault.ErrTooLarge, "the basis has %d parts, and the limit is %d", parts, maxParts)
		}
		if err != nil {
			return Basis{err: fmt.Errorf("%w (argument %d of Concat)", err, k)}
		}
		all.features += b.features
	}
	all.parts = slices.Grow(all.parts, parts)
	for _, b := range bases {
		all.parts = append(all.parts, b.parts...)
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
	dst = fault.Sized(dst, b.features)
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
		chosen := x[:p.inputs]
		if p.columns != nil {
			chosen = scratch.Floats(p.inputs)
			for i, j := range p.columns {
				chosen[i] = x[j]
			}
		}
		p.expand(dst[at:at+p.features], chosen)
		at += p.features
	}
	return !slices.ContainsFunc(dst, func(v float64) bool { return !fault.Finite(v) })
}

const (
	// blockFeatures is the most features in one block of rows, so that wide rows are shared out too.
	blockFeatures = 1 << 15
	// parallelFeatures is the fewest features, at 2 to 5 ns each, that repay waking another core.
	parallelFeatures = 1e4
)

// Matrix returns the features of each row of x. A single input is a column, such as a mat.VecDense.
// A result of more than 2³⁰ values, or 2²⁶ on a 32-bit system, is refused.
func (b Basis) Matrix(x mat.Matrix) (*mat.Dense, error) {
	table, err := data.NewTable("x", x)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		fault.Array(1, table.Cols, "a row of x", "pass only the columns that the basis uses"),
		b.check(table.Cols),
		fault.Array(table.Rows, b.features, "the matrix of features", "expand the rows in batches, into a Summary"))
	if err == nil {
		err = table.CheckFinite("x")
	}
	if err != nil {
		return nil, err
	}
	h := mat.NewDense(table.Rows, b.features, nil)
	var overflown atomic.Bool
	size := max(1, min(table.BlockRows(), blockFeatures/b.features))
	work := parallel.Worthwhile * float64(table.Rows*b.features) / parallelFeatures
	table.EachBlock(linalg.Float64, linalg.Float64.Vector(table.Cols), size, work, func(scratch linalg.Arithmetic, block linalg.Matrix, first int) {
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
