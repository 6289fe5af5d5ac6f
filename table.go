package blr

import (
	"fmt"
	"math"
	"strconv"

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

	const cell = 11 // characters
	b := make([]byte, 0, (len(labels)+3)*(width+4*(cell+1)+1))
	b = fmt.Appendf(b, "%*s %*s %*s %*s %*s\n", width, "", cell, "mean", cell, "sd", cell, "2.5%", cell, "97.5%")
	variance, df := p.Noise()
	reach := Dist{Scale: 1, DF: df}.Quantile(0.975)
	for j, name := range labels {
		d := p.Coef(j)
		b = pad(append(b, name...), width-label.Width(name))
		for _, v := range [...]float64{d.Mean, d.StdDev(), d.Mean - reach*d.Scale, d.Mean + reach*d.Scale} {
			number := strconv.AppendFloat(make([]byte, 0, 2*cell), v, 'g', 5, 64)
			b = append(pad(b, 1+max(0, cell-len(number))), number...)
		}
		b = append(b, '\n')
	}
	source := "known"
	if df > 0 {
		source = fmt.Sprintf("%.9g degrees of freedom", df)
	}
	b = fmt.Appendf(b, "noise sd %.5g (%s)", math.Sqrt(variance), source)
	if len(p.result.L.Flat) == 0 {
		b = fmt.Appendf(b, ", log evidence %.2f", p.LogEvidence())
	}
	return string(append(b, '\n'))
}

func pad(b []byte, spaces int) []byte {
	for range spaces {
		b = append(b, ' ')
	}
	return b
}
