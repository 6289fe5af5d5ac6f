package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/label"
)

// mostLines is the most rows in each table of a report, so that both fit on a screen.
const mostLines = 16

// line is a row of a report's table. The most important ones are kept.
type line struct {
	name       string
	cells      []string
	importance float64
}

// String returns a report of one screen. It has the coefficients of the Fixed and Linear terms and
// of the lines, with standard errors and 95% intervals. Then it has each learned standard deviation,
// with its effective number of coefficients and how many there are in all.
func (f *Fit) String() string {
	if f.empty() {
		return "no fit"
	}
	var b strings.Builder
	noise, _ := f.post.Noise()
	fmt.Fprintf(&b, "%s: %d rows", label.Text(f.response), f.used)
	if f.skipped > 0 {
		fmt.Fprintf(&b, " (%d skipped)", f.skipped)
	}
	fmt.Fprintf(&b, ", noise sd %.4g", math.Sqrt(noise))
	if phi := f.post.Model().NoiseCorr.Phi(); phi != 0 {
		fmt.Fprintf(&b, ", serial correlation %.3g", phi)
	}
	coefs, variances := []line{coefLine(interceptName, f.post.Intercept())}, []line(nil)
	coefs[0].importance = math.Inf(1)
	for _, p := range f.parts {
		if p.prior == own || p.prior == pooled {
			s := f.spreads()[p]
			cells := []string{figure(math.Sqrt(s.variance), leastDigits), strconv.FormatFloat(s.edf, 'f', 1, 64), strconv.Itoa(p.columns())}
			variances = append(variances, line{f.partName(p), cells, s.edf})
			continue
		}
		for _, c := range f.coefs(p) {
			coefs = append(coefs, coefLine(c.Name, c.Dist))
		}
	}
	writeTable(&b, line{name: "coefficient", cells: []string{"mean", "se", "2.5%", "97.5%"}}, coefs, "nearer zero in standard errors")
	writeTable(&b, line{name: "term", cells: []string{"sd", "effective", "size"}}, variances, "of smaller effective size")
	return b.String()
}

func coefLine(name string, d blr.Dist) line {
	lo, hi := d.Interval(0.95)
	// A mean gets enough digits to show two of its standard error's.
	ratio, digits := math.Abs(d.Mean)/d.Scale, leastDigits
	for digits < mostDigits && ratio > math.Pow10(digits-2) {
		digits++
	}
	return line{label.Text(name), []string{figure(d.Mean, digits), figure(d.Scale, leastDigits), figure(lo, digits), figure(hi, digits)}, ratio}
}

// Figures have at least four significant digits, and at most the eight that are sure to be correct.
const leastDigits, mostDigits = 4, 8

// figure writes significant digits, or a whole number where that is shorter than an exponent.
func figure(v float64, digits int) string {
	if size := math.Abs(v); math.Pow10(digits-1) <= size && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// writeTable writes the most important lines, in their order, and says what the others are.
func writeTable(b *strings.Builder, header line, lines []line, others string) {
	if len(lines) == 0 {
		return
	}
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(lines[j].importance, lines[i].importance) })
	order = order[:min(len(order), mostLines)]
	slices.Sort(order)
	shown := []line{header}
	for _, i := range order {
		shown = append(shown, lines[i])
	}
	nameWidth, widths := 0, make([]int, len(header.cells))
	for _, l := range shown {
		nameWidth = max(nameWidth, label.Width(l.name))
		for k, cell := range l.cells {
			widths[k] = max(widths[k], len(cell))
		}
	}
	b.WriteString("\n")
	for _, l := range shown {
		b.WriteString("\n" + l.name + strings.Repeat(" ", nameWidth-label.Width(l.name)))
		for k, cell := range l.cells {
			fmt.Fprintf(b, "  %*s", widths[k], cell)
		}
	}
	if len(order) < len(lines) {
		fmt.Fprintf(b, "\nand %d more, %s", len(lines)-len(order), others)
	}
}
