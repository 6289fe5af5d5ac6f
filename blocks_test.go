package blr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr/internal/tune"
)

func learned(columns int) Block { return Block{Columns: columns, Cov: Isotropic(1)} }
func fixed(columns int) Block   { return Block{Columns: columns, Cov: Flat()} }

func mixedModel(how Tuning, blocks ...Block) Model {
	return Model{PriorCov: Blocks(blocks...), UnknownNoise: true, Intercept: true, Tuning: how}
}

// oneWay returns a balanced layout of groups, with effects of the given sd.
func oneWay(rng *rand.Rand, groups, size int, sd float64) (*mat.Dense, vec) {
	effects := gaussians(rng, groups)
	x := mat.NewDense(groups*size, groups, nil)
	return x, fill(groups*size, func(i int) float64 {
		x.Set(i, i/size, 1)
		return 10 + sd*effects[i/size] + rng.NormFloat64()
	})
}

// In a balanced layout REML is the analysis of variance, or zero where that would be negative.
func TestREMLIsTheAnalysisOfVariance(t *testing.T) {
	const groups, size = 8, 5
	zeros := 0
	for seed := range 40 {
		x, y := oneWay(seeded(seed), groups, size, float64(seed%2))
		means := fill(groups, func(g int) float64 { return stat.Mean(y[g*size:][:size], nil) })
		within := stat.Mean(fill(groups, func(g int) float64 { return stat.Variance(y[g*size:][:size], nil) }), nil)
		between := stat.Variance(means, nil) - within/size
		if between < 0 {
			between, within, zeros = 0, stat.Variance(y, nil), zeros+1
		}
		// Two copies of the factor share its variance, and a block of zeros changes nothing.
		var twice, all mat.Dense
		twice.Augment(x, x)
		all.Augment(&twice, mat.NewDense(len(y), 1, nil))
		m := mixedModel(TuneEvidence, learned(groups), learned(groups), learned(1))
		for _, m.Form = range bothForms {
			post := must(m.Fit(&all, y, nil))
			c := post.Components()
			noise, _ := post.Noise()
			near(t, "noise", noise, within, 1e-5)
			near(t, "error in the groups' variance", c[0].Variance+c[1].Variance-between, 0, 2e-5*between)
			near(t, "error in the EDF", c[0].EDF+c[1].EDF+c[2].EDF-(groups-1)*between/(between+within/size), 0, 1e-4)
		}
	}
	if zeros < 5 {
		t.Errorf("only %d variances were zero, so that branch is hardly tested", zeros)
	}
}

// blockProblem has blocks of every kind, with some columns that stand out.
func blockProblem(seed int) (m Model, x *mat.Dense, y, w vec) {
	rng := seeded(seed)
	n, p := 30+rng.IntN(30), 0
	var blocks []Block
	for k := range 2 + rng.IntN(4) {
		b := Block{Columns: 1 + rng.IntN(4+50*(seed%2))}
		if b.Cov, _ = randomPrior(rng, k+seed, b.Columns); k == 1 && seed%3 == 0 {
			b = fixed(2)
		} else if k == 0 && seed%4 == 0 {
			b.Cov = Standardized(1)
		}
		blocks, p = append(blocks, b), p+b.Columns
	}
	x, y = simulate(rng, n, p)
	for i := range y {
		y[i] += 2 * x.At(i, 0)
	}
	m = mixedModel([]Tuning{TuneScale, TuneRelevance, TuneEvidence}[seed/2%3], blocks...)
	if seed%5 < 2 {
		m.NoiseVar, m.UnknownNoise, m.NoiseDF = 1, seed%5 == 0, float64(4*(1-seed%5))
	}
	return m, x, y, positives(rng, n)
}

func TestEveryRouteAgreesUnderTunedBlocks(t *testing.T) {
	alwaysSparse(t)
	for seed := range 90 {
		m, x, y, w := blockProblem(seed)
		m.Form = PrecisionForm
		want, wantErr := m.Fit(x, y, w)
		var s Summary
		ok(t, s.AddRows(x, y, w))
		fromSummary, summaryErr := m.FitSummary(&s)
		m.Form = WoodburyForm
		wide, wideErr := m.Fit(x, y, w)
		if wantErr != nil {
			for _, err := range []error{wantErr, summaryErr, wideErr} {
				refused(t, err, ErrImproper, "zero noise")
			}
			continue
		}
		samePosterior(t, must(wide, wideErr), want, 1e-5)
		samePosterior(t, must(fromSummary, summaryErr), want, 1e-5)
		samePosterior(t, must(want.Model().Fit(x, y, w)), want, 1e-9)
		samePosterior(t, restore(t, wide), wide, 0)
		stream := must(NewStream(want.Model(), want.Dim()-1))
		ok(t, stream.AddRows(x, y, w))
		sameDist(t, "a stream", must(stream.Predict(x.RawRowView(0))).Latent, must(want.Predict(x.RawRowView(0))).Latent, 1e-9)
		if t.Failed() {
			t.Fatalf("at seed %d", seed)
		}
	}
}

