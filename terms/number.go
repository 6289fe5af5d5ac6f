package terms

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
	"github.com/blr/blr/internal/parallel"
)

// number is what a fit keeps of a column of numbers or times.
type number struct {
	name     string
	kind     frame.Kind
	mean, sd float64
	present  float64 // the share of the fitted rows that had a value
}

// numberSample is a number with its values in the fitted rows.
type numberSample struct {
	number
	values []float64 // in the order of the rows, without the missing ones
	// order is wanted only for knots.
	order func() *orderedValues
}

type orderedValues struct {
	sorted   []float64
	distinct []float64
}

// sameValue is the gap, relative to a column's size, below which two values differ only by a few
// roundings, as 0.1 + 0.2 and 0.3 do. They must not count as two places for knots.
const sameValue = 0x1p-48

// number summarises a column for a term that needs numbers.
func (s *sample) number(name string, user Term) (*numberSample, error) {
	if n, ok := s.numbers[name]; ok {
		return n, nil
	}
	c, err := s.frame.Column(name)
	if err != nil {
		return nil, err
	}
	n := &numberSample{number: number{name: name, kind: frame.Number}}
	if c.Kind == frame.Time {
		n.kind = frame.Time
	}
	if _, err := readNumbers(s.frame, name, n.kind, user); err != nil {
		return nil, err
	}
	if n.values = s.present(c); len(n.values) == 0 {
		return nil, fault.New(fault.ErrValue, "column %q is missing in every row that has a response", name)
	}
	n.present = float64(len(n.values)) / float64(s.used)
	// Sums about the first value are exact for a constant column, and keep a timestamp's digits.
	var sum, squares float64
	for _, v := range n.values {
		sum += v - n.values[0]
	}
	n.mean = n.values[0] + sum/float64(len(n.values))
	for _, v := range n.values {
		squares += (v - n.mean) * (v - n.mean)
	}
	n.sd = math.Sqrt(squares / float64(len(n.values)))
	underflow := n.sd == 0 && slices.Min(n.values) != slices.Max(n.values)
	if underflow || !fault.Finite(n.sd) {
		return nil, fault.Range("column " + strconv.Quote(name))
	}
	if n.sd <= sameValue*math.Abs(n.mean) {
		n.sd = 0
	}
	n.order = sync.OnceValue(n.sort)
	s.numbers[name] = n
	return n, nil
}

// present returns the values in the fitted rows. It may share the table's memory.
func (s *sample) present(c *frame.Column) []float64 {
	if s.used == len(s.y) && !slices.ContainsFunc(c.Values, math.IsNaN) {
		return c.Values
	}
	values := make([]float64, 0, s.used)
	for i, v := range c.Values {
		if !s.skips(i) && !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func (n *numberSample) sort() *orderedValues {
	sorted := slices.Clone(n.values)
	spare := make([]float64, len(sorted))
	frame.Sort(sorted, spare)
	gap := sameValue * max(-sorted[0], sorted[len(sorted)-1])
	distinct := append(spare[:0], sorted[0])
	for _, v := range sorted {
		if v-distinct[len(distinct)-1] > gap {
			distinct = append(distinct, v)
		}
	}
	return &orderedValues{sorted, distinct}
}

// sortCost is about what sorting a value costs, in multiply-adds of a matrix product.
const sortCost = 500

// sortAll sorts the columns at the same time. Each would otherwise be sorted when it is first wanted.
func sortAll(numbers []*numberSample) {
	var work float64
	for _, n := range numbers {
		work += sortCost * float64(len(n.values))
	}
	parallel.For(len(numbers), work, func(i int) { numbers[i].order() })
}

// step is a typical change in the number.
func (n number) step() float64 { return cmp.Or(n.sd, 1) }
