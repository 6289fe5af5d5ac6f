package tune

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// objective is the log evidence, perhaps balanced, as a function of t, the logarithm of each
// block's variance over σ².
type objective struct {
	Search
	blocks []int
	extra  []fit.Extra
	memory linalg.Arithmetic // which each evaluation reuses
}

// point is the objective at one t.
type point struct {
	t             []float64
	evidence      float64
	rounding, rss float64 // the first is that of the evidence
	vanishes      bool    // the rss is too near its own rounding to be told from zero

	// The derivatives of the evidence. Its Hessian is diag(gradient) − information.
	gradient, edf []float64
	information   *mat.SymDense
	exact         bool    // if not, the information is a little too large
	shrinkage     float64 // Σ w(1 − w) over the eigenvalues of W
}

func (o *objective) ridges(t []float64) fit.Ridges {
	variances := make([]float64, len(t))
	for i := range t {
		variances[i] = math.Exp(t[i])
	}
	return ridges(o.System.Untuned(), o.blocks, variances, o.extra)
}

// at returns the point at t, or nil if rounding hides it. It has derivatives only if wanted says so.
func (o *objective) at(t []float64, wanted func(*point) bool) *point {
	a := o.memory
	defer a.Reset()
	f := o.System.Factorize(a, o.ridges(t), false)
	p := f.Base()
	if !(p.RelErrBound <= accuracy.Resolution) {
		return nil
	}
	s := f.Solve(a, o.Response)
	x := &point{t: t, rss: max(s.PenalizedRSS.Hi, s.Errors.PenalizedRSS, accuracy.Underflow)}
	noise, df := p.Noise.Posterior(x.rss, o.df)
	if !(s.Errors.Variance <= accuracy.Resolution) {
		return nil
	}
	// An exact fit by the flat columns leaves a sum that is all rounding, at any t.
	x.vanishes = !(s.Errors.PenalizedRSS <= accuracy.Resolution*noise*max(df, p.Totals.Count))
	if x.vanishes && !(a.Precise() && x.rss <= zeroShare*o.Response.Total.Hi) {
		return nil
	}
	const sumRounding = 1e-14 // of a sum of logarithms, relative to it
	logDet, logDensity := f.LogDet(), p.Noise.LogDensity(x.rss, o.df)
	x.evidence = logDensity - logDet/2
	x.rounding = s.Errors.PenalizedRSS/noise + p.RelErrBound*float64(len(t)) + sumRounding*(math.Abs(logDet)+math.Abs(logDensity))
	if wanted(x) {
		o.differentiate(a, x, f, s.U, noise, df)
	}
	return x
}

// differentiate uses W = I − ρA⁻¹, with u scaled by √ρ and qₖ = ‖uₖ‖². For noise v on df degrees of freedom,
//
//	gradientₖ      = (qₖ/v − tr Wₖₖ)/2
//	informationₖₗ  = uₖᵀWₖₗuₗ/v − qₖqₗ/(2v²·df) − ‖Wₖₗ‖²/2
func (o *objective) differentiate(a linalg.Arithmetic, x *point, f fit.Factor, u linalg.Vector, noise, df float64) {
	p, traces, n := f.Base(), f.Traces(a), len(o.blocks)
	u.Scale(p.Ridge.Sqrt())
	shared := a.Copy(u) // a column with extra variance counts by its block's share
	for _, e := range p.Extra {
		shared.Set(int(e.Column), u.At(int(e.Column)).Mul(dd.Of(p.Share(e))))
	}
	part := func(v linalg.Vector, i int) linalg.Vector {
		span := p.L.Spans[o.blocks[i]]
		return v.Slice(span.From, span.To)
	}
	x.gradient, x.edf, x.information, x.exact = make([]float64, n), make([]float64, n), mat.NewSymDense(n, nil), traces.Exact
	q := make([]float64, n)
	for i, k := range o.blocks {
		q[i], x.edf[i] = part(shared, i).Dot(part(u, i)).Hi/noise, traces.Trace[k]
		x.gradient[i], x.shrinkage = (q[i]-x.edf[i])/2, x.shrinkage+x.edf[i]
	}
	for i, k := range o.blocks {
		scratch := a.Borrow()
		w := scratch.Vector(u.Len())
		part(w, i).CopyFrom(part(shared, i))
		w = f.Apply(scratch, w)
		w.Scale(p.Ridge.Neg())
		part(w, i).Add(dd.Of(1), part(shared, i))
		for j := i; j < n; j++ {
			squares := traces.Squares.At(k, o.blocks[j]).Hi
			value := part(shared, j).Dot(part(w, j)).Hi/noise - squares/2
			if df > 0 {
				value -= q[i] * q[j] / (2 * df)
			}
			x.information.SetSym(i, j, value)
			x.shrinkage -= squares * float64(1+min(1, j-i))
		}
		scratch.Release()
	}
}

