package blr

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr/basis"
)

// divisorsByEveryRoute returns what Standardized divides each column's prior variance by.
func divisorsByEveryRoute(t *testing.T, x *mat.Dense, centred bool) map[string]vec {
	t.Helper()
	n, p := x.Dims()
	y, list := gaussians(seeded(1), n), make([]vec, n)
	var rows, batch Summary
	for i := range y {
		list[i] = x.RawRowView(i)
		ok(t, rows.Add(list[i], y[i], 1))
	}
	sparse := family{sparse: true}.matrix(list)
	ok(t, batch.AddRows(x, y, nil))
	m := Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: centred}
	wide, padding, ones := m, make(vec, 15*n), slices.Repeat(vec{1}, n)
	wide.Form = WoodburyForm
	divisors := map[string]vec{}
	for route, post := range map[string]*Posterior{
		"rows": must(m.Fit(x, y, nil)), "Woodbury": must(wide.Fit(mat.DenseCopyOf(x.T()).T(), y, nil)), "serial": must(withNoise(m, Serial(0.5)).Fit(x, y, nil)),
		"Add": must(m.FitSummary(&rows)), "AddRows": must(m.FitSummary(&batch)),
		"sparse":          must(m.Fit(sparse, slices.Concat(y, padding), slices.Concat(ones, padding))),
		"sparse Woodbury": must(wide.Fit(sparse, slices.Concat(y, padding), slices.Concat(ones, padding))),
	} {
		cov := post.Model().PriorCov
		divisors[route] = fill(p, func(j int) float64 { return 1 / cov.Variance(j) })
	}
	return divisors
}

func TestStandardizedSortsItsColumns(t *testing.T) {
	columns := []struct {
		values             vec
		centred, uncentred float64 // the divisors
	}{
		{vec{0.3, 0.30000000000000004, 0.3, 0.3}, 0.25, 0.25},
		{vec{6, 6, 6, 6}, 9, 9},
		{vec{1, 0, 0, 0}, 0.25, 0.25},
		{vec{1, 1, 1, 0}, 0.25, 0.25},
		{vec{0.5, 0.5, 0.5, 0.1}, 0.03, 0.19},
		{vec{0.4, 0, 0, -0.04}, 0.0404 - 0.0081, 0.0404},
		{vec{0.8, 0, 0.4, 0}, 0.11, 0.11}, // these three sum to one in float64, so they share the largest variance
		{vec{0.2, 1, 0.6, 1}, 0.11, 0.11},
		{vec{0, 0, 0, 0x1p-60}, 0.11, 0.11},
		{vec{8, 0, 0, 0}, 12, 16},
	}
	x := mat.NewDense(4, len(columns), nil)
	for j, c := range columns {
		x.SetCol(j, c.values)
	}
	for _, centred := range []bool{true, false} {
		for route, divisors := range divisorsByEveryRoute(t, x, centred) {
			for j, c := range columns {
				want := map[bool]float64{true: c.centred, false: c.uncentred}[centred]
				if math.Abs(divisors[j]-want) > 1e-12*want {
					t.Errorf("%s, intercept %v: %v has the divisor %v, want %v", route, centred, c.values, divisors[j], want)
				}
			}
		}
	}
}

// table returns n rows, each made by a call of row.
func table(n int, row func() vec) *mat.Dense {
	var all vec
	for range n {
		all = append(all, row()...)
	}
	return mat.NewDense(n, len(all)/n, all)
}

