package data

import "github.com/blr/blr/internal/linalg"

// Source is what one model is fitted to, perhaps several times: rows, or only their moments.
type Source struct {
	Rows     *Rows // nil if there are only moments
	Count    float64
	Features int

	moments *Moments
	summary *Summary
	plain   *Source // of the rows as the caller gave them, if these are innovations
	totals  *Totals // about the mean, once it has taken a pass to find them
}

// FromRows returns a source that sums the rows when it is first asked to.
func FromRows(r *Rows) *Source {
	return &Source{Rows: r, Count: float64(r.Count), Features: r.X.Cols}
}

// FromSummary returns a source of double-double moments.
func FromSummary(s *Summary) *Source {
	return &Source{Count: s.Count, Features: s.Features(), summary: s}
}

// Decorrelated returns a source of the same rows' innovations, or of only the moments of those.
func (s *Source) Decorrelated(innovations *Rows, moments *Moments) *Source {
	return &Source{Rows: innovations, Count: s.Count, Features: s.Features, moments: moments, plain: s}
}

// Again returns the rows, for another pass over them, or nil.
func (s *Source) Again() *Rows { return s.Rows }

// Scatter returns a fresh scatter in the arithmetic a.
func (s *Source) Scatter(a linalg.Arithmetic, centred bool) (Scatter, error) {
	switch {
	case s.summary != nil:
		return s.summary.Scatter(a, centred), nil
	case s.moments != nil:
		return s.moments.scatterOfCopy(a, centred), nil
	}
	moments, err := s.Rows.Moments(a, centred)
	if err != nil {
		return Scatter{}, err
	}
	return moments.Scatter(a, centred), nil
}

// Spread returns the spread, given the totals that a form has found, and its scatter if it has one.
// If those are about zero, it takes a pass over the rows for their means only if withMeans is true.
func (s *Source) Spread(totals *Totals, scatter linalg.Matrix, withMeans bool) (Spread, error) {
	spread := Spread{totals, s, scatter, totals.Centred}
	switch {
	case s.summary != nil:
		spread.Totals = s.summary.totals()
		return spread, nil
	case s.plain != nil:
		s = s.plain
		spread.source, spread.scatter = s, linalg.Matrix{}
	case totals.Centred || !withMeans:
		return spread, nil
	}
	if s.totals == nil {
		own, err := s.Rows.totals()
		if err != nil {
			return Spread{}, err
		}
		s.totals = &own
	}
	spread.Totals = s.totals
	return spread, nil
}
