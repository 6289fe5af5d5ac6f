package diagnose

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/student"
)

// Autocorrelation returns the two-sided p-value for correlation between neighbouring residuals.
//
// Under the model the residuals r = √w·(y − ŷ) have covariance σ²(I − H), for the hat matrix H. So
// Σ rᵢrⱼ/σ² over neighbours has the mean −Σ Hᵢⱼ, and a variance of at most about Σ (1 − Hᵢᵢ)(1 − Hⱼⱼ).
// The mean matters when rows are sorted by a group that the model has.
func (c *Check) Autocorrelation() float64 {
	var products, squares, residualDF, variance, bound, boundSquares, before float64
	last := -1
	for i, weighted := range c.weightedResiduals {
		w, h := c.rows.Weight(i), c.Leverage[i]
		if w == 0 {
			continue
		}
		r := math.Copysign(1/math.Sqrt(w), c.rows.Gain(i)) * weighted
		if squares, residualDF = squares+r*r, residualDF+1-h; last >= 0 {
			both := h * c.Leverage[last]
			products, variance = products+r*before, variance+(1-h)*(1-c.Leverage[last])
			bound, boundSquares = bound+math.Sqrt(both), boundSquares+both
		}
		last, before = i, r
	}
	if c.result.Exact || !(squares > 0 && variance > 0) {
		return 1
	}
	z := (products/squares*residualDF + c.sumNeighbours(bound, boundSquares, variance)) / math.Sqrt(variance)
	if math.IsNaN(z) {
		return 1
	}
	return 2 * student.New(0).Tail(math.Abs(z))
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

// sumNeighbours returns Σ Hᵢⱼ to within a fraction of the statistic's sd. Each term is at most
// √(HᵢᵢHⱼⱼ), whose sum and sum of squares are given, and a sample of pairs shows what share of that it is.
func (c *Check) sumNeighbours(bound, boundSquares, variance float64) (sum float64) {
	const allowed, goldenRatio = 0.25, 0.6180339887498949 // of an sd; the ratio spreads the sample past any period
	for _, h := range c.neighbours {
		sum += h
	}
	if c.neighbours != nil || bound <= allowed*math.Sqrt(variance)/2 {
		return sum
	}
	n := c.rows.X.Rows
	size := int(min(float64(n-1), math.Ceil(float64(c.rows.Count)*boundSquares/variance/(allowed*allowed))))
	var pairs [][2]int
	for k := range size {
		j := k + 1
		if size < n-1 {
			j = 1 + int(math.Mod(goldenRatio*float64(k), 1)*float64(n-1))
		}
		i := j - 1
		for c.rows.Weight(j) > 0 && i > 0 && c.rows.Weight(i) == 0 {
			i--
		}
		if c.rows.Weight(i) > 0 && c.rows.Weight(j) > 0 {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	if pairs == nil {
		return 0
	}
	// The variance v of the prediction between two rows gives (√wᵢ + √wⱼ)²·v = Hᵢᵢ + Hⱼⱼ + 2Hᵢⱼ.
	roots := func(k int) (float64, float64) {
		return math.Sqrt(c.rows.Weight(pairs[k][0])), math.Sqrt(c.rows.Weight(pairs[k][1]))
	}
	between := c.rows.X.Blend(len(pairs), func(k int) (int, int, float64) {
		first, second := roots(k)
		return pairs[k][0], pairs[k][1], first / (first + second)
	})
	variances, sampled := make([]float64, len(pairs)), 0.0
	c.result.EachBatch(&between, true, func(first int, _, batch linalg.Vector) { copy(variances[first:], batch.Hi) })
	for k, pair := range pairs {
		first, second := roots(k)
		hi, hj := c.Leverage[pair[0]], c.Leverage[pair[1]]
		most := math.Sqrt(hi * hj)
		element := ((first+second)*variances[k]*(first+second) - hi - hj) / 2
		sum, sampled = sum+c.sign(pair[0], pair[1])*max(-most, min(most, element)), sampled+most
	}
	if sampled == 0 {
		return 0
	}
	return sum / sampled * bound
}
