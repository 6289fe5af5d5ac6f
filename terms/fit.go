package terms

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
)

// Fit is a fitted [Model]. It is immutable, and safe for concurrent use.
type Fit struct {
	fitted
	// These are found when they are first wanted.
	spreads func() map[*part]spread
	index   func() map[string]int
}

// fitted is all that is saved.
type fitted struct {
	*design
	post              *blr.Posterior
	response, weights string
	used, skipped     int
}

var errNoFit = fault.New(fault.ErrShape, "the Fit is nil or empty; get one from Model.Fit")

func newFit(state fitted) *Fit {
	return &Fit{state, sync.OnceValue(state.findSpreads), sync.OnceValue(state.indexNames)}
}

func (f *Fit) empty() bool { return f == nil || f.post == nil }

// Terms returns the model's terms, with each column of a Fixed or Linear term on its own. Fitting
// them to the same table gives f again.
func (f *Fit) Terms() []Term {
	if f.empty() {
		return nil
	}
	terms, _ := split(f.terms...) // copies them, and they have passed its checks
	return terms
}

// Posterior returns the posterior of all the coefficients. Its Components are the learned
// variances, and [Fit.Coefs] says where each coefficient lies in it.
func (f *Fit) Posterior() *blr.Posterior {
	if f.empty() {
		return nil
	}
	return f.post
}

// Predict returns the prediction for each row of t, which needs only the columns of the terms.
// Observed is at the row's weight if t has that column, and otherwise at a weight of one.
func (f *Fit) Predict(t Table) ([]blr.Prediction, error) {
	table := frame.New(t)
	predictions, err := f.predict(table, (*blr.Posterior).PredictRows)
	if err != nil || f.weights == "" || !table.Has(f.weights) {
		return predictions, err
	}
	weights, err := readWeights(table, f.weights, nil)
	if err != nil {
		return nil, err
	}
	for i, w := range weights {
		predictions[i].Observed = f.post.Observed(predictions[i].Latent, w)
	}
	return predictions, nil
}

// Forecast is Predict for the rows that directly follow the fitted ones, in order and of weight
// one. Under [Model.Serial], Observed carries the last residual forward.
func (f *Fit) Forecast(t Table) ([]blr.Prediction, error) {
	return f.predict(frame.New(t), (*blr.Posterior).Forecast)
}

// Effect returns what a term adds to each row of t, which needs only that term's columns. The means
// of all the effects and the intercept sum to that of the prediction.
func (f *Fit) Effect(term Term, t Table) ([]blr.Dist, error) {
	parts, err := f.partsOf(term)
	if err != nil {
		return nil, err
	}
	predictions, err := f.evaluate(frame.New(t), parts, true, (*blr.Posterior).PredictRows)
	if err != nil {
		return nil, err
	}
	effects := make([]blr.Dist, len(predictions))
	for i, p := range predictions {
		effects[i] = p.Latent
	}
	return effects, nil
}

type predictor func(*blr.Posterior, []blr.Prediction, mat.Matrix) ([]blr.Prediction, error)

func (f *Fit) predict(table *frame.Frame, by predictor) ([]blr.Prediction, error) {
	if f.empty() {
		return nil, errNoFit
	}
	return f.evaluate(table, f.parts, false, by)
}

// evaluate predicts the sum of some parts, with the intercept unless it is an effect.
func (f *Fit) evaluate(table *frame.Frame, parts []*part, effect bool, by predictor) ([]blr.Prediction, error) {
	if len(parts) == 0 {
		// Any column can say how many rows there are.
		if _, err := table.Column(append(table.Names(), f.response)[0]); err != nil {
			return nil, err
		}
	}
	parts = slices.SortedFunc(slices.Values(parts), func(p, q *part) int { return p.first - q.first })
	x, err := f.rows(table, parts, nil)
	if err != nil || x.count == 0 {
		return nil, err
	}
	x.effect = effect
	predictions, err := by(f.post, nil, x)
	if err != nil {
		return nil, f.explainRows(x, err)
	}
	for k := range x.bound {
		if err := f.widen(predictions, &x.bound[k]); err != nil {
			return nil, err
		}
	}
	return predictions, nil
}

// widen adds to the predictions the variance that a part's columns leave out.
func (f *Fit) widen(predictions []blr.Prediction, b *boundPart) error {
	if b.prior == flat {
		return nil
	}
	scratch := make([]float64, b.width())
	for i := range predictions {
		unexplained := b.unexplained(i, scratch)
		if unexplained == 0 {
			continue
		}
		extra, p := math.Sqrt(unexplained*f.spreads()[b.part].variance), &predictions[i]
		if !fault.Finite(extra) {
			return f.tooFar(b, i)
		}
		p.Latent.Scale, p.Observed.Scale = math.Hypot(p.Latent.Scale, extra), math.Hypot(p.Observed.Scale, extra)
	}
	return nil
}

// explainRows names the row and the term behind a failed prediction, if one overflows.
func (f *Fit) explainRows(x *rows, err error) error {
	for k := range x.bound {
		b := &x.bound[k]
		features := make([]float64, b.width())
		for row := range x.count {
			_, scale := b.locate(row)
			b.write(features, row, scale)
			if !fault.Finite(floats.Dot(features, features)) {
				return f.tooFar(b, row)
			}
		}
	}
	return err
}

func (f *Fit) tooFar(b *boundPart, row int) error {
	return fault.New(fault.ErrValue, "row %d is so far from the fitted data that %v overflows", row, f.terms[b.term])
}

// partsOf returns the parts of a term of the model, in order.
func (f *Fit) partsOf(term Term) (parts []*part, err error) {
	if f.empty() {
		return nil, errNoFit
	}
	singles, err := split(term)
	if err != nil {
		return nil, err
	}
	wanted := make([]bool, len(f.terms))
	for _, single := range singles {
		key := single.key()
		i := slices.IndexFunc(f.terms, func(t Term) bool { return t.Kind == single.Kind && t.key() == key })
		if i < 0 {
			return nil, fault.New(fault.ErrValue, "the model has no term %v; Terms lists those that it has", single)
		}
		wanted[i] = true
	}
	return slices.DeleteFunc(slices.Clone(f.parts), func(p *part) bool { return !wanted[p.term] }), nil
}
