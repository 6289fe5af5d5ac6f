package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// AddRows adds a batch. If quick, it is summed in float64 where any model could bear that.
func (s *Summary) AddRows(r *Rows, quick bool) error {
	// A column whose origin is not zero has no zeros to skip.
	if r.Split(func(j int) bool { return s.Origin.Hi[j] != 0 }); r.Sparse() && !s.empty() && s.Fading.Steps == 0 {
		err := s.addSparse(precise, r)
		if err == nil && r.Count > 0 {
			s.tally(r)
			s.noteWeight(r.commonWeight())
		}
		return err
	}
	// Rounding stays when its rows leave, so in a summary that slides it would pile up for ever.
	batch, err := r.summary(quick && !s.Slides, s.Count)
	if err != nil {
		return err
	}
	return s.Merge(batch)
}

// Summarize is AddRows for the first batch, of a width that has passed CheckWidth.
func Summarize(r *Rows) (*Summary, error) {
	r.Split(nil)
	s, err := r.summary(true, 0)
	if err != nil || s.empty() {
		return nil, err
	}
	if err := s.checkRange(nil); err != nil {
		return nil, err
	}
	return s, nil
}

// summary returns that of the rows alone, which are to join that many others.
func (r *Rows) summary(quick bool, others float64) (batch *Summary, _ error) {
	if quick && !r.Sparse() && r.Count > r.X.Cols+1 {
		m, err := r.Moments(linalg.Float64, true)
		if err != nil {
			return nil, err
		}
		batch = r.quickSummary(&m, others)
	}
	if batch == nil {
		m, err := r.Moments(precise, true)
		if err != nil {
			return nil, err
		}
		batch = around(m)
		batch.tally(r)
	}
	batch.RowWeight = r.commonWeight()
	return batch, nil
}

// commonWeight returns the weight of every row that has any, or zero if they differ.
func (r *Rows) commonWeight() float64 {
	common := r.Weight(r.heaviest)
	if slices.ContainsFunc(r.Weights, func(w float64) bool { return w != 0 && w != common }) {
		return 0
	}
	return common
}

// quickSummary returns the summary of float64 moments, or nil unless their rounding is small enough
// for any model: unless least squares would keep its digits on these rows, and on as many like them
// as the summary will then have.
func (r *Rows) quickSummary(m *Moments, already float64) *Summary {
	a, p := linalg.Float64.Borrow(), r.X.Cols
	defer a.Release()
	s := m.scatterOfCopy(a, true)
	both, roundoff := s.Matrix.View(0, 0, p+1, p+1), s.Roundoff[:p+1]
	for j, d := range roundoff {
		if d == 0 {
			both.Set(j, j, dd.Of(1)) // a constant column is exact
		}
	}
	// These leave most of the Tolerance for the rounding of the fit itself.
	const varianceShare, meanShare = 5, 2
	factor, all := accuracy.Factorize(both, roundoff)
	if !(all.RelErrBound <= accuracy.Tolerance/varianceShare) {
		return nil
	}
	features := accuracy.Assess(factor.Part(0, p), roundoff)
	if !(math.Sqrt(features.RelErrBound*all.RelErrBound*(m.Count+already)) <= accuracy.Tolerance/meanShare) {
		return nil
	}
	batch := around(Moments{m.Count, m.LogWeight, precise.Copy(m.Origin), precise.CloneUpper(m.Sums), make([]float64, p+2)})
	copy(batch.BlockRoundoff, roundoff)
	copy(batch.DeferredRoundoff, m.Roundoff)
	batch.Checksums.spoil()
	// A value of two or more may pass for fine, since only tiny columns and those of ±1 are asked about.
	const fineOrLarge = fineBits | 1<<62
	for j, bits := range r.union(linalg.Sequence(0, p), negativeBit, fineOrLarge) {
		if bits&negativeBit != 0 {
			batch.Negatives[j] = manyNegatives
		}
		if bits&fineOrLarge != 0 {
			batch.Fine[j] = m.Count
		}
	}
	return batch
}
