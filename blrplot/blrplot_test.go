package blrplot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/dataset"
)

type vec = []float64

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func requireRange(t *testing.T, what string, axis plot.Axis, lo, hi float64) {
	t.Helper()
	if math.Abs(axis.Min-lo)+math.Abs(axis.Max-hi) > 1e-3*(hi-lo) {
		t.Errorf("%s spans [%v, %v], want [%v, %v]", what, axis.Min, axis.Max, lo, hi)
	}
}

// One row x = 1, y = 2 under the unit model gives the slope N(1, ½), and leaves a second N(0, 1).
func TestPicturesReachAsFarAsTheirIntervals(t *testing.T) {
	const z = 1.959964
	m := blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}
	line, two := must(m.Fit(mat.NewDense(1, 1, vec{1}), vec{2}, nil)), must(m.Fit(mat.NewDense(1, 2, vec{1, 0}), vec{2}, nil))
	requireRange(t, "the predictive band", must(Fit(line, vec{1}, vec{2}, Curve{From: 0, To: 4})).Y, -z, 4+3*z)
	requireRange(t, "the intervals", must(Coefficients(two, nil)).X, -z, 1+z/math.Sqrt2)
	reach := math.Sqrt(5.991465) // the 95% point of χ² with 2 degrees of freedom
	requireRange(t, "the ellipse", must(Ellipses(two, 0, 1, nil)).Y, -reach, reach)

	m.UnknownNoise, m.NoiseDF = true, 1
	two = must(m.Fit(mat.NewDense(1, 2, vec{1, 0}), vec{2}, nil))
	reach = math.Sqrt(2*19) * two.Coef(1).Scale // twice the 95% point of F(2, 2)
	requireRange(t, "the t ellipse", must(Ellipses(two, 1, 0, nil)).X, -reach, reach)
}

func TestCorrelationEqualsThatOfTheCovarianceMatrix(t *testing.T) {
	x, y, _ := dataset.Load("longley")
	for _, form := range []blr.Form{blr.PrecisionForm, blr.WoodburyForm} {
		m := blr.Default()
		m.Form = form
		post := must(m.Fit(x, y, nil))
		var cov mat.SymDense
		must(0, post.CovarianceMatrix(&cov))
		for i := range post.Dim() {
			for j := range i {
				if got, want := must(correlation(post, i, j)), cov.At(i, j)/math.Sqrt(cov.At(i, i)*cov.At(j, j)); math.Abs(got-want) > 1e-9 {
					t.Errorf("correlation (%d, %d) = %v, want %v", i, j, got, want)
				}
			}
		}
	}
}

// texts returns the contents of the text elements of a plot's SVG, which must be well formed.
func texts(t *testing.T, p *plot.Plot) (found []string) {
	var svg bytes.Buffer
	must(must(p.WriterTo(300, 300, "svg")).WriteTo(&svg))
	for d := xml.NewDecoder(&svg); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return found
		}
		if start, ok := must(token, err).(xml.StartElement); ok && start.Name.Local == "text" {
			var text string
			found = append(found, *must(&text, d.DecodeElement(&text, &start)))
		} else if start.Name.Local == "script" {
			t.Error("a name became a script")
		}
	}
}

func TestLabelsStayTextInSVG(t *testing.T) {
	x, y, _ := dataset.Load("longley")
	post, v := must(blr.Default().Fit(x, y, nil)), must(blr.Default().LeaveOneOut(x, y, nil))
	names := []string{"<script>a & b</script>", `$\frac{`, "nul\x00"}
	for p, want := range map[*plot.Plot][]string{
		must(Coefficients(post, names)):   {names[0], names[1], `"nul\x00"`, "x5"},
		must(Ellipses(post, 0, 6, names)): {names[0], "(intercept)", "95%"},
		must(Residuals(v, nil, y)):        {"scaled error"},
		must(Calibration(v)):              {"share inside"},
	} {
		found := texts(t, p)
		for _, text := range want {
			if !slices.Contains(found, text) {
				t.Errorf("%q is not among %q", text, found)
			}
		}
	}
}

func TestBadInputIsAnError(t *testing.T) {
	x, y := vec{1, 2, 3, 4}, vec{1, 3, 2, 5}
	post, v := must(blr.Default().Fit(mat.NewVecDense(4, x), y, nil)), must(blr.Default().LeaveOneOut(mat.NewVecDense(4, x), y, nil))
	of := func(_ *plot.Plot, err error) error { return err }
	for i, c := range [][2]error{
		{of(Fit(nil, x, y, Curve{})), blr.ErrShape},
		{of(Fit(post, x, y[:2], Curve{})), blr.ErrShape},
		{of(Fit(post, nil, nil, Curve{})), blr.ErrValue},
		{of(Fit(post, vec{math.NaN()}, vec{1}, Curve{})), blr.ErrValue},
		{of(Fit(post, x, y, Curve{Draws: -1})), blr.ErrValue},
		{of(Fit(post, x, y, Curve{Weights: y[:2]})), blr.ErrShape},
		{of(Fit(post, x, y, Curve{Weights: vec{1, 1, -1, 1}})), blr.ErrValue},
		{of(Fit(post, x, vec{1e308, -1e308, 0, 0}, Curve{})), blr.ErrValue},
		{of(Coefficients(new(blr.Posterior), nil)), blr.ErrShape},
		{of(Ellipses(post, 0, 2, nil)), blr.ErrValue},
		{of(Residuals(v, nil, y[:2])), blr.ErrShape},
		{of(Residuals(v, nil, vec{1, 2, 3, math.NaN()})), blr.ErrValue},
		{of(Calibration(nil)), blr.ErrShape},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestTheCoreLinksOnlyGonum(t *testing.T) {
	modules := must(exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "..", "../basis").Output())
	for _, module := range strings.Fields(string(modules)) {
		if !slices.Contains([]string{"github.com/blr/blr", "gonum.org/v1/gonum", "golang.org/x/sys"}, module) {
			t.Errorf("importing blr links %s", module)
		}
	}
}

// The figures are those of R's predict.lm, with weights.
func TestWeightedRowsGetTheirOwnIntervals(t *testing.T) {
	x, y, curve := vec{1, 2, 3, 4, 5, 6}, vec{1, 3, 2, 5, 4, 40}, Curve{Weights: vec{4, 2, 1, 0.5, 0.25, 0}}
	m := blr.Model{PriorCov: blr.Flat(), UnknownNoise: true, Intercept: true}
	post := must(m.Fit(mat.NewVecDense(len(x), x), y, curve.Weights))
	want := bars{
		{1, -1.1160932823, 3.5403357065}, {2, -0.5868992578, 4.8899295608}, {3, -0.8035812355, 6.9853994173}, {4, -1.5725341514, 9.6331402120}, {5, -2.9110807314, 12.8504746708},
	}
	near := func(a, b bar) bool { return a.x == b.x && math.Abs(a.lo-b.lo)+math.Abs(a.hi-b.hi) < 1e-8 }
	if got := must(curve.bars(post, x)); !slices.EqualFunc(got, want, near) {
		t.Errorf("got %v, want %v", got, want)
	}
	requireRange(t, "the bars", must(Fit(post, x, y, curve)).Y, want[4].lo, 40)

	curve.Weights[5] = 1e-20
	if axis := must(Fit(post, x, y, curve)).Y; axis.Max > 80 {
		t.Errorf("a row of tiny weight stretches the axis to %v", axis.Max)
	}
}