// Each block's variance is moved either way, and the objective is taken from its definition.
func TestTunedBlocksAreAMaximumOfTheirDefinition(t *testing.T) {
	for seed := range 60 {
		m, x, y, w := blockProblem(seed)
		post, err := m.Fit(x, y, w)
		if err != nil || m.Tuning == TuneRelevance {
			continue
		}
		tuned := post.Model()
		value := func(moved int, factor float64) float64 {
			trial, from := tuned, 0
			trial.PriorCov.cov.Blocks = slices.Clone(tuned.PriorCov.cov.Blocks)
			if c := &trial.PriorCov.cov.Blocks[moved].Cov; c.Scale == 0 {
				c.Scale = max(0, factor-1)
			} else {
				c.Scale *= factor
			}
			var total, logs, blocks float64
			for _, b := range trial.PriorCov.cov.Blocks {
				if from += b.Columns; !math.IsInf(b.Cov.Variance(0), 1) {
					part := signalOf(Covariance{b.Cov}, x.Slice(0, len(y), from-b.Columns, from), w) / trial.NoiseVar
					total, logs, blocks = total+part, logs+math.Log(part), blocks+1
				}
			}
			if m.Tuning == TuneEvidence {
				return must(trial.Fit(x, y, w)).LogEvidence()
			}
			return must(trial.Fit(x, y, w)).LogEvidence() + math.Log(total) - 2*math.Log1p(total) + (logs-blocks*math.Log(total))/2
		}
		for k, b := range tuned.PriorCov.cov.Blocks {
			if best := value(k, 1); !math.IsInf(b.Cov.Variance(0), 1) && max(value(k, 0.999), value(k, 1.001)) > best+1e-8 {
				t.Errorf("seed %d: block %d gains %g by moving", seed, k, max(value(k, 0.999), value(k, 1.001))-best)
			}
		}
	}
}

// signalOf returns the prior variance of x·θ, averaged over the centred and weighted rows.
func signalOf(cov Covariance, x mat.Matrix, w vec) (signal float64) {
	n, p := x.Dims()
	prior := must(Model{PriorCov: cov, NoiseVar: 1}.Fit(mat.NewDense(1, p, nil), vec{0}, nil))
	for i := range n {
		d := fill(p, func(j int) float64 { return x.At(i, j) - stat.Mean(mat.Col(nil, j, x), w) })
		signal += w[i] * math.Pow(must(prior.Predict(d)).Latent.Scale, 2) / float64(n)
	}
	return signal
}

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	const h = 1e-5
	for seed := range 24 {
		m, x, y, w := blockProblem(seed)
		m.Form = bothForms[seed/12]
		j := job{Model: m}
		ok(t, j.start(x, y, w))
		system, response, err := j.reduce(methodOf(m.Form))
		ok(t, err)
		at := (&tune.Search{System: system, Response: response, Balanced: m.Tuning != TuneEvidence}).Objective(extraOn(m))
		start := gaussians(seeded(seed), len(slices.DeleteFunc(slices.Clone(system.Untuned().Signal), func(s float64) bool { return s == 0 })))
		_, gradient, curvature := at(start)
		for k := range start {
			up, down := slices.Clone(start), slices.Clone(start)
			up[k], down[k] = up[k]+h, down[k]-h
			above, gradientAbove, _ := at(up)
			below, gradientBelow, _ := at(down)
			near(t, "error in the gradient", gradient.AtVec(k)-(above-below)/(2*h), 0, 1e-6)
			for l := range start {
				near(t, "error in the Hessian", curvature.At(k, l)+(gradientAbove.AtVec(l)-gradientBelow.AtVec(l))/(2*h), 0, 1e-6)
			}
		}
	}
}

func TestAHundredBlocks(t *testing.T) {
	x, y := simulate(seeded(1), 400, 200)
	for _, how := range []Tuning{TuneScale, TuneEvidence} {
		m := mixedModel(how, slices.Repeat([]Block{learned(2)}, 100)...)
		noise, _ := must(m.Fit(x, y, nil)).Noise()
		near(t, "noise", noise, 1, 0.25)
	}
}

