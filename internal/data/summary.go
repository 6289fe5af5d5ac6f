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
	all := make([]float64, 3*p+3) // one allocation, since a small batch makes a summary of its own
	return &Summary{
		Moments: m, BlockRoundoff: all[:p+1], DeferredRoundoff: all[p+1 : 2*p+3], Negatives: all[2*p+3:],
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
	for _, values := range [][]float64{s.Origin.Hi, s.Roundoff, s.BlockRoundoff, s.DeferredRoundoff, s.Negatives} {
		clear(values)
	}
}

// Scatter returns the scatter about the mean if centred, and otherwise about zero.
func (s *Summary) Scatter(a linalg.Arithmetic, centred bool) Scatter {
	scatter := s.clone(a).Scatter(a, centred)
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

// CheckFeatures reports whether the named argument has the expected number of features.
func CheckFeatures(name string, p, expected int) error {
	if p != expected {
		return fault.New(fault.ErrShape, "%s has %d features, but %d are expected", name, p, expected)
	}
	return nil
}

// CheckValues reports whether a row is finite, and its weight valid.
func CheckValues(x []float64, y, weight float64) error {
	switch {
	case !fault.NonNegative(weight):
		return fault.New(fault.ErrValue, "weight is %v; it must be finite and not negative", weight)
	case !fault.Finite(y):
		return fault.New(fault.ErrValue, "y is %v; it must be finite", y)
	}
	return fault.AllFinite("x", x)
}

// CheckRow reports whether a row can be added or removed.
func (s *Summary) CheckRow(x []float64, y, weight float64) error {
	p := len(x)
	if err := CheckFeatures("x", p, s.Features()); err != nil {
		return err
	}
	for j := range p + 2 {
		size := 1.0
		if j < p {
			size = math.Abs(x[j]) + math.Abs(s.Origin.Hi[j])
		} else if j == p {
			size = math.Abs(y) + math.Abs(s.Origin.Hi[j])
		}
		if weight >= 0 && weight*size*size+s.Sums.Hi[j*s.Sums.Stride+j] <= accuracy.MaxSquare {
			continue
		}
		if err := CheckValues(x, y, weight); err != nil {
			return err
		}
		return ColumnRange(j, p)
	}
	return nil
}

// difference returns [x y 1] − origin, exactly.
func (s *Summary) difference(a linalg.Arithmetic, x []float64, y float64) linalg.Vector {
	p := len(x)
	v := a.Vector(p + 2)
	copy(v.Hi, x)
	v.Hi[p], v.Hi[p+1] = y, 1
	v.Slice(0, p+1).Sub(s.Origin)
	return v
}

// Add adds a row that has passed CheckRow, and whose weight is positive. It counts as the given
// share of a row, which is one unless it has been partly forgotten.
func (s *Summary) Add(x []float64, y, weight float64, share dd.Float) {
	if s.empty() {
		copy(s.Origin.Hi, x)
		s.Origin.Hi[len(x)], s.RowWeight = y, weight
	} else if weight*share.Hi > overwhelming*s.Weight().Hi {
		a := precise.Borrow()
		defer a.Release()
		origin := a.Floats(len(x) + 1)
		origin[copy(origin, x)] = y
		s.moveOrigin(a, origin)
	}
	s.noteWeight(weight)
	if s.remember(x, y, weight); s.Fading.Steps > 0 {
		s.settle(x, y)
	}
	if s.accumulate(x, y, weight, share, stepRounding); s.Fading.Steps > 0 {
		s.followScale(x, nil)
	}
}

// sameWeight is how far weights may differ and count as one, at no cost to the promise. One that is
// found as a mean over discounted rows is no nearer than this.
const sameWeight = accuracy.Tolerance / 10

// noteWeight takes the weight of rows that join those already there.
func (s *Summary) noteWeight(weight float64) {
	if math.Abs(weight-s.RowWeight) > sameWeight*weight || weight == 0 {
		s.RowWeight = 0
	}
}

// accumulate adds a share of a row, or takes it out if that is negative. The product of the weight
// and the share is known to the given relative error.
func (s *Summary) accumulate(x []float64, y, weight float64, share dd.Float, doubt float64) {
	a := precise.Borrow()
	defer a.Release()
	v, sign := s.difference(a, x, y), math.Copysign(1, share.Hi)
	weighted := v
	if w := share.Mul(dd.Of(weight)); w != dd.Of(1) {
		weighted = a.Copy(v)
		weighted.Scale(w)
	}
	s.Sums.Solo().AddOuter(v, weighted)
	for j, d := range v.Hi {
		if d != 0 {
			s.Roundoff[j] += stepRounding*math.Abs(s.Sums.Hi[j*s.Sums.Stride+j]) + doubt*math.Abs(d*weighted.Hi[j]) + stepUnderflow
		}
	}
	for j, value := range x {
		s.Negatives[j] += sign * signBit(value)
	}
	s.Checksums.count(x, y, int64(sign))
	if s.Count += share.Hi; weight != 1 {
		s.LogWeight += share.Hi * math.Log(weight)
	}
	if s.Fading.Steps > 0 {
		s.Fading.add(a, x, y, sign*weight)
	}
}

// stepUnderflow is the Underflow of one row, so that a million have that of a batch.
const stepUnderflow = accuracy.Underflow / 1e6

// recentre moves the origin to the mean if the rows have drifted so far from it that, in some
// column, less than the given share of the sum of squares is spread and the rest is offset.
func (s *Summary) recentre(share float64) {
	one := s.Features() + 1
	weight := s.Weight().Hi
	if !s.Weighed(1) {
		return
	}
	for j, origin := range s.Origin.Hi {
		row := s.Sums.Hi[j*s.Sums.Stride:]
		if offset := row[one] / weight; offset*row[one] > (1-share)*row[j] && origin+offset != origin {
			a := precise.Borrow()
			defer a.Release()
			mean := s.offset(a).Slice(0, one)
			mean.Add(dd.Of(1), s.Origin)
			s.moveOrigin(a, mean.Hi)
			return
		}
	}
}

// wear adds the roundoff of one operation on every sum.
func (s *Summary) wear() {
	for j, roundoff := range s.Roundoff {
		if square := math.Abs(s.Sums.Hi[j*s.Sums.Stride+j]); roundoff > 0 || square > 0 {
			s.Roundoff[j] = max(accuracy.Underflow, roundoff+2*stepRounding*square)
		}
	}
}

// Wear returns the column of [x y] whose roundoff is the largest share of its sum of squares about
// its mean, and that share.
func (s *Summary) Wear() (column int, wear float64) {
	for j := range s.Features() + 1 {
		_, squares, roundoff := s.column(j)
		if share := accuracy.Ratio(roundoff-s.BlockRoundoff[j], math.Abs(squares.Hi)); share > wear {
			column, wear = j, share
		}
	}
	return column, wear
}

// Weighed reports whether the roundoff of the total weight is at most that share of it.
func (s *Summary) Weighed(share float64) bool {
	return s.Roundoff[s.Features()+1] <= share*s.Weight().Hi
}

// column returns the mean of column j of [x y], its sum of squares about that, and their roundoff.
func (s *Summary) column(j int) (mean, squares dd.Float, roundoff float64) {
	if s.empty() {
		return mean, squares, 0
	}
	one := s.Features() + 1
	sum := s.Sums.At(j, one)
	offset := sum.Div(s.Weight())
	roundoff = s.Roundoff[j] + s.BlockRoundoff[j] + offset.Hi*s.Roundoff[one]*offset.Hi
	return offset.Add(s.Origin.At(j)), s.Sums.At(j, j).Sub(offset.Mul(sum)), roundoff
}

func (s *Summary) moveOrigin(a linalg.Arithmetic, origin []float64) {
	shift := a.Vector(len(origin) + 1)
	for j, o := range origin {
		shift.Set(j, dd.Sum(s.Origin.Hi[j], -o))
	}
	translate(a, s.Sums.Solo(), shift, s.Roundoff, s.DeferredRoundoff)
	copy(s.Origin.Hi, origin)
	s.wear()
}

// Merge adds the rows of other, which it may alter or keep.
func (s *Summary) Merge(other *Summary) error {
	if other.empty() {
		return nil
	}
	if !s.empty() && other.Weight().Hi > overwhelming*s.Weight().Hi {
		err := other.Merge(s.Clone())
		if err == nil {
			*s = *other
		}
		return err
	}
	if !s.empty() {
		other.moveOrigin(precise, s.Origin.Hi)
	}
	for j := range s.Roundoff {
		size := s.Sums.At(j, j).Hi + other.Sums.At(j, j).Hi
		if j < other.Origin.Len() {
			size += other.Weight().Hi * other.Origin.Hi[j] * other.Origin.Hi[j]
		}
		if !(size <= accuracy.MaxSquare) {
			return ColumnRange(j, s.Features())
		}
	}
	if other.Slides = other.Slides || s.Slides; s.empty() {
		*s = *other
		return nil
	}
	s.mergeFading(other)
	s.Count, s.LogWeight, s.Slides = s.Count+other.Count, s.LogWeight+other.LogWeight, other.Slides
	s.noteWeight(other.RowWeight)
	s.Sums.AddUpper(dd.Of(1), other.Sums)
	s.Checksums.merge(other.Checksums)
	// Roundoff adds in full, since batches of one design round alike.
	for _, pair := range [][2][]float64{
		{s.Roundoff, other.Roundoff}, {s.BlockRoundoff, other.BlockRoundoff},
		{s.DeferredRoundoff, other.DeferredRoundoff}, {s.Negatives, other.Negatives},
	} {
		linalg.Of(pair[0]).Add(dd.Of(1), linalg.Of(pair[1]))
	}
	s.wear()
	if s.Fading.Steps > 0 {
		means, variances := make([]float64, s.Features()), make([]float64, s.Features())
		for j := range means {
			mean, squares, _ := other.column(j)
			means[j], variances[j] = mean.Hi, squares.Hi/other.Weight().Hi
		}
		s.followScale(means, variances)
	}
	return nil
}

// Spread returns the spread of the features.
func (s *Summary) Spread() Spread {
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
	return Spread{t, func([]int32) []bool {
		negative := make([]bool, p)
		for j, count := range s.Negatives {
			negative[j] = count > 0
		}
		return negative
	}}
}
