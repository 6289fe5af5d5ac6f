package blr

import (
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// Prediction is what the posterior says about one row of features.
type Prediction struct {
	// Latent is the regression function b + x·θ. Its intervals are credible intervals.
	Latent Dist
	// Observed is a new observation of unit weight. Its intervals are prediction intervals.
	Observed Dist
}

// Predict returns the prediction for one row of features. It does not allocate.
func (p *Posterior) Predict(x []float64) (Prediction, error) {
	if len(x) != p.features() || len(x) == 0 {
		return Prediction{}, fault.New(ErrShape, "x has %d elements, but the model has %d features", len(x), p.features())
	}
	a := p.arith.Borrow()
	defer a.Release()
	mean, sd := p.latent(a, x)
	out := p.prediction(mean, sd)
	if !out.finite() {
		if err := fault.AllFinite("x", x); err != nil {
			return Prediction{}, err
		}
		return Prediction{}, fault.Range("x")
	}
	return out, nil
}

// prediction takes the latent standard deviation at unit noise.
func (p *Posterior) prediction(mean, latent float64) Prediction {
	sd, observed := math.Sqrt(p.variance), latent
	if latent < 1e100 {
		observed = math.Sqrt(latent*latent + 1)
	}
	return Prediction{Dist{mean, sd * latent, p.df}, Dist{mean, sd * observed, p.df}}
}

func (p *Prediction) finite() bool {
	return fault.Finite(p.Observed.Mean) && fault.Finite(p.Observed.Scale)
}

// latent returns the mean of b + x·θ, and its standard deviation at unit noise.
func (p *Posterior) latent(a linalg.Arithmetic, x []float64) (mean, sd float64) {
	at := func(gain float64) float64 {
		d := a.Vector(len(x))
		copy(d.Hi, x)
		if p.totals.Centred {
			d.Offset(p.totals.MeanX())
		}
		mean = p.totals.MeanY().Add(d.Dot(p.theta)).Hi
		if gain != 1 {
			d.Scale(dd.Of(gain))
		}
		return p.form.variances(a, linalg.Columns{Dense: p.cov.Whiten(a, d.Column())}).Hi[0]
	}
	variance := at(1)
	if total := variance + p.levelVariance(); squarable(total) {
		return mean, math.Sqrt(total)
	}
	// The standard deviation may be in range when the variance is not, as it is far from the
	// centre of a radial feature.
	gain := 0x1p-600
	if variance < 1 {
		gain = 0x1p600
	}
	return mean, math.Hypot(math.Sqrt(at(gain))/gain, math.Sqrt(p.levelVariance()))
}

func squarable(variance float64) bool { return variance > 1e-280 && variance <= math.MaxFloat64 }

// PredictRows returns the prediction for each row of x in dst. After an error, the contents of
// dst are unspecified.
func (p *Posterior) PredictRows(dst []Prediction, x mat.Matrix) ([]Prediction, error) {
	table, err := p.table(x)
	if err != nil {
		return nil, err
	}
	dst = sized(dst, table.Rows)
	level := p.levelVariance()
	var spoilt atomic.Bool
	p.eachBatch(&table, true, func(a linalg.Arithmetic, first int, offsets, variances linalg.Vector) {
		for i, variance := range variances.Hi {
			mean, sd := p.totals.MeanY().Add(offsets.At(i)).Hi, math.Sqrt(variance+level)
			if !squarable(variance + level) {
				scratch := a.Borrow()
				row := scratch.Floats(table.Cols)
				table.CopyRow(row, first+i)
				mean, sd = p.latent(scratch, row)
				scratch.Release()
			}
			if dst[first+i] = p.prediction(mean, sd); !dst[first+i].finite() {
				spoilt.Store(true)
			}
		}
	})
	if spoilt.Load() {
		return nil, whySpoilt(&table)
	}
	return dst, nil
}

// PredictMeans returns the predicted mean for each row of x in dst, in O(p) time a row. After an
// error, the contents of dst are unspecified.
func (p *Posterior) PredictMeans(dst []float64, x mat.Matrix) ([]float64, error) {
	table, err := p.table(x)
	if err != nil {
		return nil, err
	}
	dst = sized(dst, table.Rows)
	var spoilt atomic.Bool
	p.eachBatch(&table, false, func(_ linalg.Arithmetic, first int, offsets, _ linalg.Vector) {
		level := p.totals.MeanY()
		for i := range offsets.Hi {
			if dst[first+i] = level.Add(offsets.At(i)).Hi; !fault.Finite(dst[first+i]) {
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
	a := p.arith
	d, roots := a.Matrix(table.Rows, table.Cols), slices.Repeat([]float64{1}, table.Rows)
	for first := 0; first < d.Rows; first += linalg.BlockRows {
		table.Load(d.View(first, 0, min(linalg.BlockRows, d.Rows-first), d.Cols), first, 0, p.totals.MeanX(), linalg.Vector{})
	}
	return p.storeCovariance(dst, p.form.covariance(a, linalg.Columns{Dense: p.cov.Whiten(a, a.Transposed(d))}), roots, 0)
}

func (p *Posterior) table(x mat.Matrix) (data.Table, error) {
	table, err := data.NewTable("x", x)
	if err == nil && table.Cols != p.features() {
		err = fault.New(ErrShape, "x has %d columns, but the model has %d features", table.Cols, p.features())
	}
	return table, err
}

func whySpoilt(table *data.Table) error {
	if err := table.CheckFinite("x"); err != nil {
		return err
	}
	return fault.Range("x")
}

// eachBatch gives visit, concurrently, the prediction for each row less the mean response, and if
// asked its variance at unit noise less that of the mean response.
func (p *Posterior) eachBatch(table *data.Table, withVariances bool, visit func(a linalg.Arithmetic, first int, offsets, variances linalg.Vector)) {
	size, work := table.BlockRows(), 16*float64(table.Rows)*float64(table.Cols+8)
	if withVariances {
		size, work = p.batchSize(), work+p.cost(table.Rows)
	}
	table.EachBlock(p.arith, p.totals.Centre(p.arith), size, work, func(a linalg.Arithmetic, d linalg.Matrix, first int) {
		var variances linalg.Vector
		offsets := a.Vector(d.Rows)
		offsets.Column().AddProduct(1, d, p.theta.Column())
		if withVariances {
			variances = p.form.variances(a, linalg.Columns{Dense: p.cov.Whiten(a, a.Transposed(d))})
		}
		visit(a, first, offsets, variances)
	})
}

// batchSize returns how many variances to find at once: enough to reuse the factor from the cache,
// but little memory beside a wide fit's own.
func (p *Posterior) batchSize() int { return 24 * min(4, max(1, 40_000/p.features())) }

// cost returns the multiply-adds in n variances.
func (p *Posterior) cost(n int) float64 {
	return float64(n) * float64(p.features()) * float64(p.form.factored().factor.Rows)
}
