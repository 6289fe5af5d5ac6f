package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// TooFewRows is the error for a model that n rows cannot determine.
func TooFewRows(n, needed float64) error {
	rows := "rows"
	if needed == 1 {
		rows = "row"
	}
	return fault.New(fault.ErrImproper, "the model needs at least %v %s of positive weight, and has %.6g: the intercept, each flat coefficient and noise without a prior take one each, as does TuneEvidence", needed, rows, n)
}

// TooFewRows is the error for a problem that is not Determined.
func (p *Problem) TooFewRows() error {
	return TooFewRows(p.Totals.Count, neededRows(p.flatCount(), p.Noise))
}

// Explain turns a flaw into an error that says what to change. It is nil for a sound result.
func Explain(f Factor, flaw accuracy.Flaw) error {
	switch flaw {
	case accuracy.Sound:
		return nil
	case accuracy.OutOfRange:
		return fault.Range("a coefficient or the response")
	case accuracy.RoughPrior:
		return fault.New(fault.ErrIllConditioned, "PriorCov is singular but for rounding, and the data are precise enough to see that rounding; add a small multiple of the identity to it, or raise NoiseVar")
	case accuracy.Cancelling:
		return fault.New(fault.ErrIllConditioned, "y, or x times PriorMean, is so large beside the noise that the residuals are lost to rounding; subtract the known part from y, or raise NoiseVar")
	}
	return f.Explain()
}

// Dependent is the error for columns that are too nearly dependent. The weak direction is of the
// whitened columns, each times the root of its roundoff.
func (p *Problem) Dependent(health accuracy.Health, roundoff []float64) error {
	if len(p.L.Flat) > 0 && p.ResidualDF() < 0 {
		return p.TooFewRows()
	}
	columns, u := accuracy.Culprits(health.Weak), linalg.Float64.Vector(p.Features())
	if k := slices.IndexFunc(p.L.Flat, func(j int32) bool { return p.Totals.Squares[j] == 0 }); k >= 0 {
		columns = []int{int(p.L.Flat[k])}
	}
	for k, weak := range health.Weak {
		if fault.Finite(weak / math.Sqrt(roundoff[k])) {
			u.Hi[k] = weak / math.Sqrt(roundoff[k])
		}
	}
	theta := p.L.MulL(linalg.Float64, u.Column()).Flat().Hi
	var sum, size float64 // of the weak combination of the columns' means
	for j, t := range theta {
		sum, size = sum+t*p.Totals.Mean.Hi[j], size+math.Abs(t*p.Totals.Mean.Hi[j])
		theta[j] *= math.Sqrt(p.Totals.Squares[j])
	}

	const clearly = 1e-3 // of its terms is a sum that is not just their rounding
	cause := fmt.Sprintf("columns %v of x are linearly dependent", columns)
	switch {
	case slices.ContainsFunc(columns, func(j int) bool { return p.L.Mixed(int32(j)) }):
		columns = accuracy.Culprits(theta)
		cause = fmt.Sprintf("columns %v of x, as PriorCov mixes them, swamp the others or are linearly dependent", columns)
	case len(columns) == 1:
		cause = fmt.Sprintf("column %d of x is constant or vanishes", columns[0])
	case math.Abs(sum) > clearly*size:
		cause = fmt.Sprintf("columns %v of x, perhaps with others, add up to a constant, as a full set of indicators does, and so repeat the intercept", columns)
	}
	flat := !slices.ContainsFunc(columns, func(j int) bool { return !p.L.Spans[p.L.SpanOf(j)].Flat })
	if flat && len(p.L.Flat) > 0 && health.RelErrBound > accuracy.Singular && p.Arith.Precise() {
		return &fault.Columns{Indices: columns, Err: fault.New(fault.ErrImproper, "%s, so a flat prior leaves their coefficients open; drop one, or use a proper prior such as Standardized", cause)}
	}
	return &fault.Columns{Indices: columns, Err: fault.New(fault.ErrIllConditioned, "%s, or nearly so, and PriorCov is too vague to settle their coefficients; drop one, centre or rescale them, or use a smaller prior variance", cause)}
}
