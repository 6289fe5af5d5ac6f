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

	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/internal/oracle"
)

var (
	mixtures     = flag.Int("mixtures", 400, "how many random mixtures of hazards to test in each family")
	firstMixture = flag.Int("first-mixture", 0, "the seed of the first")
	mixtureRows  = flag.Int("mixture-rows", 30, "the most rows in a mixture")
	mixtureCols  = flag.Int("mixture-features", 18, "the most features in a mixture")
)

// tally finds the figure with the fewest correct digits.
type tally struct {
	worst float64
	where string
	// A summary's float64 sums cannot be taken again, so it is held to the promise and no more.
	promiseOnly bool
	family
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
func (s *tally) dist(what string, i int, got Dist, mean, variance float64, means vec) {
	floor := math.Sqrt(math.Abs(variance))
	if !s.promiseOnly {
		floor = min(floor, floats.Norm(means, math.Inf(1)))
	}
	s.note(fmt.Sprint(what, i, " mean"), got.Mean, mean, floor)
	s.note(fmt.Sprint(what, i, " variance"), got.Scale*got.Scale, variance, 0)
}

func (s *tally) prediction(what string, i int, got Dist, want *oracle.Answer) {
	s.dist(what, i, got, want.PredMean[i], want.PredCov[i][i], want.PredMean)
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
		s.dist("coefficient ", j, post.Coef(j), want.Mean[j], want.Cov[j][j], want.Mean)
	}
	x := rowsOf(test...)
	batch, means := must(post.PredictRows(nil, s.matrix(test))), must(post.PredictMeans(nil, s.matrix(test)))
	for i, row := range test {
		s.prediction("Predict ", i, must(post.Predict(row)).Latent, want)
		s.prediction("PredictRows ", i, batch[i].Latent, want)
		s.prediction("PredictMeans ", i, Dist{Mean: means[i], Scale: batch[i].Latent.Scale}, want)
	}
	s.covariance("covariance ", post.CovarianceMatrix, want.Cov, want.DF)
	s.covariance("joint covariance ", func(dst *mat.SymDense) error { return post.PredictCovariance(dst, x) }, want.PredCov, want.DF)
	last := post.Dim() - 1
	unit := fill(post.Dim(), func(j int) float64 { return float64(j / max(1, last)) })
	unit[last] = 1
	s.dist("Contrast ", last, must(post.Contrast(unit)), want.Mean[last], want.Cov[last][last], want.Mean)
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
		err := bulk.AddRows(m.data(split))
		for i := split; i < m.n; i++ {
			err = errors.Join(err, single.Add(m.X[i], m.Y[i], m.weight(i)))
		}
		post, err := m.model().FitSummary(must(&single, errors.Join(err, single.Merge(&bulk))))
		if s.promiseOnly = slices.Max(single.sums.BlockRoundoff) > 0; err == nil {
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
			s.prediction("Predict ", i, got.Latent, want)
		}
		return nil
	},
	"LeaveOneOut": func(m *mixture, _ *oracle.Answer, s *tally) error {
		v, err := m.model().LeaveOneOut(m.data(m.n))
		if err != nil {
			return err
		}
		s.note("p-values in [0, 1]", 0, max(0, -min(v.Misfit, v.Outlier, v.Autocorrelation), max(v.Misfit, v.Outlier, v.Autocorrelation)-1), 1)
		if m.correlated {
			return m.lastFromTheRest(v, s)
		}
		rest := m.Problem
		rest.Weights = fill(m.n, m.weight)
		i := floats.MaxIdx(rest.Weights)
		rest.Weights[i], rest.XTest = 0, m.X[i:i+1]
		want := rest.Solve()
		got := v.Predictions[i].Latent
		s.note("mean", got.Mean, want.PredMean[0], math.Sqrt(want.PredCov[0][0]))
		s.note("variance", got.Scale*got.Scale, want.PredCov[0][0], 0)
		return nil
	},
	"FitResponses": func(m *mixture, want *oracle.Answer, s *tally) error {
		x, y, weights := m.data(m.n)
		both := mat.NewDense(len(y), 2, nil)
		both.SetCol(0, y)
		both.SetCol(1, y)
		posts, err := m.model().FitResponses(x, both, weights)
		if err == nil {
			s.posterior(restored(posts[1]), m.XTest, want)
		}
		return err
	},
}

func restored(post *Posterior) *Posterior {
	out := new(Posterior)
	return must(out, out.UnmarshalBinary(must(post.MarshalBinary())))
}