func TestConcentrationsKeepTheirOwnVarianceInAnyUnits(t *testing.T) {
	rng, spline := seeded(6), basis.BSpline(10, 3, 0, 1)
	// The first is near 0.02, which makes it as tall as a spline, and the rest are in ever smaller units.
	concentrations := func(p int, shared, detected float64) vec {
		common := rng.NormFloat64()
		return fill(p, func(j int) float64 {
			if rng.Float64() > detected {
				return 0
			}
			return 0.02 * math.Pow(0.01, float64(j%5)) * math.Exp(1.2*(math.Sqrt(1-shared)*rng.NormFloat64()+math.Sqrt(shared)*common))
		})
	}
	for name, c := range map[string]struct {
		x     *mat.Dense
		first int
	}{
		"independent":                {table(100, func() vec { return concentrations(6, 0, 1) }), 0},
		"correlated":                 {table(100, func() vec { return concentrations(20, 0.8, 1) }), 0},
		"often undetected":           {table(300, func() vec { return concentrations(6, 0, 0.3) }), 0},
		"hundreds":                   {table(60, func() vec { return concentrations(300, 0.3, 1) }), 0},
		"few rows, often undetected": {table(30, func() vec { return concentrations(6, 0, 0.3) }), 0},
		"a spectrum": {table(60, func() vec {
			baseline, band := 0.03+0.005*rng.NormFloat64(), 0.8+0.01*rng.NormFloat64()
			return fill(80, func(j int) float64 { return baseline + band*math.Exp(-math.Pow(float64(j-60)/12, 2)) })
		}), 0},
		"split by levels": {table(60, func() vec {
			row, level := make(vec, 8), rng.IntN(4)
			row[level], row[4+level] = rng.Float64(), 1e-4*rng.ExpFloat64()
			return row
		}), 0},
		"a mixture with traces": {table(100, func() vec {
			row := concentrations(4, 0, 1)
			return append(row, 1-floats.Sum(row))
		}), 0},
		"powers beside a share": {table(100, func() vec {
			x := 0.1 * rng.Float64()
			return append(fill(8, func(j int) float64 { return math.Pow(x, float64(j+1)) }), rng.Float64())
		}), 0},
		"correlated, beside bumps": {table(200, func() vec {
			return append(must(basis.Radial(column(floats.Span(make(vec, 10), 0, 1)...), 0.1).Row(nil, vec{0.6 * rng.Float64()})), concentrations(5, 0.8, 1)...)
		}), 10},
		"beside a spline": {table(200, func() vec {
			return append(must(spline.Row(nil, vec{0.72 * rng.Float64()})), concentrations(5, 0, 1)...)
		}), 10},
		"few rows beside a spline": {table(30, func() vec {
			return append(must(spline.Row(nil, vec{rng.Float64()})), concentrations(4, 0, 0.3)[1:]...)
		}), 10},
	} {
		for route, divisors := range divisorsByEveryRoute(t, c.x, true) {
			for j := c.first; j < len(divisors); j++ {
				near(t, name+", "+route, divisors[j]/stat.PopVariance(mat.Col(nil, j, c.x), nil), 1, 1e-9)
			}
		}
	}
}

func TestNoMemberOfABasisIsMagnified(t *testing.T) {
	rng := seeded(7)
	grid := func(k int) *mat.Dense { return column(floats.Span(make(vec, k), 0, 1)...) }
	scattered := table(40, func() vec { return vec{rng.Float64(), rng.Float64()} })
	splines := make([]basis.Basis, 100)
	for j := range splines {
		splines[j] = basis.BSpline(7, 3, 0, 1.4).On(j)
	}
	for name, c := range map[string]struct {
		basis    basis.Basis
		inputs   int
		from, to float64
	}{
		"splines":                  {basis.BSpline(13, 3, 0, 1), 1, 0, 0.62},
		"half of one interval":     {basis.BSpline(8, 3, 0, 1), 1, 0.5, 0.61},
		"bumps":                    {basis.Radial(grid(15), 0.1), 1, 0, 0.5},
		"bumps that underflow":     {basis.Radial(grid(40), 0.015), 1, 0, 0.4},
		"hundreds of bumps":        {basis.Radial(grid(400), 0.05), 1, 0, 0.5},
		"a hundred splines":        {basis.Concat(splines...), 100, 0, 0.72},
		"bumps scattered in plane": {basis.Radial(scattered, 0.1), 2, 0, 0.6},
	} {
		x := table(200, func() vec {
			return must(c.basis.Row(nil, fill(c.inputs, func(int) float64 { return c.from + (c.to-c.from)*rng.Float64() })))
		})
		for _, centred := range []bool{true, false} {
			for route, divisors := range divisorsByEveryRoute(t, x, centred) {
				// Each function reaches about one, so this keeps its prior effect within 100 times the usual.
				if least := floats.Min(divisors); least < 1e-4 {
					t.Errorf("%s, %s, intercept %v: column %d has the divisor %v", name, route, centred, floats.MinIdx(divisors), least)
				}
			}
		}
	}
}

