package accuracy

import (
	"math"
	"testing"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

func report(e Estimate, df, evidence float64) *Report {
	return &Report{Estimate: e, NoiseVar: 4, DF: df, Rows: 10, LogEvidence: func() float64 { return evidence }}
}

// Each error is tried at half its limit and at twice it, with the others zero.
func TestEachCriterionActsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		judge func(e float64) Flaw
		limit float64
		flaw  Flaw
	}{
		"mean":      {func(e float64) Flaw { return report(Estimate{Mean: e}, 0, 0).Float64(0, 0) }, 2e-9, Cancelling},
		"noise":     {func(e float64) Flaw { return report(Estimate{PenalizedRSS: e}, 5, 1e9).Float64(0, 0) }, 4 * 5e-9, Cancelling},
		"evidence":  {func(e float64) Flaw { return report(Estimate{PenalizedRSS: e}, 0, -30).Float64(0, 0) }, 2 * 4 * 30e-9, Cancelling},
		"relative":  {func(e float64) Flaw { return report(Estimate{Relative: e}, 0, 0).Float64(0, 0) }, 1e-9, Cancelling},
		"intercept": {func(e float64) Flaw { return report(Estimate{Relative: e}, 0, 0).Float64(5, 1e6) }, 5e-14, Cancelling},
		"last resort": {func(e float64) Flaw {
			return report(Estimate{Relative: e, Variance: 1e-12}, 0, 0).LastResort(1e-30, 0, false)
		}, 1e-7, Collinear},
		"float64 sums": {func(e float64) Flaw { return report(Estimate{Mean: e}, 0, 0).LastResort(1e-15, 100, false) }, 1e-8, Cancelling},
	} {
		if below, above := c.judge(c.limit/2), c.judge(2*c.limit); below != Sound || above != c.flaw {
			t.Errorf("%s: flaws %d and %d, want %d and %d", name, below, above, Sound, c.flaw)
		}
	}
	if report(Estimate{Relative: 1, Variance: 1e-12}, 0, 0).LastResort(1e-30, 0, true) != Sound {
		t.Error("coefficients of zero were refused for having no relative digits")
	}
}

// With ones on the diagonal and r off it, the least eigenvalue is 1 − r.
func TestTheBoundIsTheRoundoffOverTheLeastEigenvalue(t *testing.T) {
	for _, gap := range []float64{1e-3, 1e-12, 1e-25} {
		m := linalg.DoubleDouble.Matrix(2, 2)
		m.AddDiagonal(dd.Of(1))
		m.Set(0, 1, dd.Sum(1, -gap))
		_, health := Factorize(m, []float64{1e-30, 1e-30})
		if want := 1e-30 / gap; math.Abs(health.RelErrBound/want-1) > 0.05 {
			t.Errorf("the bound is %g, want %g", health.RelErrBound, want)
		}
	}
}
