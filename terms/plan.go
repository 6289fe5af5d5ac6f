package terms

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
)

const (
	// A smooth of N rows has knotsPerCubeRoot·∛N knots: enough that the prior, and not the knots,
	// limits its roughness. All the smooths share knotBudget, since time grows with its square, but
	// each may have between fewKnots and manyKnots.
	knotsPerCubeRoot    = 2
	knotBudget          = 160
	fewKnots, manyKnots = 10, 50
	// A trend's slope turns slowly, and its level takes up the quicker changes.
	driftKnots, walkKnots = 20, 100
	// With fewer rows than this for each smooth, separate variances overfit, so the smooths share one.
	// On 71 real tables that cut the worst error from 1.23 to 1.06 of ridge regression's.
	rowsPerVariance = 20
	// If the middle half of a column lies in less than this share of its range, no one roughness
	// suits both the crowd and the tail, so a smooth also gets a curve in the ranks.
	crowded = 0.1
	// Up to this many repeats, dense products take less time than sparse ones.
	mostDenseRepeats = 8
)

// planner turns terms into parts.
type planner struct {
	*sample
	*design
	smooths   int
	kinds     map[string][]string // of the terms on each set of columns
	groupings map[string]*grouping
	gaps      map[string]bool // the numbers that have an offset for when they are missing
}

// design learns from the sample what the terms need, and returns their matrix too.
func (s *sample) design(terms []Term) (*design, *rows, error) {
	terms, err := split(terms...)
	if err != nil {
		return nil, nil, err
	}
	p := planner{sample: s, design: &design{terms: terms}, kinds: map[string][]string{}, groupings: map[string]*grouping{}, gaps: map[string]bool{}}
	if err := p.survey(); err != nil {
		return nil, nil, err
	}
	for i := range terms {
		if err := p.plan(i); err != nil {
			return nil, nil, err
		}
	}
	var columns float64
	for _, part := range p.parts {
		part.sparse = part.repeats() > mostDenseRepeats
		columns += float64(part.repeats()) * float64(part.width())
	}
	if columns > fault.MaxElements {
		return nil, nil, fault.New(fault.ErrTooLarge, "the terms have %.0f coefficients, and the limit is %d; repeat a curve for fewer levels", columns, fault.MaxElements)
	}
	p.layOut()
	x, err := p.rows(s.frame, p.ordered, s.weights)
	return p.design, x, err
}

// survey looks at all the terms, since each one's parts depend on the others.
func (p *planner) survey() error {
	seen := map[string]bool{}
	var splined []*numberSample
	for _, t := range p.terms {
		switch {
		case seen[t.key()]:
			return fault.New(fault.ErrValue, "the model has %v twice", t)
		case slices.Contains(t.inputs(), p.Response):
			return fault.New(fault.ErrValue, "%v uses column %q, which is the response", t, p.Response)
		case t.Kind == smooth || t.Kind == trend:
			n, err := p.number(t.Columns[0], t)
			if err != nil {
				return err
			}
			splined = append(splined, n)
		}
		if t.Kind == smooth {
			p.smooths++
		}
		seen[t.key()] = true
		key := setKey(t.inputs())
		p.kinds[key] = append(p.kinds[key], t.Kind)
	}
	sortAll(splined)
	return nil
}

func setKey(columns []string) string { return frame.Key(slices.Sorted(slices.Values(columns))...) }

// has reports whether the model has a term of one of the kinds on just those columns.
func (p *planner) has(columns []string, kinds ...string) bool {
	return slices.ContainsFunc(p.kinds[setKey(columns)], func(kind string) bool { return slices.Contains(kinds, kind) })
}

// provides reports whether some term has a coefficient for the product of the columns. For no
// columns that is the intercept.
func (p *planner) provides(columns []string) bool {
	return len(columns) == 0 || p.has(columns, fixed, linear, group, smooth, trend)
}

func without(columns []string, name string) []string {
	i := slices.Index(columns, name)
	return slices.Concat(columns[:i], columns[i+1:])
}

// plan adds the parts of term i.
func (p *planner) plan(i int) error {
	t := p.terms[i]
	whole, err := p.product(i, t.inputs())
	if err != nil {
		return err
	}
	switch t.Kind {
	case fixed:
		return p.addFixed(whole)
	case group:
		if whole.repeats() == 1 && len(whole.multipliers) == 0 {
			return fault.New(fault.ErrValue, "%v has only one level, so its variance cannot be learned", t)
		}
		p.parts = append(p.parts, whole)
	case linear:
		err = p.addLine(whole)
	default:
		err = p.addCurves(whole)
	}
	for _, m := range whole.multipliers {
		if m.present < 1 && !p.gaps[m.name] {
			p.gaps[m.name] = true
			p.parts = append(p.parts, &part{term: i, prior: standardized, shape: gap{}, input: m.number})
		}
	}
	return err
}

// product returns a part of term i, of its own variance, that is the product of the columns.
func (p *planner) product(i int, columns []string) (*part, error) {
	t, product := p.terms[i], &part{term: i, prior: own, named: columns}
	var factors []string
	for k, name := range columns {
		c, err := p.frame.Column(name)
		if err != nil {
			return nil, err
		}
		switch {
		case slices.Contains(factors, name):
			return nil, fault.New(fault.ErrValue, "%v has the levels of column %q twice", t, name)
		case c.Kind.HasLevels(), t.Kind == group && k < len(t.Columns):
			factors = append(factors, name)
		default:
			n, err := p.number(name, t)
			if err != nil {
				return nil, err
			}
			product.multipliers = append(product.multipliers, multiplier{number: n.number})
		}
	}
	var err error
	if key := frame.Key(factors...); len(factors) > 0 {
		if p.groupings[key] == nil {
			p.groupings[key], err = learnGrouping(p.frame, factors, p.weights)
		}
		product.grouping = p.groupings[key]
	}
	return product, err
}

