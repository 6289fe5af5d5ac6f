package blr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// seriesEnd is the last observation of a series.
type seriesEnd struct {
	row []float64 // x, y and the weight; nil if the noise is not serial
	gap int       // the dropped rows after it
}

func (c *Correlation) end(innovations func() *data.Rows) (end seriesEnd) {
	if c.phi == 0 {
		return end
	}
	rows := innovations().Plain()
	for i := rows.X.Rows - 1; i >= 0; i-- {
		if p := rows.X.Cols; rows.Weight(i) > 0 {
			end = seriesEnd{append(make([]float64, p, p+2), rows.Y.Hi[i], rows.Weight(i)), rows.X.Rows - 1 - i}
			rows.X.CopyRow(end.row[:p], i)
			break
		}
	}
	return end
}

// Forecast returns in dst the predictions for the rows of x as the next observations of the series,
// of unit weight. Observed carries the last residual forward, where [Posterior.PredictRows] takes
// the new noise to be unrelated to the old; Latent is the same in both. With independent noise
// the two agree. With [Correlated], which says nothing of new rows, the error is [ErrValue].
func (p *Posterior) Forecast(dst []Prediction, x mat.Matrix) ([]Prediction, error) {
	table, err := p.table(x)
	if err != nil {
		return nil, err
	}
	if p.model.NoiseCorr.full != nil {
		return nil, fault.New(ErrValue, "Correlated does not say how new rows are related to the old; use PredictRows, or Serial")
	}
	if dst, err = predictRows(p.result, dst, &table); err != nil || p.end.row == nil {
		return dst, err
	}
	// With c the correlation of the two noises, and a = c·√w for the last row's weight w,
	//
	//	y = b + x·θ + a(y_last − b − x_last·θ) + a noise of variance σ²(1 − c²)
	//
	// That is a·y_last, plus 1 − a times the regression function at the row's innovation.
	const forgotten = 1e-20 // from here on the last residual is less than the rounding of the mean
	r, n, one := p.result, table.Cols, dd.Of(1)
	phi, root := p.model.NoiseCorr.phi, dd.Of(p.end.row[n+1]).Sqrt()
	var carried []dd.Float
	for c := data.Power(phi, p.end.gap+1); len(carried) < table.Rows && math.Abs(c.Hi)*max(1, root.Hi) > forgotten; c = c.Mul(dd.Of(phi)) {
		carried = append(carried, c.Mul(root))
	}
	if len(carried) == 0 {
		return dst, nil
	}
	innovations := table.After(p.end.row[:n], carried)
	r.EachBatch(&innovations, true, func(first int, offsets, variances linalg.Vector) {
		for k, variance := range variances.Hi {
			a := carried[first+k]
			gain, c := data.Gain(a), a.Div(root)
			observed := &dst[first+k].Observed
			observed.Mean = r.Response.Mean.Add(offsets.At(k)).Mul(gain).Add(a.Mul(dd.Of(p.end.row[n]))).Hi
			observed.Scale = math.Sqrt(r.NoiseVar) * math.Hypot(gain.Hi*math.Sqrt(variance), one.Sub(c.Mul(c)).Sqrt().Hi)
		}
	})
	if slices.ContainsFunc(dst, func(p Prediction) bool { return !p.finite() }) {
		return nil, fault.Range("x")
	}
	return dst, nil
}
