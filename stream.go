package blr

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/prior"
)

// Stream is a posterior that learns one row at a time. Add, Remove, Predict and Rand take O(p²)
// time, amortised, and once there are rows enough they do not allocate. After Forget, AddRows or
// Merge, the next Remove, Predict or Rand refactors, in O(p³). A call that returns an error changes
// nothing.
//
// One goroutine may use a Stream at a time, even to predict; [Stream.Posterior] gives a snapshot
// that many can share.
type Stream struct {
	model   Model
	summary Summary // the record, from which the tracker can always start again
	tracker *tracker
}

var errNoStream = fault.New(ErrValue, "the Stream is not set up; make it with NewStream or UnmarshalBinary")

// NewStream returns a stream that has seen no rows. With a proper prior, known noise or a positive
// NoiseDF, and no intercept, it predicts at once; otherwise Predict and Rand return [ErrImproper]
// until there are enough rows.
//
// Tuning and [Standardized] would change the prior with every row, and are refused: fit a first
// batch, and pass its [Posterior.Model].
func NewStream(m Model, features int) (*Stream, error) {
	if m.Tuning != TuneNone || m.PriorCov.cov.Kind == prior.Standardized {
		return nil, fault.New(ErrValue, "a Stream cannot tune or standardize; fit a first batch, and pass its Posterior.Model()")
	}
	if err := m.check(features); err != nil {
		return nil, err
	}
	if m.Form == WoodburyForm {
		return nil, fault.New(ErrValue, "a Stream keeps no rows, so it has only the precision form; leave Form at AutoForm")
	}
	moments, err := data.NewMoments(features)
	if err != nil {
		return nil, err
	}
	m.PriorMean = slices.Clone(m.PriorMean)
	return &Stream{model: m, summary: Summary{moments}, tracker: newTracker()}, nil
}

// Add adds one row. The usual weight is 1.
func (s *Stream) Add(x []float64, y, weight float64) error {
	if s.tracker == nil {
		return errNoStream
	}
	err := s.summary.Add(x, y, weight)
	if err == nil && weight > 0 {
		s.tracker.add(x, y, weight)
	}
	return err
}

// Remove takes out a row that was added with the same values, which gives a sliding window.
// It is otherwise as [Summary.Remove].
func (s *Stream) Remove(x []float64, y, weight float64) error {
	if s.tracker == nil {
		return errNoStream
	}
	return s.summary.remove(x, y, weight, func(last bool) error {
		if last || s.tracker.refresh(&s.model, s.summary.moments) != nil {
			s.tracker.discard()
			return nil
		}
		err := s.tracker.remove(x, y, weight)
		if err == nil && s.summary.moments.Discounted && s.tracker.post.arith.Precise() {
			s.tracker.discard() // it would not allow for the doubt in a discounted weight
		}
		return err
	})
}

// AddRows adds many rows. Since a window may later slide past them, it always sums them in
// double-double, and takes several times as long as [Summary.AddRows].
func (s *Stream) AddRows(x mat.Matrix, y, weights []float64) error {
	return s.rework(func() error { return s.summary.addRows(x, y, weights, false) })
}

// Forget discounts the rows so far, as [Summary.Forget] does, and never the prior. A feature that
// stays idle therefore returns to its prior variance.
func (s *Stream) Forget(keep float64) error {
	if keep == 1 && s.tracker != nil {
		return nil
	}
	return s.rework(func() error { return s.summary.Forget(keep) })
}

// Merge adds the rows of other, which it leaves unchanged.
func (s *Stream) Merge(other *Summary) error {
	return s.rework(func() error { return s.summary.Merge(other) })
}

// rework makes a change that the tracker cannot follow.
func (s *Stream) rework(change func() error) error {
	if s.tracker == nil {
		return errNoStream
	}
	err := change()
	if err == nil {
		s.tracker.discard()
	}
	return err
}

// current returns the posterior, which is good until the next change.
func (s *Stream) current() (*Posterior, error) {
	if s.tracker == nil {
		return nil, errNoStream
	}
	return &s.tracker.post, s.tracker.refresh(&s.model, s.summary.moments)
}

// Predict returns the prediction for one row of features.
func (s *Stream) Predict(x []float64) (Prediction, error) {
	post, err := s.current()
	if err != nil {
		return Prediction{}, err
	}
	return post.Predict(x)
}

// Rand returns a draw of the coefficients in dst, as Thompson sampling needs. A nil src is the
// global source of math/rand/v2.
func (s *Stream) Rand(dst []float64, src rand.Source) ([]float64, error) {
	post, err := s.current()
	if err != nil {
		return nil, err
	}
	return post.Rand(dst, src), nil
}

// Posterior returns a snapshot, in O(p³) time. Later changes to the stream do not reach it.
func (s *Stream) Posterior() (*Posterior, error) {
	if s.tracker == nil {
		return nil, errNoStream
	}
	return s.model.FitSummary(&s.summary)
}

// Summary returns a copy of the stream's summary, to merge elsewhere or to fit another model to.
func (s *Stream) Summary() *Summary {
	if s.tracker == nil {
		return new(Summary)
	}
	return &Summary{s.summary.moments.Clone()}
}
