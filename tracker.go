package blr

import (
	"math"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// tracker keeps a Stream's precision form up to date by rank-one changes to its factor. Their
// rounding never builds up, because it starts again from the moments every so many rows, and
// whenever its error bound says so.
type tracker struct {
	post  Posterior
	form  precision
	state state
	age   int // the changes since it was factored

	// The amplified dust was last measured at this dust. It can have grown no more than the dust
	// has, and than each removal allows.
	assessed  []float64
	amplified float64

	factorMemory, solutionMemory linalg.Arithmetic
}

type state int

const (
	stale    state = iota
	factored       // the factor is current
	solved         // so is the solution
)

func newTracker() *tracker {
	t := &tracker{factorMemory: linalg.Float64.Own(), solutionMemory: linalg.Float64.Own()}
	t.post.form = &t.form
	return t
}

// lifetime is how many changes a factor takes. It spreads the O(p³) over at least p/4 of them.
func lifetime(features int) int { return max(128, features/4) }

// trackedUnit allows for the rounding of a lifetime of changes.
func trackedUnit(a linalg.Arithmetic, features int) float64 {
	return a.Unit() * (1 + float64(lifetime(features))/16)
}

func (t *tracker) discard() { t.state = stale }

// refresh brings the solution up to date.
func (t *tracker) refresh(m *Model, moments *data.Moments) error {
	if t.state == solved || t.state == factored && t.solve(moments) == sound {
		return nil
	}
	// A factor that failed young would only fail again in the same arithmetic.
	if failedYoung := t.state == factored && t.age < 8; !failedYoung {
		if flaw, err := t.restart(m, moments, linalg.Float64); err != nil || flaw == sound {
			return err
		}
	}
	flaw, err := t.restart(m, moments, linalg.DoubleDouble)
	if flaw == collinear && m.align(&t.post.totals) {
		flaw, err = t.restart(m, moments, linalg.DoubleDouble)
	}
	if err != nil || flaw == sound {
		return err
	}
	return t.post.explain(flaw)
}

func (t *tracker) restart(m *Model, moments *data.Moments, a linalg.Arithmetic) (flaw, error) {
	t.discard()
	t.factorMemory.Reset()
	a = t.factorMemory.With(a)
	scatter := moments.Scatter(a, m.Intercept)
	if err := t.post.pose(*m, a, scatter.Totals); err != nil {
		return 0, err
	}
	if err := t.post.checkRange(); err != nil {
		return 0, err
	}
	t.form = newPrecision(&t.post.problem, scatter.Matrix)
	t.form.unit = trackedUnit(a, moments.Features())
	t.form.factorize()
	t.age, t.amplified, t.assessed = 0, t.form.Amplified, a.Floats(moments.Features())
	copy(t.assessed, t.form.dust)
	return t.solve(moments), nil
}

func (t *tracker) solve(moments *data.Moments) flaw {
	t.post.totals.Count, t.post.totals.LogWeight = moments.Count, moments.LogWeight
	if !t.post.determined() {
		return collinear
	}
	growth := 1.0
	for k, dust := range t.form.dust {
		if dust > growth*t.assessed[k] {
			growth = dust / t.assessed[k]
		}
	}
	t.form.Amplified = t.amplified * growth
	t.solutionMemory.Reset()
	flaw := t.post.adopt(t.form.solve(t.solutionMemory.With(t.post.arith)))
	if flaw == sound {
		t.state = solved
	}
	return flaw
}

// step is one row's change to the problem: A gains sign·zzᵀ, Zᵀr gains sign·rz, and rᵀr sign·r².
type step struct {
	sign, weight float64
	difference   linalg.Vector // [x y] less the mean
	share        dd.Float      // of that difference which the mean takes
	row          linalg.Vector // the difference, weighted
	z            linalg.Vector
	r            dd.Float
}

// prepare takes a negative weight for a removal. As in Welford's method, a row of weight w adds
// wW/(W + w) times the square of its difference from the mean of a weight W.
func (t *tracker) prepare(a linalg.Arithmetic, x []float64, y, weight float64) step {
	p, n := &t.post.problem, len(x)
	s := step{sign: math.Copysign(1, weight), weight: weight, difference: a.With(linalg.DoubleDouble).Vector(n + 1)}
	copy(s.difference.Hi, x)
	s.difference.Hi[n] = y
	gain := dd.Of(math.Abs(weight))
	if p.totals.Centred {
		s.difference.Sub(p.totals.Mean)
		after := p.totals.Weight.Add(dd.Of(weight))
		s.share, gain = dd.Of(weight).Div(after), gain.Mul(p.totals.Weight.Div(after))
	}
	s.row = a.Copy(s.difference)
	if gain != dd.Of(1) {
		s.row.Scale(gain.Sqrt())
	}
	s.z, s.r = a.Copy(s.row.Slice(0, n)), s.row.At(n)
	if p.priorMean.Len() > 0 {
		s.r = s.r.Sub(s.z.Dot(p.priorMean))
	}
	s.z = p.cov.Whiten(a, s.z.Column()).Flat()
	return s
}

func (t *tracker) add(x []float64, y, weight float64) {
	if t.state == stale {
		return
	}
	a := t.post.arith.Borrow()
	defer a.Release()
	s := t.prepare(a, x, y, weight)
	t.take(a, &s)
}

// remove needs a current solution, by which it first checks that the row can have been there.
func (t *tracker) remove(x []float64, y, weight float64) error {
	a, post := t.post.arith.Borrow(), &t.post
	defer a.Release()
	if weight > 0.9*post.totals.Weight.Hi {
		t.discard()
		return nil
	}
	s := t.prepare(a, x, y, -weight)
	half := a.Copy(s.z)
	t.form.factor.SolveT(half.Column())
	slack, residual := 1-half.Dot(half).Hi, s.r.Sub(s.z.Dot(post.u)).Hi
	switch {
	case slack < -1e-6, slack > 0.1 && residual*residual/slack > (1+1e-6)*post.penalty.Hi+1e3*post.errors.Penalty+1e-12*s.r.Hi*s.r.Hi:
		return data.ErrAbsent
	case slack > 0.1:
		t.amplified /= slack
		t.take(a, &s)
	default:
		t.discard() // the rotations would magnify their own rounding
	}
	return nil
}

func (t *tracker) take(a linalg.Arithmetic, s *step) {
	f, totals := &t.form, &t.post.totals
	if t.age++; t.age > lifetime(f.features()) {
		t.discard()
		return
	}
	if totals.Centred {
		totals.Mean.Add(s.share, s.difference)
	}
	totals.Weight = totals.Weight.Add(dd.Of(s.weight))

	// Rounding stays when a row leaves, so sizes only grow.
	squares := a.With(linalg.Float64).Vector(s.row.Len())
	squares.AddSquares(s.row)
	linalg.Of(totals.Squares).Add(dd.Of(1), squares)
	sizes := linalg.Of(f.cov.Spread(a, squares.Hi[:f.features()]))
	linalg.Of(f.sizes).Add(dd.Of(1), sizes)
	linalg.Of(f.dust).Add(dd.Of(f.unit), sizes)

	signed := dd.Float{Hi: s.sign * s.r.Hi, Lo: s.sign * s.r.Lo}
	f.zr.Add(signed, s.z)
	f.rr = f.rr.Add(signed.Mul(s.r))
	f.factor.Update(s.sign, s.z)
	t.state = factored
}
