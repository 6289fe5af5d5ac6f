package blr

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/diagnose"
	"github.com/blr/blr/internal/fit"
)

// Validation shows how well a model predicts rows that it has not seen.
// Rows of zero weight are predicted, but not scored.
type Validation struct {
	// Predictions has each row's prediction from all the others, with any tuning held fixed.
	// Observed has the row's own noise, σ²/w. With correlated noise, each is given the rows
	// before it, and has only the noise that those leave.
	Predictions []Prediction
	// Leverage is how far each row's fitted value follows its own response, from 0 to 1.
	Leverage []float64
	// Studentized has the error of each row that is scored, over its scale. If the model is right,
	// they follow Student's t with DF degrees of freedom, or the normal if DF is zero.
	Studentized []float64
	DF          float64

	// RMSE is the root of the weighted mean of the squared errors.
	RMSE float64
	// R2 is one less the squared errors over the squares about the mean response, or zero if that
	// is constant.
	R2 float64
	// LogScore is the mean log density of a response under its prediction. Higher is better.
	LogScore float64

	// These are p-values. A small one, say under 0.01, means that the model is wrong, however narrow
	// its intervals are. Misfit tests for curvature left in the residuals. Outlier tests the largest
	// error, with Bonferroni's correction. Autocorrelation tests for correlation between the
	// residuals of neighbouring rows; see [Serial] for the remedy.
	Misfit, Outlier, Autocorrelation float64
}

// Coverage returns the share of the responses that lie in their prediction intervals of the given
// probability. For honest intervals it is close to level. It panics if level is outside [0, 1].
func (v *Validation) Coverage(level float64) float64 {
	_, reach := Dist{Scale: 1, DF: v.DF}.Interval(level)
	inside := 0.0
	for _, e := range v.Studentized {
		if math.Abs(e) <= reach {
			inside++
		}
	}
	return accuracy.Ratio(inside, float64(len(v.Studentized)))
}

// LeaveOneOut predicts each row from all the others, in closed form, at a few times the cost of
// one [Model.Fit].
func (m Model) LeaveOneOut(x mat.Matrix, y, weights []float64) (*Validation, error) {
	j := job{Model: m}
	if err := j.start(x, y, weights); err != nil {
		return nil, err
	}
	post, err := j.run()
	if err != nil {
		return nil, err
	}
	if err := m.prior().CheckCount(j.src.Count-1, j.src.Features); err != nil {
		return nil, fmt.Errorf("%w (once a row is left out)", err)
	}
	j.Model, j.NoiseCorr = post.model, Correlation{} // the rows are innovations already
	out := make(predictions, len(y))
	check, err := diagnose.LeaveOneOut(post.result, j.src.Rows, refitter{&j, post.result}, out)
	if err != nil {
		return nil, err
	}
	s := check.Scores()
	return &Validation{
		Predictions: out, Leverage: check.Leverage, Studentized: s.Studentized, DF: s.DF,
		RMSE: s.RMSE, R2: s.R2, LogScore: s.LogScore,
		Misfit: check.Misfit(), Outlier: s.Outlier, Autocorrelation: check.Autocorrelation(),
	}, nil
}

type predictions []Prediction

func (ps predictions) Set(i int, p diagnose.Prediction) {
	ps[i].Latent, ps[i].Observed = Dist{p.Mean, p.Latent, p.DF}, Dist{p.Mean, p.Observed, p.DF}
}

func (ps predictions) At(i int) diagnose.Prediction {
	p := &ps[i]
	return diagnose.Prediction{Mean: p.Latent.Mean, Latent: p.Latent.Scale, Observed: p.Observed.Scale, DF: p.Latent.DF}
}

// refitter fits the model of a first result again.
type refitter struct {
	*job
	first *fit.Result
}

func (r refitter) Escalate(accept func(*fit.Result) bool) {
	fit.Escalate(r.woodbury, r.fallback, func(by fit.Method) bool {
		if tried := r.first.Arith.Precise() && by.Woodbury == r.first.Form.Woodbury(); tried || !by.Arith.Precise() {
			return true
		}
		post, _ := r.attempt(by)
		return post == nil || !accept(post.result)
	})
}

func (r refitter) Fit(rows *data.Rows) (*fit.Result, error) {
	j := job{Model: r.Model}
	if err := j.plan(data.FromRows(rows)); err != nil {
		return nil, err
	}
	post, err := j.run()
	if err != nil {
		return nil, err
	}
	return post.result, nil
}
