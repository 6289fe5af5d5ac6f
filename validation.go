package blr

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
	"github.com/blr/blr/internal/student"
)

// Validation shows how well a model predicts rows that it has not seen.
// Rows of zero weight are predicted, but not scored.
type Validation struct {
	// Predictions has each row's prediction from all the others, with any tuning held fixed.
	// Observed has the row's own noise, σ²/w.
	Predictions []Prediction
	// RMSE is the root of the weighted mean of the squared errors.
	RMSE float64
	// LogScore is the mean log density of a response under its prediction. Higher is better.
	LogScore float64
	// Misfit is the p-value of a test for curvature left in the residuals. A small one, say under
	// 0.01, means that the model is wrong, however narrow its intervals are.
	Misfit float64

	surprises []float64 // each error over its scale; NaN for a row of zero weight
	df        float64
}

// Coverage returns the share of the responses that lie in their prediction intervals of the given
// probability. For honest intervals it is close to level. It panics if level is outside [0, 1].
func (v *Validation) Coverage(level float64) float64 {
	_, reach := Dist{Scale: 1, DF: v.df}.Interval(level)
	var inside, scored float64
	for _, surprise := range v.surprises {
		if math.Abs(surprise) <= reach {
			inside++
		}
		if !math.IsNaN(surprise) {
			scored++
		}
	}
	return accuracy.Ratio(inside, scored)
}

// LeaveOneOut predicts each row from all the others, in closed form, at a few times the cost of
// one [Model.Fit].
func (m Model) LeaveOneOut(x mat.Matrix, y, weights []float64) (*Validation, error) {
	rows, err := data.NewRows(x, y, weights)
	if err != nil {
		return nil, err
	}
	src := data.FromRows(rows)
	post, err := m.fit(src)
	if err != nil {
		return nil, err
	}
	if err := m.checkCount(src.Count-1, src.Features); err != nil {
		return nil, fmt.Errorf("%w (once a row is left out)", err)
	}
	fixed := post.Model()
	l := &leaving{rows: rows, predictions: make([]Prediction, len(y)), pulls: make([]float64, len(y))}
	l.run(post)

	// The closed form cancels at a row of leverage near one. A few such rows are refitted, and many
	// call first for a better method.
	const few = 4
	if len(l.doubtful) > few {
		_, _ = climb(fixed, src, func(by method) (*Posterior, error) {
			if tried := post.arith.Precise() && by.form == post.Form(); by.arith.Precise() && !tried {
				if better, err := fixed.fitBy(src, by); err == nil {
					if l.run(better); len(l.doubtful) <= few {
						return better, nil
					}
				}
			}
			return nil, ErrIllConditioned
		})
	}
	for _, i := range l.doubtful {
		if err := l.refit(fixed, i); err != nil {
			return nil, fmt.Errorf("%w (once row %d is left out)", err, i)
		}
	}
	return l.score(), nil
}

// leaving is leave-one-out in progress.
type leaving struct {
	post        *Posterior
	rows        *data.Rows
	predictions []Prediction
	pulls       []float64 // each residual of the whole fit, times its weight
	mu          sync.Mutex
	doubtful    []int // the rows whose predictions may not have eight digits
}

// influence is what the whole fit says about one of its rows.
type influence struct {
	fitted, residual float64
	variance         float64 // of the fitted value, at unit noise; times the weight, it is the leverage
	slack            float64 // one less the leverage
	varianceError    float64 // relative
	slackError       float64 // relative
	residualError    float64
}

func (l *leaving) run(p *Posterior) {
	l.post, l.doubtful = p, nil
	var done []bool
	if f, ok := p.form.(*woodbury); ok {
		done = l.fromResponses(f)
	}
	if done == nil || slices.Contains(done, false) {
		l.fromPredictions(done)
	}
	slices.Sort(l.doubtful)
}

// fromPredictions finds each row's influence from its own prediction, which suits a small leverage.
func (l *leaving) fromPredictions(done []bool) {
	p := l.post
	level := dd.Float{}
	if p.totals.Centred {
		level = p.totals.Weight.Inv()
	}
	p.eachBatch(&l.rows.X, true, func(_ linalg.Arithmetic, first int, offsets, variances linalg.Vector) {
		for k := range offsets.Hi {
			i := first + k
			if done != nil && done[i] {
				continue
			}
			w, fitted, variance := l.rows.Weight(i), p.totals.MeanY().Add(offsets.At(k)), variances.At(k).Add(level)
			slack := 1 - w*variance.Hi
			if slack < 0.5 {
				slack = dd.Of(1).Sub(variance.Mul(dd.Of(w))).Hi
			}
			l.leave(i, &influence{
				fitted: fitted.Hi, residual: (l.rows.Y[i] - fitted.Hi) - fitted.Lo, variance: variance.Hi, slack: slack,
				varianceError: p.errors.Variance, slackError: (p.errors.Variance + p.arith.Unit()) * w * variance.Hi / slack,
				residualError: p.errors.Mean * math.Sqrt(variance.Hi),
			})
		}
	})
}

