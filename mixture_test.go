package blr

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/oracle"
)

// mixture is a random problem with some of the hazards that real data bring.
type mixture struct {
	oracle.Problem
	rng     *rand.Rand
	n, p    int
	cov     Covariance
	hazards []string
	family
}

// family says what a mixture has besides its hazards.
type family struct{ blocks, sparse, correlated bool }

// matrix returns rows as the library is to be given them. Sparse ones are followed by empty rows,
// so that even a few count as mostly zeros.
func (f family) matrix(rows []vec) mat.Matrix {
	if !f.sparse {
		return rowsOf(rows...)
	}
	s := compress(rowsOf(rows...))
	for range 15 * len(rows) {
		must(0, s.AppendRow(nil, nil))
	}
	return s
}

// data returns the first n rows, with no weight on any that matrix adds.
func (m *mixture) data(n int) (x mat.Matrix, y, weights vec) {
	if !m.sparse && m.Weights == nil {
		return m.matrix(m.X[:n]), m.Y[:n], nil
	}
	x = m.matrix(m.X[:n])
	rows, _ := x.Dims()
	return x, slices.Concat(m.Y[:n], make(vec, rows-n)), slices.Concat(fill(n, m.weight), make(vec, rows-n))
}

func (m *mixture) String() string { return fmt.Sprintf("%d × %d %v", m.n, m.p, m.hazards) }

func (m *mixture) model() Model {
	corr := Serial(m.Phi)
	if m.NoiseCorr != nil {
		corr = Correlated(mat.NewSymDense(m.n, slices.Concat(m.NoiseCorr...)))
	}
	return Model{
		NoiseCorr: corr, PriorMean: m.PriorMean, PriorCov: m.cov, Intercept: m.Intercept,
		NoiseVar: m.NoiseVar, UnknownNoise: m.UnknownNoise, NoiseDF: m.NoiseDF,
	}
}

// power returns ten to a power between lo and hi.
func (m *mixture) power(lo, hi float64) float64 { return math.Pow(10, lo+(hi-lo)*m.rng.Float64()) }

// maybe applies a hazard one time in odds.
func (m *mixture) maybe(odds int, name string, apply func()) {
	if m.rng.IntN(odds) == 0 {
		m.hazards = append(m.hazards, name)
		apply()
	}
}

func (m *mixture) eachRow(change func(i int, row vec)) {
	for i, row := range m.X {
		change(i, row)
	}
}

func newMixture(seed, mostRows, mostFeatures int, f family) *mixture {
	rng := seeded(seed)
	m := &mixture{rng: rng, n: 1 + rng.IntN(mostRows), p: 1 + rng.IntN(mostFeatures), family: f}
	const unseen = 2
	for range m.n + unseen {
		m.X = append(m.X, gaussians(rng, m.p))
	}
	if m.spoilFeatures(); f.sparse {
		m.thin()
	}
	m.X, m.XTest = m.X[:m.n], slices.Concat(m.X[:min(2, m.n)], m.X[m.n:])
	m.NoiseVar = 0.25
	m.maybe(2, "intercept", func() { m.Intercept = true })
	m.maybe(5, "tiny noise", func() { m.NoiseVar = m.power(-12, -2) })
	m.maybe(5, "weights", func() { m.Weights = fill(m.n, func(int) float64 { return m.power(-3, 3) }) })
	m.maybe(6, "heavy rows", func() {
		m.Weights = positives(rng, m.n)
		for range 3 {
			m.Weights[rng.IntN(m.n)] = m.power(4, 12)
		}
	})
	m.drawResponse()
	if m.choosePrior(); f.blocks {
		m.divide()
	}
	if f.correlated {
		m.correlate()
	}
	m.maybe(4, "unknown noise", func() { m.UnknownNoise, m.NoiseDF = true, float64(3*rng.IntN(2)) })
	return m
}

