package blr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// Posterior is a fitted model. It is immutable, safe for concurrent use, and shares no memory with
// the caller. It stays factored: a wide one holds a copy of x, and nothing p×p.
type Posterior struct {
	*fitted // nil in the zero value
}

type fitted struct {
	result   *fit.Result
	model    Model // of which the result is the untuned fit
	relevant []int
	end      seriesEnd

	once      sync.Once
	variances []float64 // of each coefficient over its prior Scale squared, at unit noise
}

func newPosterior(r *fit.Result, m Model, relevant []int, end seriesEnd) *Posterior {
	both := new(struct { // one allocation
		p Posterior
		f fitted
	})
	both.p.fitted, both.f.result, both.f.model, both.f.relevant, both.f.end = &both.f, r, m, relevant, end
	return &both.p
}

var errNoPosterior = fault.New(ErrValue, "the Posterior is empty; get one from Model.Fit")

func (p *Posterior) check() error {
	if p == nil || p.fitted == nil {
		return errNoPosterior
	}
	return nil
}

// Dim returns the number of coefficients: the features, and then the intercept if there is one.
func (p *Posterior) Dim() int {
	switch {
	case p.fitted == nil:
		return 0
	case p.model.Intercept:
		return p.result.Features() + 1
	}
	return p.result.Features()
}

// Form returns the form that was used.
func (p *Posterior) Form() Form {
	if p.fitted != nil && p.result.Form.Woodbury() {
		return WoodburyForm
	}
	return PrecisionForm
}

// Model returns the model with its tuning and standardizing resolved. Fitting it to the same data
// gives p again.
func (p *Posterior) Model() (m Model) {
	if p.fitted != nil {
		m = p.model
		m.PriorMean = slices.Clone(m.PriorMean)
	}
	return m
}

// Relevant returns the features that [TuneRelevance] gave a variance of their own, in order.
func (p *Posterior) Relevant() []int {
	if p.fitted == nil || len(p.relevant) == 0 {
		return nil
	}
	return slices.Clone(p.relevant)
}

// Mean returns the posterior mean of the coefficients in dst.
func (p *Posterior) Mean(dst []float64) []float64 {
	if dst = fault.Sized(dst, p.Dim()); len(dst) > 0 {
		dst[len(dst)-1] = p.result.Intercept.Hi
		copy(dst, p.result.Theta.Hi)
	}
	return dst
}

// Coef returns the distribution of coefficient j. The first call finds them all, at about the cost
// of a fit.
func (p *Posterior) Coef(j int) Dist {
	if j < 0 || j >= p.Dim() {
		panic(fmt.Sprintf("blr: coefficient %d is out of range for %d coefficients", j, p.Dim()))
	}
	r := p.result
	if j == r.Features() {
		return p.Intercept()
	}
	return Dist{r.Theta.Hi[j], r.L.Scale(j) * math.Sqrt(p.marginals()[j]) * math.Sqrt(r.NoiseVar), r.DF}
}

func (p *Posterior) marginals() []float64 {
	p.once.Do(func() { p.variances = p.result.Variances(linalg.Sequence(0, p.result.Features()), false).Hi })
	return p.variances
}

// Intercept returns the distribution of the intercept. Without one, it is exactly zero.
func (p *Posterior) Intercept() Dist {
	r := p.result
	a := r.Arith.Borrow()
	defer a.Release()
	_, sd := r.Combination(a, dd.Of(1), p.origin(a))
	return Dist{r.Intercept.Hi, sd * math.Sqrt(r.NoiseVar), r.DF}
}

// Noise returns the noise variance σ² and its degrees of freedom, which are zero if it is known.
// If it is not, its posterior is scaled-inverse-χ²(df, variance).
func (p *Posterior) Noise() (variance, df float64) {
	if p.fitted == nil {
		return 0, 0
	}
	return p.result.NoiseVar, p.result.DF
}

// LogEvidence returns the log density of y under the model, fully normalised. A flat coefficient
// counts with density 1 and the reference prior with 1/σ², so it compares models that share those.
func (p *Posterior) LogEvidence() float64 { return p.result.LogEvidence() }

// CovarianceMatrix stores the covariance of the coefficients in dst. It is the only call that
// builds a p×p matrix for wide data. With unknown noise it is the covariance of a multivariate t,
// df/(df−2) times its scale matrix, and the error is [ErrImproper] unless df > 2.
func (p *Posterior) CovarianceMatrix(dst *mat.SymDense) error {
	if err := p.check(); err != nil {
		return err
	}
	if err := p.checkCovariance(dst, p.Dim(), "CovarianceMatrix", "use Coef for each coefficient's own variance"); err != nil {
		return err
	}
	a := p.result.Arith
	const pooledSide = 256 // larger scratch is not worth keeping
	if p.Dim() <= pooledSide {
		a = a.Borrow()
		defer a.Release()
	}
	c, scales := p.covariance(a, a.With(linalg.Float64), linalg.Sequence(0, p.Dim()), p.origin(a))
	return p.storeCovariance(dst, c, scales)
}