// fromResponses finds each row's influence from the precision of the responses, P = ρKᵀM⁻¹K, where
// K takes them to contrasts. Then Pᵢᵢ = w·slack and (Py)ᵢ = w·residual, which suits a large
// leverage. It reports which rows it has done.
func (l *leaving) fromResponses(f *woodbury) (done []bool) {
	a, errs := f.arith, l.post.errors
	half, solved := f.helmert.Operator(a), a.Copy(f.r)
	f.factor.SolveT(half)
	f.factor.SolveT(solved.Column())
	precisions, pulls := a.Vector(half.Cols), a.Vector(half.Cols)
	precisions.AddColumnSquares(half)
	pulls.Column().AddTProduct(1, half, solved.Column())
	done = make([]bool, len(l.predictions))
	for k, i := range f.helmert.Order {
		w := l.rows.Weight(i)
		slack, residual := f.ridge.Hi*precisions.Hi[k]/w, f.ridge.Hi*pulls.Hi[k]/w
		if done[i] = slack < 0.999; done[i] {
			l.leave(i, &influence{
				fitted: l.rows.Y[i] - residual, residual: residual, variance: (1 - slack) / w, slack: slack,
				varianceError: f.Amplified * slack / (1 - slack), slackError: f.Amplified,
				residualError: errs.Mean * math.Sqrt(slack/w),
			})
		}
	}
	return done
}

// leave takes row i out of the fit:
//
//	error = residual/slack        variance → variance/slack        penalty → penalty − w·residual·error
func (l *leaving) leave(i int, in *influence) {
	p, w := l.post, l.rows.Weight(i)
	stretch := 1 / in.slack
	miss, variance := in.residual*stretch, in.variance*stretch
	missError := in.residualError*stretch + math.Abs(miss)*in.slackError + 1e-15*math.Abs(in.fitted)
	mean, noise, df := in.fitted-w*in.variance*miss, p.variance, p.df
	const tolerance = 3 * accuracy.Tolerance // the fit may have used all of its own
	sound := in.slack > 0 && in.varianceError+in.slackError <= tolerance
	if w > 0 && p.noise.Unknown {
		df--
		if !p.exact {
			noise, _ = p.noise.Posterior(p.penalty.Hi-w*in.residual*miss, p.free()-1)
			sound = sound && p.errors.Penalty+1e-15*p.penalty.Hi+2*w*math.Abs(in.residual)*missError <= tolerance*noise*df
		}
	}
	latent := math.Sqrt(noise * variance)
	observed := math.Sqrt(noise * (variance + noiseShare(w)))
	out := &l.predictions[i]
	out.Latent, out.Observed, l.pulls[i] = Dist{mean, latent, df}, Dist{mean, observed, df}, w*in.residual
	if !sound || !fault.Finite(mean+observed) || !(p.exact || missError <= tolerance*max(latent, math.Abs(mean))) && w > 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.doubtful = append(l.doubtful, i)
	}
}

// noiseShare returns the noise variance of a row over σ². A dropped row is predicted at unit weight.
func noiseShare(w float64) float64 {
	if w == 0 {
		return 1
	}
	return 1 / w
}

// refit predicts row i by fitting without it.
func (l *leaving) refit(m Model, i int) error {
	post, err := m.fit(data.FromRows(l.rows.Without(i)))
	if err != nil {
		return err
	}
	row := make([]float64, post.features())
	l.rows.X.CopyRow(row, i)
	p, err := post.Predict(row)
	p.Observed.Scale = math.Hypot(p.Latent.Scale, math.Sqrt(post.variance*noiseShare(l.rows.Weight(i))))
	l.predictions[i] = p
	return err
}

func (l *leaving) score() *Validation {
	n, p := len(l.predictions), l.post
	v := &Validation{Predictions: l.predictions, surprises: make([]float64, n), df: max(0, p.df-1)}
	t := student.New(v.df)
	parallel.Reduce(n, 4096, 500*float64(n), func(from, to int) (sums [2]float64) {
		var logScales dd.LogSum
		for i := from; i < to; i++ {
			d, w := &l.predictions[i].Observed, l.rows.Weight(i)
			miss := l.rows.Y[i] - d.Mean
			if v.surprises[i] = math.NaN(); w > 0 {
				v.surprises[i] = miss / d.Scale
				sums[0] += w * miss * miss
				sums[1] += t.LogProb(v.surprises[i])
				logScales.Add(d.Scale)
			}
		}
		sums[1] -= logScales.Value()
		return sums
	}, func(sums [2]float64) { v.RMSE, v.LogScore = v.RMSE+sums[0], v.LogScore+sums[1] })
	v.RMSE, v.LogScore, v.Misfit = math.Sqrt(v.RMSE/p.totals.Weight.Hi), v.LogScore/p.totals.Count, l.misfit()
	return v
}
