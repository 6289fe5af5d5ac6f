package blr

import (
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
)

// Summary holds all that a fit needs from any number of rows, in O(p²) memory. It has no prior, so
// one Summary serves any [Model]. The zero value is empty and ready, and takes its number of
// features from the first row of positive weight. A call that returns an error changes nothing.
//
// One goroutine may use a Summary at a time. Assignment does not copy one; merge it into an empty one.
type Summary struct{ sums *data.Summary }

// FitSummary is [Model.Fit] on the rows in s, in O(p³) time. It has only the precision form, so
// with fewer rows than features it may refuse a vague prior that Fit accepts.
func (m Model) FitSummary(s *Summary) (*Posterior, error) {
	if s == nil || s.sums == nil {
		return nil, fault.New(ErrShape, "the summary is empty; add rows to it first")
	}
	if err := m.checkRowless(s.Features()); err != nil {
		return nil, err
	}
	post, err := m.fitSums(s.sums)
	return post, s.sums.Explain(err)
}

func (m Model) fitSums(s *data.Summary) (*Posterior, error) {
	if m.UnknownNoise && !s.Counted() {
		return nil, data.ErrUncounted
	}
	return (&job{Model: m, src: data.FromSummary(s)}).run()
}

// Count returns the number of rows of positive weight, less what has been forgotten.
func (s *Summary) Count() float64 {
	if s.sums == nil {
		return 0
	}
	return s.sums.Count
}

// Features returns the number of features, which is zero until there has been a row.
func (s *Summary) Features() int {
	if s.sums == nil {
		return 0
	}
	return s.sums.Features()
}

// change applies an operation on that many features. A new summary keeps its width only if that
// succeeds and gives it rows.
func (s *Summary) change(name string, features int, operation func(*data.Summary) error) error {
	if s.sums != nil {
		if err := data.CheckFeatures(name, features, s.Features()); err != nil {
			return err
		}
		return operation(s.sums)
	}
	if err := data.CheckWidth(features); err != nil {
		return err
	}
	sums := data.NewSummary(features)
	err := operation(sums)
	if err == nil && sums.Count > 0 {
		s.sums = sums
	}
	return err
}

// changeRow is change for one row. It allocates nothing for a row that is bad, or has no weight.
func (s *Summary) changeRow(x []float64, y, weight float64, operation func(*data.Summary) error) error {
	if s.sums == nil && len(x) > 0 {
		if err := data.CheckValues(x, y, weight); err != nil || weight == 0 {
			return err
		}
	}
	return s.change("x", len(x), func(sums *data.Summary) error {
		if err := sums.CheckRow(x, y, weight); err != nil || weight == 0 {
			return err
		}
		return operation(sums)
	})
}

// Add adds one row, in O(p²) time. The usual weight is 1.
func (s *Summary) Add(x []float64, y, weight float64) error {
	return s.changeRow(x, y, weight, func(sums *data.Summary) error {
		sums.Add(x, y, weight, dd.Of(1))
		return nil
	})
}

// AddRows adds many rows, at about the cost of fitting them. It is fastest on batches that have
// several times more rows than features, and takes sparse rows at the cost of their non-zeros.
func (s *Summary) AddRows(x mat.Matrix, y, weights []float64) error {
	rows, err := newRows(x, y, weights)
	if err != nil {
		return err
	}
	if s.sums != nil {
		return s.change("x", rows.X.Cols, func(sums *data.Summary) error { return sums.AddRows(rows, true) })
	}
	if err = data.CheckWidth(rows.X.Cols); err == nil {
		s.sums, err = data.Summarize(rows)
	}
	return err
}

// Remove takes out a row that was added with the same values, in O(p²) time. A removal that would
// leave a negative variance is [ErrValue]; not every row that was never added shows itself so.
//
// After Forget, pass the row's discounted weight. That tells how much of the row is left if every
// row was added with the same weight, or it is one of the last 64 given to Add. Otherwise the number
// of rows is no longer known, so that a fit with unknown noise is ErrValue and the evidence is NaN.
// [NewWindow] has no such limit.
func (s *Summary) Remove(x []float64, y, weight float64) error {
	return s.changeRow(x, y, weight, func(sums *data.Summary) error {
		removal, err := sums.CheckRemove(x, y, weight)
		if err == nil {
			sums.Remove(x, y, removal)
		}
		return err
	})
}

// Forget discounts every row so far: it multiplies its weight, and what it counts for in the
// degrees of freedom, by keep, which lies in [0, 1]. Forgetting before each new row gives a memory
// of about 1/(1 − keep) rows. An idle feature keeps its divisor under [Standardized].
func (s *Summary) Forget(keep float64) error {
	err := checkKeep(keep)
	if err == nil && s.sums != nil {
		s.sums.Forget(keep, 0)
	}
	return err
}

func checkKeep(keep float64) error {
	if !(keep >= 0 && keep <= 1) {
		return fault.New(ErrValue, "keep is %v; it must lie in [0, 1]", keep)
	}
	return nil
}

// Merge adds the rows of other, which it leaves unchanged.
func (s *Summary) Merge(other *Summary) error {
	sums, err := other.copyToMerge()
	if sums == nil {
		return err
	}
	if s.sums == nil {
		s.sums = sums
		return nil
	}
	return s.change("the summary to merge", sums.Features(), func(own *data.Summary) error { return own.Merge(sums) })
}

func (s *Summary) copyToMerge() (*data.Summary, error) {
	switch {
	case s == nil:
		return nil, fault.New(ErrShape, "the summary to merge is nil")
	case s.sums == nil:
		return nil, nil
	}
	return s.sums.Clone(), nil
}

// Grow appends that many features, which were zero in every row so far, such as new levels.
func (s *Summary) Grow(features int) error {
	if err := checkGrowth(s.Features(), features); err != nil || features == 0 {
		return err
	}
	if s.sums == nil {
		s.sums = data.NewSummary(features)
	} else {
		s.sums = s.sums.Grown(features)
	}
	return nil
}

func checkGrowth(features, more int) error {
	if more < 0 {
		return fault.New(ErrShape, "there are %d features to append; that must not be negative", more)
	}
	return data.CheckWidth(max(1, features+min(more, fault.MaxElements)))
}
