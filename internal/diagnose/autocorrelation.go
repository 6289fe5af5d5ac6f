package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// Autocorrelation returns the two-sided p-value for correlation between neighbouring residuals.
//
// Under the model the residuals r = √w·(y − ŷ) have covariance σ²(I − H), for the hat matrix H. So
// Σ rᵢrⱼ/σ² over neighbours has the mean −Σ Hᵢⱼ, and a variance of at most about Σ (1 − Hᵢᵢ)(1 − Hⱼⱼ).
// The mean matters when rows are sorted by a group that the model has.
func (c *Check) Autocorrelation() float64 {
	var all pairSums
	parallel.Reduce(len(c.Leverage), rowsPerTask, 256*float64(len(c.Leverage)), parallel.Linger, c.sumPairs, func(part pairSums) {
		all = pairSums{all.products + part.products, all.squares + part.squares, all.df + part.df, all.variance + part.variance, all.bound + part.bound, all.boundSquares + part.boundSquares}
	})
	if c.result.Exact || !(all.squares > 0 && all.variance > 0) {
		return 1
	}
	z := (all.products/all.squares*all.df + c.sumNeighbours(&all)) / math.Sqrt(all.variance)
	if math.IsNaN(z) {
		return 1
	}
	return 2 * student.New(0).Tail(math.Abs(z))
}

// pairSums are Σ rᵢrⱼ, Σ r², Σ (1 − Hᵢᵢ), Σ (1 − Hᵢᵢ)(1 − Hⱼⱼ), and the sums of the bounds
// on |Hᵢⱼ| and of their squares.
type pairSums struct{ products, squares, df, variance, bound, boundSquares float64 }

// sumPairs sums over the rows [from, to), each with the row before it.
func (c *Check) sumPairs(from, to int) (s pairSums) {
	residual := func(i int) float64 {
		if c.rows.Weights == nil {
			return c.weightedResiduals[i]
		}
		return c.weightedResiduals[i] / math.Copysign(math.Sqrt(c.rows.Weights[i]), c.rows.Gain(i))
	}
	last, before := -1, 0.0
	for i := from; i < to; i++ {
		if c.rows.Weight(i) == 0 {
			continue
		}
		if last < 0 {
			if last = c.rowBefore(i); last >= 0 {
				before = residual(last)
			}
		}
		r, h := residual(i), c.Leverage[i]
		if s.squares, s.df = s.squares+r*r, s.df+1-h; last >= 0 {
			both := mostElement(h, c.Leverage[last])
			s.products, s.variance = s.products+r*before, s.variance+(1-h)*(1-c.Leverage[last])
			s.bound, s.boundSquares = s.bound+math.Sqrt(both), s.boundSquares+both
		}
		last, before = i, r
	}
	return s
}

// rowBefore returns the last row of positive weight before row i, or −1.
func (c *Check) rowBefore(i int) int {
	for i--; i >= 0 && c.rows.Weight(i) == 0; {
		i--
	}
	return i
}

// sign returns what turns an element of the hat matrix of innovations into that of whitened rows.
func (c *Check) sign(i, j int) float64 { return math.Copysign(1, c.rows.Gain(i)*c.rows.Gain(j)) }

// findNeighbours records Hᵢⱼ = −Pᵢⱼ/√(wᵢwⱼ) for each row and the one before it.
func (c *Check) findNeighbours(p *fit.Residuals) {
	a, n := linalg.Float64.Borrow(), len(p.Order)
	defer a.Release()
	columns, places := a.Transposed(p.Half.In(a)), linalg.Sequence(0, n)
	slices.SortFunc(places, func(k, l int32) int { return int(p.Order[k] - p.Order[l]) })
	c.neighbours = make([]float64, n)
	for m := 1; m < n; m++ {
		k, l := int(places[m-1]), int(places[m])
		i, j := int(p.Order[k]), int(p.Order[l])
		element := c.result.Ridge.Hi * columns.Row(k).Dot(columns.Row(l)).Hi
		c.neighbours[m] = -c.sign(i, j) * element / math.Sqrt(c.rows.Weight(i)) / math.Sqrt(c.rows.Weight(j))
	}
}

// mostElement bounds the square of Hᵢⱼ, since H and I − H are both semidefinite.
func mostElement(hi, hj float64) float64 { return max(0, min(hi*hj, (1-hi)*(1-hj))) }

// sumNeighbours returns Σ Hᵢⱼ to within a fraction of the statistic's sd. A sample of pairs shows what
// share of their bounds the terms are, and a first small one how many that takes.
func (c *Check) sumNeighbours(all *pairSums) (sum float64) {
	const allowed, leastPilot, mostPilot = 0.25, 24, 96 // the first is of an sd
	pilot := min(mostPilot, max(leastPilot, float64(c.rows.Count)/4))
	for _, h := range c.neighbours {
		sum += h
	}
	if c.neighbours != nil || all.bound <= allowed*math.Sqrt(all.variance)/2 {
		return sum
	}
	enough := float64(c.rows.Count) * all.boundSquares / all.variance / (allowed * allowed) // if every term were at its bound
	share, scatter := c.sampleNeighbours(min(enough, pilot))
	if enough*scatter > pilot {
		share, _ = c.sampleNeighbours(enough * scatter)
	}
	return share * all.bound
}

// sampleNeighbours returns the share of their bounds that about so many terms add up to, and the
// mean square of what that leaves, over that of the bounds.
func (c *Check) sampleNeighbours(wanted float64) (share, scatter float64) {
	n := c.rows.X.Rows
	size := int(min(float64(n-1), math.Ceil(wanted)))
	pairs := make([][2]int, 0, size)
	for k := range size {
		j := k + 1
		if size < n-1 {
			j = 1 + data.Sampled(k, n-1)
		}
		if c.rows.Weight(j) == 0 {
			continue
		}
		if i := c.rowBefore(j); i >= 0 {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	if len(pairs) == 0 {
		return 0, 1
	}
	// The variance v of the prediction between two rows gives (√wᵢ + √wⱼ)²·v = Hᵢᵢ + Hⱼⱼ + 2Hᵢⱼ.
	roots := func(k int) (float64, float64) {
		return math.Sqrt(c.rows.Weight(pairs[k][0])), math.Sqrt(c.rows.Weight(pairs[k][1]))
	}
	a := linalg.Float64.Borrow()
	defer a.Release()
	between := c.rows.X.Blend(a, len(pairs), func(k int) (int, int, float64) {
		first, second := roots(k)
		return pairs[k][0], pairs[k][1], first / (first + second)
	})
	variances := a.Floats(len(pairs))
	c.result.EachBatch(&between, true, func(first int, _, batch linalg.Vector) { copy(variances[first:], batch.Hi) })
	elements, bounds := variances, a.Floats(len(pairs))
	for k, pair := range pairs {
		first, second := roots(k)
		hi, hj := c.Leverage[pair[0]], c.Leverage[pair[1]]
		element := ((first+second)*variances[k]*(first+second) - hi - hj) / 2
		bounds[k] = math.Sqrt(mostElement(hi, hj))
		elements[k] = c.sign(pair[0], pair[1]) * max(-bounds[k], min(bounds[k], element))
	}
	share = accuracy.Ratio(floats.Sum(elements), floats.Sum(bounds))
	floats.AddScaled(elements, -share, bounds)
	return share, accuracy.Ratio(floats.Dot(elements, elements), floats.Dot(bounds, bounds))
}
