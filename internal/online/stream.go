// Package online keeps a posterior current as rows come, go and fade.
package online

import (
	"errors"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
)

// Stream is a summary, which is the record, and a tracker, which can always start again from it.
type Stream struct {
	summary *data.Summary
	window  *window // nil if it keeps no rows
	tracker tracker

	model Model
	// problem has the prior that the tracker uses. It is nil until a model that adapts is first tuned.
	problem *fit.Problem
	// These count the rows: ever, since the last tuning, and since a constant feature last varied.
	age, since, idle float64
}

// Model is what a stream needs of its model.
type Model struct {
	fit.Prior
	// Tune returns the prior that a summary calls for. It is nil if that is always Prior.
	Tune func(*data.Summary) (fit.Prior, error)
	// Learned is true if the ratio of the noise to the prior is wholly the tuning's to choose.
	Learned bool
}

// New returns a stream that starts from a summary. If capacity is positive the summary is empty,
// and the stream keeps only that many rows.
func New(m Model, f Factor, s *data.Summary, capacity int) *Stream {
	out := &Stream{summary: s, model: m}
	out.tracker = tracker{factor: f, factorMemory: linalg.Float64.Own(), solutionMemory: linalg.Float64.Own()}
	if capacity > 0 {
		out.window = &window{capacity: capacity, stride: s.Features() + rowExtras, discount: dd.Of(1)}
	}
	if m.Tune == nil {
		out.Adopt(m.Prior)
	}
	return out
}

// CheckWindow reports whether a window of that many rows can be held.
func CheckWindow(features, rows int) error {
	if rows < 1 {
		return fault.New(fault.ErrShape, "the window has %d rows; it must have at least one", rows)
	}
	return fault.Array(rows, features+rowExtras, "the window", "use fewer rows, or NewStream with Forget")
}

// Adopt makes the stream use a prior that is resolved.
func (s *Stream) Adopt(m fit.Prior) {
	totals := data.Totals{Centred: m.Intercept, Mean: linalg.Float64.Vector(s.summary.Features())}
	s.problem, _ = fit.NewProblem(&m, linalg.DoubleDouble, &totals, data.Spread{}) // only standardizing can fail
	s.since = 0
	s.tracker.discard()
}

// Features returns the number of features.
func (s *Stream) Features() int { return s.summary.Features() }

const (
	// A stream retunes when its rows have grown by this share, or doubled since a feature woke up.
	retuneShare = 0.25
	// To be amortised O(p²), it waits for at least this share of p rows, once it has seen a few.
	leastWait = 0.125
	// To follow data that change, it waits for at most this many rows for each feature, and this many more.
	mostWaitPerFeature, mostWait = 16, 512
)

// due reports whether it is time to retune.
func (s *Stream) due() bool {
	if s.model.Tune == nil {
		return false
	}
	p := float64(s.Features())
	wait := min(retuneShare*s.age, max(s.idle/2, leastWait*p), mostWaitPerFeature*p+mostWait)
	return s.problem == nil || s.since > 0 && s.since >= wait
}

// count notes a row that is about to be added.
func (s *Stream) count(x []float64) {
	s.age, s.since, s.idle = s.age+1, s.since+1, s.idle+1
	for j := 0; j < len(x) && s.model.Tune != nil; j++ {
		if s.summary.Roundoff[j] == 0 && s.summary.BlockRoundoff[j] == 0 && x[j] != s.summary.Origin.Hi[j] {
			s.idle = 0
		}
	}
}

// Add adds one row.
func (s *Stream) Add(x []float64, y, weight float64) error {
	if err := s.summary.CheckRow(x, y, weight); err != nil || weight == 0 {
		return err
	}
	s.count(x)
	s.summary.Add(x, y, weight, dd.Of(1))
	s.tracker.add(x, y, weight)
	if w := s.window; w != nil {
		if w.full() {
			old, oldY, oldWeight, share := w.row(w.oldest)
			_ = s.remove(old, oldY, data.ExactRemoval(oldWeight, share), false) // only a check can fail
			w.removed = true
		}
		w.push(x, y, weight)
	}
	return nil
}

