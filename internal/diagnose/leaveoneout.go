// Package diagnose checks a fit against its own rows: it predicts each from all the others, scores
// those predictions, and tests the residuals.
package diagnose

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// Prediction is that of one row: its mean, and the scales without and with its own noise.
type Prediction struct{ Mean, Latent, Observed, DF float64 }

// Predictions holds one for each row. It is used concurrently.
type Predictions interface {
	Set(i int, p Prediction)
	At(i int) Prediction
}

// Fitter fits the same model again, with its tuning held fixed.
type Fitter interface {
	// Escalate passes accept the fit to all the rows by each method in double-double that gives
	// one, until it returns true.
	Escalate(accept func(*fit.Result) bool)
	Fit(rows *data.Rows) (*fit.Result, error)
}

// Check is leave-one-out for one fit.
type Check struct {
	Leverage []float64

	result            *fit.Result
	rows              *data.Rows
	predictions       Predictions
	weightedResiduals []float64 // of the whole fit
	neighbours        []float64 // if known, each row's element of the hat matrix with the row before

	mu        sync.Mutex
	needRefit []int // the rows whose predictions may not have eight digits
}

// LeaveOneOut stores each row's prediction from all the others.
func LeaveOneOut(r *fit.Result, rows *data.Rows, fitter Fitter, out Predictions) (*Check, error) {
	n := rows.X.Rows
	c := &Check{Leverage: make([]float64, n), rows: rows, predictions: out, weightedResiduals: make([]float64, n)}
	c.run(r)

	// The closed form cancels at a row of leverage near one. A few such rows are refitted, and many
	// call first for a better method.
	const few = 4
	if len(c.needRefit) > few {
		fitter.Escalate(func(better *fit.Result) bool {
			c.run(better)
			return len(c.needRefit) <= few
		})
	}
	for _, i := range c.needRefit {
		if err := c.refit(fitter, i); err != nil {
			return nil, fmt.Errorf("%w (once row %d is left out)", err, i)
		}
	}
	return c, nil
}

// influence is what the whole fit says about one of its rows.
type influence struct {
	fitted, residual float64
	variance         float64 // of the fitted value, at unit noise; times the weight, it is the leverage
	oneMinusLeverage float64
	varianceError    float64 // relative
	leverageError    float64 // relative to oneMinusLeverage
	residualError    float64
}

func (c *Check) run(r *fit.Result) {
	c.result, c.needRefit, c.neighbours = r, nil, nil
	var done []bool
	if residuals := r.Form.Residuals(r.Response); residuals != nil {
		done = c.fromResiduals(residuals)
	}
	if done == nil || slices.Contains(done, false) {
		c.fromPredictions(done)
	}
	slices.Sort(c.needRefit)
}

// fromPredictions finds each row's influence from its own prediction, which suits a small leverage.
func (c *Check) fromPredictions(done []bool) {
	r := c.result
	r.EachBatch(&c.rows.X, true, func(first int, offsets, variances linalg.Vector) {
		for k, variance := range variances.Hi {
			i := first + k
			if done != nil && done[i] {
				continue
			}
			w, fitted := c.rows.Weight(i), r.Response.Mean.Add(offsets.At(k))
			rest, y := 1-w*variance, c.rows.Y.At(i)
			if rest < 0.5 {
				rest = dd.Of(1).Sub(variances.At(k).Mul(dd.Of(w))).Hi
			}
			c.leave(i, &influence{
				fitted: fitted.Hi, residual: (y.Hi - fitted.Hi) + (y.Lo - fitted.Lo), variance: variance, oneMinusLeverage: rest,
				varianceError: r.Errors.Variance, leverageError: (r.Errors.Variance + r.Arith.Unit()) * w * variance / rest,
				residualError: r.Errors.Mean * math.Sqrt(variance),
			})
		}
	})
}

