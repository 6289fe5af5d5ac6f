package data

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Summary is double-double moments that live on, as rows come, go and fade. None of its operations
// changes anything if it fails.
type Summary struct {
	Moments

	// Rounding from batches that were summed in float64. While such a batch's rows stay, its
	// rounding is small beside the batch itself about any origin, and BlockRoundoff, which is
	// about its own mean, is all that counts. Once any row is removed that may not hold, and
	// DeferredRoundoff, which is about Origin, joins Roundoff.
	BlockRoundoff, DeferredRoundoff []float64

	Checksums Checksums
	Negatives []float64 // how many values of each feature are negative; manyNegatives if uncounted
	Fine      []float64 // at most how many are fine, discounted as Count is
	Slides    bool      // a row has been removed, so more are likely to be
	// RowWeight is the weight that every row was added with, and zero if they differ.
	RowWeight float64
	Fading    Fading
}

const (
	stepRounding = 0x1p-106 // of one double-double operation
	// Rows that outweigh the rest by this much take the origin, or sums would be mostly offset.
	overwhelming = 1e4
	// manyNegatives is more than removals can take back.
	manyNegatives = 0x1p60
)

// CheckWidth reports whether a summary can have p features.
func CheckWidth(p int) error {
	if p < 1 {
		return fault.New(fault.ErrShape, "there are %d features; there must be at least one", p)
	}
	return fault.Square(p, "a summary", "use fewer features, or Model.Fit on the rows")
}

// NewSummary returns the summary of no rows, of a width that has passed CheckWidth.
func NewSummary(p int) *Summary {
	return around(Moments{Origin: precise.Vector(p + 1), Sums: precise.Matrix(p+2, p+2), Roundoff: make([]float64, p+2)})
}

// around returns a summary of the moments, with nothing else recorded.
func around(m Moments) *Summary {
	p := m.Features()
	all := make([]float64, 4*p+3) // one allocation, since a small batch makes a summary of its own
	return &Summary{
		Moments: m, BlockRoundoff: all[:p+1], DeferredRoundoff: all[p+1 : 2*p+3], Negatives: all[2*p+3 : 3*p+3], Fine: all[3*p+3:],
		Checksums: Checksums{Columns: make([]uint64, p+1)},
		Fading:    Fading{Mean: precise.Vector(p + 1), Squares: precise.Vector(p + 1)},
	}
}

// Grown returns a copy with that many more features, which were zero in every row so far.
func (s *Summary) Grown(more int) *Summary {
	p := s.Features()
	g := NewSummary(p + more)
	g.Count, g.LogWeight, g.Slides, g.RowWeight, g.Checksums.Rows = s.Count, s.LogWeight, s.Slides, s.RowWeight, s.Checksums.Rows
	fading := s.Fading
	fading.Recent, fading.Mean, fading.Squares = append(g.Fading.Recent, fading.Recent...), g.Fading.Mean, g.Fading.Squares
	g.Fading = fading
	for _, pair := range [][2]linalg.Vector{{fading.Mean, s.Fading.Mean}, {fading.Squares, s.Fading.Squares}} {
		widen(pair[0].Hi, pair[1].Hi, p)
		widen(pair[0].Lo(), pair[1].Lo(), p)
	}
	copy(g.Negatives, s.Negatives)
	copy(g.Fine, s.Fine)
	for i := range p + 2 {
		row, last := g.Sums.Row(i+more*min(1, i/p)), s.Sums.Row(i).Slice(max(i, p), p+2)
		row.Slice(min(i, p), p).CopyFrom(s.Sums.Row(i).Slice(min(i, p), p))
		row.Slice(row.Len()-last.Len(), row.Len()).CopyFrom(last)
	}
	widen(g.Origin.Hi, s.Origin.Hi, p)
	widen(g.Roundoff, s.Roundoff, p)
	widen(g.BlockRoundoff, s.BlockRoundoff, p)
	widen(g.DeferredRoundoff, s.DeferredRoundoff, p)
	widen(g.Checksums.Columns, s.Checksums.Columns, p)
	return g
}

// widen copies the first p elements of src to the start of dst, and the rest to its end.
func widen[T any](dst, src []T, p int) {
	copy(dst, src[:p])
	copy(dst[len(dst)-len(src)+p:], src[p:])
}

// Clone returns a copy.
func (s *Summary) Clone() *Summary { return s.Grown(0) }

func (s *Summary) empty() bool { return s.Count == 0 }

// Reset takes out every row.
func (s *Summary) Reset() {
	s.Count, s.LogWeight, s.RowWeight, s.Checksums.Rows = 0, 0, 0, 0
	s.Fading = Fading{Recent: s.Fading.Recent[:0], Mean: s.Fading.Mean, Squares: s.Fading.Squares}
	s.Fading.Mean.Clear()
	s.Fading.Squares.Clear()
	s.Sums.Flat().Clear()
	clear(s.Checksums.Columns)
	for _, values := range [][]float64{s.Origin.Hi, s.Roundoff, s.BlockRoundoff, s.DeferredRoundoff, s.Negatives, s.Fine} {
		clear(values)
	}
}

// Scatter returns the scatter about the mean if centred, and otherwise about zero.
func (s *Summary) Scatter(a linalg.Arithmetic, centred bool) Scatter {
	scatter := s.scatterOfCopy(a, centred)
	linalg.Of(scatter.Roundoff).Add(dd.Of(1), linalg.Of(s.BlockRoundoff))
	scatter.Response.Roundoff += s.BlockRoundoff[s.Features()]
	scatter.LogWeight = s.CountedLogWeight()
	return scatter
}

// Counted reports whether Count keeps the promise.
func (s *Summary) Counted() bool { return s.Fading.Miscount <= accuracy.Tolerance*s.Count }

// CountedLogWeight returns LogWeight, or NaN unless the rows are Counted, so that the evidence is too.
func (s *Summary) CountedLogWeight() float64 {
	if !s.Counted() {
		return math.NaN()
	}
	return s.LogWeight
}

// totals returns those of the features, with nothing forgotten.
func (s *Summary) totals() *Totals {
	p := s.Features()
	t := &Totals{Count: s.Count, Weight: s.Weight(), Centred: true, Mean: precise.Vector(p), Squares: make([]float64, p), Roundoff: make([]float64, p)}
	for j := range p {
		mean, squares, roundoff := s.column(j)
		if f := &s.Fading; f.Steps > 0 {
			mean, squares, roundoff = f.Mean.At(j), f.Squares.At(j).Mul(t.Weight.Div(f.Weight)), 0
		}
		t.Mean.Set(j, mean)
		t.Squares[j], t.Roundoff[j] = math.Abs(squares.Hi), roundoff
	}
	return t
}