// origin returns x = 0, less the mean of the features.
func (p *Posterior) origin(a linalg.Arithmetic) linalg.Vector {
	return p.result.Centred(a, a.Floats(p.result.Features()))
}

// covariance returns that of some coefficients, in order, at unit noise and each over its scale.
// The intercept is the regression function at the point that lies at origin from the mean.
func (p *Posterior) covariance(a, out linalg.Arithmetic, index []int32, origin linalg.Vector) (linalg.Matrix, []float64) {
	r, scales := p.result, slices.Repeat([]float64{1}, len(index))
	features := index
	if last := len(index) - 1; int(index[last]) == r.Features() {
		features = index[:last]
	}
	for k, j := range features {
		scales[k] = r.L.Scale(int(j))
	}
	targets := r.L.Targets(a, features)
	if len(features) < len(index) {
		targets.Dense = a.Beside(targets.Dense, r.L.MulLT(a, a.Copy(origin).Column()))
	}
	c := r.Form.Covariance(a, out, targets)
	p.addMeanVariance(c, len(features))
	return c, scales
}

// addMeanVariance is for the quantities from index first on, which share the mean response's uncertainty.
func (p *Posterior) addMeanVariance(c linalg.Matrix, first int) {
	if !p.model.Intercept {
		return
	}
	ones := c.Arithmetic().Copy(linalg.Of(slices.Repeat([]float64{1}, c.Rows-first)))
	for i, variance := first, p.result.Totals.Weight.Inv(); i < c.Rows; i++ {
		c.Upper(i).Add(variance, ones.Slice(0, c.Rows-i))
	}
}

func (p *Posterior) checkCovariance(dst *mat.SymDense, side int, call, advice string) error {
	switch df := p.result.DF; {
	case dst == nil:
		return fault.New(ErrShape, "dst is nil; pass an empty mat.SymDense")
	case !dst.IsEmpty() && dst.SymmetricDim() != side:
		panic(fmt.Sprintf("blr: dst has side %d, want %d", dst.SymmetricDim(), side))
	case df > 0 && df <= 2:
		return fault.New(ErrImproper, "with %v degrees of freedom the covariance is infinite; it needs more than 2, so add rows or raise NoiseDF", df)
	}
	return fault.Array(side, max(min(side, fault.MaxSide+1), p.result.Features()), call, advice)
}

// storeCovariance stores c, which is at unit noise, with row and column j times scales[j].
func (p *Posterior) storeCovariance(dst *mat.SymDense, c linalg.Matrix, scales []float64) error {
	const largeScale = 1e20 // could bring a variance that has underflowed back into range
	sd := Dist{Scale: math.Sqrt(p.result.NoiseVar), DF: p.result.DF}.StdDev()
	for i := range scales {
		scales[i] *= sd
		v := c.At(i, i).Hi
		if underflowed := v > 0 && v < 1/accuracy.MaxSquare && scales[i] > largeScale; underflowed || !(scales[i]*math.Sqrt(v) < accuracy.MaxRoot) {
			return fault.Range("a standard deviation")
		}
	}
	if dst.IsEmpty() {
		dst.ReuseAsSym(c.Rows)
	}
	raw := dst.RawSymmetric()
	out := linalg.Matrix{Rows: raw.N, Cols: raw.N, Stride: raw.Stride, Hi: raw.Data}
	for i := range scales {
		out.Upper(i).CopyFrom(c.Upper(i))
	}
	out.ScaleSymmetric(linalg.Of(scales))
	return nil
}

// Rand returns a draw of the coefficients in dst. A nil src is the global source of math/rand/v2.
// It does not allocate.
func (p *Posterior) Rand(dst []float64, src rand.Source) []float64 { return draw(p.result, dst, src) }

func draw(r *fit.Result, dst []float64, src rand.Source) []float64 {
	n := r.Features()
	if r.Totals.Centred {
		n++
	}
	dst = fault.Sized(dst, n)
	r.Draw(dst, orGlobal(src))
	return dst
}

// Sample stores a draw of the coefficients in each row of batch, which must have Dim columns. The
// draws are those that [Posterior.Rand] would give in turn, but for rounding, and many times faster.
func (p *Posterior) Sample(batch *mat.Dense, src rand.Source) {
	raw := batch.RawMatrix()
	if raw.Cols != p.Dim() {
		panic(fmt.Sprintf("blr: batch has %d columns, want %d", raw.Cols, p.Dim()))
	}
	all := linalg.Matrix{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Hi: raw.Data}
	p.result.Sample(all, orGlobal(src))
}
