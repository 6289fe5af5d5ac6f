// Package oracle solves a regression in 200-digit arithmetic, taking its float64 inputs as exact.
// It is for tests, and shares neither code nor formulas with the library: with G = XᵀWX/σ² it takes
//
//	C = (I + ΣG)⁻¹Σ
//
// by Gauss-Jordan elimination, which needs neither an inverse nor a root of Σ. For a flat
// coefficient, I has a zero and Σ a one. With correlated noise, W is a full matrix.
package oracle

import (
	"math"
	"math/big"
	"slices"
)

// Problem is a model and its data.
type Problem struct {
	X, XTest     [][]float64
	Y, Weights   []float64
	PriorMean    []float64
	PriorCov     [][]float64 // nil for a flat prior
	IsPrecision  bool        // PriorCov holds the inverse
	Flat         []int       // the columns that are flat although PriorCov is not nil
	Phi          float64     // of serial noise
	NoiseCorr    [][]float64 // of any other
	NoiseVar     float64
	NoiseDF      float64
	UnknownNoise bool
	Intercept    bool
}

// Answer is the posterior, rounded once. Covariances are scale matrices if the noise is unknown.
type Answer struct {
	Mean, PredMean         []float64 // any intercept is last
	Cov, PredCov           [][]float64
	Noise, DF, LogEvidence float64
}

const precision = 700

type (
	number = *big.Float
	vector = []number
	matrix = [][]number
)

func of(x float64) number    { return new(big.Float).SetPrec(precision).SetFloat64(x) }
func add(a, b number) number { return new(big.Float).Add(a, b) }
func sub(a, b number) number { return new(big.Float).Sub(a, b) }
func mul(a, b number) number { return new(big.Float).Mul(a, b) }
func div(a, b number) number { return new(big.Float).Quo(a, b) }

func round(a number) float64 {
	x, _ := a.Float64()
	return x
}

func log(a number) float64 {
	var mantissa big.Float
	exponent := a.MantExp(&mantissa)
	return math.Log(math.Abs(round(&mantissa))) + float64(exponent)*math.Ln2
}

func build[T any](n int, at func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = at(i)
	}
	return out
}

func table[T any](rows, cols int, at func(i, j int) T) [][]T {
	return build(rows, func(i int) []T { return build(cols, func(j int) T { return at(i, j) }) })
}

func dot(a, b vector) number {
	sum, term := of(0), of(0)
	for i := range a {
		sum.Add(sum, term.Mul(a[i], b[i]))
	}
	return sum
}

func times(m matrix, v vector) vector {
	return build(len(m), func(i int) number { return dot(m[i], v) })
}

func identity(n int) matrix {
	m := table(n, n, func(int, int) number { return of(0) })
	for i := range m {
		m[i][i] = of(1)
	}
	return m
}

// eliminate returns a⁻¹b and log |det a|, or nil if a is singular.
func eliminate(a, b matrix) (matrix, float64) {
	n, logDet, term := len(a), 0.0, of(0)
	t := build(n, func(i int) vector {
		row := slices.Concat(a[i], b[i])
		return build(len(row), func(j int) number { return new(big.Float).Copy(row[j]) })
	})
	for k := range n {
		for i := k + 1; i < n; i++ {
			if new(big.Float).Abs(t[i][k]).Cmp(new(big.Float).Abs(t[k][k])) > 0 {
				t[i], t[k] = t[k], t[i]
			}
		}
		pivot := new(big.Float).Copy(t[k][k])
		if pivot.Sign() == 0 || log(pivot) < max(log(a[k][k]), 0)-precision/3 {
			return nil, 0
		}
		logDet += log(pivot)
		for _, x := range t[k][k:] {
			x.Quo(x, pivot)
		}
		for i, row := range t {
			factor := new(big.Float).Copy(row[k])
			for j := k; j < len(row) && i != k; j++ {
				row[j].Sub(row[j], term.Mul(factor, t[k][j]))
			}
		}
	}
	return build(n, func(i int) vector { return t[i][n:] }), logDet
}

// precision returns the product with W, the number of rows that it keeps, and −log det W over those.
func (p Problem) precision() (weigh func(vector) vector, count, logDet float64) {
	var kept []int
	var roots vector
	for i := range p.Y {
		w := 1.0
		if p.Weights != nil {
			w = p.Weights[i]
		}
		if w > 0 {
			kept, roots, logDet = append(kept, i), append(roots, new(big.Float).Sqrt(of(w))), logDet-math.Log(w)
		}
	}
	var inverse matrix
	if p.Phi != 0 || p.NoiseCorr != nil {
		powers := vector{of(1)}
		for i := range p.Y {
			powers = append(powers, mul(powers[i], of(p.Phi)))
		}
		var det float64
		inverse, det = eliminate(table(len(kept), len(kept), func(k, l int) number {
			if p.NoiseCorr != nil {
				return of(p.NoiseCorr[kept[k]][kept[l]])
			}
			return powers[max(kept[k]-kept[l], kept[l]-kept[k])]
		}), identity(len(kept)))
		logDet += det
	}
	return func(v vector) vector {
		out, scaled := build(len(v), func(int) number { return of(0) }), build(len(kept), func(k int) number { return mul(roots[k], v[kept[k]]) })
		if inverse != nil {
			scaled = times(inverse, scaled)
		}
		for k, i := range kept {
			out[i] = mul(roots[k], scaled[k])
		}
		return out
	}, float64(len(kept)), logDet
}

