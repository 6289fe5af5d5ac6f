// Package frame reads the columns of a table, whatever their Go types, as numbers or as levels.
package frame

import (
	"maps"
	"slices"
	"strconv"

	"github.com/blr/blr/internal/fault"
)

// Frame is a table whose columns are read when they are first asked for. Those that are never
// asked for may hold anything.
type Frame struct {
	// Rows is the length of every column read so far.
	Rows int

	table   map[string]any
	columns map[string]*Column
	factors map[string]*Factor
	first   string // the column that set Rows
}

// New returns a frame that shares the table's memory.
func New(table map[string]any) *Frame {
	return &Frame{table: table, columns: map[string]*Column{}, factors: map[string]*Factor{}}
}

// Names returns the names of all the columns, sorted.
func (f *Frame) Names() []string { return slices.Sorted(maps.Keys(f.table)) }

// Has reports whether the table has the column.
func (f *Frame) Has(name string) bool {
	_, ok := f.table[name]
	return ok
}

// Column returns the named column.
func (f *Frame) Column(name string) (*Column, error) {
	if c, ok := f.columns[name]; ok {
		return c, nil
	}
	if !f.Has(name) {
		const shown = 12
		names, more := f.Names(), ""
		if len(names) > shown {
			names, more = names[:shown], " and others"
		}
		return nil, fault.New(fault.ErrShape, "the table has no column %q; it has %q%s", name, names, more)
	}
	c, err := read(name, f.table[name])
	if err != nil {
		return nil, err
	}
	if len(f.columns) == 0 {
		f.Rows, f.first = c.rows, name
	}
	if c.rows != f.Rows {
		return nil, fault.New(fault.ErrShape, "column %q has %d rows, but column %q has %d", name, c.rows, f.first, f.Rows)
	}
	f.columns[name] = c
	return c, nil
}

// Factor returns the combinations of the levels of one or more columns.
func (f *Frame) Factor(names ...string) (*Factor, error) {
	key, last := Key(names...), len(names)-1
	if factor, ok := f.factors[key]; ok {
		return factor, nil
	}
	c, err := f.Column(names[last])
	if err != nil {
		return nil, err
	}
	factor := c.Factor()
	if last > 0 {
		others, err := f.Factor(names[:last]...)
		if err != nil {
			return nil, err
		}
		factor = others.cross(factor)
	}
	f.factors[key] = factor
	return factor, nil
}

// Key joins texts so that no other list gives the same result.
func Key(texts ...string) string {
	var key []byte
	for _, text := range texts {
		key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
	}
	return string(key)
}