// AddRows adds many rows, and sums them in double-double, since they may later be removed.
func (s *Stream) AddRows(rows *data.Rows) error {
	if err := data.CheckFeatures("x", rows.X.Cols, s.Features()); err != nil {
		return err
	}
	if s.window == nil {
		return s.rework(float64(rows.Count), s.summary.AddRows(rows, false))
	}
	// Summing them apart first finds any bad row while nothing has changed.
	if err := s.summary.Clone().AddRows(rows, false); err != nil {
		return err
	}
	s.tracker.discard()
	first := rows.X.Rows
	for kept := 0; first > 0 && kept < s.window.capacity; {
		if first--; rows.Weight(first) > 0 {
			kept++
		}
	}
	var err error
	for i, x := first, make([]float64, s.Features()); i < rows.X.Rows && err == nil; i++ {
		rows.X.CopyRow(x, i)
		err = s.Add(x, rows.Y.Hi[i], rows.Weight(i))
	}
	return err
}

// rework follows a change of that many rows, which the tracker cannot follow.
func (s *Stream) rework(rows float64, err error) error {
	if err == nil {
		s.age, s.since, s.idle = s.age+rows, s.since+rows, 0
		s.tracker.discard()
	}
	return err
}

var errWindow = fault.New(fault.ErrValue, "a window drops its own rows, and must hold each of them, so it has no Remove or Merge; use NewStream for those")

// Merge adds the rows of other, which it may alter or keep. Nil is no rows.
func (s *Stream) Merge(other *data.Summary) error {
	switch {
	case s.window != nil:
		return errWindow
	case other == nil:
		return nil
	}
	if err := data.CheckFeatures("the summary to merge", other.Features(), s.Features()); err != nil {
		return err
	}
	if !other.Counted() && s.model.Noise.Unknown {
		return data.ErrUncounted
	}
	return s.rework(other.Count, s.summary.Merge(other))
}

// Remove takes out a row that was added with the same values.
func (s *Stream) Remove(x []float64, y, weight float64) error {
	if s.window != nil {
		return errWindow
	}
	if err := s.summary.CheckRow(x, y, weight); err != nil || weight == 0 {
		return err
	}
	r, err := s.summary.CheckRemove(x, y, weight)
	if err != nil {
		return err
	}
	if r.Guessed && !r.Last && s.model.Noise.Unknown {
		return data.ErrUncounted
	}
	if r.Last || s.problem == nil || !s.tracker.update(s.summary) && s.tracker.restart(s.problem, s.summary) != nil {
		s.tracker.discard()
	}
	if err = s.remove(x, y, r, true); err == nil {
		s.since++
	}
	return err
}

func (s *Stream) remove(x []float64, y float64, r data.Removal, check bool) error {
	if err := s.tracker.remove(x, y, r.Weight*r.Share.Hi, check); err != nil {
		return err
	}
	// The tracker allows for no more doubt in a weight than its own rounding.
	if a := s.tracker.problem.Arith; r.Share != dd.Of(1) && (a.Precise() || r.Doubt > a.Unit()) {
		s.tracker.discard()
	}
	s.summary.Remove(x, y, r)
	return nil
}

// spareRows are kept for noise without a prior, so that Student's t has a variance.
const spareRows = 3

// Forget discounts the rows so far, but never takes away those that an improper prior needs.
func (s *Stream) Forget(keep float64) {
	least := s.model.FlatCount(s.Features())
	if s.model.Noise.Reference() {
		least += spareRows
	}
	s.refresh() // forgetting must not take the rounding of rows that have left for the truth
	if keep = s.summary.Forget(keep, least); keep == 1 {
		return
	}
	if s.tracker.discard(); s.window != nil {
		s.window.forget(keep)
	}
	if keep == 0 && s.model.Tune != nil {
		s.problem, s.age, s.idle = nil, 0, 0
	}
}

// Grow appends features that were zero in every row so far, and takes the model for them all.
func (s *Stream) Grow(m Model, more int) error {
	if w := s.window; w != nil {
		if err := CheckWindow(s.Features()+more, w.capacity); err != nil {
			return err
		}
		w.grow(more)
	}
	s.summary, s.model, s.problem = s.summary.Grown(more), m, nil
	if s.tracker.discard(); m.Tune == nil {
		s.Adopt(m.Prior)
	}
	return nil
}