func TestTheWeightsOfWordsPoolAsLevelsDo(t *testing.T) {
	rng := seeded(10)
	x := table(200, func() vec {
		row := make(vec, 300)
		for range 20 {
			row[int(math.Pow(301, rng.Float64()))-1]++
		}
		floats.Scale(1/floats.Norm(row, 2), row)
		return row
	})
	for route, divisors := range divisorsByEveryRoute(t, x, true) {
		// The commonest words have variances near 0.02, and one that is seen once a hundredth of that.
		if least := floats.Min(divisors); least < 0.01 {
			t.Errorf("%s: a word has the divisor %v", route, least)
		}
	}
}

func TestFarBumpsAreNotMagnifiedWhenTheDataSpanOnlyTwo(t *testing.T) {
	rng, bumps := seeded(9), basis.Radial(column(floats.Span(make(vec, 15), 0, 10)...), 0.7)
	x := fill(100, func(int) float64 { return 1.3 * rng.Float64() })
	for route, divisors := range divisorsByEveryRoute(t, must(bumps.Matrix(column(x...))), true) {
		if least := floats.Min(divisors[11:]); least < 1e-4 {
			t.Errorf("%s: a far bump has the divisor %v", route, least)
		}
	}
}

func TestSplinesBeyondTheDataStayOfTheResponsesSize(t *testing.T) {
	rng, spline := seeded(1), basis.BSpline(9, 3, 0, 6)
	x := floats.Span(make(vec, 200), 0, 4.01)
	y := fill(200, func(i int) float64 { return math.Sin(x[i]) + 0.1*rng.NormFloat64() })
	d := must(must(Default().Fit(must(spline.Matrix(column(x...))), y, nil)).Predict(must(spline.Row(nil, vec{4.5})))).Observed
	if lo, hi := d.Interval(0.95); !(-3 < lo && lo < math.Sin(4.5) && math.Sin(4.5) < hi && hi < 3) {
		t.Errorf("the interval at 4.5 is %v to %v", lo, hi)
	}
}

func TestAnOutlierUnderATailDoesNotMagnifyItsBump(t *testing.T) {
	rng, bumps := seeded(8), basis.Radial(column(floats.Span(make(vec, 11), 0, 10)...), 0.5)
	x := floats.Span(make(vec, 40), 0, 6) // the tails of the far bumps pick out the last row
	y := fill(40, func(i int) float64 { return math.Sin(x[i]) + 0.1*rng.NormFloat64() })
	y[39]++
	post := must(Default().Fit(must(bumps.Matrix(column(x...))), y, nil))
	for _, at := range (vec{9, 10}) {
		if d := must(post.Predict(must(bumps.Row(nil, vec{at})))).Observed; math.Abs(d.Mean) > 3 || d.Scale > 3 {
			t.Errorf("at %v the prediction is %v", at, d)
		}
	}
}

func TestAGrossOutlierUnderATailDoesNotEither(t *testing.T) {
	rng, bumps := seeded(8), basis.Radial(column(append(floats.Span(make(vec, 31), -24, 6), 7.5)...), 0.5)
	x := append(floats.Span(make(vec, 1000), -24, 6), 6.2)
	y := fill(1001, func(i int) float64 { return math.Sin(x[i]) + 0.1*rng.NormFloat64() })
	y[1000] += 0.9
	if d := must(must(Default().Fit(must(bumps.Matrix(column(x...))), y, nil)).Predict(must(bumps.Row(nil, vec{7.5})))).Latent; math.Abs(d.Mean) > 5 {
		t.Errorf("at the peak the prediction is %v", d)
	}
}

func TestARareShareOfAMixtureCanStillStandOut(t *testing.T) {
	rng := seeded(3)
	x := table(200, func() vec {
		row := fill(12, func(j int) float64 { return math.Pow(0.4, float64(j)) * rng.ExpFloat64() * float64(rng.IntN(2)) })
		host := rng.IntN(2)
		row[host], row[1-host] = 1, 0
		floats.Scale(1/floats.Sum(row), row)
		return row
	})
	y := fill(200, func(i int) float64 { return 3e4*x.At(i, 11) + rng.NormFloat64() })
	if lo, hi := must(Default().Fit(x, y, nil)).Coef(11).Interval(0.99); !(lo < 3e4 && 3e4 < hi && lo > 2e4) {
		t.Errorf("its coefficient is %v to %v", lo, hi)
	}
}

