package blr

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/online"
	"github.com/blr/blr/internal/prior"
)

// Stream is a posterior that learns one row at a time. Add, Remove, Predict and Rand take O(p²)
// time, amortised, and between retunings they do not allocate. After Forget, AddRows or Merge, the
// next Remove, Predict or Rand refactors, in O(p³). A call that returns an error changes nothing.
//
// One goroutine may use a Stream at a time, even to predict or to save it; [Stream.Posterior] gives
// a snapshot that many can share.
type Stream struct {
	model Model
	state *online.Stream // nil in the zero value
}

var errNoStream = fault.New(ErrValue, "the Stream is not set up; make it with NewStream or UnmarshalBinary")

// NewStream returns a stream that has seen no rows. Predict and Rand return [ErrImproper] until
// there are enough: two for [Default], and none for a proper prior with known noise and no intercept.
//
// A model that is tuned or [Standardized] is retuned as rows come: often while the stream is young
// or a feature is new, and then once in 16p + 512 rows.
func NewStream(m Model, features int) (*Stream, error) { return newStream(m, features, 0) }

// NewWindow returns a stream that keeps only its last rows of positive weight, and drops the oldest
// itself. It answers as a fresh [Summary] of those rows would, whatever has passed through it.
// Forget discounts them; Remove and Merge are [ErrValue].
func NewWindow(m Model, features, rows int) (*Stream, error) {
	if err := online.CheckWindow(max(0, min(features, fault.MaxElements)), rows); err != nil {
		return nil, err
	}
	return newStream(m, features, rows)
}

func newStream(m Model, features, capacity int) (*Stream, error) {
	if err := data.CheckWidth(features); err != nil {
		return nil, err
	}
	if err := m.checkRowless(features); err != nil {
		return nil, err
	}
	m.PriorMean = slices.Clone(m.PriorMean)
	return m.streamFrom(data.NewSummary(features), capacity), nil
}

func (m Model) streamFrom(sums *data.Summary, capacity int) *Stream {
	return &Stream{m, online.New(m.online(sums.Features()), new(livePrecision), sums, capacity)}
}

// adapts reports whether the prior depends on the data.
func (m *Model) adapts(p int) bool {
	return m.Tuning != TuneNone || m.PriorCov.cov.Count(prior.Standardized, p) > 0
}

func (m Model) online(p int) online.Model {
	out := online.Model{Prior: *m.prior(), Learned: m.Tuning != TuneNone && m.prior().Noise.Reference()}
	if m.adapts(p) {
		out.Tune = func(s *data.Summary) (fit.Prior, error) {
			post, err := m.fitSums(s)
			if err != nil {
				return fit.Prior{}, err
			}
			return *post.model.prior(), nil
		}
	}
	return out
}

// Add adds one row. The usual weight is 1.
func (s *Stream) Add(x []float64, y, weight float64) error {
	if s.state == nil {
		return errNoStream
	}
	return s.state.Add(x, y, weight)
}

// Remove takes out a row that was added with the same values, as [Summary.Remove] does. For a
// sliding window, use [NewWindow] instead.
func (s *Stream) Remove(x []float64, y, weight float64) error {
	if s.state == nil {
		return errNoStream
	}
	return s.state.Remove(x, y, weight)
}

// AddRows adds many rows. Since they may later be removed, it always sums them in double-double,
// and takes several times as long as [Summary.AddRows].
func (s *Stream) AddRows(x mat.Matrix, y, weights []float64) error {
	if s.state == nil {
		return errNoStream
	}
	rows, err := newRows(x, y, weights)
	if err != nil {
		return err
	}
	return s.state.AddRows(rows)
}

// Forget discounts the rows so far, as [Summary.Forget] does, and never the prior. A feature that
// stays idle therefore returns to its prior variance.
//
// It never takes away the rows that an improper prior needs: one for the intercept and each flat
// coefficient, and three for noise without a prior. But Forget(0) empties the stream.
func (s *Stream) Forget(keep float64) error {
	if s.state == nil {
		return errNoStream
	}
	err := checkKeep(keep)
	if err == nil {
		s.state.Forget(keep)
	}
	return err
}

// Merge adds the rows of other, which it leaves unchanged.
func (s *Stream) Merge(other *Summary) error {
	if s.state == nil {
		return errNoStream
	}
	sums, err := other.copyToMerge()
	if err != nil {
		return err
	}
	return s.state.Merge(sums)
}

// Grow appends that many features, which were zero in every row so far, such as new arms of a
// bandit. Their prior mean is zero. The prior, or its last block, must be one that suits any number
// of features: [Standardized], [Isotropic] or [Flat].
func (s *Stream) Grow(features int) (err error) {
	if s.state == nil {
		return errNoStream
	}
	if err := checkGrowth(s.state.Features(), features); err != nil || features == 0 {
		return err
	}
	m := s.model
	if m.PriorCov.cov, err = m.PriorCov.cov.Grown(features); err != nil {
		return err
	}
	if m.PriorMean != nil {
		m.PriorMean = slices.Concat(m.PriorMean, make([]float64, features))
	}
	if err = s.state.Grow(m.online(s.state.Features()+features), features); err == nil {
		s.model = m
	}
	return err
}

func (s *Stream) current() (*fit.Result, error) {
	if s.state == nil {
		return nil, errNoStream
	}
	return s.state.Current()
}

// Predict returns the prediction for one row of features.
func (s *Stream) Predict(x []float64) (Prediction, error) {
	r, err := s.current()
	if err != nil {
		return Prediction{}, err
	}
	return predict(r, x)
}

// Rand returns a draw of the coefficients in dst, as Thompson sampling needs. A nil src is the
// global source of math/rand/v2.
func (s *Stream) Rand(dst []float64, src rand.Source) ([]float64, error) {
	r, err := s.current()
	if err != nil {
		return nil, err
	}
	return draw(r, dst, src), nil
}

// Posterior retunes, and returns a snapshot, in O(p³) time. Later changes to the stream do not reach it.
func (s *Stream) Posterior() (post *Posterior, err error) {
	if s.state == nil {
		return nil, errNoStream
	}
	err = s.state.Using(func(sums *data.Summary) (err error) {
		post, err = s.model.fitSums(sums)
		return err
	})
	if err == nil && s.model.adapts(s.state.Features()) {
		s.state.Adopt(*post.model.prior())
	}
	return post, err
}

// Summary returns a copy of the stream's summary, to merge elsewhere or to fit another model to.
func (s *Stream) Summary() *Summary {
	if s.state == nil {
		return new(Summary)
	}
	return &Summary{s.state.Summary()}
}
