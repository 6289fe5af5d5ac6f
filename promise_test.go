package blr

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/oracle"
)

var (
	mixtures    = flag.Int("mixtures", 400, "how many random mixtures of hazards to test")
	mixtureRows = flag.Int("mixture-rows", 30, "the most rows in a mixture")
	mixtureCols = flag.Int("mixture-features", 18, "the most features in a mixture")
)

// tally finds the figure with the fewest correct digits.
type tally struct {
	worst float64
	where string
}

func (s *tally) digits() float64 { return -math.Log10(max(s.worst, 1e-16)) }

// note counts the error against the larger of |want| and floor.
func (s *tally) note(what string, got, want, floor float64) {
	e := math.Abs(got-want) / max(math.Abs(want), floor)
	if got != want && !(e <= s.worst) {
		s.worst, s.where = e, fmt.Sprintf("%s = %.15g, want %.15g", what, got, want)
	}
}

// dist is stricter than the promise: a mean is judged against its standard deviation only as far
// as the largest mean.
func (s *tally) dist(what string, i int, got Dist, means vec, cov []vec) {
	s.note(fmt.Sprint(what, i, " mean"), got.Mean, means[i], min(math.Sqrt(math.Abs(cov[i][i])), floats.Norm(means, math.Inf(1))))
	s.note(fmt.Sprint(what, i, " variance"), got.Scale*got.Scale, cov[i][i], 0)
}

func (s *tally) covariance(what string, store func(*mat.SymDense) error, want []vec, df float64) {
	var got mat.SymDense
	if df > 0 && df <= 2 {
		return
	}
	must(&got, store(&got))
	inflation := math.Pow(Dist{Scale: 1, DF: df}.StdDev(), 2)
	for i := range want {
		for j := range want {
			s.note(fmt.Sprint(what, i, ",", j), got.At(i, j)/inflation, want[i][j], math.Sqrt(math.Abs(want[i][i]*want[j][j])))
		}
	}
}

// posterior compares everything that post returns with the oracle's answer.
func (s *tally) posterior(post *Posterior, test []vec, want *oracle.Answer) {
	for j := range post.Dim() {
		s.dist("coefficient ", j, post.Coef(j), want.Mean, want.Cov)
	}
	x := rowsOf(test...)
	batch, means := must(post.PredictRows(nil, x)), must(post.PredictMeans(nil, x))
	for i, row := range test {
		s.dist("Predict ", i, must(post.Predict(row)).Latent, want.PredMean, want.PredCov)
		s.dist("PredictRows ", i, batch[i].Latent, want.PredMean, want.PredCov)
		s.dist("PredictMeans ", i, Dist{Mean: means[i], Scale: batch[i].Latent.Scale}, want.PredMean, want.PredCov)
	}
	s.covariance("covariance ", post.CovarianceMatrix, want.Cov, want.DF)
	s.covariance("joint covariance ", func(dst *mat.SymDense) error { return post.PredictCovariance(dst, x) }, want.PredCov, want.DF)
	noise, df := post.Noise()
	s.note("noise", noise, want.Noise, 0)
	s.note("degrees of freedom", df, want.DF, 0)
	s.note("log evidence", post.LogEvidence(), want.LogEvidence, 1)
}

func (m *mixture) weight(i int) float64 {
	if m.Weights == nil {
		return 1
	}
	return m.Weights[i]
}

