package data

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Fading is what a summary keeps once it has forgotten anything.
type Fading struct {
	Steps    float64 // how often it has forgotten; if never, the rest means nothing
	Gentlest float64 // the most that any step kept
	Recent   []Recent
	// Any other row with less than this share left may have been there when a step kept more than it
	// was asked to, so that its weight is not what the caller would reckon.
	Trusted float64
	// Miscount bounds the error in Count, from removing rows whose share could not be told.
	Miscount float64

	// The totals of [x y] with nothing forgotten, so that an idle feature keeps its units. Those of a
	// column start again if it goes on varying on quite another scale.
	Weight        dd.Float
	Mean, Squares linalg.Vector
}

// add adds a row, or takes it out if the weight is negative.
func (f *Fading) add(a linalg.Arithmetic, x []float64, y, weight float64) {
	share, gain := Welford(f.Weight, dd.Of(weight))
	difference := a.Vector(len(x) + 1)
	difference.Hi[copy(difference.Hi, x)] = y
	difference.Sub(f.Mean)
	f.join(share, gain, difference)
	f.Weight = f.Weight.Add(dd.Of(weight))
}

// join takes Welford's step, and destroys the difference.
func (f *Fading) join(share, gain dd.Float, difference linalg.Vector) {
	f.Mean.Add(share, difference)
	difference.Mul(difference)
	f.Squares.Add(gain, difference)
}

// beginFading records the totals, unless they have been already.
func (s *Summary) beginFading() {
	if f := &s.Fading; f.Steps == 0 {
		f.Weight = s.Weight()
		for j := range s.Features() + 1 {
			s.restartFading(j)
		}
	}
}

// restartFading takes the totals of column j from the rows as they now weigh.
func (s *Summary) restartFading(j int) {
	mean, squares, _ := s.column(j)
	if !s.empty() {
		squares = squares.Mul(s.Fading.Weight.Div(s.Weight()))
	}
	s.Fading.Mean.Set(j, mean)
	s.Fading.Squares.Set(j, squares)
}

const (
	// A column is in use if new rows lie this share of its present variance from its mean. An idle
	// one's distance from its mean fades faster than its sd.
	inUse = 0.25
	// Its scale has changed, or a spike has faded, once its two variances differ by this factor.
	rescaled = 16
)

// followScale restarts the totals of each feature whose totals are out of date. Rows have just been
// added, with these means and variances. Nil variances are zeros.
func (s *Summary) followScale(means, variances []float64) {
	one, stride := s.Features()+1, s.Sums.Stride
	perWeight, perWhole := 1/s.Weight().Hi, 1/s.Fading.Weight.Hi
	for j, mean := range means {
		offset := s.Sums.Hi[j*stride+one] * perWeight
		present, whole := s.Sums.Hi[j*stride+j]*perWeight-offset*offset, s.Fading.Squares.Hi[j]*perWhole
		if present <= 0 || whole <= rescaled*present && present <= rescaled*whole {
			continue
		}
		d := mean - s.Origin.Hi[j] - offset
		if d*d >= inUse*present || variances != nil && d*d+variances[j] >= inUse*present {
			s.restartFading(j)
		}
	}
}

// mergeFading is the part of Merge that comes before the sums change.
func (s *Summary) mergeFading(other *Summary) {
	f, g := &s.Fading, &other.Fading
	other.DropRecent()
	if f.Trusted, f.Miscount = max(f.Trusted, g.Trusted), f.Miscount+g.Miscount; f.Steps+g.Steps == 0 {
		return
	}
	s.beginFading()
	other.beginFading()
	share, gain := Welford(f.Weight, g.Weight)
	g.Mean.Sub(f.Mean)
	f.join(share, gain, g.Mean)
	f.Squares.Add(dd.Of(1), g.Squares)
	f.Weight, f.Steps, f.Gentlest = f.Weight.Add(g.Weight), max(f.Steps, g.Steps), max(f.Gentlest, g.Gentlest)
}

