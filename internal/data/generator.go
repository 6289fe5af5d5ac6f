package data

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/sparse"
)

// Generator is a matrix whose leading columns are made on demand, and never held whole. Any call
// that takes a mat.Matrix reads one without At.
type Generator interface {
	mat.Matrix
	// Parts returns the number of leading columns, and the other columns or nil. Their indices and
	// Cols are those of the whole matrix.
	Parts() (leading int, rest *sparse.Matrix)
	// Fill writes every leading column of that many rows, from first on. It is called concurrently.
	Fill(dst []float64, stride, first, rows int)
}

// Effect is a Generator whose rows PredictRows takes as contrasts, without the intercept, if it says so.
type Effect interface {
	Generator
	OmitsIntercept() bool
}

func generatedTable(g Generator, rows, cols int) Table {
	leading, rest := g.Parts()
	t := Table{Rows: rows, Cols: leading, reader: generated{g, leading}}
	if leading == cols {
		return t
	}
	return (&compressed{leading: t, rest: rest}).table(cols)
}

type generated struct {
	Generator
	cols int
}

func (g generated) read(dst linalg.Matrix, i, j int) {
	if dst.Cols == g.cols {
		g.Fill(dst.Hi, dst.Stride, i, dst.Rows)
		return
	}
	a := linalg.Float64.Borrow()
	defer a.Release()
	buffer := a.Matrix(min(dst.Rows, linalg.BlockRows), g.cols)
	for first := 0; first < dst.Rows; first += buffer.Rows {
		rows := min(buffer.Rows, dst.Rows-first)
		g.Fill(buffer.Hi, buffer.Stride, i+first, rows)
		dst.Band(first, first+rows).CopyFrom(buffer.View(0, j, rows, dst.Cols))
	}
}

// makesWholeRows reports whether reading any of a row's leading columns costs as much as all of them.
func (t *Table) makesWholeRows() bool {
	switch reader := t.reader.(type) {
	case *compressed:
		return reader.leading.makesWholeRows()
	case *serial:
		return reader.x.makesWholeRows()
	case generated:
		return reader.cols > 0
	}
	return false
}

// opaque is a matrix that has only At, which need not be safe for concurrent use.
type opaque struct {
	mat.Matrix
	mu sync.Mutex
}

func (o *opaque) read(dst linalg.Matrix, i, j int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for r := range dst.Rows {
		row := dst.Row(r).Hi
		for c := range row {
			row[c] = o.At(i+r, j+c)
		}
	}
}