// balance returns the term that Balanced adds, and each block's share π of the signal s:
//
//	(1 − K/2)·log s − 2·log(1 + s) + ½Σ log sₖ        for K blocks, at σ² = 1
func balance(p *fit.Problem, blocks []int, t []float64) (value, h float64, shares []float64) {
	shares, total := make([]float64, len(t)), 0.0
	for i, k := range blocks {
		logPart := t[i] + math.Log(p.Signal[k]/p.Totals.Count)
		shares[i] = math.Exp(logPart)
		value, total = value+logPart/2, total+shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return value + (1-float64(len(t))/2)*math.Log(total) - 2*math.Log1p(total), total / (1 + total), shares
}

// Balance returns the term that Balanced adds to the log evidence of a tuned problem.
func Balance(p *fit.Problem) float64 {
	blocks := active(p)
	if len(blocks) == 0 {
		return 0
	}
	value, _, _ := balance(p, blocks, logVariances(p.Ridges, blocks))
	return value
}

func logVariances(r fit.Ridges, blocks []int) []float64 {
	t := make([]float64, len(blocks))
	for i, k := range blocks {
		t[i] = math.Log(r.Factor(k) / r.Ridge.Hi)
	}
	return t
}

func (o *objective) value(x *point, balanced bool) float64 {
	if !balanced {
		return x.evidence
	}
	value, _, _ := balance(o.System.Untuned(), o.blocks, x.t)
	return x.evidence + value
}

// derivatives returns the gradient, and the negative of the Hessian.
func (o *objective) derivatives(x *point, balanced bool) (*mat.VecDense, *mat.SymDense) {
	n := len(x.t)
	gradient, curvature := mat.VecDenseCopyOf(mat.NewVecDense(n, x.gradient)), mat.NewSymDense(n, nil)
	curvature.CopySym(x.information)
	for i, g := range x.gradient {
		curvature.SetSym(i, i, curvature.At(i, i)-g)
	}
	if balanced {
		_, h, shares := balance(o.System.Untuned(), o.blocks, x.t)
		power := 1 - float64(n)/2
		for i, share := range shares {
			gradient.SetVec(i, x.gradient[i]+0.5+(power-2*h)*share)
			curvature.SetSym(i, i, curvature.At(i, i)-(power-2*h)*share)
		}
		curvature.SymRankOne(curvature, power-2*h*h, mat.NewVecDense(n, shares))
	}
	return gradient, curvature
}

// Objective returns the function that Newton's method maximises, with its gradient and the negative
// of its Hessian. The forms lie above this package, so it is exported for their tests.
func (s *Search) Objective(extra []fit.Extra) func(t []float64) (float64, *mat.VecDense, *mat.SymDense) {
	p := s.System.Untuned()
	s.df = p.ResidualDF()
	o := &objective{*s, active(p), extra, p.Arith.Borrow()}
	return func(t []float64) (float64, *mat.VecDense, *mat.SymDense) {
		x := o.at(t, func(*point) bool { return true })
		gradient, curvature := o.derivatives(x, s.Balanced)
		return o.value(x, s.Balanced), gradient, curvature
	}
}
