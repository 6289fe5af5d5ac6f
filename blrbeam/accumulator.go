package blrbeam

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
)

// accumulator gathers rows into batches, since AddRows is some twenty times as fast as Add.
type accumulator struct {
	summary blr.Summary
	// The rows that wait. The slices grow as needed, so a key with few rows takes little memory.
	x, y, weights []float64
	weighted      bool // one of their weights is not 1
	features      int
	full          int // the number of rows in a batch
}

// Each batch pays a fixed cost and one of O(p³). BenchmarkSummarize measures what these sizes leave of them.
const (
	leastBatch     = 2048
	rowsPerFeature = 6
	// mostBuffered keeps a batch under 256 MiB.
	mostBuffered = 1 << 25
)

func batchRows(features int) int {
	return min(max(leastBatch, rowsPerFeature*features), max(1, mostBuffered/features))
}

func (a *accumulator) add(x []float64, y, weight float64) error {
	switch {
	case len(x) == 0 && weight == 0:
		return nil
	case len(x) == 0:
		return a.summary.Add(x, y, weight) // for its error
	case len(x) != a.features:
		// The first row, or one that the summary will refuse.
		if err := a.flush(); err != nil {
			return err
		}
		a.features, a.full = len(x), batchRows(len(x))
	}
	// This is append(a.x, x...), less its store of a pointer for the garbage collector to note.
	end := len(a.x) + len(x)
	if end > cap(a.x) {
		a.x = slices.Grow(a.x, end)
	}
	a.x = a.x[:end]
	copy(a.x[end-len(x):], x)
	a.y = append(a.y, y)
	a.weights = append(a.weights, weight)
	a.weighted = a.weighted || weight != 1
	if len(a.y) < a.full {
		return nil
	}
	return a.flush()
}

// flush moves the waiting rows into the summary.
func (a *accumulator) flush() error {
	if len(a.y) == 0 {
		return nil
	}
	x, y, weights := mat.NewDense(len(a.y), a.features, a.x), a.y, a.weights
	var given []float64 // nil takes the faster route for weights of one
	if a.weighted {
		given = weights
	}
	a.x, a.y, a.weights, a.weighted = a.x[:0], y[:0], weights[:0], false
	if a.summary.AddRows(x, y, given) == nil {
		return nil
	}
	// That error names a row of a batch that the caller never saw. Add names only the cause.
	for i := range y {
		if err := a.summary.Add(x.RawRowView(i), y[i], weights[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *accumulator) merge(other *accumulator) error {
	if err := other.flush(); err != nil {
		return err
	}
	return a.summary.Merge(&other.summary)
}

// result returns a copy, since a runner may go on adding to an accumulator whose trigger has fired.
func (a *accumulator) result() (s blr.Summary, err error) {
	err = cmp.Or(a.flush(), s.Merge(&a.summary))
	return s, err
}

func encodeAccumulator(a *accumulator) ([]byte, error) {
	if err := a.flush(); err != nil {
		return nil, err
	}
	return a.summary.MarshalBinary()
}

func decodeAccumulator(data []byte) (*accumulator, error) {
	a := new(accumulator)
	return a, a.summary.UnmarshalBinary(data)
}