// Solve returns the posterior, or nil if it is improper.
func (p Problem) Solve() *Answer {
	n, k, unit := len(p.Y), len(p.X[0]), p.NoiseVar
	if unit == 0 {
		unit = 1
	}
	weigh, free, logDet := p.precision()
	w := weigh(build(n, func(int) number { return of(1) }))
	weight := dot(w, build(n, func(int) number { return of(1) }))
	columns := table(k+1, n, func(j, i int) number { return of(append(slices.Clip(p.X[i]), p.Y[i])[j]) })
	means, level := build(k+1, func(int) number { return of(0) }), of(0)
	if p.Intercept {
		if free--; free < 0 {
			return nil
		}
		level, logDet = div(of(1), weight), logDet+log(weight)
		for j, column := range columns {
			means[j] = div(dot(w, column), weight)
			columns[j] = build(n, func(i int) number { return sub(column[i], means[j]) })
		}
	}
	mu := build(k, func(int) number { return of(0) })
	for j, m := range p.PriorMean {
		mu[j] = of(m)
		columns[k] = build(n, func(i int) number { return sub(columns[k][i], mul(mu[j], columns[j][i])) })
	}
	weighted := build(k+1, func(j int) vector { return weigh(columns[j]) })
	gram := table(k, k, func(i, j int) number { return dot(weighted[i], columns[j]) })

	// From here on, covariances are at unit noise.
	left, right := gram, identity(k)
	if p.PriorCov == nil {
		free -= float64(k)
	} else {
		sigma := table(k, k, func(i, j int) number { return of(p.PriorCov[i][j]) })
		if p.IsPrecision {
			sigma, _ = eliminate(sigma, identity(k))
		}
		sigma = table(k, k, func(i, j int) number { return div(sigma[i][j], of(unit)) })
		for _, j := range p.Flat {
			free, sigma[j][j], right[j][j] = free-1, of(1), of(0)
		}
		left = table(k, k, func(i, j int) number { return add(right[i][j], dot(sigma[i], gram[j])) })
		right = sigma
	}
	cov, det := eliminate(left, right)
	if cov == nil || p.UnknownNoise && p.NoiseDF+free <= 0 {
		return nil
	}
	for j := range p.PriorCov {
		for i := 0; i < k && p.PriorCov[j][j] == 0 && !slices.Contains(p.Flat, j); i++ {
			cov[i][j], cov[j][i] = of(0), of(0) // pivoting leaves roundoff where the answer is exactly zero
		}
	}
	b := times(weighted[:k], columns[k])
	shift := times(cov, b)
	theta := build(k, func(j int) number { return add(mu[j], shift[j]) })

	a := p.noise(round(sub(dot(weighted[k], columns[k]), dot(b, shift))), free)
	a.LogEvidence -= (logDet + det) / 2

	// A target is a combination of the coefficients, plus the mean response if it is levelled.
	describe := func(targets matrix, levelled int) (mean []float64, joint [][]float64) {
		applied := build(len(targets), func(i int) vector {
			return build(k, func(j int) number { return cleanDot(cov[j], targets[i]) })
		})
		mean = build(len(targets), func(i int) float64 {
			if i < levelled {
				return round(dot(targets[i], theta))
			}
			return round(add(means[k], cleanDot(targets[i], theta)))
		})
		return mean, table(len(targets), len(targets), func(i, j int) float64 {
			if min(i, j) < levelled {
				return a.Noise * round(dot(targets[i], applied[j]))
			}
			return a.Noise * round(add(level, cleanDot(targets[i], applied[j])))
		})
	}
	targets := identity(k)
	if p.Intercept {
		targets = append(targets, build(k, func(j int) number { return sub(of(0), means[j]) }))
	}
	a.Mean, a.Cov = describe(targets, k)
	a.PredMean, a.PredCov = describe(table(len(p.XTest), k, func(i, j int) number { return sub(of(p.XTest[i][j]), means[j]) }), 0)
	return a
}

// cleanDot returns x·y, or zero if that is only the 200-digit rounding of its terms, as it is along a
// null direction of the prior.
func cleanDot(x, y vector) number {
	sum := dot(x, y)
	for j := 0; j < len(x) && math.Abs(round(sum)) < 1e-100; j++ {
		if math.Abs(round(sum)) < 1e-180*math.Abs(round(x[j])*round(y[j])) {
			return of(0)
		}
	}
	return sum
}

// noise returns the noise's posterior, and its part of the evidence.
func (p Problem) noise(penalty, free float64) *Answer {
	lgamma := func(x float64) float64 {
		y, _ := math.Lgamma(x)
		return y
	}
	a := &Answer{Noise: p.NoiseVar, LogEvidence: -free / 2 * math.Log(2*math.Pi)}
	if !p.UnknownNoise {
		a.LogEvidence -= (free*math.Log(p.NoiseVar) + penalty/p.NoiseVar) / 2
		return a
	}
	guess := p.NoiseDF * p.NoiseVar
	a.DF = p.NoiseDF + free
	a.Noise = (guess + penalty) / a.DF
	a.LogEvidence += lgamma(a.DF/2) - a.DF/2*math.Log((guess+penalty)/2)
	if p.NoiseDF > 0 {
		a.LogEvidence += p.NoiseDF/2*math.Log(guess/2) - lgamma(p.NoiseDF/2)
	}
	return a
}