// fromResiduals finds each row's influence from the precision P of the responses. Then
// Pᵢᵢ = w(1 − leverage) and (Py)ᵢ = w·residual, which suits a large leverage. It reports which rows
// it has done.
func (c *Check) fromResiduals(p *fit.Residuals) (done []bool) {
	const leastLeverage = 1e-3 // below it, one less Pᵢᵢ/w has lost three digits
	r, n := c.result, len(p.Order)
	a, ridge, bound := r.Arith, r.Ridge.Hi, r.Form.Base().RelErrBound
	precisions, weighted := a.Vector(n), a.Vector(n)
	precisions.AddColumnSquares(p.Half)
	weighted.Column().AddTProduct(1, p.Half, p.Solved.Column())
	done = make([]bool, len(c.Leverage))
	for k, i := range p.Order {
		w := c.rows.Weight(int(i))
		rest, residual := ridge*precisions.Hi[k]/w, ridge*weighted.Hi[k]/w
		if done[i] = rest < 1-leastLeverage; done[i] {
			// Projecting out flat columns leaves rounding in proportion to what was there before.
			leverageError := bound
			if len(r.L.Flat) > 0 {
				leverageError += bound / math.Sqrt(rest*w/ridge/p.Unprojected[k])
			}
			c.leave(int(i), &influence{
				fitted: c.rows.Y.Hi[i] - residual, residual: residual, variance: (1 - rest) / w, oneMinusLeverage: rest,
				varianceError: leverageError * rest / (1 - rest), leverageError: leverageError,
				residualError: r.Errors.Mean * math.Sqrt(rest/w),
			})
		}
	}
	c.findNeighbours(p)
	return done
}

// leave takes row i out of the fit. With h its leverage,
//
//	error = residual/(1 − h)        variance → variance/(1 − h)        RSS → RSS − w·residual·error
func (c *Check) leave(i int, in *influence) {
	const (
		tolerance = 3 * accuracy.Tolerance // the fit may have used all of its own
		rounding  = 1e-15                  // of the few float64 operations here
	)
	r, w := c.result, c.rows.Weight(i)
	stretch := 1 / in.oneMinusLeverage
	miss, variance := in.residual*stretch, in.variance*stretch
	missError := in.residualError*stretch + math.Abs(miss)*in.leverageError + rounding*math.Abs(in.fitted)
	mean, noise, df := in.fitted-w*in.variance*miss, r.NoiseVar, r.DF
	sound := in.oneMinusLeverage > 0 && in.varianceError+in.leverageError <= tolerance
	if w > 0 && r.Noise.Unknown {
		if df--; !r.Exact {
			noise, _ = r.Noise.Posterior(r.PenalizedRSS.Hi-w*in.residual*miss, r.ResidualDF()-1)
			rssError := r.Errors.PenalizedRSS + rounding*r.PenalizedRSS.Hi + 2*w*math.Abs(in.residual)*missError
			sound = sound && rssError <= tolerance*noise*df
		}
	}
	p := Prediction{mean, math.Sqrt(noise * variance), math.Sqrt(noise * (variance + noiseShare(w))), df}
	c.set(i, p, miss)
	c.Leverage[i], c.weightedResiduals[i] = w*in.variance, w*in.residual
	meanSound := r.Exact || w == 0 || missError <= tolerance*max(p.Latent, math.Abs(mean))
	if !sound || !meanSound || !fault.Finite(mean+p.Observed) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.needRefit = append(c.needRefit, i)
	}
}

// set stores a prediction in the caller's units, given by how much it misses.
func (c *Check) set(i int, p Prediction, miss float64) {
	if plain := c.rows.Plain(); plain != c.rows {
		gain := c.rows.Gain(i)
		p = Prediction{plain.Y.Hi[i] - gain*miss, math.Abs(gain) * p.Latent, math.Abs(gain) * p.Observed, p.DF}
	}
	c.predictions.Set(i, p)
}

// noiseShare returns the noise variance of a row over σ². A dropped row is predicted at unit weight.
func noiseShare(w float64) float64 {
	if w == 0 {
		return 1
	}
	return 1 / w
}

// refit predicts row i by fitting without it.
func (c *Check) refit(fitter Fitter, i int) error {
	r, err := fitter.Fit(c.rows.Without(i))
	if err != nil {
		return err
	}
	d, w := r.Arith.Matrix(1, r.Features()), c.rows.Weight(i)
	c.rows.X.Load(d, i, 0, r.Totals.Mean, linalg.Vector{})
	mean, sd := r.Combination(r.Arith, dd.Of(1), d.Row(0))
	noise, miss := math.Sqrt(r.NoiseVar), c.rows.Y.At(i).Sub(mean).Hi
	p := Prediction{mean.Hi, noise * sd, noise * math.Hypot(sd, math.Sqrt(noiseShare(w))), r.DF}
	if !fault.Finite(p.Mean + p.Observed) {
		return fault.Range("x")
	}
	c.set(i, p, miss)
	c.Leverage[i], c.weightedResiduals[i] = 1/(1+1/(w*sd*sd)), w*miss/(1+w*sd*sd)
	return nil
}
