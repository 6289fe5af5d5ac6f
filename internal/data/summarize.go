package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Summarize returns double-double moments of the rows. If quick, it tries float64 first.
func (r *Rows) Summarize(quick bool) (*Moments, error) {
	p := r.X.Cols
	if quick && r.Count > p+1 {
		m, err := r.Moments(linalg.Float64, true)
		if err != nil {
			return nil, err
		}
		if coarse, ok := m.coarse(); ok {
			m.Origin, m.Sums = precise.Copy(m.Origin), precise.CloneUpper(m.Sums)
			m.Dust, m.Coarse, m.Latent = make([]float64, p+2), coarse, m.Dust
			m.Checksums = r.checksums(false)
			return m, nil
		}
	}
	m, err := r.Moments(precise, true)
	if err != nil {
		return nil, err
	}
	m.Coarse, m.Latent, m.Checksums = make([]float64, p+1), make([]float64, p+2), r.checksums(true)
	return m, nil
}

// coarse returns the dust of float64 moments about their mean. It reports whether that is small
// enough for any model: whether least squares on these rows alone would keep its digits.
func (m *Moments) coarse() ([]float64, bool) {
	a := linalg.Float64.Borrow()
	defer a.Release()
	s := m.Scatter(a, true)
	for j, dust := range s.Dust {
		if dust == 0 {
			s.Set(j, j, dd.Of(1)) // a constant column is exact
		}
	}
	factor, all := accuracy.Factorize(a, s.Matrix, s.Dust)
	if !(all.Amplified <= accuracy.Tolerance/5) {
		return nil, false
	}
	features := accuracy.Assess(a, factor.Part(0, m.Features()), s.Dust)
	return slices.Clone(s.Dust), math.Sqrt(features.Amplified*all.Amplified*m.Count) <= accuracy.Tolerance/2
}
