package frame

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Factor numbers the distinct values of a column, or the distinct combinations of several, in
// sorted order.
type Factor struct {
	Codes []int32 // of each row
	// Levels has a list for each column, of its level in each combination.
	Levels [][]string
}

// Len returns the number of distinct values or combinations.
func (f *Factor) Len() int { return len(f.Levels[0]) }

// CellName joins the names of some columns, as in wool[B]:age. Those that are factors get their
// levels in the given combination.
func CellName(columns, factors []string, levels [][]string, cell int) string {
	names := slices.Clone(columns)
	for i, column := range columns {
		if k := slices.Index(factors, column); k >= 0 {
			names[i] += "[" + levels[k][cell] + "]"
		}
	}
	return strings.Join(names, ":")
}

// factor sorts strings by their bytes, and other values by size with the missing first.
func (c *Column) factor() *Factor {
	var codes []int32
	var firsts []int
	if c.Kind == String || c.rounded {
		codes, firsts = distinct(c.rows, c.level)
	} else {
		codes, firsts = distinct(c.rows, func(row int) uint64 { return math.Float64bits(c.Values[row]) })
	}
	type level struct {
		value float64
		text  string
	}
	levels := make([]level, len(firsts))
	for k, row := range firsts {
		if levels[k].text = c.level(row); c.Kind != String {
			levels[k].value = c.Values[row]
		}
	}
	kept := renumber(codes, len(levels), func(a, b int32) int {
		if order := cmp.Compare(levels[a].value, levels[b].value); order != 0 {
			return order
		}
		return strings.Compare(levels[a].text, levels[b].text)
	})
	texts := make([]string, len(kept))
	for k, old := range kept {
		texts[k] = strings.Clone(levels[old].text) // a fit must not keep a whole file's text alive
	}
	return &Factor{codes, [][]string{texts}}
}

// cross returns the combinations of f and g that occur.
func (f *Factor) cross(g *Factor) *Factor {
	pair := func(row int) uint64 { return uint64(f.Codes[row])<<32 | uint64(g.Codes[row]) }
	codes, firsts := distinct(len(f.Codes), pair)
	kept := renumber(codes, len(firsts), func(a, b int32) int { return cmp.Compare(pair(firsts[a]), pair(firsts[b])) })
	crossed := &Factor{Codes: codes}
	for _, source := range []*Factor{f, g} {
		for _, levels := range source.Levels {
			texts := make([]string, len(kept))
			for k, old := range kept {
				texts[k] = levels[source.Codes[firsts[old]]]
			}
			crossed.Levels = append(crossed.Levels, texts)
		}
	}
	return crossed
}

// distinct numbers the keys as they first appear, and returns the row where each did.
func distinct[K comparable](rows int, key func(row int) K) (codes []int32, firsts []int) {
	codes = make([]int32, rows)
	seen := map[K]int32{}
	for row := range codes {
		k := key(row)
		code, ok := seen[k]
		if !ok {
			code, firsts = int32(len(firsts)), append(firsts, row)
			seen[k] = code
		}
		codes[row] = code
	}
	return codes, firsts
}

// renumber puts the n codes in order, and merges those that compare equal, such as 0 and −0.
// It returns an old code for each new one.
func renumber(codes []int32, n int, compare func(a, b int32) int) (kept []int32) {
	order, rank := make([]int32, n), make([]int32, n)
	for k := range order {
		order[k] = int32(k)
	}
	slices.SortFunc(order, compare)
	kept = order[:0]
	for _, old := range order {
		if len(kept) == 0 || compare(kept[len(kept)-1], old) != 0 {
			kept = append(kept, old)
		}
		rank[old] = int32(len(kept) - 1)
	}
	for row, old := range codes {
		codes[row] = rank[old]
	}
	return kept
}
