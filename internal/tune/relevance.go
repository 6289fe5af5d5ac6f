package tune

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/prior"
)

const (
	// A feature's price is log p and this much more. With log p alone, neighbouring wavelengths of
	// a spectrum are picked by chance, and coverage falls to 0.83.
	surcharge = 2
	// Rounds seldom pass four, but in an exact fit the variances grow in each.
	mostRounds = 40
	// screened is how many features have their variances found, to see whether any stands out.
	screened = 24
	// mostCandidates bounds the features that one round follows.
	mostCandidates = 4096
	// Each change costs a solve, which is O(p) at best, so the chosen features times p are held to
	// about this. Beyond fewestAllowed, more would be a block of their own, and not exceptions.
	mostChosenWork, fewestAllowed = 1 << 22, 32
	// Below this share, what the data taught a coefficient is lost beside its prior variance.
	leastLearned = 1e-9
)

// Relevance gives a variance of its own to each of the columns that repays its price, starting from
// the result at the best ridges. It alternates between choosing them and retuning the blocks.
func (s *Search) Relevance(r *fit.Result, columns []int32, solve Solver) (*fit.Result, error) {
	if len(columns) == 0 || r.Exact {
		return r, nil
	}
	if len(columns) > screened {
		screen := s.selection(r, s.likeliest(r, columns), len(columns))
		if j, _ := screen.best(); j < 0 {
			return r, nil
		}
	}
	for range mostRounds {
		extra, improved := s.choose(r, columns)
		if !improved {
			break
		}
		ridges, err := s.from(fit.Ridges{Ridge: r.Ridge, Factors: r.Factors, Extra: extra})
		var next *fit.Result
		if err == nil {
			next, err = solve(ridges, false)
		}
		if errors.Is(err, fault.ErrIllConditioned) && r.Arith.Precise() {
			break // as an exact fit's variances grow, the last round that keeps its digits is the answer
		}
		if r = next; err != nil {
			return nil, err
		}
	}
	return r, nil
}

// likeliest returns the columns with most to gain, were they uncorrelated with the rest.
func (s *Search) likeliest(r *fit.Result, columns []int32) []int32 {
	type candidate struct {
		column int32
		score  float64
	}
	top := make([]candidate, 0, screened+1)
	for _, j := range columns {
		u, size := r.U.Hi[j], r.Totals.Squares[j]*r.L.Variance(int(j))
		if score := u * u * (1 + r.Ridge.Hi/size); size > 0 && (len(top) < screened || score > top[screened-1].score) {
			at, _ := slices.BinarySearchFunc(top, score, func(c candidate, score float64) int { return cmp.Compare(score, c.score) })
			top = slices.Insert(top, at, candidate{j, score})
			top = top[:min(len(top), screened)]
		}
	}
	best := make([]int32, len(top))
	for k, c := range top {
		best[k] = c.column
	}
	return best
}

// selection describes the candidates, which are among that many features.
func (s *Search) selection(r *fit.Result, candidates []int32, among int) selection {
	out := selection{
		features: make([]feature, len(candidates)), noise: r.Noise, df: s.df, rss: r.PenalizedRSS.Hi,
		mostChosen: max(fewestAllowed, mostChosenWork/r.Features()),
	}
	variances, root, price := r.Variances(candidates, true), math.Sqrt(r.Ridge.Hi), math.Log(float64(among))+surcharge
	for k, j := range candidates {
		left := variances.At(k).Mul(r.Ridge)
		learned := dd.Of(1).Sub(left).Hi
		if learned < leastLearned {
			// The difference has no digits left, but so faint a column is all but uncorrelated.
			learned = min(leastLearned, r.Totals.Squares[j]*r.L.Variance(int(j))/r.Ridge.Hi)
		}
		out.features[k] = feature{prior: 1, shared: 1, left: left.Hi, learned: learned, mean: r.U.Hi[j] * root, price: price}
		if at, faint := prior.FindFaint(r.Faint, j); faint {
			out.features[k].price += r.Faint[at].Surcharge
		} else if r.Totals.Centred && prior.Constant(&r.Totals, int(j)) {
			out.features[k].price = math.Inf(1) // its rounding may well follow the response
		}
	}
	for _, e := range r.Extra {
		k, _ := slices.BinarySearch(candidates, e.Column)
		out.features[k].shared = r.Share(e)
	}
	return out
}

// choose revises the extra variances, given the result under the present ones. It reports whether
// that raised the evidence enough to go on.
func (s *Search) choose(r *fit.Result, columns []int32) (extra []fit.Extra, improved bool) {
	sel := s.selection(r, columns, len(columns))
	if len(columns) > mostCandidates {
		columns = sel.narrow(columns)
	}
	column := func(k int) []float64 {
		a := r.Arith.Borrow()
		defer a.Release()
		unit := a.Vector(r.Features())
		unit.Set(int(columns[k]), r.Ridge)
		return slices.Clone(a.Gather(r.Form.Apply(a, unit), columns).Hi)
	}
	if !sel.improve(column) {
		return nil, false
	}
	for k, f := range sel.features {
		if f.chosen() {
			shared := r.Factor(r.L.SpanOf(int(columns[k]))) / r.Ridge.Hi
			extra = append(extra, fit.Extra{Column: columns[k], Variance: shared * (f.prior - f.shared) / f.shared})
		}
	}
	return extra, true
}

// narrow keeps the features that are chosen or stand out most, and returns their columns.
func (s *selection) narrow(columns []int32) (kept []int32) {
	scores := make([]float64, len(columns))
	for k, f := range s.features {
		if f.chosen() {
			scores[k] = math.Inf(1)
		} else if f.learned > 0 {
			scores[k] = f.mean * f.mean / f.learned
		}
	}
	least, features := slices.Sorted(slices.Values(scores))[len(scores)-mostCandidates], s.features[:0]
	for k, score := range scores {
		if score > least || score == least && least > 0 && len(kept) < mostCandidates {
			kept, features = append(kept, columns[k]), append(features, s.features[k])
		}
	}
	s.features = features
	return kept
}