// routes are the ways to get answers. Each adds its errors to the tally, or else is refused.
var routes = map[string]func(m *mixture, want *oracle.Answer, s *tally) error{
	"Fit":           fitRoute(AutoForm),
	"PrecisionForm": fitRoute(PrecisionForm),
	"WoodburyForm":  fitRoute(WoodburyForm),
	"Summary": func(m *mixture, want *oracle.Answer, s *tally) error {
		var bulk, single Summary
		split := (3*m.n + 3) / 4
		err := bulk.AddRows(rowsOf(m.X[:split]...), m.Y[:split], fill(split, m.weight))
		for i := split; i < m.n; i++ {
			err = errors.Join(err, single.Add(m.X[i], m.Y[i], m.weight(i)))
		}
		post, err := m.model().FitSummary(must(&single, errors.Join(err, single.Merge(&bulk))))
		if err == nil {
			s.posterior(post, m.XTest, want)
		}
		return err
	},
	"Stream": func(m *mixture, want *oracle.Answer, s *tally) error {
		// A far larger row passes through, and every step is read so that the factor is updated.
		stream, visitor := must(NewStream(m.model(), m.p)), slices.Clone(m.XTest[len(m.XTest)-1])
		floats.Scale(math.Exp2(float64(m.n%3*8)), visitor)
		for i, row := range m.X {
			err := stream.Add(row, m.Y[i], m.weight(i))
			if i == m.n/3 {
				err = errors.Join(err, stream.Add(visitor, m.Y[0], 1))
			}
			if i == 2*m.n/3 {
				err = errors.Join(err, stream.Remove(visitor, m.Y[0], 1))
			}
			_, _ = must(stream, err).Predict(row)
		}
		for i, row := range m.XTest {
			got, err := stream.Predict(row)
			if err != nil {
				return err
			}
			s.dist("Predict ", i, got.Latent, want.PredMean, want.PredCov)
		}
		return nil
	},
	"LeaveOneOut": func(m *mixture, _ *oracle.Answer, s *tally) error {
		v, err := m.model().LeaveOneOut(rowsOf(m.X...), m.Y, m.Weights)
		if err != nil {
			return err
		}
		rest := m.Problem
		rest.Weights = fill(m.n, m.weight)
		i := floats.MaxIdx(rest.Weights)
		rest.Weights[i], rest.XTest = 0, m.X[i:i+1]
		want := rest.Solve()
		got := v.Predictions[i].Latent
		s.note("mean", got.Mean, want.PredMean[0], math.Sqrt(want.PredCov[0][0]))
		s.note("variance", got.Scale*got.Scale, want.PredCov[0][0], 0)
		s.note("Misfit in [0, 1]", v.Misfit, min(1, max(0, v.Misfit)), 0)
		return nil
	},
}

func fitRoute(form Form) func(*mixture, *oracle.Answer, *tally) error {
	return func(m *mixture, want *oracle.Answer, s *tally) error {
		model := m.model()
		if m.PriorCov != nil {
			model.Form = form
		}
		post, err := model.Fit(rowsOf(m.X...), m.Y, m.Weights)
		if err == nil {
			s.posterior(post, m.XTest, want)
		}
		return err
	}
}

// docs/accuracy.md gives the flags for the long runs.
func TestPromiseOnRandomMixtures(t *testing.T) {
	refusals, worst, proper := map[string]int{}, map[string]float64{}, 0
	for seed := range *mixtures {
		m := newMixture(seed, *mixtureRows, *mixtureCols)
		want := m.Solve()
		if want == nil {
			refused(t, errorOf(m.model().Fit(rowsOf(m.X...), m.Y, m.Weights)), ErrImproper)
			continue
		}
		proper++
		for name, route := range routes {
			var s tally
			switch err := route(m, want, &s); {
			case errors.Is(err, ErrIllConditioned) || errors.Is(err, ErrImproper):
				refusals[name]++
			case err != nil:
				t.Errorf("seed %d, %v, %s: %v", seed, m, name, err)
			case !(s.digits() >= 8):
				t.Errorf("seed %d, %v, %s: %.1f digits: %s", seed, m, name, s.digits(), s.where)
			}
			worst[name] = max(worst[name], s.worst)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		t.Logf("%-13s refused %.2f%% of %d, and gave at least %.1f digits", name, 100*float64(refusals[name])/float64(proper), proper, -math.Log10(worst[name]))
	}
	if 100*refusals["Fit"] > 3*proper {
		t.Errorf("Fit refused %d of %d", refusals["Fit"], proper)
	}
}