func (m *mixture) spoilFeatures() {
	rng, p := m.rng, m.p
	a, b := rng.IntN(p), rng.IntN(p)
	m.maybe(8, "correlated", func() {
		share := m.power(0, 4)
		m.eachRow(func(_ int, row vec) { floats.AddConst(share*rng.NormFloat64(), row) })
	})
	m.maybe(8, "powers", func() {
		degree, start := min(p, 2+rng.IntN(9)), float64(rng.IntN(2))
		m.eachRow(func(_ int, row vec) {
			t := start + 3*rng.Float64()
			copy(row, fill(degree, func(j int) float64 { return math.Pow(t, float64(j)) }))
		})
	})
	m.maybe(8, "indicators", func() {
		levels := min(p, 2+rng.IntN(4))
		m.eachRow(func(i int, row vec) { clear(row[p-levels:]); row[p-1-i%levels] = 1 })
	})
	m.maybe(8, "timestamps", func() {
		span := m.power(1, 7)
		m.eachRow(func(_ int, row vec) { row[a] = math.Round(1.7e9 + span*rng.Float64()) })
	})
	m.maybe(10, "ones", func() { m.eachRow(func(_ int, row vec) { row[b] = 1 }) })
	m.maybe(8, "repeated column", func() { m.eachRow(func(_ int, row vec) { row[b] = row[a] }) })
	m.maybe(8, "near-collinear", func() {
		gap := m.power(-9, -1)
		m.eachRow(func(_ int, row vec) { row[b] = row[a] + gap*rng.NormFloat64() })
	})
	m.maybe(8, "scaled columns", func() {
		scales := fill(p, func(int) float64 { return m.power(-5, 5) })
		m.eachRow(func(_ int, row vec) { floats.Mul(row, scales) })
	})
	m.maybe(10, "outlying row", func() { floats.Scale(m.power(1, 5), m.X[rng.IntN(min(2, m.n))]) })
	m.maybe(8, "repeated rows", func() {
		distinct := 1 + rng.IntN(m.n)
		m.eachRow(func(i int, row vec) {
			if i < m.n {
				copy(row, m.X[i%distinct])
			}
		})
	})
}

func (m *mixture) drawResponse() {
	theta, level, sd := gaussians(m.rng, m.p), 0.0, math.Sqrt(m.NoiseVar)
	for j := range theta {
		theta[j] /= max(1, math.Abs(m.XTest[len(m.XTest)-1][j]))
	}
	m.maybe(8, "large response", func() { level = m.power(3, 9) })
	m.maybe(12, "no signal", func() { clear(theta) })
	m.maybe(12, "wrong noise", func() { sd *= m.power(-3, 3) })
	m.Y = fill(m.n, func(i int) float64 {
		if m.Weights != nil {
			return level + floats.Dot(m.X[i], theta) + sd/math.Sqrt(m.Weights[i])*m.rng.NormFloat64()
		}
		return level + floats.Dot(m.X[i], theta) + sd*m.rng.NormFloat64()
	})
}

func (m *mixture) choosePrior() {
	rng, p, scale := m.rng, m.p, 1.0
	m.maybe(3, "vague", func() { scale = m.power(2, 12) })
	m.maybe(15, "tight", func() { scale = m.power(-12, -2) })
	m.maybe(8, "prior mean", func() {
		m.PriorMean = gaussians(rng, p)
		floats.Scale(m.power(0, 8), m.PriorMean)
	})
	sigma := mat.NewSymDense(p, nil)
	diagonal := func(variances vec) {
		sigma.Zero()
		for j, v := range variances {
			sigma.SetSym(j, j, v)
		}
		m.cov = Diagonal(variances)
	}
	full := func(s *mat.SymDense) { sigma.ScaleSym(scale, s); m.cov = Full(sigma) }
	diagonal(slices.Repeat(vec{scale}, p))
	m.cov = Isotropic(scale)
	kinds := []struct {
		name  string
		apply func()
	}{
		{"uneven prior", func() { diagonal(fill(p, func(int) float64 { return m.power(-4, 8) })) }},
		{"pinned", func() { diagonal(fill(p, func(int) float64 { return scale * float64(rng.IntN(3)) })) }},
		{"dense prior", func() { full(positiveDefinite(rng, p)) }},
		{"precision", func() {
			sigma.ScaleSym(1/scale, positiveDefinite(rng, p))
			m.cov, m.IsPrecision = FromPrecision(sigma), true
		}},
		{"singular prior", func() {
			var s mat.SymDense
			rank := 1 + rng.IntN(p)
			s.SymOuterK(1, mat.NewDense(p, rank, fill(p*rank, func(int) float64 { return float64(rng.IntN(19) - 9) })))
			scale = math.Exp2(math.Round(math.Log2(scale))) // keeps it exactly singular
			full(&s)
		}},
		{"smooth prior", func() {
			if len(m.hazards) > 2 {
				return // with more, its last bits nearly always decide the answer
			}
			s, width := mat.NewSymDense(p, nil), 1+float64(p)*rng.Float64()/3
			for i := range p {
				for j := range p {
					s.SetSym(i, j, math.Exp(-math.Pow(float64(i-j)/width, 2)/2))
				}
			}
			full(s)
		}},
		{"flat", func() {
			if m.n > p+2 {
				sigma, m.cov = nil, Flat()
			}
		}},
	}
	if k := rng.IntN(2 * len(kinds)); k < len(kinds) {
		m.maybe(1, kinds[k].name, kinds[k].apply)
	}
	for i := 0; sigma != nil && i < p; i++ {
		m.PriorCov = append(m.PriorCov, mat.Row(nil, i, sigma))
	}
}