func TestExactAndConstantResponsesUnderBlocks(t *testing.T) {
	x, _ := simulate(seeded(2), 40, 6)
	for name, y := range map[string]vec{
		"constant": slices.Repeat(vec{7}, 40),
		"flat":     fill(40, func(i int) float64 { return 1 + 2*x.At(i, 0) }),
		"learned":  fill(40, func(i int) float64 { return 1 + 2*x.At(i, 0) - x.At(i, 3) }),
	} {
		m := mixedModel(TuneScale, fixed(1), learned(3), learned(2))
		for _, m.Form = range []Form{AutoForm, PrecisionForm} {
			d := must(must(m.Fit(x, y, nil)).Predict(x.RawRowView(0))).Observed
			if !(math.Abs(d.Mean-y[0]) < 1e-7 && d.Scale > 0 && d.Scale < 1e-6) {
				t.Errorf("%s: %+v for %v", name, d, y[0])
			}
		}
		m.Tuning = TuneEvidence
		refused(t, errorOf(m.Fit(x, y, nil)), ErrImproper, "zero noise")
	}
}

func TestFlatColumnsBesideManyMarkersNeedNothingSquare(t *testing.T) {
	skipUnderRace(t)
	const n, p = 60, 100_000
	x, y := simulate(seeded(3), n, p)
	m := mixedModel(TuneScale, fixed(2), learned(p/2-1), learned(p/2-1))
	var post *Posterior
	if bytes := allocated(func() { post = must(m.Fit(x, y, nil)) }); bytes > 2*8*n*p || post.Form() != WoodburyForm {
		t.Errorf("the %v form allocated %.2f copies of x", post.Form(), bytes/(8*n*p))
	}
}

func TestBadBlocks(t *testing.T) {
	x, y := simulate(seeded(4), 20, 4)
	x.SetCol(1, fill(20, func(i int) float64 { return 2 * x.At(i, 0) }))
	try := func(form Form, blocks ...Block) error {
		m := mixedModel(TuneScale, blocks...)
		m.Form = form
		return errorOf(m.Fit(x, y, nil))
	}
	refused(t, try(AutoForm), ErrShape, "0 features")
	refused(t, try(AutoForm, learned(2), learned(3)), ErrShape, "5 features")
	refused(t, try(AutoForm, learned(4), learned(0)), ErrShape, "block 1")
	refused(t, try(AutoForm, learned(math.MaxInt), learned(math.MaxInt)), ErrTooLarge)
	refused(t, try(AutoForm, Block{"site", 4, Covariance{}}), ErrValue, `"site"`, "not set")
	refused(t, try(AutoForm, Block{"", 4, Blocks(learned(4))}), ErrValue, "itself Blocks")
	refused(t, try(AutoForm, Block{"", 4, Diagonal(vec{1})}), ErrShape, "block 0")
	refused(t, try(AutoForm, fixed(1), fixed(3)), ErrValue, "no scale to tune")
	for _, form := range bothForms {
		refused(t, try(form, fixed(2), learned(2)), ErrImproper, "columns [0 1]")
		refused(t, try(form, fixed(2), learned(1), learned(1)), ErrImproper, "columns [0 1]")
	}
}

func TestAFullSetOfIndicatorsBlamesTheIntercept(t *testing.T) {
	alwaysSparse(t)
	x, y := oneWay(seeded(5), 20, 3, 1)
	for _, x := range []mat.Matrix{x, compress(x)} {
		refused(t, errorOf(Model{PriorCov: Flat(), UnknownNoise: true, Intercept: true}.Fit(x, y, nil)), ErrImproper, "intercept")
	}
}

// The slopes' difference alone would call for a far smaller variance, at which their mean is lost.
func TestSlopesOnTheCalendarYear(t *testing.T) {
	const n, groups = 60, 2
	for seed := range 10 {
		rng, x := seeded(seed), mat.NewDense(n, 3+groups, nil)
		y := fill(n, func(i int) float64 {
			level, year := rng.IntN(3), 2000+float64(i%7)
			x.Set(i, level, 1)
			x.Set(i, 3+i*groups/n, year)
			return float64(level) + (0.5+0.002*float64(i*groups/n))*year + rng.NormFloat64()
		})
		m := mixedModel(TuneEvidence, learned(3), learned(groups))
		for _, m.UnknownNoise = range []bool{true, false} {
			m.NoiseVar = 1
			near(t, "slope", must(m.Fit(x, y, nil)).Coef(3).Mean, 0.5, 0.3)
		}
	}
}

func TestREMLOnPreciseData(t *testing.T) {
	x, y := oneWay(seeded(1), 8, 5, 1)
	other, _ := simulate(seeded(2), len(y), 3)
	var all mat.Dense
	all.Augment(x, other)
	m := mixedModel(TuneEvidence, learned(8), learned(2), fixed(1))
	want, _ := must(m.Fit(&all, y, nil)).Noise()
	floats.AddScaled(y, 1e8, mat.Col(nil, 2, other)) // a flat column absorbs any multiple of itself
	got, _ := must(m.Fit(&all, y, nil)).Noise()
	near(t, "noise", got, want, 1e-5)
}
