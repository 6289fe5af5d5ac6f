package terms_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

// mixedTable has a column of every kind, missing values, and an interaction.
func mixedTable(rows int) terms.Table {
	rng := rand.New(rand.NewPCG(3, 4))
	skewed := series(rows, func(int) float64 { return math.Pow(rng.Float64(), 4) })
	gappy := series(rows, func(int) float64 { return rng.NormFloat64() })
	shop := series(rows, func(int) int { return rng.IntN(12) })
	y := series(rows, func(i int) float64 {
		return 4*math.Sqrt(skewed[i]) + gappy[i]*float64(1+shop[i]%3) + float64(shop[i]%4+i%2) + math.Sin(float64(i)/50) + rng.NormFloat64()/2
	})
	for i := 0; i < rows; i += 40 {
		gappy[i], y[i+1] = math.NaN(), math.NaN()
	}
	return terms.Table{
		"y": y, "skewed": skewed, "gappy": gappy,
		"shop":  series(rows, func(i int) string { return "s" + strconv.Itoa(shop[i]) }),
		"sale":  series(rows, func(i int) bool { return i%2 == 0 }),
		"share": series(rows, func(int) float64 { return float64(rng.IntN(4) / 3) }),
		"day":   series(rows, func(i int) time.Time { return time.Unix(1.7e9+86400*int64(i), 0) }),
	}
}

// everyTerm has each kind of part, dense and sparse.
func everyTerm() terms.Model {
	return model("y", terms.Fixed("sale"), terms.Linear("gappy", "shop", "share"), terms.Linear("gappy").By("shop"), terms.Linear("share").By("skewed"),
		terms.Smooth("skewed"), terms.Smooth("skewed").By("shop"), terms.Group("shop", "sale"), terms.Trend("day"), terms.Season("day", 7*86400).By("sale"))
}

func TestPredictionsIgnoreOrderAndUnits(t *testing.T) {
	all := mixedTable(400)
	convert := func(table terms.Table) terms.Table {
		table = maps.Clone(table)
		for name, unit := range map[string][2]float64{"skewed": {-1e9, 3e9}, "gappy": {1e-7, 0}, "share": {0.01, 0}} {
			x := table[name].(vec)
			table[name] = series(len(x), func(i int) float64 { return unit[0]*x[i] + unit[1] })
		}
		return table
	}
	past, future := pick(all, span(0, 360)...), pick(all, span(340, 400)...)
	future["skewed"].(vec)[3], future["shop"].([]string)[4] = 1.5, "new"
	shuffled := pick(past, rand.New(rand.NewPCG(5, 6)).Perm(360)...)
	for name, m := range map[string]terms.Model{"chosen": {Response: "y"}, "given": everyTerm()} {
		want := must(must(m.Fit(past)).Predict(future))
		samePredictions(t, name+", other units", must(must(m.Fit(convert(past))).Predict(convert(future))), want, 1e-6)
		slices.Reverse(m.Terms)
		samePredictions(t, name+", other orders", must(must(m.Fit(shuffled)).Predict(future)), want, 1e-6)
	}
	want := must(must(terms.Model{Response: "y"}.Fit(past)).Predict(future))
	for _, table := range []terms.Table{past, future} {
		table["a"], table["z"] = table["skewed"], table["gappy"]
		delete(table, "skewed")
		delete(table, "gappy")
	}
	samePredictions(t, "other names", must(must(terms.Model{Response: "y"}.Fit(past)).Predict(future)), want, 1e-6)
}

