package blr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/prior"
)

// Posterior is a fitted model. It is immutable, safe for concurrent use, and shares no memory with
// the caller. It stays factored: a wide one holds a copy of x, and nothing p×p.
type Posterior struct {
	problem
	solution
	form         form
	asked        Form
	level        dd.Float // the intercept
	variance, df float64  // of the noise
	exact        bool     // the residuals are too small to measure
	relevant     []int
	marginals    *marginals
}

// marginals holds every coefficient's scale, which is found when one is first asked for.
type marginals struct {
	once   sync.Once
	scales []float64
}

// Dim returns the number of coefficients: the features, and then the intercept if there is one.
func (p *Posterior) Dim() int {
	if p.totals.Centred {
		return p.features() + 1
	}
	return p.features()
}

// Form returns the form that was used.
func (p *Posterior) Form() Form {
	if _, ok := p.form.(*woodbury); ok {
		return WoodburyForm
	}
	return PrecisionForm
}

// Model returns the model with its tuning and standardizing resolved. Fitting it to the same data
// gives p again.
func (p *Posterior) Model() Model {
	return Model{
		PriorMean: slices.Clone(p.priorMean.Hi), PriorCov: Covariance{p.cov},
		NoiseVar: p.noise.Var, UnknownNoise: p.noise.Unknown, NoiseDF: p.noise.DF,
		Intercept: p.totals.Centred, Form: p.asked,
	}
}

// Mean returns the posterior mean of the coefficients in dst.
func (p *Posterior) Mean(dst []float64) []float64 {
	return withIntercept(sized(dst, p.Dim()), p.theta, p.level)
}

func withIntercept(dst []float64, theta linalg.Vector, level dd.Float) []float64 {
	if n := copy(dst, theta.Hi); n < len(dst) {
		dst[n] = level.Hi
	}
	return dst
}

// Coef returns the distribution of coefficient j. The first call finds them all, at about the cost
// of a fit.
func (p *Posterior) Coef(j int) Dist {
	if j < 0 || j >= p.Dim() {
		panic(fmt.Sprintf("blr: coefficient %d is out of range for %d coefficients", j, p.Dim()))
	}
	if j == p.features() {
		return p.Intercept()
	}
	p.marginals.once.Do(func() { p.marginals.scales = p.scales() })
	return Dist{p.theta.Hi[j], p.marginals.scales[j], p.df}
}

func (p *Posterior) scales() []float64 {
	scales := make([]float64, p.features())
	p.eachVariance(func(j int, variance dd.Float, root float64) {
		scales[j] = root * math.Sqrt(variance.Hi) * math.Sqrt(p.variance)
	})
	return scales
}

// eachVariance calls visit concurrently. At unit noise, coefficient j has variance·root².
func (p *Posterior) eachVariance(visit func(j int, variance dd.Float, root float64)) {
	n := p.features()
	parallel.Blocks(n, p.batchSize(), p.cost(n), func(from, to int) {
		a := p.arith.Borrow()
		defer a.Release()
		targets, root := p.cov.Targets(a, n, from, to)
		variances := p.form.variances(a, targets)
		for j := range variances.Hi {
			visit(from+j, variances.At(j), root(j))
		}
	})
}

// Intercept returns the distribution of the intercept. Without one, it is exactly zero.
func (p *Posterior) Intercept() Dist {
	a := p.arith.Borrow()
	defer a.Release()
	_, sd := p.latent(a, a.Floats(p.features()))
	return Dist{p.level.Hi, sd * math.Sqrt(p.variance), p.df}
}

// Noise returns the noise variance σ² and its degrees of freedom, which are zero if it is known.
// If it is not, its posterior is scaled-inverse-χ²(df, variance).
func (p *Posterior) Noise() (variance, df float64) { return p.variance, p.df }

// LogEvidence returns the log density of y under the model, fully normalised. A flat coefficient
// counts with density 1 and the reference prior with 1/σ², so it compares models that share those.
func (p *Posterior) LogEvidence() float64 {
	// Either factor gives det(M/σ²), since det(I + ZZᵀ/ρ) = det(I + ZᵀZ/ρ).
	unit := p.ridge.Hi
	if p.cov.Kind == prior.Flat {
		unit = 1
	}
	logDet := p.form.factored().factor.LogDet(unit) - p.totals.LogWeight
	if p.totals.Centred {
		logDet += math.Log(p.totals.Weight.Hi)
	}
	return p.noise.LogDensity(p.penalty.Hi, p.free()) - logDet/2
}

