package blrplot

import (
	"bytes"
	"compress/zlib"
	"image"
	"image/color"
	"io"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/blr/blr"
)

// render returns the file, followed by the contents of any compressed streams in it.
func render(p *plot.Plot, format string) string {
	var file bytes.Buffer
	must(must(p.WriterTo(360, 216, format)).WriteTo(&file))
	for _, stream := range regexp.MustCompile(`(?s)\nstream\n(.*?)\nendstream`).FindAllStringSubmatch(file.String(), -1) {
		if r, err := zlib.NewReader(strings.NewReader(stream[1])); err == nil {
			must(io.Copy(&file, r))
		}
	}
	return file.String()
}

func named(name string) *plot.Plot {
	post := must(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 1}.Fit(mat.NewDense(1, 1, vec{1}), vec{2}, nil))
	return must(Coefficients(post, []string{name}))
}

func TestNamesAreEscapedForEachFormat(t *testing.T) {
	for _, c := range []struct{ format, name, want string }{
		{"tex", `\x{$a_1$}`, `\textbackslash{}x\{\$a\_1\$\}`},
		{"tex", "a", `with 95\% interval`},
		{"pdf", "température °C", "(temp\xe9rature \xb0C)"},
		{"pdf", "a) b", `(a\) b)`},
		{"svg", "β < 中", "β &lt; 中"},
	} {
		if !strings.Contains(render(named(c.name), c.format), c.want) {
			t.Errorf("%s: %q is not written as %q", c.format, c.name, c.want)
		}
	}
}

func TestOtherLettersBecomeOutlines(t *testing.T) {
	for format, curve := range map[string]string{"eps": " curveto\n", "pdf": " c\n", "tex": `\pgfcurveto`} {
		greek, latin := render(named("σβσβσβ"), format), render(named("sb"), format)
		if strings.Contains(greek, "σβσβσβ") || strings.Count(greek, curve) <= strings.Count(latin, curve) {
			t.Errorf("%s does not draw Greek as outlines", format)
		}
	}
}

func TestNoNameReachesPostScript(t *testing.T) {
	if strings.Contains(render(named("a) b"), "eps"), "a) b") {
		t.Error("the name was pasted into the program")
	}
}

func TestAMissingLetterLeavesAMark(t *testing.T) {
	blank, missing := named("a"), named("a")
	blank.Title.Text, missing.Title.Text = " ", "中"
	if render(blank, "png") == render(missing, "png") {
		t.Error("the letter vanished")
	}
}

func TestOutlinesLookLikeTheText(t *testing.T) {
	const line = "σ² ≤ Привет"
	face, origin := font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, 60), vg.Point{X: 10, Y: 25}
	want, got := vgimg.New(400, 90), vgimg.New(400, 90)
	want.FillString(face, origin, line)
	got.Fill(outline(face, origin, line))
	inked := func(img image.Image, x, y int) bool {
		return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y < 128
	}
	ink, different := 0, 0
	for y := range want.Image().Bounds().Dy() {
		for x := range want.Image().Bounds().Dx() {
			if inked(want.Image(), x, y) {
				ink++
			}
			if inked(want.Image(), x, y) != inked(got.Image(), x, y) {
				different++
			}
		}
	}
	if different >= ink/5 {
		t.Errorf("%d pixels differ, and the text has %d", different, ink)
	}
}