func TestEffectsSumToThePrediction(t *testing.T) {
	table := mixedTable(400)
	fit := must(everyTerm().Fit(table))
	sums := slices.Repeat(vec{must(fit.Coef("(intercept)")).Mean}, 400)
	for _, term := range fit.Terms() {
		for i, d := range must(fit.Effect(term, table)) {
			sums[i] += d.Mean
		}
	}
	for i, p := range must(fit.Predict(table)) {
		same(t, "sum", p.Latent, sums[i], p.Latent.Scale, 1e-8)
	}
	fitted := slices.DeleteFunc(span(0, 400), func(i int) bool { return math.IsNaN(table["y"].(vec)[i]) })
	for _, term := range []terms.Term{terms.Smooth("skewed"), terms.Trend("day")} {
		effects := must(fit.Effect(term, pick(table, fitted...)))
		between(t, "mean of "+term.String(), stat.Mean(series(len(effects), func(i int) float64 { return effects[i].Mean }), nil), -1e-10, 1e-10)
	}
	for _, c := range must(fit.Coefs(terms.Group("shop", "sale"))) {
		shop, sale, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(c.Name, "shop["), "]"), "]:sale[")
		effect := must(fit.Effect(terms.Group("shop", "sale"), terms.Table{"shop": []string{shop}, "sale": []bool{sale == "true"}}))[0]
		same(t, c.Name, effect, fit.Posterior().Coef(c.Index).Mean, c.Dist.Scale, 1e-8)
	}
}

func TestLinearTermsAreTheDefaultModel(t *testing.T) {
	x, y, names := dataset.Load("diabetes")
	table := terms.Table{"y": y}
	for j, name := range names {
		table[name] = mat.Col(nil, j, x)
	}
	fit, post := must(model("y", terms.Linear(names...)).Fit(table)), must(blr.Default().Fit(x, y, nil))
	samePredictions(t, "diabetes", must(fit.Predict(table)), must(post.PredictRows(nil, x)), 1e-7)
	c := must(fit.Coefs(terms.Linear(names[2])))[0]
	same(t, c.Name, c.Dist, post.Coef(2).Mean, post.Coef(2).Scale, 1e-7)
	near(t, "step", c.Step, stat.PopStdDev(mat.Col(nil, 2, x), nil), 1e-12)
}

func TestAnInterceptAlone(t *testing.T) {
	table := terms.Table{"y": vec{1, 2, 4, 9}, "same": vec{3, 3, 3, 3}, "id": []string{"a", "b", "c", "d"}, "empty": make([]*int, 4)}
	for _, m := range []terms.Model{{Response: "y"}, {Response: "y", Terms: []terms.Term{}}} {
		predictions := must(must(m.Fit(table)).Predict(terms.Table{"other": []int{1, 2}}))
		same(t, "mean", predictions[1].Latent, 4, math.Sqrt(38.0/3/4), 1e-8)
		near(t, "left-out error", must(m.LeaveOneOut(table)).RMSE, math.Sqrt(38.0/4)*4/3, 1e-8)
	}
}

func TestTheChoiceOfTerms(t *testing.T) {
	table := mixedTable(400)
	fit := must(terms.Model{Response: "y"}.Fit(table))
	const want = "[Trend(day) Smooth(gappy) Linear(sale) Linear(share) Group(shop) Smooth(skewed) Linear(gappy).By(shop)]"
	if got := fmt.Sprint(fit.Terms()); got != want {
		t.Errorf("chose %s, want %s", got, want)
	}
	samePredictions(t, "refitted", must(must(model("y", fit.Terms()...).Fit(table)).Predict(table)), must(fit.Predict(table)), 1e-12)
}

func TestInteractionsAreFoundOnlyWhereTheyAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	const rows, trials = 200, 40
	planted := map[string]func(a, b float64, f, g int) float64{
		"Linear(a).By(b)": func(a, b float64, _, _ int) float64 { return a * b },
		"Linear(b).By(g)": func(_, b float64, _, g int) float64 { return b * float64(g) },
		"Group(f, g)":     func(_, _ float64, f, g int) float64 { return float64(2 * (f * g % 2)) },
		"":                func(a, _ float64, f, _ int) float64 { return a*a + float64(f) },
	}
	for _, name := range slices.Sorted(maps.Keys(planted)) {
		var right float64
		for range trials {
			normal := func(int) float64 { return rng.NormFloat64() }
			a, b := series(rows, normal), series(rows, normal)
			fit := must(terms.Model{Response: "y"}.Fit(terms.Table{
				"a": a, "b": b, "f": series(rows, func(i int) string { return strconv.Itoa(i % 4) }), "g": series(rows, func(i int) string { return strconv.Itoa(i % 5) }),
				"y": series(rows, func(i int) float64 { return planted[name](a[i], b[i], i%4, i%5) + normal(i) }),
			}))
			if extra := fit.Terms()[4:]; len(extra) == 0 && name == "" || len(extra) > 0 && extra[0].String() == name {
				right++
			}
		}
		between(t, "share of right choices for "+strconv.Quote(name), right/trials, 0.85, 1)
	}
}

