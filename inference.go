package blr

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/student"
)

// Component describes one block of the prior, after the fit.
type Component struct {
	Name string
	// Variance is the mean prior variance of its coefficients, in the data's units and at the
	// estimated noise. It is +Inf if the block is flat.
	Variance float64
	// EDF is its effective number of coefficients: how many the data have determined.
	EDF float64
}

// Components returns one for each of the prior's [Blocks]. Any other prior is one block. It costs
// as much as the first [Posterior.Coef].
func (p *Posterior) Components() (components []Component) {
	if p.fitted == nil {
		return nil
	}
	r, variances := p.result, p.marginals
	if r.L.Mixes() {
		whitened := r.Variances(linalg.Sequence(0, r.Features()), true).Hi
		variances = func() []float64 { return whitened }
	}
	for from, b := range p.model.PriorCov.cov.All(r.Features()) {
		c := Component{Name: b.Name, Variance: math.Inf(1), EDF: float64(b.Columns)}
		if !r.L.Spans[len(components)].Flat {
			c.Variance, c.EDF = 0, 0
			for j, variance := range variances()[from : from+b.Columns] {
				c.Variance += b.Cov.Variance(j) / float64(b.Columns)
				if r.L.Scale(from+j) > 0 {
					c.EDF += 1 - r.Ridge.Hi*variance
				}
			}
			c.Variance, c.EDF = c.Variance*(r.NoiseVar/p.model.NoiseVar), max(0, c.EDF)
		}
		components = append(components, c)
	}
	return components
}

// Contrast returns the distribution of c·coefficients, where c has Dim elements. Unlike
// [Posterior.Predict], it includes the intercept only as far as the last element says.
func (p *Posterior) Contrast(c []float64) (Dist, error) {
	if err := p.check(); err != nil {
		return Dist{}, err
	}
	if len(c) != p.Dim() {
		return Dist{}, fault.New(ErrShape, "c has %d elements, but there are %d coefficients, with any intercept last", len(c), p.Dim())
	}
	if err := fault.AllFinite("c", c); err != nil {
		return Dist{}, err
	}
	r := p.result
	a := r.Arith.Borrow()
	defer a.Release()
	d, intercept := a.With(linalg.DoubleDouble).Copy(linalg.Of(c[:r.Features()])), dd.Float{}
	if p.model.Intercept {
		intercept.Hi = c[r.Features()]
		d.Add(intercept.Neg(), r.Totals.Mean)
	}
	mean, sd := r.Combination(a, intercept, a.Copy(d))
	if sd *= math.Sqrt(r.NoiseVar); !fault.Finite(mean.Hi) || !fault.Finite(sd) {
		return Dist{}, fault.Range("c")
	}
	return Dist{mean.Hi, sd, r.DF}, nil
}

// Test tests that the given coefficients are all zero. The statistic is mᵀS⁻¹m/k, for their k
// posterior means m and their scale matrix S. It is referred to F, or to χ²/k if the noise is known.
// Under a flat prior that is the usual F test; shrinkage makes it conservative.
func (p *Posterior) Test(coefficients ...int) (f, pValue float64, err error) {
	if err := p.check(); err != nil {
		return 0, 0, err
	}
	r, index := p.result, make([]int32, len(coefficients))
	for k, j := range slices.Sorted(slices.Values(coefficients)) {
		switch index[k] = int32(j); {
		case j < 0 || j >= p.Dim():
			return 0, 0, fault.New(ErrShape, "coefficient %d is out of range for %d coefficients", j, p.Dim())
		case k > 0 && index[k-1] == index[k]:
			return 0, 0, fault.New(ErrValue, "coefficient %d is listed twice", j)
		case j < r.Features() && r.L.Variance(j) == 0:
			return 0, 0, fault.New(ErrValue, "coefficient %d has no prior variance, so the data cannot test it; leave it out", j)
		}
	}
	if len(index) == 0 {
		return 0, 0, fault.New(ErrShape, "there are no coefficients to test")
	}
	if err := fault.Array(len(index), max(len(index), r.Features()), "Test", "test fewer coefficients"); err != nil {
		return 0, 0, err
	}
	// With the intercept moved to the means of the tested features, the hypothesis is the same, and
	// the intercept is no longer all but determined by their slopes.
	a, origin := r.Arith, p.origin(r.Arith)
	for _, j := range index {
		if int(j) < r.Features() {
			origin.Set(int(j), dd.Float{})
		}
	}
	c, scales := p.covariance(a, a, index, origin)
	means := a.Vector(len(index))
	for k, j := range index {
		var mean dd.Float
		if int(j) < r.Features() {
			mean = r.Theta.At(int(j))
		} else {
			mean = r.Response.Mean.Add(origin.Dot(r.Theta))
		}
		if scales[k] != 1 {
			mean = mean.Div(r.L.Scales.At(int(j)))
		}
		means.Set(k, mean)
	}
	factor, health := accuracy.Factorize(c, a.Diagonal(c))
	if !(a.Unit()*health.RelErrBound <= accuracy.Resolution) {
		return 0, 0, fault.New(ErrIllConditioned, "the coefficients to test are all but determined by each other; leave one out")
	}
	factor.SolveT(means.Column())
	k := float64(len(index))
	f = means.Dot(means).Hi / r.NoiseVar / k
	return f, student.FTail(f, k, r.DF), nil
}
