package blr

import (
	"fmt"
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

// Every error wraps one of these, to be tested with [errors.Is]. Its text says which argument,
// row and column are at fault, and what to do.
var (
	// ErrShape reports an argument that is nil, empty or of the wrong size.
	ErrShape = fault.ErrShape
	// ErrValue reports a NaN, an infinity, a negative weight or variance, an indefinite prior,
	// or settings that contradict each other.
	ErrValue = fault.ErrValue
	// ErrImproper reports that the data do not determine a flat coefficient or the noise.
	ErrImproper = fault.ErrImproper
	// ErrIllConditioned reports that eight correct digits cannot be had.
	ErrIllConditioned = fault.ErrIllConditioned
	// ErrTooLarge reports that a call needs a square matrix of side over 32,768.
	// It is returned before allocating.
	ErrTooLarge = fault.ErrTooLarge
	// ErrEncoding reports data that are truncated, damaged or from a newer version.
	ErrEncoding = fault.ErrEncoding
)

// explain turns a flaw into an error that says what to change.
func (p *Posterior) explain(f flaw) error {
	switch f {
	case outOfRange:
		return fault.Range("a coefficient or the response")
	case roughPrior:
		return fault.New(ErrIllConditioned, "PriorCov is singular but for rounding, and the data are precise enough to see that rounding; add a small multiple of the identity to it, or raise NoiseVar")
	case cancelling:
		return fault.New(ErrIllConditioned, "y, or x times PriorMean, is so large beside the noise that the residuals are lost to rounding%s; subtract the known part from y, or raise NoiseVar", p.history())
	}
	health := p.form.factored().Health
	if form, ok := p.form.(*woodbury); ok {
		rows := accuracy.Culprits(health.Weak)
		for i, contrast := range rows {
			rows[i] = form.helmert.Row(contrast)
		}
		if health.Amplified <= accuracy.Tolerance {
			return fault.New(ErrIllConditioned, "PriorCov is too vague beside NoiseVar for the Woodbury form; use a smaller prior variance, or lighter weights")
		}
		return fault.New(ErrIllConditioned, "rows %v of x are nearly combinations of others, and PriorCov is too vague beside NoiseVar to tell them apart; merge repeated rows, or use a smaller prior variance", rows)
	}
	columns := p.blame(health.Weak)
	switch {
	case p.cov.Kind == prior.Flat && p.free() < 0:
		return p.tooFewRows()
	case p.cov.Kind == prior.Flat && health.Amplified > 1e-3 && p.history() == "" && p.arith.Precise():
		return fault.New(ErrImproper, "%s, so a flat prior leaves their coefficients open; drop one, or use a proper prior such as Standardized", columns)
	}
	return fault.New(ErrIllConditioned, "%s, or nearly so%s, and PriorCov is too vague to settle their coefficients; drop one, centre or rescale them, or use a smaller prior variance", columns, p.history())
}

// blame names the columns behind a weak direction of the precision form.
func (p *Posterior) blame(weak []float64) string {
	columns := accuracy.Culprits(weak)
	if p.cov.Kind == prior.Dense {
		// Those are whitened columns, each a mixture of the caller's.
		u := linalg.Float64.Vector(p.features())
		for _, k := range columns {
			u.Hi[k] = 1 / math.Sqrt(p.form.factored().dust[k])
		}
		mixed := p.cov.Colour(linalg.Float64, u).Hi
		for j := range mixed {
			mixed[j] *= math.Sqrt(p.totals.Squares[j])
		}
		return fmt.Sprintf("columns %v of x, as PriorCov mixes them, swamp the others or are linearly dependent", accuracy.Culprits(mixed))
	}
	if len(columns) == 1 {
		return fmt.Sprintf("column %d of x is constant or vanishes", columns[0])
	}
	return fmt.Sprintf("columns %v of x are linearly dependent", columns)
}

// history says so if the sums carry far more rounding than their present size would give them.
func (p *Posterior) history() string {
	for j, dust := range p.totals.Dust {
		if dust > accuracy.Tolerance*1e-3*p.totals.Squares[j] {
			return " (the sums for " + data.ColumnName(j, p.features()) + " are mostly rounding, from underflow or from far larger rows since removed: rescale it, or start again from the rows that remain)"
		}
	}
	return ""
}