func TestSkippedRowsChangeNothing(t *testing.T) {
	whole := grunfeld()
	kept := pick(whole, span(20, 220)...)
	for i := range 20 { // all of one firm
		if whole["value"].(vec)[i], whole["capital"].(vec)[i] = math.NaN(), 1e6; i < 10 {
			whole["invest"].(vec)[i] = math.NaN()
		}
		whole["w"].(vec)[i] = vec{math.NaN(), 0}[i/10]
	}
	m := model("invest", terms.Fixed("value", "firm"), terms.Smooth("capital"), terms.Group("year"))
	m.Weights = "w"
	fit := must(m.Fit(whole))
	samePredictions(t, "fit", must(fit.Predict(kept)), must(must(m.Fit(kept)).Predict(kept)), 1e-7)
	left := must(m.LeaveOneOut(whole)).Predictions
	samePredictions(t, "left out", left[20:], must(m.LeaveOneOut(kept)).Predictions, 1e-7)
	if left[0] != (blr.Prediction{}) || !strings.HasPrefix(fit.String(), "invest: 200 rows (20 skipped)") {
		t.Errorf("a skipped row was predicted as %v, or not counted:\n%v", left[0], fit)
	}
}

func TestIntervalsHoldWhereAnInputIsMissingOrNew(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	draw := func(rows int, missing float64) terms.Table {
		x := series(rows, func(int) float64 { return 5 + rng.NormFloat64() })
		y := series(rows, func(i int) float64 { return 3*x[i] + 4*float64(i%2) + rng.NormFloat64() })
		for i := range x {
			if rng.Float64() < missing {
				x[i] = math.NaN()
			}
		}
		return terms.Table{"x": x, "y": y, "odd": series(rows, func(i int) bool { return i%2 == 1 })}
	}
	for _, missing := range (vec{0, 0.3}) {
		fit, blind := must(terms.Model{Response: "y"}.Fit(draw(2000, missing))), draw(2000, 1)
		for _, variance := range (vec{9 + 1, 9 + 4 + 1}) {
			var s score
			for i, p := range must(fit.Predict(blind)) {
				s.add(p.Observed, blind["y"].(vec)[i])
			}
			between(t, "coverage", s.coverage(), 0.93, 0.975)
			near(t, "error", s.rmse(), math.Sqrt(variance), 0.05)
			blind["odd"] = make([]any, 2000)
		}
	}

	table := draw(2000, 0.3)
	for i, x := range table["x"].(vec) {
		if math.IsNaN(x) {
			table["y"].(vec)[i] += 7
		}
	}
	near(t, "the offset", must(must(terms.Model{Response: "y"}.Fit(table)).Coef("x[(missing)]")).Mean, 7, 0.05)
}

func TestAVaryingCoefficientAndACurveForEachLevel(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	const rows = 3000
	x, z := series(rows, func(int) float64 { return 6 * rng.Float64() }), series(rows, func(int) float64 { return rng.NormFloat64() })
	table := terms.Table{"x": x, "z": z, "few": series(rows, func(i int) string { return strconv.Itoa(i % 3) }), "many": series(rows, func(i int) string { return strconv.Itoa(i % 10) })}
	for by, truth := range map[string]func(i int) float64{
		"z":    func(i int) float64 { return z[i] * (2 + math.Sin(x[i])) },
		"few":  func(i int) float64 { return float64(i%3) + math.Sin(x[i]+float64(i%3)) },
		"many": func(i int) float64 { return float64(i%10) + math.Sin(x[i]+float64(i%10)) },
	} {
		noise := rand.New(rand.NewPCG(13, 14))
		table["y"] = series(rows, func(i int) float64 { return truth(i) + 0.3*noise.NormFloat64() })
		var s score
		for i, p := range must(must(model("y", terms.Smooth("x").By(by)).Fit(table)).Predict(table)) {
			s.add(p.Latent, truth(i))
		}
		between(t, "error by "+by, s.rmse(), 0, 0.06)
		between(t, "coverage by "+by, s.coverage(), 0.9, 1)
	}
}

