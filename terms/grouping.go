package terms

import (
	"slices"
	"sync"

	"github.com/blr/blr/internal/frame"
)

// grouping is the cells of some columns: the combinations of their levels in the fitted rows.
type grouping struct {
	columns []string
	levels  [][]string // of each column, in each cell
	index   func() map[string]int32
}

// unseen is the cell of a row whose levels the fit never met.
const unseen = -1

func newGrouping(columns []string, levels [][]string) *grouping {
	g := &grouping{columns: columns, levels: levels}
	g.index = sync.OnceValue(func() map[string]int32 {
		index := make(map[string]int32, g.cells())
		for cell := range g.cells() {
			index[cellKey(levels, cell)] = int32(cell)
		}
		return index
	})
	return g
}

// learnGrouping finds the cells of the rows that are not skipped.
func learnGrouping(f *frame.Frame, columns []string, weights weighting) (*grouping, error) {
	factor, err := f.Factor(columns...)
	if err != nil {
		return nil, err
	}
	if weights == nil {
		return newGrouping(columns, factor.Levels), nil
	}
	met := make([]bool, factor.Len())
	for row, code := range factor.Codes {
		met[code] = met[code] || !weights.skips(row)
	}
	levels := make([][]string, len(columns))
	for k, all := range factor.Levels {
		for code, level := range all {
			if met[code] {
				levels[k] = append(levels[k], level)
			}
		}
	}
	return newGrouping(columns, levels), nil
}

func (g *grouping) cells() int { return len(g.levels[0]) }

func cellKey(levels [][]string, cell int) string {
	if len(levels) == 1 {
		return levels[0][cell]
	}
	texts := make([]string, len(levels))
	for k := range levels {
		texts[k] = levels[k][cell]
	}
	return frame.Key(texts...)
}

// cellsOf returns the cell of each row. The result must not be changed.
func (g *grouping) cellsOf(f *frame.Frame) ([]int32, error) {
	factor, err := f.Factor(g.columns...)
	if err != nil {
		return nil, err
	}
	if slices.EqualFunc(factor.Levels, g.levels, slices.Equal) {
		return factor.Codes, nil
	}
	index, cellOf := g.index(), make([]int32, factor.Len())
	for code := range cellOf {
		cell, ok := index[cellKey(factor.Levels, code)]
		if cellOf[code] = cell; !ok {
			cellOf[code] = unseen
		}
	}
	cells := make([]int32, len(factor.Codes))
	for row, code := range factor.Codes {
		cells[row] = cellOf[code]
	}
	return cells, nil
}