// CovarianceMatrix stores the covariance of the coefficients in dst. It is the only call that
// builds a p×p matrix for wide data. With unknown noise it is the covariance of a multivariate t,
// df/(df−2) times its scale matrix, and the error is [ErrImproper] unless df > 2.
func (p *Posterior) CovarianceMatrix(dst *mat.SymDense) error {
	n := p.features()
	if err := p.checkCovariance(dst, p.Dim(), "CovarianceMatrix", "use Coef for each coefficient's own variance"); err != nil {
		return err
	}
	targets, root := p.cov.Targets(p.arith, n, 0, n)
	roots := slices.Repeat([]float64{1}, p.Dim())
	for j := range n {
		roots[j] = root(j)
	}
	if p.totals.Centred {
		// The intercept is the regression function at x = 0.
		origin := p.arith.Vector(n)
		origin.Offset(p.totals.MeanX())
		targets.Append(p.arith, p.cov.Whiten(p.arith, origin.Column()))
	}
	return p.storeCovariance(dst, p.form.covariance(p.arith, targets), roots, n)
}

func (p *Posterior) checkCovariance(dst *mat.SymDense, side int, call, advice string) error {
	switch {
	case dst == nil:
		return fault.New(ErrShape, "dst is nil; pass an empty mat.SymDense")
	case !dst.IsEmpty() && dst.SymmetricDim() != side:
		panic(fmt.Sprintf("blr: dst has side %d, want %d", dst.SymmetricDim(), side))
	case p.df > 0 && p.df <= 2:
		return fault.New(ErrImproper, "with %v degrees of freedom the covariance is infinite; it needs more than 2, so add rows or raise NoiseDF", p.df)
	}
	return fault.Square(side, call, advice)
}

// storeCovariance stores c, which is at unit noise, with row and column j scaled by roots[j].
// The quantities from index levelled on share the uncertainty of the mean response.
func (p *Posterior) storeCovariance(dst *mat.SymDense, c linalg.Matrix, roots []float64, levelled int) error {
	c = c.In(linalg.Float64)
	sd, level := Dist{Scale: math.Sqrt(p.variance), DF: p.df}.StdDev(), p.levelVariance()
	for i := range roots {
		roots[i] *= sd
		for j := i; j < c.Cols && i >= levelled; j++ {
			c.Hi[i*c.Stride+j] += level
		}
		// A variance may underflow only if it is truly that small.
		if v := c.At(i, i).Hi; !(roots[i]*math.Sqrt(v) < 1e150) || v > 0 && v < 1e-290 && roots[i] > 1e20 {
			return fault.Range("a standard deviation")
		}
	}
	if dst.IsEmpty() {
		dst.ReuseAsSym(c.Rows)
	}
	out := dst.RawSymmetric()
	for i, root := range roots {
		row := linalg.Of(out.Data[i*out.Stride+i:][:c.Cols-i])
		row.CopyFrom(c.Upper(i))
		row.Scale(dd.Of(root))
		row.Mul(linalg.Of(roots[i:]))
	}
	return nil
}

// levelVariance returns the variance of the mean response, at unit noise. Given the centring, it
// is independent of the other coefficients.
func (p *problem) levelVariance() float64 {
	if p.totals.Centred {
		return 1 / p.totals.Weight.Hi
	}
	return 0
}

// Rand returns a draw of the coefficients in dst. A nil src is the global source of math/rand/v2.
func (p *Posterior) Rand(dst []float64, src rand.Source) []float64 {
	dst, src = sized(dst, p.Dim()), orGlobal(src)
	a := p.arith.Borrow()
	defer a.Release()
	sd := Dist{Scale: math.Sqrt(p.variance), DF: p.df}.randScale(src)
	theta := p.cov.Colour(a, p.form.deviation(a, src))
	theta.Scale(dd.Of(sd))
	level := p.level
	if p.totals.Centred {
		shift := sd * math.Sqrt(p.levelVariance()) * rand.New(src).NormFloat64()
		level = level.Add(dd.Of(shift)).Sub(theta.Dot(p.totals.MeanX()))
	}
	theta.Add(dd.Of(1), p.theta)
	return withIntercept(dst, theta, level)
}

// sized returns dst, or a new slice if it is empty.
func sized[T any](dst []T, n int) []T {
	if len(dst) == 0 {
		return slices.Grow(dst, n)[:n]
	}
	if len(dst) != n {
		panic(fmt.Sprintf("blr: dst has length %d, want %d", len(dst), n))
	}
	return dst
}
