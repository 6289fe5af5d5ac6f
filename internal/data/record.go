package data

import (
	"github.com/blr/blr/internal/format"
	"github.com/blr/blr/internal/linalg"
)

// Record returns the summary as it is saved. A nil one has no features.
func (s *Summary) Record() format.Summary {
	if s == nil {
		return format.Summary{}
	}
	f, recent := &s.Fading, make([]format.Recent, len(s.Fading.Recent))
	for k, row := range f.Recent {
		recent[k] = format.Recent(row)
	}
	return format.Summary{
		Features: s.Features(), Count: s.Count, LogWeight: s.LogWeight, Origin: s.Origin.Hi, Sums: s.Sums,
		Roundoff: s.Roundoff, BlockRoundoff: s.BlockRoundoff, DeferredRoundoff: s.DeferredRoundoff,
		Rows: s.Checksums.Rows, Checksums: s.Checksums.Columns, Negatives: s.Negatives, Fine: s.Fine, Slides: s.Slides, RowWeight: s.RowWeight,
		Steps: f.Steps, Gentlest: f.Gentlest, Trusted: f.Trusted, Miscount: f.Miscount, Recent: recent,
		WholeWeight: f.Weight, WholeMean: f.Mean, WholeSquares: f.Squares,
	}
}

// LoadSummary is the inverse of Record.
func LoadSummary(r *format.Summary) *Summary {
	if r.Features == 0 {
		return nil
	}
	recent := make([]Recent, len(r.Recent), MostRecent)
	for k, row := range r.Recent {
		recent[k] = Recent(row)
	}
	return &Summary{
		Moments:       Moments{r.Count, r.LogWeight, precise.Copy(linalg.Of(r.Origin)), r.Sums, r.Roundoff},
		BlockRoundoff: r.BlockRoundoff, DeferredRoundoff: r.DeferredRoundoff,
		Checksums: Checksums{r.Rows, r.Checksums}, Negatives: r.Negatives, Fine: r.Fine, Slides: r.Slides, RowWeight: r.RowWeight,
		Fading: Fading{r.Steps, r.Gentlest, recent, r.Trusted, r.Miscount, r.WholeWeight, r.WholeMean, r.WholeSquares},
	}
}
