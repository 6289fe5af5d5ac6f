package data

import (
	"slices"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/sparse"
)

// split divides the columns of a sparse table. The dense ones are shifted and summed as any table's
// are. The others are taken by their non-zeros, about an origin of zero.
type split struct {
	table                Table // the dense columns
	dense, empty, active []int32
	counts               []int32 // of each active column's non-zeros in rows of positive weight
	x                    *sparse.Matrix
	pattern              *sparse.Pattern // once it is analysed
}

// Split decides which columns to take by their non-zeros, if any. Those for which mustBeDense is
// true are not; it may be nil.
func (r *Rows) Split(mustBeDense func(j int) bool) {
	if r.split = nil; !r.X.Sparse() {
		return
	}
	c := r.X.compressed
	s := &split{x: c.rest, counts: make([]int32, r.X.Cols)}
	for i := range r.X.Rows {
		if r.Weight(i) > 0 {
			for _, j := range c.rest.Columns(i) {
				s.counts[j]++
			}
		}
	}
	slots, most := slices.Repeat([]int32{-1}, r.X.Cols), int32(sparseShare*float64(r.X.Rows))
	for j, count := range s.counts {
		switch {
		case j < c.leading.Cols || count > most || int(count) > r.Count/2 || mustBeDense != nil && mustBeDense(j):
			slots[j], s.dense, s.counts[j] = int32(len(s.dense)), append(s.dense, int32(j)), 0
		case count == 0:
			s.empty = append(s.empty, int32(j))
		default:
			s.active = append(s.active, int32(j))
		}
	}
	if len(s.dense) < r.X.Cols {
		s.table = (&compressed{c.leading, c.rest, s.dense, slots}).table(len(s.dense))
		s.table.compressed, r.split = nil, s
	}
}

// Sparse reports whether any column is taken by its non-zeros.
func (r *Rows) Sparse() bool { return r.split != nil }

// Dense returns the rows with only the columns that are not, and lists those.
func (r *Rows) Dense() (*Rows, []int32) {
	if r.split == nil {
		return r, linalg.Sequence(0, r.X.Cols)
	}
	return r.denseRows(), r.split.dense
}

// denseRows returns the rows with only their dense columns.
func (r *Rows) denseRows() *Rows {
	return &Rows{X: r.split.table, Y: r.Y, Weights: r.Weights, Count: r.Count, logWeight: r.logWeight, heaviest: r.heaviest, whole: r}
}

// MostEdges keeps the graph of an analysis to a sixteenth of the memory of the largest array.
const MostEdges = fault.MaxElements / 8

// Analyse orders the sparse columns for the precision form, giving up at that many edges, and
// returns the side of the part of the factor that is dense.
func (r *Rows) Analyse(mostEdges int) int {
	s := r.split
	s.pattern = sparse.Analyse(s.x, s.empty, s.active, mostEdges)
	return s.pattern.Tail() + len(s.dense)
}