// addFixed leaves out the cells that the model's other Fixed terms, or the intercept, account for.
func (p *planner) addFixed(whole *part) error {
	whole.prior = flat
	p.parts = append(p.parts, whole)
	t, g := p.terms[whole.term], whole.grouping
	if g == nil {
		if m := whole.multipliers[0]; len(whole.multipliers) == 1 && m.sd == 0 && m.present == 1 {
			return fault.New(fault.ErrImproper, "column %q is constant, so %v cannot be told from the intercept", m.name, t)
		}
		return nil
	}
	baseline := make([]bool, g.cells())
	baseline[0] = len(whole.multipliers) == 0
	for k, name := range g.columns {
		if !p.has(without(whole.named, name), fixed) {
			continue
		}
		// The first level is that among the cells that agree in the other columns, which may be nested.
		others, met := slices.Concat(g.levels[:k], g.levels[k+1:]), map[string]bool{}
		for cell := range baseline {
			key := cellKey(others, cell)
			baseline[cell], met[key] = baseline[cell] || !met[key], true
		}
	}
	for cell := range baseline {
		if !baseline[cell] {
			whole.kept = append(whole.kept, int32(cell))
		}
	}
	if whole.kept == nil {
		return fault.New(fault.ErrImproper, "%v has no level to compare with the first", t)
	}
	return nil
}

// addLine adds the shrunk product of a term's columns.
func (p *planner) addLine(line *part) error {
	t := p.terms[line.term]
	leads := len(line.multipliers) > 0 && line.multipliers[0].name == t.Columns[0]
	for k, m := range line.multipliers {
		// The input is always centred, so that the fit is blind to where its zero lies.
		line.multipliers[k].centred = k == 0 && leads || t.Kind == linear && p.provides(without(line.named, m.name))
	}
	// Standardizing each level's slope apart would shrink the rare levels least.
	if line.grouping == nil || len(line.named) == 1 {
		line.prior = standardized
	}
	line.contrastTwoLevels()
	p.parts = append(p.parts, line)
	if leads {
		return p.addConstant(line.term)
	}
	return nil
}

// contrastTwoLevels makes the effects of a column of two levels one difference, since two effects
// say little about their variance, and would blur the intercept.
func (p *part) contrastTwoLevels() {
	if len(p.named) == 1 && p.repeats() == 2 {
		p.prior, p.kept = standardized, []int32{1}
	}
}

// addConstant gives a term under By what centring took from it, unless another term does.
func (p *planner) addConstant(i int) error {
	by := p.terms[i].ByColumns
	if p.provides(by) {
		return nil
	}
	p.kinds[setKey(by)] = []string{group}
	constant, err := p.product(i, by)
	if err != nil {
		return err
	}
	constant.contrastTwoLevels()
	p.parts = append(p.parts, constant)
	return nil
}

// addCurves adds a Smooth, a Trend or a Season, given the product of its columns.
func (p *planner) addCurves(whole *part) error {
	t := p.terms[whole.term]
	input, err := p.number(t.Columns[0], t)
	if err != nil {
		return err
	}
	if input.sd == 0 {
		return fault.New(fault.ErrValue, "column %q is constant, so %v has nothing to learn from", input.name, t)
	}
	for _, shape := range p.shapes(t, input, whole.repeats()) {
		curved := &part{term: whole.term, prior: own, shape: shape, input: input.number, multipliers: whole.multipliers[1:], grouping: whole.grouping}
		if t.Kind == smooth && len(t.ByColumns) == 0 && !p.REML && p.smooths > 1 && p.used < rowsPerVariance*p.smooths {
			curved.prior = pooled
		}
		p.parts = append(p.parts, curved)
	}
	if t.Kind == season || p.has(whole.named, fixed, linear) {
		return p.addConstant(whole.term)
	}
	key := setKey(whole.named)
	p.kinds[key] = append(p.kinds[key], linear)
	return p.addLine(whole)
}

func (p *planner) shapes(t Term, input *numberSample, repeats int) (shapes []shape) {
	if t.Kind == season {
		return []shape{newWaves(t.Period, 1, broadHarmonics), newWaves(t.Period, broadHarmonics+1, harmonics)}
	}
	sorted, distinct := input.order().sorted, input.order().distinct
	add := func(kind curveKind, breaks func([]float64, int) []float64, knots int) {
		// Two values are a line.
		if len(distinct) > 2 || kind == walk && len(distinct) == 2 {
			shapes = append(shapes, newCurve(kind, breaks(distinct, min(knots, len(distinct))), sorted))
		}
	}
	if t.Kind == trend {
		add(drift, evenBreaks, driftKnots)
		add(walk, evenBreaks, walkKnots)
		return shapes
	}
	const leastKnots = 4 // for a curve that can turn twice
	wanted := int(knotsPerCubeRoot * math.Cbrt(float64(len(sorted))/float64(repeats)))
	knots := min(max(wanted, leastKnots), max(knotBudget/p.smooths, fewKnots), manyKnots)
	add(bend, quantileBreaks, knots)
	if quartiles := quantileBreaks(distinct, 5); !p.REML && quartiles[3]-quartiles[1] < crowded*(quartiles[4]-quartiles[0]) {
		add(ranks, quantileBreaks, knots)
	}
	return shapes
}