// lastFromTheRest uses that the last row of a series enters only its own innovation, so that its
// density given the others is the ratio of the evidence with it to that without.
func (m *mixture) lastFromTheRest(v *Validation, s *tally) error {
	last, rest := m.n-1, m.Problem
	if rest.Weights = fill(m.n, m.weight); rest.Weights[last] > 0 {
		rest.Weights[last] = 0
		with, without := m.Solve().LogEvidence, rest.Solve().LogEvidence
		d := v.Predictions[last].Observed
		// The mean's own error counts once for each scale by which it misses.
		reach := (1 + math.Abs(m.Y[last]-d.Mean)/d.Scale) * max(1, math.Abs(d.Mean)/d.Scale)
		s.note("log density", d.LogProb(m.Y[last]), with-without, max(reach, 1e-6*math.Abs(with)))
	}
	return nil
}

func fitRoute(form Form) func(*mixture, *oracle.Answer, *tally) error {
	return func(m *mixture, want *oracle.Answer, s *tally) error {
		model := m.model()
		if m.PriorCov != nil && len(m.Flat) < m.p {
			model.Form = form
		}
		post, err := model.Fit(m.data(m.n))
		if err == nil {
			s.posterior(post, m.XTest, want)
		}
		return err
	}
}

var families = map[string]family{
	"plain": {}, "blocks": {blocks: true}, "sparse": {sparse: true}, "correlated": {correlated: true},
	"sparse-blocks": {sparse: true, blocks: true}, "all": {true, true, true},
}

// docs/accuracy.md gives the flags for the long runs.
func TestPromiseOnRandomMixtures(t *testing.T) {
	alwaysSparse(t)
	for _, name := range slices.Sorted(maps.Keys(families)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seeds := make([]int, *mixtures)
			if testing.Short() {
				seeds = seeds[:len(seeds)/10]
			}
			for k := range seeds {
				seeds[k] = *firstMixture + k
			}
			if refused := requirePromise(t, families[name], seeds); len(seeds) >= 400 && refused > 0.03 {
				t.Errorf("Fit refused %.1f%%", 100*refused)
			}
		})
	}
}

