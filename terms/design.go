package terms

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blr/blr"
	"github.com/blr/blr/internal/frame"
)

// design says how the rows of any table become rows of a matrix, and what prior its columns have.
type design struct {
	terms []Term  // each Fixed or Linear one has one column
	parts []*part // in the order of the terms

	// The rest is set by layOut.
	ordered []*part // as in the matrix
	blocks  []blr.Block
	columns int
	dense   int // the leading columns, which are made on demand; the others are sparse
}

// part is a run of columns. A row has the shape's features, times the multipliers, in the columns
// of its cell.
type part struct {
	term   int
	prior  priorKind
	sparse bool
	// named has the table's columns that its coefficients are named by.
	named []string

	shape       shape // nil is the constant 1
	input       number
	multipliers []multiplier
	grouping    *grouping // nil is one cell
	// kept has the cells that have columns, in order, unless all do. The others are the baseline.
	kept []int32

	first, block int // its first column, and its block of the prior
}

// multiplier is a number that a part is multiplied by. If it is missing, it is taken as its mean.
type multiplier struct {
	number
	centred bool
}

type priorKind uint8

const (
	flat         priorKind = iota
	own                    // the part has a variance to itself
	pooled                 // one variance for several smooths
	standardized           // the block of all Linear terms
)

func (p *part) width() int {
	if p.shape == nil {
		return 1
	}
	return p.shape.width()
}

// repeats returns the number of cells that have columns.
func (p *part) repeats() int {
	switch {
	case p.grouping == nil:
		return 1
	case p.kept != nil:
		return len(p.kept)
	}
	return p.grouping.cells()
}

func (p *part) columns() int { return p.repeats() * p.width() }

// curved reports whether its coefficients mean nothing one by one.
func (p *part) curved() bool { return p.shape != nil && p.shape != gap{} }

// name returns the name of the part's coefficient k, unless it is curved.
func (p *part) name(k int) string {
	if p.shape == (gap{}) {
		return p.input.name + "[" + frame.MissingLevel + "]"
	}
	if p.grouping == nil {
		return frame.CellName(p.named, nil, nil, 0)
	}
	if p.kept != nil {
		k = int(p.kept[k])
	}
	return frame.CellName(p.named, p.grouping.columns, p.grouping.levels, k)
}

// name returns the name of column j of the matrix, or else of its term.
func (d *design) name(j int) string {
	p := d.ordered[slices.IndexFunc(d.ordered, func(p *part) bool { return j < p.first+p.columns() })]
	if p.curved() {
		return d.terms[p.term].String()
	}
	return p.name(j - p.first)
}

// layOut puts the dense parts first, and the parts that share a block side by side.
func (d *design) layOut() {
	rank := func(p *part) int {
		if p.sparse {
			return 2*int(standardized) + 1 - int(p.prior) // in reverse, to meet the dense standardized parts
		}
		return int(p.prior)
	}
	d.ordered = slices.SortedStableFunc(slices.Values(d.parts), func(p, q *part) int { return cmp.Compare(rank(p), rank(q)) })
	for i, p := range d.ordered {
		if i == 0 || p.prior == own || p.prior != d.ordered[i-1].prior {
			d.blocks = append(d.blocks, d.newBlock(p))
		}
		p.first, p.block = d.columns, len(d.blocks)-1
		d.blocks[p.block].Columns += p.columns()
		if d.columns += p.columns(); !p.sparse {
			d.dense = d.columns
		}
	}
	if d.columns == 0 {
		// A matrix needs a column, so an intercept alone gets one of zeros that is pinned.
		d.blocks, d.columns, d.dense = []blr.Block{{Columns: 1, Cov: blr.Diagonal([]float64{0})}}, 1, 1
	}
}

func (d *design) newBlock(p *part) blr.Block {
	switch p.prior {
	case flat:
		return blr.Block{Name: fixed, Cov: blr.Flat()}
	case pooled:
		return blr.Block{Name: smooth, Cov: blr.Isotropic(1)}
	case standardized:
		return blr.Block{Name: linear, Cov: blr.Standardized(1)}
	}
	return blr.Block{Name: d.partName(p), Cov: blr.Isotropic(1)}
}

// partName is the name of a part's term, and says which part it is if the term has several variances.
func (d *design) partName(p *part) string {
	term := d.terms[p.term]
	c, isCurve := p.shape.(*curve)
	w, isWaves := p.shape.(*waves)
	switch {
	case isWaves:
		return fmt.Sprintf("%v harmonics %d-%d", term, w.first, w.last)
	case isCurve && c.kind == drift:
		return term.String() + " slope"
	case isCurve && c.kind == walk:
		return term.String() + " level"
	case isCurve && c.kind == ranks:
		return term.String() + " ranks"
	case p.curved() || term.Kind == group:
		return term.String()
	case len(p.named) < len(term.inputs()):
		return term.String() + " constant"
	case term.Kind != linear:
		return term.String() + " line"
	}
	return term.String()
}
