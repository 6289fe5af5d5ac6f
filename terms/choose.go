package terms

import (
	"errors"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/frame"
)

const (
	// leastValues is the fewest distinct values that get a curve.
	leastValues = 5
	// mostSmooths is the most numbers that get curves, or interactions. More are likely to be
	// spectra or markers, which lines suit.
	mostSmooths = 50
	// mostInteractions bounds the refits, and the length of the report.
	mostInteractions = 4
)

// fitChosen fits a term for each column, and then adds the interactions that the residuals call for.
func (s *sample) fitChosen() (*Fit, error) {
	terms, err := s.mainEffects()
	if err != nil {
		return nil, err
	}
	fit, x, err := s.fitTerms(terms)
	// The search for interactions takes the residuals to be independent.
	if err != nil || s.Serial || len(terms) < 2 || len(terms) > mostSmooths {
		return fit, err
	}
	search, err := s.newSearch(terms)
	if err != nil {
		return nil, err
	}
	for range mostInteractions {
		means, err := fit.post.PredictMeans(nil, x)
		if err != nil {
			return nil, err
		}
		noise, _ := fit.post.Noise()
		interaction, ok := search.next(means, noise)
		if !ok {
			break
		}
		larger, rows, err := s.fitTerms(append(fit.Terms(), interaction))
		if errors.Is(err, blr.ErrTooLarge) || errors.Is(err, blr.ErrImproper) || errors.Is(err, blr.ErrIllConditioned) {
			break // the user did not ask for this term, so it must not cost them the fit
		} else if err != nil {
			return nil, err
		}
		fit, x = larger, rows
	}
	return fit, nil
}

// mainEffects returns a term for each column that can say something, in order of name.
func (s *sample) mainEffects() ([]Term, error) {
	terms := []Term{}
	var numbers []*numberSample
	for _, name := range s.frame.Names() {
		if name == s.Response || name == s.Weights && name != "" {
			continue
		}
		c, err := s.frame.Column(name)
		switch {
		case err != nil:
			return nil, err
		case c.Kind.HasLevels():
			g, err := learnGrouping(s.frame, []string{name}, s.weights)
			if err != nil {
				return nil, err
			}
			// Levels that are all distinct are the rows' names.
			if g.cells() == 2 && s.used > 2 {
				terms = append(terms, Linear(name))
			} else if 2 < g.cells() && g.cells() < s.used {
				terms = append(terms, Group(name))
			}
		case len(s.present(c)) > 0:
			n, err := s.number(name, Linear(name))
			if err != nil {
				return nil, err
			}
			if n.sd > 0 || n.present < 1 {
				terms, numbers = append(terms, Linear(name)), append(numbers, n)
			}
		}
	}
	if len(numbers) <= mostSmooths {
		sortAll(numbers)
	}
	for i, t := range terms {
		switch n := s.numbers[t.Columns[0]]; {
		case n == nil || n.sd == 0:
		case n.kind == frame.Time && len(n.order().distinct) >= leastValues:
			terms[i].Kind = trend
		case len(numbers) <= mostSmooths && len(n.order().distinct) >= leastValues:
			terms[i].Kind = smooth
		}
	}
	return terms, nil
}