const (
	// faded is the weight or the sum of squares below which forgetting takes all that is left,
	// well before it would underflow.
	faded = accuracy.MinSquare * 1e30
	// Forgetting recentres a column once its spread is this share of its squares about the origin,
	// which has cost six of its 32 digits.
	drifted = 1e-6
	// A column is idle once its variance is this share of what it would be with nothing forgotten.
	idle = 1e-100
	// Up to this side, one pass over all the sums beats one for each row of their triangle.
	shortRow = 32
)

// Forget multiplies every row's weight, and its count, by keep. Unless keep is zero, it keeps more
// where that would leave fewer than the least rows. It returns what it kept.
func (s *Summary) Forget(keep, leastRows float64) float64 {
	if keep == 1 || s.empty() {
		return 1
	}
	asked := keep
	if keep > 0 && keep*s.Count < leastRows {
		if keep = leastRows / s.Count; keep >= 1-testRounding {
			keep = 1
		}
	}
	if s.discount(asked, keep); keep == 1 {
		return 1
	}
	if min(max(s.Weight().Hi, s.Roundoff[s.Features()+1]), s.Count)*keep < faded {
		s.Reset()
		return 0
	}
	s.beginFading()
	s.Fading.Steps, s.Fading.Gentlest = s.Fading.Steps+1, max(s.Fading.Gentlest, keep)
	s.Count, s.LogWeight, s.Fading.Miscount = keep*s.Count, keep*s.LogWeight, keep*s.Fading.Miscount
	for j, roundoff := range s.Roundoff[:s.Features()+1] {
		if roundoff == 0 || roundoff*keep >= faded {
			continue
		}
		// A column that has long been idle becomes the constant that it all but is.
		square := math.Abs(s.Sums.Hi[j*s.Sums.Stride+j]) + roundoff
		if square*keep < faded && s.Fading.negligible(j, square/s.Weight().Hi) {
			s.makeConstant(j, s.Origin.Hi[j])
		}
	}
	if s.Sums.Rows <= shortRow {
		s.Sums.Flat().Scale(dd.Of(keep))
	} else {
		s.Sums.ScaleUpper(dd.Of(keep))
	}
	for _, roundoff := range [][]float64{s.Roundoff, s.BlockRoundoff, s.DeferredRoundoff} {
		linalg.Of(roundoff).Scale(dd.Of(keep))
	}
	for j, count := range s.Fine {
		if count > faded { // an idle column keeps a trace of them
			s.Fine[j] = keep * count
		}
	}
	s.wear()
	s.recentre(drifted)
	return keep
}

// negligible reports whether a variance of column j is nothing beside what it once had.
func (f *Fading) negligible(j int, variance float64) bool {
	return variance < idle*f.Squares.Hi[j]/f.Weight.Hi
}

// settle gives each column that has faded to a constant the value that it is still being given,
// which its mean only approached.
func (s *Summary) settle(x []float64, y float64) {
	for j, roundoff := range s.Roundoff[:len(x)+1] {
		if roundoff != 0 {
			continue
		}
		value := y
		if j < len(x) {
			value = x[j]
		}
		if d := value - s.Origin.Hi[j]; s.BlockRoundoff[j] == 0 && s.Fading.negligible(j, d*d) {
			s.Origin.Hi[j] = value
		}
	}
}

// makeConstant gives column j of [x y] one value in every row.
func (s *Summary) makeConstant(j int, value float64) {
	s.Origin.Hi[j], s.Roundoff[j], s.BlockRoundoff[j], s.DeferredRoundoff[j] = value, 0, 0, 0
	s.Sums.Row(j).Clear() // below the diagonal too, or what lies there would fade into slow subnormals
	for i := range s.Sums.Rows {
		s.Sums.Set(i, j, dd.Float{})
	}
}