func TestAStreamThatDriftsAlongABasisStaysOfTheResponsesSize(t *testing.T) {
	for name, b := range map[string]basis.Basis{
		"splines": basis.BSpline(15, 3, 0, 10), "bumps": basis.Radial(column(floats.Span(make(vec, 15), 0, 10)...), 0.7),
	} {
		for _, keep := range (vec{1, 0.98}) {
			rng, stream := seeded(2), must(NewStream(Default(), 15))
			for i := range 1400 {
				x := max(0, float64(i)/150+0.2*rng.NormFloat64())
				row := must(b.Row(nil, vec{x}))
				if p, err := stream.Predict(row); i > 4 && (err != nil || math.Abs(p.Latent.Mean-math.Sin(x)) > 2) {
					t.Fatalf("%s, keeping %v: at row %d, %v and %v", name, keep, i, p, err)
				}
				ok(t, stream.Forget(keep))
				ok(t, stream.Add(row, math.Sin(x)+0.1*rng.NormFloat64(), 1))
			}
		}
	}
}

func TestAColumnThatIsZeroButForRoundingIsNotMagnified(t *testing.T) {
	rng, month := seeded(4), 0.0
	x := table(48, func() vec {
		month++
		sin, cos := math.Sincos(2 * math.Pi * 6 * month / 12)
		return slices.Insert(ledger(rng), 1, sin, cos)
	})
	for route, divisors := range divisorsByEveryRoute(t, x, true) {
		near(t, route+", a balance", divisors[0], 0.25, 1e-12)
		near(t, route+", the sixth sine", divisors[1], 0.25, 1e-12)
		near(t, route+", a measurement as small", divisors[4]/stat.PopVariance(mat.Col(nil, 4, x), nil), 1, 1e-9)
	}
}

func TestTheRoundingOfLargeAmountsIsNotMagnified(t *testing.T) {
	for _, size := range (vec{1e7, 1e8, 1e10, 1e12}) {
		rng := seeded(8)
		x := table(48, func() vec {
			a, b := math.Round(100*size*rng.Float64())/100, math.Round(100*size*rng.Float64())/100
			counts := math.Ldexp(float64(rng.IntN(2000)-1000), -23) * size / 1e10 // at 1e10 these have few bits too
			return vec{math.Round(100*(a+b))/100 - a - b, a, counts}
		})
		for route, divisors := range divisorsByEveryRoute(t, x, true) {
			near(t, route+", the balance", divisors[0], 0.25, 1e-12)
			near(t, route+", a sensor's counts", divisors[2]/stat.PopVariance(mat.Col(nil, 2, x), nil), 1, 1e-9)
		}
	}
}

// ledger returns a balance that is zero but for rounding, an amount, and a measurement as small as the first.
func ledger(rng *rand.Rand) vec {
	a, b := math.Round(1e4*rng.Float64())/100, math.Round(1e4*rng.Float64())/100
	return vec{math.Round(100*(a+b))/100 - a - b, a, 1e-15 * rng.NormFloat64()}
}

func TestASummaryTellsRoundingFromASmallMeasurement(t *testing.T) {
	discrepancy := vec{0.001, 50, 1e-15}
	add := func(s *Summary, rng *rand.Rand, rows int, keep float64, edit func(row vec)) {
		for range rows {
			row := ledger(rng)
			edit(row)
			ok(t, errors.Join(s.Forget(keep), s.Add(row, rng.NormFloat64(), 0.5+rng.Float64())))
		}
	}
	batch := func(s *Summary, rng *rand.Rand, rows int) {
		ok(t, s.AddRows(table(rows, func() vec { return ledger(rng) }), gaussians(rng, rows), positives(rng, rows)))
	}
	asIs := func(vec) {}
	for name, build := range map[string]func(*Summary, *rand.Rand){
		"weighted rows":  func(s *Summary, rng *rand.Rand) { add(s, rng, 50, 1, asIs) },
		"batches":        func(s *Summary, rng *rand.Rand) { batch(s, rng, 3); batch(s, rng, 50) },
		"very many rows": func(s *Summary, rng *rand.Rand) { batch(s, rng, 400_000) },
		"a discrepancy removed": func(s *Summary, rng *rand.Rand) {
			add(s, rng, 200, 1, asIs)
			ok(t, errors.Join(s.Add(discrepancy, 1, 1), s.Remove(discrepancy, 1, 1)))
		},
		"a discrepancy forgotten": func(s *Summary, rng *rand.Rand) {
			ok(t, s.Add(discrepancy, 1, 1))
			add(s, rng, 1500, 0.9, asIs)
		},
		"an idle measurement": func(s *Summary, rng *rand.Rand) {
			add(s, rng, 50, 0.9, asIs)
			add(s, rng, 10_000, 0.9, func(row vec) { row[2] = 0 })
		},
	} {
		var s Summary
		build(&s, seeded(6))
		var restored Summary
		ok(t, restored.UnmarshalBinary(must(s.MarshalBinary())))
		for _, s := range []*Summary{&s, &restored} {
			cov := must(Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: true}.FitSummary(s)).Model().PriorCov
			if balance, measurement := 1/cov.Variance(0), 1/cov.Variance(2); balance != 0.25 || measurement > 1e-29 {
				t.Errorf("%s: the divisors are %g and %g", name, balance, measurement)
			}
		}
	}
}

