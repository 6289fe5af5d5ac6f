package terms

import (
	"slices"
	"strconv"
	"strings"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/label"
)

// Term is one part of a model's sum. Make it with one of the functions below. Its fields are there
// to be read, and to let a [Model] be kept as JSON.
type Term struct {
	// Kind is the name of the function that made it, such as "Smooth".
	Kind    string
	Columns []string
	// Period is that of a Season.
	Period float64 `json:",omitzero"`
	// ByColumns are the columns given to [Term.By].
	ByColumns []string `json:",omitempty"`
}

const (
	fixed  = "Fixed"
	linear = "Linear"
	group  = "Group"
	smooth = "Smooth"
	trend  = "Trend"
	season = "Season"
)

// Fixed gives each column coefficients with a flat prior, as least squares does: a slope for a
// number, and for levels their differences from the first in sorted order. A missing value or a
// new level is an error.
func Fixed(columns ...string) Term { return Term{Kind: fixed, Columns: slices.Clone(columns)} }

// Linear gives each column coefficients that are shrunk towards zero: a slope for a number, which
// is measured from its mean; a difference for two levels; and an effect for each of more levels.
// All Linear terms, and the lines of Smooth and Trend, share one [blr.Standardized] prior.
func Linear(columns ...string) Term { return Term{Kind: linear, Columns: slices.Clone(columns)} }

// Group gives an effect to each combination of the columns' levels, all of one learned variance:
// a random intercept. It takes numbers and times as levels too. A new level has mean zero and that
// variance. Under [Term.By], slopes are independent of intercepts, so put the number's zero among its data.
func Group(columns ...string) Term { return Term{Kind: group, Columns: slices.Clone(columns)} }

// Smooth is a line, and a natural cubic spline of learned roughness. Its effect averages zero over
// the fitted rows. Beyond them only the line goes on, and the intervals widen.
//
// Unless [Model.REML] is set, smooths with fewer than 20 rows each share one roughness, and a column
// with a long tail or a wild value also gets a curve in its ranks.
func Smooth(column string) Term { return Term{Kind: smooth, Columns: []string{column}} }

// Trend is for forecasting: a line, and random walks in its slope and its level, of learned
// variances. The walks go on beyond the data, so the uncertainty grows with the distance.
func Trend(column string) Term { return Term{Kind: trend, Columns: []string{column}} }

// Season is a curve that repeats, and averages zero over its period. The period is in the column's
// units, or in seconds for times.
func Season(column string, period float64) Term {
	return Term{Kind: season, Columns: []string{column}, Period: period}
}

// By multiplies the term by a column of numbers, or repeats it for each level of a column of
// strings or bools. Group("shop").By("price") is a random slope, and Smooth("age").By("sex") is a
// curve for each sex. The repeats share their learned variances.
//
// As in R, a Fixed term leaves out a column's first level if the model has the same Fixed term
// without that column. A Linear term likewise measures the number from its mean. Repeated or
// multiplied lines and curves also get a constant, unless another term provides it.
func (t Term) By(column string) Term {
	t.ByColumns = append(slices.Clip(t.ByColumns), column)
	return t
}

// String returns the term much as it is written, such as Group(shop).By(price).
func (t Term) String() string {
	var arguments []string
	for _, column := range t.Columns {
		arguments = append(arguments, label.Text(column))
	}
	if t.Kind == season {
		arguments = append(arguments, strconv.FormatFloat(t.Period, 'f', -1, 64))
	}
	text := label.Text(t.Kind) + "(" + strings.Join(arguments, ", ") + ")"
	for _, column := range t.ByColumns {
		text += ".By(" + label.Text(column) + ")"
	}
	return text
}

// inputs returns every column that the term reads.
func (t Term) inputs() []string { return slices.Concat(t.Columns, t.ByColumns) }

// key is the same for two terms only if they are equal.
func (t Term) key() string {
	return frame.Key(t.Kind, frame.Key(t.Columns...), frame.Key(t.ByColumns...), strconv.FormatFloat(t.Period, 'g', -1, 64))
}

func (t Term) check() error {
	curved := t.Kind == smooth || t.Kind == trend || t.Kind == season
	switch {
	case !curved && t.Kind != fixed && t.Kind != linear && t.Kind != group:
		return fault.New(fault.ErrValue, "a term is of kind %q; make it with Fixed, Linear, Group, Smooth, Trend or Season", t.Kind)
	case len(t.Columns) == 0:
		return fault.New(fault.ErrValue, "%v names no column", t)
	case curved && len(t.Columns) > 1:
		return fault.New(fault.ErrValue, "%v can take only one column", t)
	case t.Kind == season && !(t.Period > 0 && fault.Finite(t.Period)):
		return fault.New(fault.ErrValue, "the period of %v must be positive and finite", t)
	case t.Kind != season && t.Period != 0:
		return fault.New(fault.ErrValue, "%v has a period, and only a Season can", t)
	}
	return nil
}

// split checks the terms, and returns copies in which each Fixed or Linear term has one column.
func split(terms ...Term) ([]Term, error) {
	singles := []Term{}
	for _, t := range terms {
		if err := t.check(); err != nil {
			return nil, err
		}
		size := len(t.Columns)
		if t.Kind == fixed || t.Kind == linear {
			size = 1
		}
		for columns := range slices.Chunk(t.Columns, size) {
			singles = append(singles, Term{t.Kind, slices.Clone(columns), t.Period, slices.Clone(t.ByColumns)})
		}
	}
	return singles, nil
}
