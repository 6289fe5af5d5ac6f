package terms

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
)

// Model says how to predict one column of a table from others. There is always an intercept.
type Model struct {
	// Response names a column of numbers. Rows where it is missing are skipped.
	Response string
	// Terms of nil are chosen from all the other columns; [Fit.Terms] gives the choice.
	// An empty list leaves only the intercept.
	Terms []Term
	// Weights names a column of precisions: a row's noise variance is σ²/w. Zero skips the row.
	Weights string
	// REML learns the variances by the evidence alone, as lme4 and mgcv do, so some may be zero.
	// Otherwise they are tuned as in [blr.Default], and a [Smooth] adapts to few rows or a long tail.
	REML bool
	// Serial takes the rows as an evenly spaced series, in order, and learns the correlation of
	// neighbouring rows' noise. See [blr.Serial] and [Fit.Forecast].
	Serial bool
}

// Fit returns the posterior given the table, with which it shares no memory.
func (m Model) Fit(t Table) (*Fit, error) {
	s, err := m.read(t)
	if err != nil {
		return nil, err
	}
	return s.fit()
}

// LeaveOneOut predicts each row from all the others, in closed form. The terms, their knots and
// their variances are those of all the rows. The prediction for a skipped row is left zero.
func (m Model) LeaveOneOut(t Table) (*blr.Validation, error) {
	s, err := m.read(t)
	if err != nil {
		return nil, err
	}
	if m.Terms == nil {
		fit, err := s.fit()
		if err != nil {
			return nil, err
		}
		m.Terms = fit.terms
	}
	d, x, err := s.design(m.Terms)
	if err != nil {
		return nil, err
	}
	v, err := s.prior(d).LeaveOneOut(x, s.y, s.weights)
	if err != nil {
		return nil, fmt.Errorf("leaving out each row: %w", s.explain(d, err))
	}
	for i := range v.Predictions {
		if s.skips(i) {
			v.Predictions[i] = blr.Prediction{}
		}
	}
	return v, nil
}

// sample is a model with the table that it is to be fitted to.
type sample struct {
	Model
	frame *frame.Frame
	y     []float64
	// A skipped row stays, with a weight of zero, so that rows keep their numbers.
	weights weighting
	used    int
	numbers map[string]*numberSample
}

// weighting has a weight for each row, or is nil if all are one.
type weighting []float64

func (w weighting) skips(row int) bool { return w != nil && w[row] == 0 }

func (s *sample) skips(row int) bool { return s.weights.skips(row) }

func (m Model) read(t Table) (*sample, error) {
	s := &sample{Model: m, frame: frame.New(t), numbers: map[string]*numberSample{}}
	var err error
	if s.y, err = readNumbers(s.frame, m.Response, frame.Number, "the response"); err != nil {
		return nil, err
	}
	if m.Weights != "" {
		if s.weights, err = readWeights(s.frame, m.Weights, s.y); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(s.y, math.IsNaN) {
		s.skipMissingResponses()
	}
	for i := range s.y {
		if !s.skips(i) {
			s.used++
		}
	}
	if s.used < 2 {
		return nil, fault.New(fault.ErrImproper, "column %q has %d usable rows, and a fit needs at least 2", m.Response, s.used)
	}
	return s, nil
}

func (s *sample) skipMissingResponses() {
	s.y, s.weights = slices.Clone(s.y), slices.Clone(s.weights)
	if s.weights == nil {
		s.weights = slices.Repeat(weighting{1}, len(s.y))
	}
	for i, y := range s.y {
		if math.IsNaN(y) {
			s.y[i], s.weights[i] = 0, 0
		}
	}
}

// readNumbers returns a column that must be of the kind, which is Number or Time.
func readNumbers(f *frame.Frame, name string, kind frame.Kind, user any) ([]float64, error) {
	c, err := f.Column(name)
	if err != nil {
		return nil, err
	}
	if c.Kind != kind && c.Kind != frame.Unknown {
		return nil, fault.New(fault.ErrValue, "column %q holds %v, but %v needs %v", name, c.Kind, user, kind)
	}
	return c.Values, nil
}

// readWeights checks the weights of the rows that have a response. Rows to predict have a nil y,
// and cannot be skipped.
func readWeights(f *frame.Frame, name string, y []float64) ([]float64, error) {
	weights, err := readNumbers(f, name, frame.Number, "a weight")
	for i, w := range weights {
		if skipped := y != nil && (w == 0 || math.IsNaN(y[i])); !skipped && !(w > 0) {
			return nil, fault.New(fault.ErrValue, "column %q is %v in row %d; a weight must be positive, or zero to leave a row out of a fit", name, w, i)
		}
	}
	return weights, err
}

func (s *sample) fit() (*Fit, error) {
	if s.Terms == nil {
		return s.fitChosen()
	}
	fit, _, err := s.fitTerms(s.Terms)
	return fit, err
}

func (s *sample) fitTerms(terms []Term) (*Fit, *rows, error) {
	d, x, err := s.design(terms)
	if err != nil {
		return nil, nil, err
	}
	post, err := s.prior(d).Fit(x, s.y, s.weights)
	if err != nil {
		return nil, nil, s.explain(d, err)
	}
	return newFit(fitted{design: d, post: post, response: s.Response, weights: s.Weights, used: s.used, skipped: len(s.y) - s.used}), x, nil
}

// prior returns the model of the design's matrix.
func (s *sample) prior(d *design) blr.Model {
	m := blr.Default()
	m.PriorCov = blr.Blocks(d.blocks...)
	switch {
	case !slices.ContainsFunc(d.parts, func(p *part) bool { return p.prior != flat }):
		m.Tuning, m.NoiseVar = blr.TuneNone, 1 // the guess has no effect
	case s.REML:
		m.Tuning = blr.TuneEvidence
	}
	if s.Serial {
		m.NoiseCorr = blr.TunedSerial()
	}
	return m
}

// explain restates an error about columns of the design's matrix in the user's names.
func (s *sample) explain(d *design, err error) error {
	var columns *fault.Columns
	if !errors.As(err, &columns) || len(columns.Indices) == 0 {
		if s.REML && errors.Is(err, blr.ErrImproper) {
			err = fmt.Errorf("%w (REML is what selects TuneEvidence)", err)
		}
		return fmt.Errorf("fitting column %q: %w", s.Response, err)
	}
	var names []string
	for _, j := range columns.Indices {
		name := s.Response // which follows the last column
		if j < d.columns {
			name = d.name(j)
		}
		names = append(names, fmt.Sprintf("%q", name))
	}
	list := strings.Join(slices.Compact(names), ", ")
	if errors.Is(err, blr.ErrImproper) {
		return fault.New(fault.ErrImproper, "the data cannot tell %s from the other Fixed coefficients or the intercept; drop a term, or make it Linear or a Group", list)
	}
	return fault.New(fault.ErrIllConditioned, "%s: too large or small to square in float64, or nearly a combination of other columns; change the units, or drop a term", list)
}