// requirePromise returns the share of the proper problems that Fit refused.
func requirePromise(t *testing.T, f family, seeds []int) float64 {
	refusals, worst, proper := map[string]float64{}, map[string]float64{}, 0.0
	for _, seed := range seeds {
		m := newMixture(seed, *mixtureRows, *mixtureCols, f)
		want := m.Solve()
		if want == nil {
			if err := errorOf(m.model().Fit(m.data(m.n))); !errors.Is(err, ErrImproper) && (len(m.Flat) == 0 || !errors.Is(err, ErrIllConditioned)) {
				t.Errorf("seed %d, %v is improper, but gave %v", seed, m, err)
			}
			continue
		}
		proper++
		for name, route := range routes {
			if f.correlated && (name == "Summary" || name == "Stream") {
				continue
			}
			s := tally{family: f}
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
	for _, name := range slices.Sorted(maps.Keys(worst)) {
		t.Logf("%-13s refused %.2f%% of %v, and gave at least %.1f digits", name, 100*refusals[name]/proper, proper, -math.Log10(worst[name]))
	}
	return refusals["Fit"] / proper
}

// Scaling x, y and the prior by powers of two scales the answer exactly.
func TestExtremeMagnitudesAreRightOrRefused(t *testing.T) {
	x, y := simulate(seeded(1), 9, 3)
	for name, model := range map[string]func(sx, sy float64) Model{
		"default": func(_, _ float64) Model { return Default() },
		"flat":    func(_, _ float64) Model { return Model{PriorCov: Flat(), UnknownNoise: true} },
		"known":   func(sx, sy float64) Model { return Model{PriorCov: Isotropic(sy / sx * sy / sx), NoiseVar: sy * sy} },
	} {
		want := must(model(1, 1).Fit(x, y, nil)).Coef(1)
		for ex := -1000; ex <= 1000; ex += 20 {
			for ey := -1000; ey <= 1000; ey += 20 {
				sx, sy := math.Ldexp(1, ex), math.Ldexp(1, ey)
				m, scaled, response := model(sx, sy), new(mat.Dense), floats.ScaleTo(make(vec, len(y)), sy, y)
				if v := m.PriorCov.Variance(0); v < 1e-300 || m.NoiseVar < 1e-300 && !m.UnknownNoise {
					continue // the model itself has underflowed
				}
				scaled.Scale(sx, x)
				var s Summary
				fromSummary := func() (*Posterior, error) {
					if err := s.AddRows(scaled, response, nil); err != nil {
						return nil, err
					}
					return m.FitSummary(&s)
				}
				by := func(form Form) func() (*Posterior, error) {
					return func() (*Posterior, error) {
						if m := m; name != "flat" {
							m.Form = form
							return m.Fit(scaled, response, nil)
						}
						return m.Fit(scaled, response, nil)
					}
				}
				for i, fit := range []func() (*Posterior, error){by(PrecisionForm), by(WoodburyForm), fromSummary} {
					what := fmt.Sprintf("%s, route %d, x·2^%d, y·2^%d", name, i, ex, ey)
					if post, err := fit(); err == nil {
						got := post.Coef(1)
						sameDist(t, what, Dist{math.Ldexp(got.Mean, ex-ey), math.Ldexp(got.Scale, ex-ey), got.DF}, want, 1e-8)
					} else if max(ex, -ex, ey, -ey) <= 200 {
						t.Errorf("%s: %v", what, err)
					}
				}
			}
		}
	}
}

func TestPredictionsWhoseVarianceIsOutOfRange(t *testing.T) {
	post := must(unit.Fit(column(1), vec{2}, nil))
	for _, x := range []float64{1e-300, 1e-170, 1e170, 1e300} {
		want := Dist{Mean: x, Scale: x / math.Sqrt2}
		sameDist(t, "Predict", must(post.Predict(vec{x})).Latent, want, 1e-14)
		sameDist(t, "PredictRows", must(post.PredictRows(nil, column(x)))[0].Latent, want, 1e-14)
	}
}

func TestRefusalsNameWhatToChange(t *testing.T) {
	x, y := simulate(seeded(2), 30, 5)
	x.SetCol(4, fill(30, func(i int) float64 { return x.At(i, 1) + 2*x.At(i, 3) }))
	refused(t, errorOf(Model{PriorCov: Flat(), NoiseVar: 1}.Fit(x, y, nil)), ErrImproper, "columns [1 3 4]")
	refused(t, errorOf(Model{PriorCov: Isotropic(1e30), NoiseVar: 1}.Fit(x, y, nil)), ErrIllConditioned, "columns [1 3 4]", "prior variance")
	x.SetCol(4, slices.Repeat(vec{0.1}, 30))
	refused(t, errorOf(Model{PriorCov: Flat(), NoiseVar: 1, Intercept: true}.Fit(x, y, nil)), ErrImproper, "column 4", "constant")

	x, y = simulate(seeded(2), 5, 30)
	x.SetRow(3, x.RawRowView(1))
	refused(t, errorOf(Model{PriorCov: Isotropic(1e30), NoiseVar: 1}.Fit(x, y, nil)), ErrIllConditioned, "rows [1 3]")

	smooth := mat.NewSymDense(30, fill(900, func(k int) float64 { return math.Exp(-math.Pow(float64(k/30-k%30)/10, 2)) }))
	must(Model{PriorCov: Full(smooth), NoiseVar: 0.01}.Fit(x, y, nil))
	refused(t, errorOf(Model{PriorCov: Full(smooth), NoiseVar: 1e-12}.Fit(x, y, nil)), ErrIllConditioned, "PriorCov is singular")
}

func TestOrdinaryDataStayInFloat64(t *testing.T) {
	diabetes, progression, _ := dataset.Load("diabetes")
	shapes := [][2]int{{50_000, 20}, {300, 300}, {299, 300}, {100, 2000}}
	if !testing.Short() {
		shapes = append(shapes, [2]int{2000, 2000})
	}
	check := func(x *mat.Dense, y vec) {
		for _, m := range []Model{unit, Default(), {PriorCov: Isotropic(1), NoiseVar: 1, Intercept: true}} {
			if n, p := x.Dims(); must(m.Fit(x, y, nil)).result.Arith.Precise() {
				t.Errorf("%d × %d took double-double under %+v", n, p, m)
			}
		}
	}
	check(diabetes, progression)
	for _, s := range shapes {
		check(simulate(seeded(3), s[0], s[1]))
	}
}

// Equal terms round the same way every time, which is the worst case for a long sum.
func TestManyEqualRows(t *testing.T) {
	const n = 300_000
	for _, lambda := range []float64{0.01, 0.3, 10, 1e6, 1e13} {
		x := mat.NewDense(n, 2, slices.Repeat(vec{0.1, 0.3}, n))
		post := must(Model{PriorCov: Isotropic(lambda), NoiseVar: 1}.Fit(x, make(vec, n), nil))
		near(t, "variance", math.Pow(post.Coef(0).Scale, 2), lambda*(1+lambda*n*0.09)/(1+lambda*n*0.1), 1e-8)
	}
}

// Coefficients of exactly zero have no relative digits, which is no reason to refuse them.
func TestABalancedDesignWithNoEffect(t *testing.T) {
	const n = 4000
	x := mat.NewDense(n, 2, fill(2*n, func(k int) float64 { return float64((k + k/2) % 2) }))
	post := must(Model{PriorCov: Isotropic(1e6), NoiseVar: 1, Intercept: true}.Fit(x, fill(n, func(i int) float64 { return float64(i / 2 % 2) }), nil))
	sameDist(t, "coefficient", post.Coef(0), Dist{Scale: math.Sqrt((1e6 + 1/(1e-6+n/2)) / 2)}, 1e-12)
}
