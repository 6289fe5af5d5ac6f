package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/format"
)

// Recent is a row that a summary which forgets can still identify. A discounted weight alone does
// not say how much of a row is left, unless every row had the same weight and the same discounts.
type Recent struct {
	Key     uint64
	Weight  float64 // that it was added with
	Nominal float64 // the same, times every keep that was asked for since
	Spared  float64 // how much more than that is left, since Forget kept enough rows
}

// MostRecent is how many rows are remembered: enough for a young stream's first, and to undo the last.
const MostRecent = format.MostRecent

func rowKey(x []float64, y float64) uint64 {
	key := hash(y)
	for j, v := range x {
		key += columnKey(j, v)
	}
	return key
}

func columnKey(j int, v float64) uint64 { return hash(v) * (hash(float64(j+1)) | 1) }

// remember notes a row that is about to be added, if forgetting may come to matter to it.
func (s *Summary) remember(x []float64, y, weight float64) {
	f := &s.Fading
	if f.Steps == 0 && s.Count >= MostRecent {
		return
	}
	if len(f.Recent) == MostRecent {
		k := slices.IndexFunc(f.Recent, func(r Recent) bool { return r.Spared == 1 })
		if k < 0 {
			k, f.Trusted = 0, max(f.Trusted, f.Recent[0].Nominal/f.Recent[0].Weight*(1+testRounding))
		}
		f.Recent = slices.Delete(f.Recent, k, k+1)
	}
	f.Recent = append(slices.Grow(f.Recent, MostRecent-len(f.Recent)), Recent{rowKey(x, y), weight, weight, 1})
}

// discount notes that Forget was asked for one share, and kept another.
func (s *Summary) discount(asked, kept float64) {
	f := &s.Fading
	for k, rows := 0, f.Recent; k < len(rows); k++ {
		rows[k].Nominal *= asked
	}
	for k := 0; kept != asked && k < len(f.Recent); k++ {
		f.Recent[k].Spared = min(f.Recent[k].Spared*(kept/asked), math.MaxFloat64)
	}
	if f.Trusted *= asked; kept != asked && s.Checksums.Rows != uint64(len(f.Recent)) {
		f.Trusted = 1
	}
}

// DropRecent forgets which rows were recent.
func (s *Summary) DropRecent() {
	f := &s.Fading
	if slices.ContainsFunc(f.Recent, func(r Recent) bool { return r.Spared != 1 }) {
		f.Trusted = 1
	}
	f.Recent = f.Recent[:0]
}

// recall returns the index of the recent row with these values and this discounted weight, or −1.
func (f *Fading) recall(x []float64, y, weight float64) int {
	if len(f.Recent) == 0 {
		return -1
	}
	key := rowKey(x, y)
	return slices.IndexFunc(f.Recent, func(r Recent) bool {
		return r.Key == key && math.Abs(r.Nominal-weight) <= discountRounding*(4+f.Steps+MostRecent)*weight
	})
}
