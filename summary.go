package blr

import (
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
)

// Summary holds all that a fit needs from any number of rows, in O(p²) memory. It has no prior, so
// one Summary serves any [Model]. The zero value is empty and ready, and takes its number of
// features from the first row. A call that returns an error changes nothing.
//
// One goroutine may use a Summary at a time. Assignment does not copy one; merge it into an empty one.
type Summary struct{ moments *data.Moments }

// FitSummary is [Model.Fit] on the rows in s, in O(p³) time. It has only the precision form, so
// with fewer rows than features it may refuse a vague prior that Fit accepts.
func (m Model) FitSummary(s *Summary) (*Posterior, error) {
	if s == nil || s.moments == nil {
		return nil, fault.New(ErrShape, "the summary is empty; add rows to it first")
	}
	return m.fit(data.FromMoments(s.moments))
}

// change applies an operation to the moments, which are kept only if it succeeds.
func (s *Summary) change(features int, operation func(m *data.Moments) error) (err error) {
	m := s.moments
	if m == nil {
		if m, err = data.NewMoments(features); err != nil {
			return err
		}
	}
	if err = operation(m); err == nil {
		s.moments = m
	}
	return err
}

// Add adds one row, in O(p²) time. The usual weight is 1.
func (s *Summary) Add(x []float64, y, weight float64) error {
	return s.change(len(x), func(m *data.Moments) error {
		err := m.CheckRow(x, y, weight)
		if err == nil && weight > 0 {
			m.Add(x, y, weight)
		}
		return err
	})
}

// AddRows adds many rows, at about the cost of fitting them. It is fastest on batches that have
// several times more rows than features.
func (s *Summary) AddRows(x mat.Matrix, y, weights []float64) error {
	return s.addRows(x, y, weights, true)
}

func (s *Summary) addRows(x mat.Matrix, y, weights []float64, quick bool) error {
	rows, err := data.NewRows(x, y, weights)
	if err != nil {
		return err
	}
	return s.change(rows.X.Cols, func(m *data.Moments) error {
		if err := m.CheckFeatures("x", rows.X.Cols); err != nil {
			return err
		}
		block, err := rows.Summarize(quick)
		if err != nil {
			return err
		}
		return m.Merge(block)
	})
}

// Remove takes out a row that was added with the same values, in O(p²) time. A removal that would
// leave a negative variance is [ErrValue]; not every row that was never added shows itself so.
//
// After Forget, pass the row's discounted weight. For the degrees of freedom and the evidence,
// every row is then taken to have been added with the same weight.
func (s *Summary) Remove(x []float64, y, weight float64) error {
	return s.remove(x, y, weight, func(bool) error { return nil })
}

// remove calls approve once its own checks have passed, and before it changes anything.
func (s *Summary) remove(x []float64, y, weight float64, approve func(last bool) error) error {
	return s.change(len(x), func(m *data.Moments) error {
		if err := m.CheckRow(x, y, weight); err != nil || weight == 0 {
			return err
		}
		last, err := m.CheckRemove(x, y, weight)
		if err == nil {
			err = approve(last)
		}
		if err == nil {
			m.Remove(x, y, weight, last)
		}
		return err
	})
}

// Forget discounts every row so far: it multiplies its weight, and what it counts for in the
// degrees of freedom, by keep, which lies in [0, 1]. Forgetting before each new row gives a memory
// of about 1/(1 − keep) rows.
func (s *Summary) Forget(keep float64) error {
	if !(keep >= 0 && keep <= 1) {
		return fault.New(ErrValue, "keep is %v; it must lie in [0, 1]", keep)
	}
	if s.moments != nil {
		s.moments.Forget(keep)
	}
	return nil
}

// Merge adds the rows of other, which it leaves unchanged.
func (s *Summary) Merge(other *Summary) error {
	switch {
	case other == nil:
		return fault.New(ErrShape, "the summary to merge is nil")
	case other.moments == nil:
		return nil
	}
	return s.change(other.moments.Features(), func(m *data.Moments) error {
		if err := m.CheckFeatures("the summary to merge", other.moments.Features()); err != nil {
			return err
		}
		return m.Merge(other.moments.Clone())
	})
}
