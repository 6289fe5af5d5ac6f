package data

import "github.com/blr/blr/internal/linalg"

// Source is what one model is fitted to, perhaps several times: rows, or only their moments.
type Source struct {
	Rows     *Rows // nil if there are only moments
	Count    float64
	Features int
	moments  *Moments
}

// FromRows returns a source that sums the rows when it is first asked to.
func FromRows(r *Rows) *Source { return &Source{Rows: r, Count: float64(r.Count), Features: r.X.Cols} }

// FromMoments returns a source of double-double moments.
func FromMoments(m *Moments) *Source {
	return &Source{Count: m.Count, Features: m.Features(), moments: m}
}

// Scatter returns a fresh scatter in the arithmetic a. Every call must agree on centred.
func (s *Source) Scatter(a linalg.Arithmetic, centred bool) (Scatter, error) {
	if s.moments == nil || a.Precise() && !s.moments.Sums.Precise() {
		moments, err := s.Rows.Moments(a, centred)
		if err != nil {
			return Scatter{}, err
		}
		s.moments = moments
	}
	return s.moments.Scatter(a, centred), nil
}
