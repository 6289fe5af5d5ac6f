package blr

import (
	"fmt"
	"math"
	"strings"

	"github.com/blr/blr/internal/label"
)

// Table returns a text table of the coefficients, with their standard deviations and 95% intervals,
// and then the noise and the evidence. That is left out under a flat prior, where it depends on the
// units of x. Feature j is called names[j], or xj if it has no name.
func (p *Posterior) Table(names []string) string {
	labels, width := make([]string, p.Dim()), 0
	for j := range labels {
		labels[j] = label.Coefficient(names, j, p.result.Features())
		width = max(width, label.Width(labels[j]))
	}

	var b strings.Builder
	variance, df := p.Noise()
	fmt.Fprintf(&b, "%-*s %11s %11s %11s %11s\n", width, "", "mean", "sd", "2.5%", "97.5%")
	reach := Dist{Scale: 1, DF: df}.Quantile(0.975)
	for j, name := range labels {
		d := p.Coef(j)
		fmt.Fprintf(&b, "%s%*s %11.5g %11.5g %11.5g %11.5g\n", name, width-label.Width(name), "", d.Mean, d.StdDev(), d.Mean-reach*d.Scale, d.Mean+reach*d.Scale)
	}
	source := "known"
	if df > 0 {
		source = fmt.Sprintf("%.9g degrees of freedom", df)
	}
	fmt.Fprintf(&b, "noise sd %.5g (%s)", math.Sqrt(variance), source)
	if len(p.result.L.Flat) == 0 {
		fmt.Fprintf(&b, ", log evidence %.2f", p.LogEvidence())
	}
	return b.String() + "\n"
}