// Using calls use with the summary, and explains its error. A window whose summary is worn, or is
// refused, first makes it again from the rows.
func (s *Stream) Using(use func(*data.Summary) error) error {
	s.refresh()
	err := use(s.summary)
	if w := s.window; err != nil && w != nil && w.removed {
		w.rebuild(s.summary)
		s.tracker.discard()
		err = use(s.summary)
	}
	return s.summary.Explain(err)
}

// refresh makes a window's summary again if it is worn.
func (s *Stream) refresh() {
	if w := s.window; w != nil && w.worn(s.summary) {
		w.rebuild(s.summary)
		s.tracker.discard()
	}
}

// Current returns the result, which is good until the next change.
func (s *Stream) Current() (*fit.Result, error) {
	if !s.due() && s.tracker.update(s.summary) {
		return &s.tracker.result, nil
	}
	return &s.tracker.result, s.Using(s.restart)
}

func (s *Stream) restart(summary *data.Summary) (err error) {
	due := s.due()
	if !due {
		err = s.tracker.restart(s.problem, summary)
	}
	// A prior that has aged may be why the tracker fails, so a failure brings the tuning forward.
	if due || err != nil && s.model.Tune != nil && s.since > 0 {
		// If the tuning fails, the last prior still gives exact answers.
		if tuned, err := s.model.Tune(summary); err == nil {
			s.Adopt(tuned)
		} else if s.since = 0; s.problem == nil {
			return err
		}
		err = s.tracker.restart(s.problem, summary)
	}
	// Where the rows fit all but exactly, the tuning leaves no room for the tracker's rounding.
	for k := 0; k < accuracy.MostRaises && s.model.Learned && errors.Is(err, fault.ErrIllConditioned) && !summary.Slides; k++ {
		tighter := s.resolved()
		tighter.Noise.Var *= accuracy.RidgeRaise
		s.Adopt(tighter)
		err = s.tracker.restart(s.problem, summary)
	}
	return err
}

// resolved returns the prior in use.
func (s *Stream) resolved() fit.Prior {
	m := s.model.Prior
	m.Cov, m.Noise = s.problem.Cov, s.problem.Noise
	return m
}

// Save stores all but the summary and the models in a record, and returns the summary and the prior
// in use, if that is not the model's own. The stream then starts again from those, as a restored
// one will, so that the two go on alike to the last bit.
func (s *Stream) Save(r *format.Stream) (*data.Summary, *fit.Prior) {
	s.tracker.discard()
	r.Age, r.Since, r.Idle = s.age, s.since, s.idle
	if w := s.window; w != nil {
		r.Capacity, r.Rows, r.Discount, r.Removed, r.FreshWear = w.capacity, w.inOrder(), w.discount, w.removed, w.freshWear
	}
	if s.problem == nil || s.model.Tune == nil && !s.problem.L.Mixes() {
		return s.summary, nil
	}
	return s.summary, new(s.resolved())
}

// Load is the inverse of Save, on a new stream. It reports whether the record makes sense.
func (s *Stream) Load(r *format.Stream, resolved *fit.Prior) bool {
	if resolved != nil {
		s.Adopt(*resolved)
	}
	s.age, s.since, s.idle = r.Age, r.Since, r.Idle
	w := s.window
	if w == nil {
		return true
	}
	w.rows, w.discount, w.removed, w.freshWear = r.Rows, r.Discount, r.Removed, r.FreshWear
	for at := 0; at < len(w.rows); at += w.stride {
		if _, _, weight, share := w.row(at); !(weight > 0 && share.Hi >= 0 && share.Hi <= 1) {
			return false
		}
	}
	return w.discount.Hi > 0
}

// Summary returns a copy of the summary. A window's is made afresh from its rows.
func (s *Stream) Summary() *data.Summary {
	summary := s.summary.Clone()
	if s.window != nil && s.window.removed {
		new(*s.window).rebuild(summary)
	}
	if s.window != nil {
		summary.DropRecent() // they were not kept in step with the window
	}
	return summary
}
