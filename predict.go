package blr

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/accuracy"
	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/linalg"
)

// Prediction is what the posterior says about one row of features.
type Prediction struct {
	// Latent is the regression function b + x·θ. Its intervals are credible intervals.
	Latent Dist
	// Observed is a new observation of unit weight. Its intervals are prediction intervals.
	// [Posterior.Observed] gives one of any other weight.
	Observed Dist
}

// Predict returns the prediction for one row of features. It does not allocate.
func (p *Posterior) Predict(x []float64) (Prediction, error) {
	if err := p.check(); err != nil {
		return Prediction{}, err
	}
	return predict(p.result, x)
}

func predict(r *fit.Result, x []float64) (Prediction, error) {
	if len(x) != r.Features() {
		return Prediction{}, fault.New(ErrShape, "x has %d elements, but the model has %d features", len(x), r.Features())
	}
	a := r.Arith.Borrow()
	defer a.Release()
	mean, sd := r.Combination(a, dd.Of(1), r.Centred(a, x))
	out := prediction(r, mean.Hi, sd)
	if !out.finite() {
		if err := fault.AllFinite("x", x); err != nil {
			return Prediction{}, err
		}
		return Prediction{}, fault.Range("x")
	}
	return out, nil
}

// prediction takes the latent standard deviation at unit noise.
func prediction(r *fit.Result, mean, latent float64) Prediction {
	sd, observed := math.Sqrt(r.NoiseVar), latent
	if latent < accuracy.MaxRoot {
		observed = math.Sqrt(latent*latent + 1)
	}
	return Prediction{Dist{mean, sd * latent, r.DF}, Dist{mean, sd * observed, r.DF}}
}

func (p *Prediction) finite() bool {
	return fault.Finite(p.Observed.Mean) && fault.Finite(p.Observed.Scale)
}

// Observed returns the distribution of a new observation of the given weight, from the Latent part
// of its prediction. It panics unless the weight is positive.
func (p *Posterior) Observed(latent Dist, weight float64) Dist {
	if !(weight > 0) {
		panic(fmt.Sprintf("blr: weight %v is not positive", weight))
	}
	latent.Scale = math.Hypot(latent.Scale, math.Sqrt(p.result.NoiseVar)/math.Sqrt(weight))
	return latent
}

// PredictRows returns the prediction for each row of x in dst. After an error, the contents of
// dst are unspecified.
func (p *Posterior) PredictRows(dst []Prediction, x mat.Matrix) ([]Prediction, error) {
	table, err := p.table(x)
	if err != nil {
		return nil, err
	}
	if effect, ok := x.(data.Effect); ok && effect.OmitsIntercept() {
		return predictRows(p.result.WithoutIntercept(), dst, &table)
	}
	return predictRows(p.result, dst, &table)
}

func predictRows(r *fit.Result, dst []Prediction, table *data.Table) ([]Prediction, error) {
	const numbers = 6 // in a Prediction
	if err := fault.Array(table.Rows, numbers, "the predictions", "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	dst = fault.Sized(dst, table.Rows)
	mayBeEmpty := !r.Totals.Centred && table.Sparse()
	var spoilt atomic.Bool
	r.EachBatch(table, true, func(first int, offsets, variances linalg.Vector) {
		for i, variance := range variances.Hi {
			mean, sd := r.Response.Mean.Add(offsets.At(i)), math.Sqrt(variance)
			if exactlyZero := mayBeEmpty && table.Empty(first+i); !fit.Squarable(variance) && !exactlyZero {
				a := r.Arith.Borrow()
				row := a.Floats(table.Cols)
				table.CopyRow(row, first+i)
				mean, sd = r.Combination(a, dd.Of(1), r.Centred(a, row))
				a.Release()
			}
			if dst[first+i] = prediction(r, mean.Hi, sd); !dst[first+i].finite() {
				spoilt.Store(true)
			}
		}
	})
	if spoilt.Load() {
		return nil, whySpoilt(table)
	}
	return dst, nil
}

// PredictMeans returns the predicted mean for each row of x in dst, in O(p) time a row, or that of
// its non-zeros. After an error, the contents of dst are unspecified.
func (p *Posterior) PredictMeans(dst []float64, x mat.Matrix) ([]float64, error) {
	table, err := p.table(x)
	if err != nil {
		return nil, err
	}
	dst = fault.Sized(dst, table.Rows)
	var spoilt atomic.Bool
	p.result.EachBatch(&table, false, func(first int, offsets, _ linalg.Vector) {
		mean := p.result.Response.Mean
		for i := range offsets.Hi {
			if dst[first+i] = mean.Add(offsets.At(i)).Hi; !fault.Finite(dst[first+i]) {
				spoilt.Store(true)
			}
		}
	})
	if spoilt.Load() {
		return nil, whySpoilt(&table)
	}
	return dst, nil
}

// PredictCovariance stores in dst the joint covariance of the regression function at the rows of x,
// without the noise. With unknown noise it is as in [Posterior.CovarianceMatrix].
func (p *Posterior) PredictCovariance(dst *mat.SymDense, x mat.Matrix) error {
	table, err := p.table(x)
	if err == nil {
		err = p.checkCovariance(dst, table.Rows, "PredictCovariance", "use PredictRows for each row's own variance")
	}
	if err == nil {
		err = table.CheckFinite("x")
	}
	if err != nil {
		return err
	}
	r := p.result
	a, d := r.Arith, r.Arith.Matrix(table.Rows, table.Cols)
	for first := 0; first < d.Rows; first += linalg.BlockRows {
		table.Load(d.Band(first, min(d.Rows, first+linalg.BlockRows)), first, 0, r.Totals.Mean, linalg.Vector{})
	}
	c := r.Form.Covariance(a, linalg.Float64, linalg.Columns{Dense: r.L.MulLT(a, a.Transposed(d))})
	p.addMeanVariance(c, 0)
	return p.storeCovariance(dst, c, slices.Repeat([]float64{1}, table.Rows))
}

func (p *Posterior) table(x mat.Matrix) (data.Table, error) {
	if err := p.check(); err != nil {
		return data.Table{}, err
	}
	table, err := newTable("x", x)
	if err == nil && table.Cols != p.result.Features() {
		err = fault.New(ErrShape, "x has %d columns, but the model has %d features", table.Cols, p.result.Features())
	}
	return table, err
}

func whySpoilt(table *data.Table) error {
	if err := table.CheckFinite("x"); err != nil {
		return err
	}
	return fault.Range("x")
}
