package online

import (
	"math"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// Factor is a factor in the precision form that can follow changes to its rows, without allocating.
type Factor interface {
	fit.Factor
	// Restart factors a scatter, allowing for the given relative rounding, and returns its response.
	Restart(p *fit.Problem, s data.Scatter, unit float64) data.Response
	// Update adds sign·zzᵀ to A, where the terms of z have the given squared sizes. It destroys z.
	Update(sign float64, z linalg.Vector, sizes []float64)
}

// tracker keeps a factor up to date by rank-one changes. Their rounding never builds up, because it
// starts again from the summary every so many rows, and whenever its error bound says so.
type tracker struct {
	factor   Factor
	problem  fit.Problem
	response data.Response
	result   fit.Result
	state    state
	age      int // the changes since it was factored

	// The bound on the error was last measured at this roundoff. It can have grown no more than the
	// roundoff has, and than each removal allows.
	assessed []float64
	bound    float64

	factorMemory, solutionMemory linalg.Arithmetic
}

type state int

const (
	stale    state = iota
	factored       // the factor is current
	solved         // so is the solution
)

const (
	// A factor takes at least this many changes, or a quarter of p, which spreads the O(p³) thinly.
	leastLifetime = 128
	// The Unit covers the rounding of this many changes.
	changesPerUnit = 16
	// A factor that fails within this many changes would only fail again in the same arithmetic.
	young = 8
	// Taking out a row with more of the weight than this would lose a digit of the mean, and one
	// with more leverage a digit of the factor.
	mostRemoved = 0.9
	// A row cannot have been there if its leverage, or its share of the RSS, is this much over one.
	absentMargin = 1e-6
)

func lifetime(features int) int { return max(leastLifetime, features/4) }

func (t *tracker) discard() { t.state = stale }

// update brings the solution up to date if the factor allows that, and reports whether it did.
func (t *tracker) update(s *data.Summary) bool {
	return t.state == solved || t.state == factored && t.solve(s) == accuracy.Sound
}

// restart factors the summary afresh, for the given problem. If that takes an aligned prior, it
// replaces the problem's.
func (t *tracker) restart(template *fit.Problem, s *data.Summary) (err error) {
	failedYoung := t.state == factored && t.age < young
	var flaw accuracy.Flaw
	fit.Escalate(false, false, func(by fit.Method) bool {
		if !by.Arith.Precise() && failedYoung {
			return true
		}
		if by.Aligned {
			aligned, changed := template.Cov.Aligned(t.problem.Totals.Squares)
			if flaw != accuracy.Collinear || !changed {
				return false
			}
			template.Cov, template.L = aligned, aligned.Root(by.Arith, s.Features())
		}
		flaw, err = t.factorize(template, s, by.Arith)
		return err == nil && flaw != accuracy.Sound
	})
	if err == nil {
		err = fit.Explain(t.factor, flaw)
	}
	return err
}

func (t *tracker) factorize(template *fit.Problem, s *data.Summary, a linalg.Arithmetic) (accuracy.Flaw, error) {
	t.discard()
	t.factorMemory.Reset()
	a = t.factorMemory.With(a)
	scatter := s.Scatter(a, template.Totals.Centred)
	t.problem = *template
	if t.problem.Arith, t.problem.Totals = a, scatter.Totals; !t.problem.Determined() {
		return 0, t.problem.TooFewRows()
	}
	if err := t.problem.CheckRange(); err != nil {
		return 0, err
	}
	t.response = t.factor.Restart(&t.problem, scatter, a.Unit()*(1+float64(lifetime(s.Features()))/changesPerUnit))
	t.age, t.bound, t.assessed = 0, t.factor.Base().RelErrBound, a.Floats(s.Features())
	copy(t.assessed, t.factor.Base().Roundoff)
	return t.solve(s), nil
}

func (t *tracker) solve(s *data.Summary) accuracy.Flaw {
	base, growth := t.factor.Base(), 1.0
	t.problem.Totals.Count, t.problem.Totals.LogWeight = s.Count, s.CountedLogWeight()
	for k, roundoff := range base.Roundoff {
		if roundoff > growth*t.assessed[k] {
			growth = roundoff / t.assessed[k]
		}
	}
	if base.RelErrBound = t.bound * growth; !t.problem.Determined() || !base.Usable() {
		return accuracy.Collinear
	}
	t.solutionMemory.Reset()
	t.result = fit.NewResult(t.factor, t.response, t.factor.Solve(t.solutionMemory.With(t.problem.Arith), t.response))
	flaw := t.result.Check()
	if flaw == accuracy.Sound {
		t.state = solved
	}
	return flaw
}

// step is one row's change to the problem: A gains sign·zzᵀ, Hᵀr gains sign·r·row, and rᵀr sign·r².
type step struct {
	sign, weight float64
	difference   linalg.Vector // x less its mean
	deviation    dd.Float      // y less its mean
	share        dd.Float      // of those which the means take
	row, z       linalg.Vector // the difference, weighted, and then whitened
	y, r         dd.Float      // the deviation, weighted, and then less row·μ
}

// prepare takes a negative weight for a removal.
func (t *tracker) prepare(a linalg.Arithmetic, x []float64, y, weight float64) step {
	p := &t.problem
	s := step{sign: math.Copysign(1, weight), weight: weight, difference: a.With(linalg.DoubleDouble).Copy(linalg.Of(x)), deviation: dd.Of(y)}
	gain := dd.Of(weight)
	if p.Totals.Centred {
		s.difference.Sub(p.Totals.Mean)
		s.deviation = s.deviation.Sub(t.response.Mean)
		s.share, gain = data.Welford(p.Totals.Weight, gain)
	}
	if s.row, s.y = a.Copy(s.difference), s.deviation; gain != dd.Of(1) {
		root := gain.Mul(dd.Of(s.sign)).Sqrt()
		s.row.Scale(root)
		s.y = s.y.Mul(root)
	}
	if s.r, s.z = s.y, p.Whitened(a, s.row); p.Mean.Len() > 0 {
		s.r = s.r.Sub(s.row.Dot(p.Mean))
	}
	return s
}

func (t *tracker) add(x []float64, y, weight float64) {
	if t.state == stale {
		return
	}
	a := t.problem.Arith.Borrow()
	defer a.Release()
	s := t.prepare(a, x, y, weight)
	t.take(a, &s)
}

// remove takes out a row. If check is true it needs a current solution, by which it first tests
// that the row can have been there.
func (t *tracker) remove(x []float64, y, weight float64, check bool) error {
	if t.state == stale || weight > mostRemoved*t.problem.Totals.Weight.Hi {
		t.discard()
		return nil
	}
	a := t.problem.Arith.Borrow()
	defer a.Release()
	s := t.prepare(a, x, y, -weight)
	leverage := t.factor.Variance(a, a.Copy(s.z))
	switch {
	case check && t.absent(&s, leverage):
		return data.ErrAbsent
	case leverage < mostRemoved:
		t.bound /= 1 - leverage
		t.take(a, &s)
	default:
		t.discard()
	}
	return nil
}

func (t *tracker) absent(s *step, leverage float64) bool {
	const errorMargin = 1e3 // over the estimates, since a false refusal is worse than a missed one
	if leverage >= mostRemoved {
		return leverage > 1+absentMargin
	}
	r := &t.result
	residual := s.r.Sub(s.z.Dot(r.U)).Hi
	rounding := r.Errors.PenalizedRSS + linalg.Float64.Unit()*s.r.Hi*s.r.Hi
	return residual*residual/(1-leverage) > (1+absentMargin)*r.PenalizedRSS.Hi+errorMargin*rounding
}

func (t *tracker) take(a linalg.Arithmetic, s *step) {
	p, y := &t.problem, &t.response
	if t.age++; t.age > lifetime(p.Features()) {
		t.discard()
		return
	}
	if p.Totals.Centred {
		p.Totals.Mean.Add(s.share, s.difference)
		y.Mean = y.Mean.Add(s.share.Mul(s.deviation))
	}
	p.Totals.Weight = p.Totals.Weight.Add(dd.Of(s.weight))

	// Rounding stays when a row leaves, so the sizes that it is reckoned from only grow. That of the
	// response does not, since an exact fit is judged by it; its roundoff takes over what leaves.
	squares := a.With(linalg.Float64).Vector(s.row.Len())
	squares.AddSquares(s.row)
	linalg.Of(p.Totals.Squares).Add(dd.Of(1), squares)
	square := s.y.Hi * s.y.Hi
	if y.Squares = math.Abs(y.Squares + s.sign*square); s.sign < 0 {
		y.Roundoff += a.Unit() * float64(lifetime(p.Features())) / changesPerUnit * square
	}

	signed := dd.Float{Hi: s.sign * s.r.Hi, Lo: s.sign * s.r.Lo}
	y.Vector.Add(signed, s.row)
	y.Total = y.Total.Add(signed.Mul(s.r))
	t.factor.Update(s.sign, s.z, p.L.Sizes(a, squares.Hi))
	t.state = factored
}
