package terms

import (
	"fmt"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/student"
)

const interceptName = "(intercept)"

// Coefficient is a slope, a level's effect, or a product of those.
type Coefficient struct {
	// Name is as in [Fit.Coef].
	Name string
	// Index is its place in [Fit.Posterior], for contrasts and draws.
	Index int
	Dist  blr.Dist
	// Step is a typical change in what it multiplies: the standard deviation of a number, or one for
	// a level. Coefficients times their steps are all in the response's units.
	Step float64
}

// Coef returns a coefficient by name, such as "age", "wool[B]:tension[M]", "Subject[308]" or
// "(intercept)". That of a Smooth or a Trend is the slope of its line. The offset for the rows that
// lack a number is named as "age[(missing)]".
func (f *Fit) Coef(name string) (blr.Dist, error) {
	if f.empty() {
		return blr.Dist{}, errNoFit
	}
	if name == interceptName {
		return f.post.Intercept(), nil
	}
	j, ok := f.index()[name]
	switch {
	case !ok:
		return blr.Dist{}, fault.New(fault.ErrValue, "the model has no coefficient %q; Coefs lists those of a term, and a first level may have none", name)
	case j == ambiguous:
		return blr.Dist{}, fault.New(fault.ErrValue, "several coefficients are called %q; get a term's own from Coefs", name)
	}
	return f.post.Coef(j), nil
}

const ambiguous = -1

func (f fitted) indexNames() map[string]int {
	index := map[string]int{}
	for _, p := range f.parts {
		for k := 0; !p.curved() && k < p.columns(); k++ {
			name := p.name(k)
			_, taken := index[name]
			if index[name] = p.first + k; taken {
				index[name] = ambiguous
			}
		}
	}
	return index
}

// Coefs returns a term's coefficients, with its levels in sorted order. Those of a curve mean
// nothing one by one, and are left out; see [Fit.Effect].
func (f *Fit) Coefs(term Term) ([]Coefficient, error) {
	parts, err := f.partsOf(term)
	var coefs []Coefficient
	for _, p := range parts {
		coefs = append(coefs, f.coefs(p)...)
	}
	return coefs, err
}

func (f *Fit) coefs(p *part) []Coefficient {
	if p.curved() {
		return nil
	}
	step := 1.0
	for _, m := range p.multipliers {
		step *= m.step()
	}
	coefs := make([]Coefficient, p.columns())
	for k := range coefs {
		coefs[k] = Coefficient{p.name(k), p.first + k, f.post.Coef(p.first + k), step}
	}
	return coefs
}

// Test tests that a term has no effect, given the others. For a Fixed term it is the usual F test.
// For a shrunk one it is approximate: Wald's statistic is referred to F on the term's effective
// number of coefficients, but at least one.
func (f *Fit) Test(term Term) (statistic, pValue float64, err error) {
	parts, err := f.partsOf(term)
	if err != nil {
		return 0, 0, err
	}
	var free []int // REML may have pinned others at zero
	var edf float64
	for _, p := range parts {
		for j := p.first; j < p.first+p.columns(); j++ {
			if f.post.Coef(j).Scale > 0 {
				free = append(free, j)
			}
		}
		edf += f.spreads()[p].edf
	}
	if len(free) == 0 {
		return 0, 1, nil
	}
	if statistic, _, err = f.post.Test(free...); err != nil {
		return 0, 0, fmt.Errorf("testing %v: %w", term, err)
	}
	edf = max(edf, 1)
	statistic *= float64(len(free)) / edf
	_, df := f.post.Noise()
	return statistic, student.FTail(statistic, edf, df), nil
}

// spread is what was learned about a part as a whole.
type spread struct {
	variance float64 // of a coefficient, such as a new level's
	edf      float64 // the effective number of coefficients
}

func (f fitted) findSpreads() map[*part]spread {
	spreads := map[*part]spread{}
	components, model := f.post.Components(), f.post.Model()
	noise, _ := f.post.Noise()
	for _, p := range f.parts {
		s, columns := spread{components[p.block].Variance, components[p.block].EDF}, float64(p.columns())
		switch p.prior {
		case flat:
			s.edf = columns
		case pooled, standardized:
			// A coefficient counts for the share of its prior variance that the data took away.
			var squares float64
			s.edf = 0
			for j := p.first; j < p.first+p.columns(); j++ {
				d := f.post.Coef(j)
				squares += d.Mean*d.Mean + d.Scale*d.Scale
				if prior := model.PriorCov.Variance(j) * (noise / model.NoiseVar); prior > 0 {
					s.edf += max(0, 1-d.Scale*d.Scale/prior)
				}
			}
			if p.prior == standardized {
				s.variance = squares / columns // the block's own mixes the units of its columns
			}
		}
		spreads[p] = s
	}
	return spreads
}
