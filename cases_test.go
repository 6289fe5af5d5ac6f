package blr

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// hardCase is a problem with answers computed to 150 digits; testdata/README.md gives the format.
type hardCase struct {
	Name       string
	X          []vec
	XTest      []vec `json:"x_test"`
	Y, Weights vec
	Intercept  bool
	NoiseVar   float64 `json:"noise_var"`
	Prior      struct {
		Mean vec
		Kind string
		Var  json.RawMessage
	}
	Want struct {
		Mean, Var   vec
		Intercept   float64
		LogEvidence *float64 `json:"log_evidence"`
		PredMean    vec      `json:"pred_mean"`
		PredVar     vec      `json:"pred_var"`
	}
}

func decode[T any](raw []byte) (v T) { return *must(&v, json.Unmarshal(raw, &v)) }

func hardCases() (cases []hardCase) {
	for _, name := range must(filepath.Glob("testdata/cases/*.json")) {
		cases = append(cases, decode[hardCase](must(os.ReadFile(name))))
	}
	return cases
}

func (c *hardCase) model() Model {
	m := Model{PriorMean: c.Prior.Mean, PriorCov: Flat(), NoiseVar: c.NoiseVar, Intercept: c.Intercept}
	switch c.Prior.Kind {
	case "isotropic":
		m.PriorCov = Isotropic(decode[float64](c.Prior.Var))
	case "diagonal":
		m.PriorCov = Diagonal(decode[vec](c.Prior.Var))
	case "dense":
		rows := decode[[]vec](c.Prior.Var)
		m.PriorCov = Full(mat.NewSymDense(len(rows), rowsOf(rows...).RawMatrix().Data))
	}
	return m
}

func (c *hardCase) verify(t *testing.T, how string, post *Posterior) {
	t.Helper()
	var s tally
	for j, mean := range c.Want.Mean {
		s.dist("coefficient ", j, post.Coef(j), mean, c.Want.Var[j], c.Want.Mean)
	}
	for i, row := range c.XTest {
		s.dist("prediction ", i, must(post.Predict(row)).Latent, c.Want.PredMean[i], c.Want.PredVar[i], c.Want.PredMean)
	}
	s.note("intercept", post.Intercept().Mean, c.Want.Intercept, math.Sqrt(c.NoiseVar))
	if c.Want.LogEvidence != nil {
		s.note("log evidence", post.LogEvidence(), *c.Want.LogEvidence, 1)
	}
	if t.Logf("%s, %s: %.1f digits", c.Name, how, s.digits()); !(s.digits() >= 8) {
		t.Errorf("%s, %s: %s", c.Name, how, s.where)
	}
}

func TestHardCasesKeepEightDigits(t *testing.T) {
	cases := hardCases()
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		m, x := c.model(), rowsOf(c.X...)
		post := must(m.Fit(x, c.Y, c.Weights))
		c.verify(t, "Fit", post)
		c.verify(t, "restored", restore(t, post))

		var s Summary
		ok(t, s.AddRows(x, c.Y, c.Weights))
		if post, err := m.FitSummary(&s); err == nil || len(c.X) > len(c.X[0]) {
			c.verify(t, "FitSummary", must(post, err))
		}
		for _, m.Form = range bothForms {
			if post, err := m.Fit(x, c.Y, c.Weights); err == nil {
				c.verify(t, m.Form.String(), post)
			}
		}
	}
}
