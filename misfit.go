package blr

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/student"
)

// misfit asks whether the model lacks a square: that of its own prediction, or, where there are
// rows to spare, that of any one feature. Each gets the t test for an added column, and the two
// questions have equal shares of the false alarms.
func (l *leaving) misfit() float64 {
	p, n := l.post, l.post.features()
	if p.exact || p.free() <= 1 {
		return 1
	}
	g := make([]float64, len(l.pulls))
	least, questions := 1.0, 0.0
	if n > 1 {
		// A row's own fitted value would share its noise; its prediction from the others does not.
		for i := range g {
			g[i] = l.predictions[i].Latent.Mean
		}
		least, questions = l.testSquare(g), 1
	}
	if p.totals.Count > float64(n) {
		l.rows.X.CopyColumn(g, l.mostCurved())
		least, questions = min(least, leastOf(float64(n), l.testSquare(g))), questions+1
	}
	return leastOf(max(1, questions), least)
}

// leastOf returns the chance that the least of n independent p-values is at most p.
func leastOf(n, p float64) float64 { return -math.Expm1(n * math.Log1p(-p)) }

// testSquare returns the p-value for adding the square of g as a column. It overwrites g.
func (l *leaving) testSquare(g []float64) float64 {
	p := l.post
	l.rows.Standardize(g)
	linalg.Of(g).Mul(linalg.Of(g))
	l.rows.Standardize(g)

	// The column's own penalty, were it the response, is the part of it that the model lacks.
	var lacking float64
	switch f := p.form.(type) {
	case *precision:
		products, squares := l.rows.Residuals(p.arith, p.totals.Centre(p.arith), linalg.Vector{}, g, dd.Float{})
		explained := p.cov.Whiten(p.arith, products.Column())
		f.factor.SolveT(explained)
		if lacking = squares.Sub(explained.Flat().Dot(explained.Flat())).Hi; !(lacking > 1e-7*squares.Hi) {
			return 1 // it is in the model already, as the square of an indicator is
		}
	case *woodbury:
		contrasts, _ := f.helmert.Contrast(p.arith, g)
		f.factor.SolveT(contrasts.Column())
		lacking = p.ridge.Hi * contrasts.Dot(contrasts).Hi
	}
	if !(lacking > 0) {
		return 1
	}
	gain, df := math.Pow(linalg.Of(g).Dot(linalg.Of(l.pulls)).Hi/math.Sqrt(lacking), 2), p.free()-1
	return 2 * student.New(df).Tail(math.Sqrt(df*gain/max(p.penalty.Hi-gain, 1e-12*gain, 1e-300)))
}

// mostCurved returns the feature whose centred square is most correlated with the residuals.
func (l *leaving) mostCurved() (best int) {
	p, n, a := l.post, l.post.features(), linalg.Float64
	if n == 1 {
		return 0
	}
	centre, weight := a.Copy(p.totals.MeanX()), p.totals.Weight
	if !p.totals.Centred {
		centre, _ = l.rows.Residuals(a, centre, linalg.Vector{}, make([]float64, len(l.pulls)), dd.Of(-1))
		centre.Scale(weight.Inv())
	}
	scales := a.Matrix(l.rows.X.BlockRows(), n) // to keep fourth powers in range
	for j, square := range p.totals.Squares[:n] {
		if square > 1e-280 {
			scales.Set(0, j, dd.Of(math.Sqrt(weight.Hi/square)))
		}
	}
	for i := range scales.Rows {
		scales.Row(i).CopyFrom(scales.Row(0))
	}
	sums := l.rows.Sweep(a, centre, 3*n, func(scratch linalg.Arithmetic, sum linalg.Vector, d linalg.Matrix, first int) {
		w := l.rows.WeightsFrom(scratch, first, d.Rows).Column()
		d.Flat().Mul(scales.Flat())
		d.Flat().Mul(d.Flat())
		sum.Slice(0, n).Column().AddTProduct(1, d, linalg.Of(l.pulls[first:first+d.Rows]).Column())
		sum.Slice(n, 2*n).Column().AddTProduct(1, d, w)
		d.Flat().Mul(d.Flat())
		sum.Slice(2*n, 3*n).Column().AddTProduct(1, d, w)
	}).Hi
	pull, most := floats.Sum(l.pulls), 0.0
	for j := range n {
		mean := sums[n+j] / weight.Hi
		spread := sums[2*n+j] - mean*sums[n+j]
		if score := math.Abs(sums[j]-mean*pull) / math.Sqrt(spread); spread > 1e-9*sums[2*n+j] && score > most {
			best, most = j, score
		}
	}
	return best
}