func TestForecastsOfAWanderingSeriesHold(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 16))
	const past, ahead = 300, 60
	var s score
	for range 60 {
		var level, slope float64
		table := terms.Table{"t": span(0, past+ahead), "y": series(past+ahead, func(i int) float64 {
			slope += 0.005 * rng.NormFloat64()
			level += slope + 0.1*rng.NormFloat64()
			return level + 3*float64(i%7/5) + 0.5*rng.NormFloat64()
		})}
		future := pick(table, span(past, past+ahead)...)
		fit := must(model("y", terms.Trend("t"), terms.Season("t", 7)).Fit(pick(table, span(0, past)...)))
		for i, p := range must(fit.Predict(future)) {
			s.add(p.Observed, future["y"].(vec)[i])
		}
	}
	between(t, "coverage", s.coverage(), 0.9, 0.99)
	// With the states known, the mean squared error would be 0.005²·h³/3 + 0.1²·h + 0.5², which averages 1.
	between(t, "error", s.rmse(), 0.9, 2)
}

func TestTestsOfShrunkTermsHaveTheirSizeAndSomePower(t *testing.T) {
	rng := rand.New(rand.NewPCG(17, 18))
	const rows, trials = 200, 300
	list := []terms.Term{terms.Smooth("x"), terms.Group("g"), terms.Linear("z")}
	for _, size := range (vec{0, 0.4}) {
		for _, m := range []terms.Model{model("y", list...), reml("y", list...)} {
			rejected := make(vec, len(list))
			for range trials {
				x, z := series(rows, func(int) float64 { return 6 * rng.Float64() }), series(rows, func(int) float64 { return rng.NormFloat64() })
				fit := must(m.Fit(terms.Table{"x": x, "z": z, "g": series(rows, func(i int) int { return i % 10 }),
					"y": series(rows, func(i int) float64 { return size*(1.4*math.Cos(x[i])+float64(2*(i%2)-1)+z[i]) + rng.NormFloat64() })}))
				for k, term := range list {
					if _, p, err := fit.Test(term); must(p, err) < 0.05 {
						rejected[k] += 1.0 / trials
					}
				}
			}
			t.Log(size, m.REML, rejected)
			for k, term := range list {
				if size == 0 {
					between(t, "size for "+term.String(), rejected[k], 0, 0.075) // two standard errors over 0.05
				} else {
					between(t, "power for "+term.String(), rejected[k], 0.9, 1.001)
				}
			}
		}
	}
}

func TestTheDesignMatrixIsNeverBuilt(t *testing.T) {
	const rows = 100_000
	table, smooths := curvedTable(rows, 3)
	table["id"] = series(rows, func(i int) int { return i % 100 })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fit := must(model("y", append(smooths, terms.Group("id"))...).Fit(table))
	runtime.ReadMemStats(&after)
	between(t, "share of the matrix allocated", float64(after.TotalAlloc-before.TotalAlloc)/float64(8*rows*fit.Posterior().Dim()), 0, 0.25)
}

func TestASmoothCopesWithALongTail(t *testing.T) {
	rng := rand.New(rand.NewPCG(19, 20))
	const rows, noise = 400, 0.1
	x := series(rows, func(int) float64 { return rng.NormFloat64() })
	y := series(rows, func(i int) float64 { return math.Sin(x[i]) + noise*rng.NormFloat64() })
	for name, input := range map[string]vec{
		"log-normal":     series(rows, func(i int) float64 { return math.Exp(4 * x[i]) }),
		"one wild value": append(vec{1e7}, x[1:]...),
	} {
		variance, _ := must(model("y", terms.Smooth("x")).Fit(terms.Table{"x": input, "y": y})).Posterior().Noise()
		between(t, "noise left by "+name, math.Sqrt(variance), 0.85*noise, 1.25*noise)
	}
}