// thin gives the columns a sparse pattern, but for a few that stay as they are.
func (m *mixture) thin() {
	rng, first := m.rng, m.rng.IntN(min(m.p, 4))
	width := m.p - first
	cut := 1 + rng.IntN(width)
	patterns := map[string]func(i, j int) bool{
		"scattered": func(int, int) bool { return rng.IntN(5) == 0 },
		"banded":    func(i, j int) bool { return j == i%width || j == i%width+1 },
		"crossed":   func(i, j int) bool { return j == i%cut || j >= cut && j-cut == (i*7/3)%(width-cut) },
		"nested":    func(i, j int) bool { return j == i%cut || j >= cut && j-cut == i%cut/3%(width-cut) },
	}
	name, ones := slices.Sorted(maps.Keys(patterns))[rng.IntN(len(patterns))], rng.IntN(2) == 0
	m.maybe(1, name, func() {
		m.eachRow(func(i int, row vec) {
			for j := range width {
				if !patterns[name](i, j) {
					row[first+j] = 0
				} else if ones {
					row[first+j] = 1
				}
			}
		})
	})
}

// divide replaces the prior by blocks of every kind, one of which may be flat.
func (m *mixture) divide() {
	var blocks []Block
	sigma, flatLeft := make([]vec, 0, m.p), m.n-3
	for from := 0; from < m.p; {
		part := *m
		part.p, part.PriorCov, part.IsPrecision = 1+m.rng.IntN(m.p-from), nil, false
		for part.choosePrior(); part.IsPrecision || part.PriorCov == nil; part.choosePrior() {
			part.PriorCov, part.IsPrecision = nil, false
		}
		block := Block{Columns: part.p, Cov: part.cov}
		if m.rng.IntN(2) == 0 && part.p <= flatLeft {
			block.Cov, flatLeft = Flat(), flatLeft-part.p
			for j := range part.p {
				clear(part.PriorCov[j])
				m.Flat = append(m.Flat, from+j)
			}
		}
		for _, row := range part.PriorCov {
			sigma = append(sigma, slices.Concat(make(vec, from), row, make(vec, m.p-from-part.p)))
		}
		blocks, from = append(blocks, block), from+part.p
	}
	m.cov, m.PriorCov, m.IsPrecision = Blocks(blocks...), sigma, false
	m.hazards = append(m.hazards, fmt.Sprint(len(blocks), " blocks, flat ", m.Flat))
}

// correlate gives the noise a correlation of up to 0.999999 in size, and the series some gaps.
func (m *mixture) correlate() {
	m.Phi = math.Copysign(1-m.power(-6, 0), m.rng.Float64()-0.25)
	m.maybe(6, "a gain of zero", func() {
		m.Phi, m.Weights = 0.5, fill(m.n, func(i int) float64 { return float64(1 + 3*(i%2)) })
	})
	m.maybe(4, "gaps", func() {
		m.Weights = fill(m.n, func(i int) float64 { return m.weight(i) * float64(min(1, (i+1)%(3+m.n%3))) })
	})
	m.hazards = append(m.hazards, fmt.Sprint("φ = ", m.Phi))
	if !m.sparse {
		m.maybe(3, "any correlation", func() {
			r, shared := positiveDefinite(m.rng, m.n), math.Abs(m.Phi)
			m.Phi, m.NoiseCorr = 0, make([]vec, m.n)
			for i := range m.NoiseCorr {
				m.NoiseCorr[i] = fill(m.n, func(j int) float64 { return shared + (1-shared)*r.At(i, j) })
			}
		})
	}
}
