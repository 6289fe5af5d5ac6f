package terms

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

// search looks for a pair of columns whose product would explain a fit's residuals.
//
// A pair would add features z that are orthogonal, one for each cell of its levels. With r the
// residuals, s = Σwzr/σ² and q = Σwz²/σ², a prior variance v raises the log evidence by about
//
//	½ Σ (v·s²/(1 + v·q) − log(1 + v·q))
//
// This leaves out what the fit already explains of z, so it errs low.
type search struct {
	*sample
	// A number, or a column of two levels, is a scalar: its values are standardized, and zero if missing.
	scalars, factors []searched
	taken            map[string]bool
}

type searched struct {
	name   string
	values []float64 // of a scalar
	codes  []int32   // unless it is a number
	levels int
}

// leastGainPerRow is the gain from explaining 1% of the noise variance. On a large table nearly
// every pair is significant, and few matter.
const leastGainPerRow = 0.01 / 2

func (s *sample) newSearch(mainEffects []Term) (*search, error) {
	search := &search{sample: s, taken: map[string]bool{}}
	for _, t := range mainEffects {
		c, err := s.frame.Column(t.Columns[0])
		if err != nil {
			return nil, err
		}
		column := searched{name: c.Name}
		value := func(row int) float64 { return c.Values[row] }
		if c.Kind.HasLevels() {
			column.codes, column.levels = c.Factor().Codes, c.Factor().Len()
			value = func(row int) float64 { return float64(column.codes[row]) }
		}
		if t.Kind == group {
			search.factors = append(search.factors, column)
		} else {
			column.values = s.standardize(value)
			search.scalars = append(search.scalars, column)
		}
	}
	return search, nil
}

// standardize centres a column and scales it to a length of one, in the fitted rows that have it.
func (s *sample) standardize(value func(row int) float64) []float64 {
	values := make([]float64, len(s.y))
	var sum, count float64
	for row := range values {
		if values[row] = value(row); s.skips(row) {
			values[row] = math.NaN()
		}
		if !math.IsNaN(values[row]) {
			sum, count = sum+values[row], count+1
		}
	}
	for row, v := range values {
		if values[row] = v - sum/count; math.IsNaN(v) {
			values[row] = 0
		}
	}
	if length := floats.Norm(values, 2); length > 0 {
		floats.Scale(1/length, values)
	}
	return values
}

// next returns the interaction with the most gain, if that repays the search. It takes the fit's
// means, which it destroys, and its noise variance.
func (s *search) next(means []float64, noise float64) (best Term, ok bool) {
	precisions, weightedResiduals := make([]float64, len(means)), means // w/σ² and w·r/σ²
	for row, mean := range means {
		if precisions[row] = 1 / noise; s.weights != nil {
			precisions[row] *= s.weights[row]
		}
		weightedResiduals[row] = precisions[row] * (s.y[row] - mean)
	}
	// Each column is paired with those before it, the scalars first.
	columns := append(s.scalars[:len(s.scalars):len(s.scalars)], s.factors...)
	gains := make([][]float64, len(columns))
	pairs := float64(len(columns) * (len(columns) - 1) / 2)
	parallel.For(len(columns), elementCost*pairs*float64(len(means)), func(i int) {
		if i < len(s.scalars) {
			gains[i] = scalarGains(columns[i], columns[:i], precisions, weightedResiduals)
			return
		}
		for _, other := range columns[:i] {
			gains[i] = append(gains[i], cellGain(columns[i], other, precisions, weightedResiduals))
		}
	})
	// As with a relevant feature, the price is the log of the number of candidates.
	highest := max(math.Log(1+pairs), leastGainPerRow*float64(s.used))
	for i := range gains {
		for j, gain := range gains[i] {
			if term := interactionOf(columns[j], columns[i]); gain > highest && !s.taken[term.key()] {
				best, highest, ok = term, gain, true
			}
		}
	}
	s.taken[best.key()] = true
	return best, ok
}

func interactionOf(a, b searched) Term {
	switch {
	case a.codes == nil:
		return Linear(a.name).By(b.name)
	case b.codes == nil:
		return Linear(b.name).By(a.name)
	}
	return Group(a.name, b.name)
}

// scalarGains returns the gain from the product of a scalar with each of the others.
func scalarGains(a searched, others []searched, precisions, weightedResiduals []float64) []float64 {
	const band = 1024 // rows, which stay in the first-level cache
	sums := make([]struct{ score, weighted, squares float64 }, len(others))
	var product, weighted [band]float64
	for from := 0; from < len(weightedResiduals); from += band {
		to := min(len(weightedResiduals), from+band)
		z, wz := product[:to-from], weighted[:to-from]
		for j, b := range others {
			kernel.MulAdd(z, 0, a.values[from:to], b.values[from:to])
			kernel.MulAdd(wz, 0, z, precisions[from:to])
			sums[j].score += kernel.Dot(z, weightedResiduals[from:to])
			sums[j].weighted += kernel.Dot(z, precisions[from:to])
			sums[j].squares += kernel.Dot(z, wz)
		}
	}
	gains, total := make([]float64, len(others)), floats.Sum(precisions)
	for j, s := range sums {
		gains[j] = gain([]float64{s.score}, []float64{s.squares - s.weighted*(s.weighted/total)})
	}
	return gains
}

// cellGain returns the gain from a slope for each level of a factor, or else from an effect for
// each pair of levels.
func cellGain(factor, other searched, precisions, weightedResiduals []float64) float64 {
	cells := factor.levels
	if other.values == nil {
		if float64(cells)*float64(other.levels) > float64(len(weightedResiduals)) {
			return 0 // cells of a row or two look like noise
		}
		cells *= other.levels
	}
	scores, informations := make([]float64, cells), make([]float64, cells)
	for row, code := range factor.codes {
		cell, z := int(code), 1.0
		if other.values != nil {
			z = other.values[row]
		} else {
			cell = cell*other.levels + int(other.codes[row])
		}
		scores[cell] += z * weightedResiduals[row]
		informations[cell] += z * z * precisions[row]
	}
	return gain(scores, informations)
}

// gain returns the most that some prior variance raises the log evidence.
func gain(scores, informations []float64) (best float64) {
	var total, count float64
	for _, q := range informations {
		if q > 0 {
			total, count = total+q, count+1
		}
	}
	// v·q runs from where the features barely move to where they are barely shrunk. The scan
	// stops at the first maximum.
	const leastSignal, mostSignal, step = 0.01, 1e6, 2
	last := math.Inf(-1)
	for signal := leastSignal; signal < mostSignal && total > 0; signal *= step {
		v, sum := signal*count/total, 0.0
		for k, q := range informations {
			if q > 0 {
				sum += (v*scores[k]*scores[k]/(1+v*q) - math.Log1p(v*q)) / 2
			}
		}
		if sum < last {
			break
		}
		best, last = max(best, sum), sum
	}
	return best
}
