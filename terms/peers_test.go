package terms_test

import (
	"math"
	"slices"
	"testing"

	"github.com/blr/blr/internal/dataset"
	"github.com/blr/blr/terms"
)

// The expected figures in this file are those that testdata/peers.R prints.

func grunfeld() terms.Table {
	t := dataset.Columns("grunfeld")
	year, firm, value := t["year"].(vec), t["firm"].([]string), t["value"].(vec)
	t["era"] = series(len(year), func(i int) string {
		era, _ := slices.BinarySearch(vec{1941, 1945}, year[i])
		return []string{"before", "during", "later"}[era]
	})
	t["big"] = series(len(year), func(i int) bool {
		return slices.Contains([]string{"General Motors", "US Steel", "General Electric"}, firm[i])
	})
	t["w"] = series(len(year), func(i int) float64 { return 1 / value[i] })
	return t
}

func TestFixedTermsAreLM(t *testing.T) {
	table, slopes, cells := grunfeld(), terms.Fixed("value").By("era"), terms.Fixed("era").By("big")
	m := model("invest", terms.Fixed("value", "era", "big"), cells, slopes)
	m.Weights = "w"
	fit := must(m.Fit(table))
	for name, want := range map[string][2]float64{
		"(intercept)": {4.812476335083, 4.247180689809}, "value": {0.088138137832, 0.016755874122},
		"era[later]": {-3.988859796063, 5.559114261392}, "era[later]:big[true]": {5.822447789396, 54.502968252100},
		"value:era[during]": {0.029028407523, 0.027797163861},
	} {
		same(t, name, must(fit.Coef(name)), want[0], want[1], 1e-8)
	}
	f, p, err := fit.Test(slopes)
	near(t, "F", must(f, err), 6.52598, 1e-5)
	near(t, "p", p, 0.0017783, 1e-4)
	for i, p := range must(fit.Predict(pick(table, 0, 219))) {
		lo, hi := p.Observed.Interval(0.95)
		near(t, "lower limit", lo, vec{51.381442374, -21.091668538}[i], 1e-8)
		near(t, "upper limit", hi, vec{527.586167347, 37.977692313}[i], 1e-8)
	}

	fit = must(model("invest", terms.Fixed("capital").By("firm")).Fit(table))
	same(t, "a first level with no main effect", must(fit.Coef("capital:firm[American Steel]")), -1.32450183731, 0.31321079627, 1e-8)
	fit = must(model("invest", terms.Fixed("big"), terms.Fixed("big").By("firm")).Fit(table))
	same(t, "a nested level", must(fit.Coef("big[false]:firm[IBM]")), 48.5626, 32.771113467, 1e-8)
	near(t, "left-out error", must(model("invest", terms.Fixed("value", "firm")).LeaveOneOut(table)).RMSE, 88.588424635, 1e-8)
}

func TestGroupsAreLmer(t *testing.T) {
	const firm, slope, year = 3345.084938274, 22193.513271538e-6, 38.608719173
	fit := must(reml("invest", terms.Fixed("value", "capital"), terms.Group("firm"), terms.Group("firm").By("capital"), terms.Group("year")).Fit(grunfeld()))
	same(t, "capital", must(fit.Coef("capital")), 0.193941482348907, 0.0574953532357501, 1e-5)
	near(t, "IBM", must(fit.Coef("firm[IBM]")).Mean, 11.964803111, 1e-5)
	want := map[string]float64{"Group(firm)": firm, "Group(firm).By(capital)": slope, "Group(year)": year}
	for _, c := range fit.Posterior().Components()[1:] {
		near(t, c.Name, c.Variance, want[c.Name], 1e-5)
	}

	stranger := terms.Table{"firm": []string{"Acme"}, "year": []int{2000}, "value": []int{0}, "capital": []int{0}}
	same(t, "a new firm in a new year", must(fit.Predict(stranger))[0].Latent, -18.398715140798, math.Sqrt(19.9391254470527*19.9391254470527+firm+year), 1e-5)
	stranger["capital"] = []int{300}
	same(t, "its slope", must(fit.Effect(terms.Group("firm").By("capital"), stranger))[0], 0, 300*math.Sqrt(slope), 1e-5)
}

func TestASmoothIsMgcvs(t *testing.T) {
	// mgcv leaves the line unshrunk.
	fit := must(reml("invest", terms.Fixed("capital"), terms.Smooth("capital")).Fit(grunfeld()))
	for i, p := range must(fit.Predict(terms.Table{"capital": []int{10, 300, 1500}})) {
		same(t, "prediction", p.Latent, vec{23.391273997, 185.582955078, 891.183390748}[i], vec{20.967472280, 19.387183572, 52.500184136}[i], 1e-4)
	}
}

func TestASeriesWithAGapIsGLS(t *testing.T) {
	all := grunfeld()
	first := slices.Index(all["firm"].([]string), "General Electric")
	table := pick(all, span(first, first+20)...)
	table["invest"].(vec)[1944-1935] = math.NaN()
	fit := must(terms.Model{Response: "invest", Terms: []terms.Term{terms.Fixed("value")}, Serial: true}.Fit(table))
	same(t, "value", must(fit.Coef("value")), 0.036638581931, 0.015794257127, 1e-4)

	const phi, intercept, slope = 0.94176802205, 36.480842986669, 0.036638581931
	residual := table["invest"].(vec)[19] - intercept - slope*table["value"].(vec)[19]
	next := must(fit.Forecast(terms.Table{"value": []int{2000, 2000}}))[1]
	near(t, "two years on", next.Observed.Mean, intercept+slope*2000+phi*phi*residual, 1e-4)
}
