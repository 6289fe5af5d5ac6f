package blrplot

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/terms"
)

// Levels draws the coefficients of a term, such as a group's effects, from the highest to the
// lowest and with their 95% intervals. Up to 40 are listed by name.
func Levels(fit *terms.Fit, term terms.Term) (*plot.Plot, error) {
	coefs, err := fit.Coefs(term)
	if err != nil {
		return nil, err
	}
	if len(coefs) == 0 {
		return nil, fault.New(fault.ErrValue, "%v is only a curve; draw it with Effect", term)
	}
	slices.SortStableFunc(coefs, func(a, b terms.Coefficient) int { return cmp.Compare(b.Dist.Mean, a.Dist.Mean) })
	return intervalList(len(coefs), "rank", term.String(), func(j int) (string, blr.Dist) { return coefs[j].Name, coefs[j].Dist })
}

// Standardized draws the coefficients of the given terms on a common scale: the change in the
// response for a level, or for one standard deviation of a number. With no terms given, it draws
// those of all but the groups. They run from the largest to the smallest, and at most 40 are drawn.
func Standardized(fit *terms.Fit, list ...terms.Term) (*plot.Plot, error) {
	if len(list) == 0 {
		list = slices.DeleteFunc(fit.Terms(), func(t terms.Term) bool { return t.Kind == terms.Group().Kind })
	}
	var all []terms.Coefficient
	for _, term := range list {
		coefs, err := fit.Coefs(term)
		if err != nil {
			return nil, err
		}
		for _, c := range coefs {
			c.Dist.Mean, c.Dist.Scale = c.Dist.Mean*c.Step, c.Dist.Scale*c.Step
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil, fault.New(fault.ErrValue, "the fit has no slopes or differences to draw; see Levels and Effect")
	}
	slices.SortStableFunc(all, func(a, b terms.Coefficient) int { return cmp.Compare(math.Abs(b.Dist.Mean), math.Abs(a.Dist.Mean)) })
	return intervalList(min(len(all), mostNames), "", "effect of a level or of one sd", func(j int) (string, blr.Dist) { return all[j].Name, all[j].Dist })
}