func TestOneValueInAnyRowTellsAMeasurementFromRounding(t *testing.T) {
	const n = 9000
	rng, m := seeded(7), Model{PriorCov: Standardized(1), NoiseVar: 1, Intercept: true}
	y := gaussians(rng, n)
	for _, at := range []int{0, 127, 128, 4223, 4224, n - 1} {
		for _, weight := range (vec{0, 1}) {
			x := table(n, func() vec {
				return vec{rng.NormFloat64(), vec{math.Copysign(0, -1), 1, 1}[rng.IntN(3)], ledger(rng)[0]}
			})
			w := slices.Repeat(vec{1}, n)
			x.Set(at, 2, 1e-15)
			w[at] = weight
			for _, layout := range []mat.Matrix{x, mat.DenseCopyOf(x.T()).T(), struct{ mat.Matrix }{x}} {
				var s Summary
				ok(t, s.AddRows(layout, y, w))
				for _, post := range []*Posterior{must(m.Fit(layout, y, w)), must(m.FitSummary(&s))} {
					cov := post.Model().PriorCov
					if indicator, balance := cov.Variance(1), cov.Variance(2); indicator != 4 || (balance == 4) != (weight == 0) {
						t.Errorf("%T, row %d of weight %v: the variances are %v and %v", layout, at, weight, indicator, balance)
					}
				}
			}
		}
	}
}

func TestRoundingThatFollowsTheResponseIsNotRelevant(t *testing.T) {
	rng, group := seeded(5), 0
	x := table(60, func() vec {
		group = 1 - group
		return vec{rng.NormFloat64(), vec{0.3, 0.30000000000000004}[group]}
	})
	y := fill(60, func(i int) float64 { return x.At(i, 0) + float64(3*(i%2)) + rng.NormFloat64() })
	if d := must(must(Default().Fit(x, y, nil)).Predict(vec{0, 0.31})).Latent; math.Abs(d.Mean-1.5) > 1 {
		t.Errorf("the prediction is %v", d)
	}
}

func TestAColumnOfRoundingIsNotMagnifiedByTuning(t *testing.T) {
	x := column(fill(12, func(i int) float64 { return vec{0.3, 0.30000000000000004}[i%2] })...)
	y := gaussians(seeded(2), 12)
	for _, cov := range []Covariance{Standardized(1), Isotropic(1)} {
		m := Default()
		m.PriorCov = cov
		near(t, "the change from 0.3 to 0.31", must(must(m.Fit(x, y, nil)).Predict(vec{0.31})).Latent.Mean-floats.Sum(y)/12, 0, 1e-12)
	}
}

func TestAnUnseenLevelIsTheLeastCertain(t *testing.T) {
	x, y := oneWay(seeded(3), 30, 4, 1)
	w := fill(len(y), func(i int) float64 { return float64(min(1, i/7)) }) // level 0 has no rows, and level 1 has one
	post := must(Default().Fit(x, y, w))
	prior := math.Sqrt(post.Components()[0].Variance)
	sameDist(t, "the unseen level", post.Coef(0), Dist{0, prior, 112}, 1e-12)
	if once, often := post.Coef(1).Scale, post.Coef(2).Scale; !(prior > once && once > often) {
		t.Errorf("the scales are %v, %v and %v", prior, once, often)
	}
}
