package frame

import (
	"math"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/blr/blr/internal/fault"
)

// Kind is what a column holds.
type Kind uint8

// The kinds of column.
const (
	Unknown Kind = iota // a []any that holds only nil
	Number
	Time
	Bool
	String
)

func (k Kind) String() string {
	return [...]string{"nothing", "numbers", "times", "bools", "strings"}[k]
}

// HasLevels reports whether the values are no quantities, and can only be levels.
func (k Kind) HasLevels() bool { return k == Bool || k == String }

// Column is one column of a table. It must not be changed.
type Column struct {
	Name string
	Kind Kind
	// Values has numbers, Unix times in seconds, or bools as 0 and 1. A missing one is NaN.
	Values []float64
	// Factor returns the column as levels.
	Factor func() *Factor

	rows    int
	source  reflect.Value
	texts   []string // in place of Values, for strings
	rounded bool     // whether Values may have merged distinct values
}

// MissingLevel is the level of a missing value.
const MissingLevel = "(missing)"

// largestExact is where float64 starts to skip integers.
const largestExact = 1 << 53

// KindOf returns the kind of a column whose elements have the type, or Unknown.
func KindOf(t reflect.Type) Kind {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch k := t.Kind(); {
	case reflect.Int <= k && k <= reflect.Float64:
		return Number
	case k == reflect.Bool:
		return Bool
	case k == reflect.String:
		return String
	case t == reflect.TypeFor[time.Time]():
		return Time
	}
	return Unknown
}

func read(name string, slice any) (*Column, error) {
	c := &Column{Name: name, source: reflect.ValueOf(slice)}
	c.Factor = sync.OnceValue(c.factor)
	var err error
	if c.Kind, err = c.findKind(); err != nil {
		return nil, err
	}
	c.rows = c.source.Len()
	if err := fault.Array(c.rows, 1, "column "+strconv.Quote(name), "use fewer rows"); err != nil {
		return nil, err
	}
	switch slice := slice.(type) {
	case []float64:
		c.Values = slice
	case []string:
		c.texts = slice
	default:
		c.convert()
	}
	for i, v := range c.Values {
		if math.Abs(v) > math.MaxFloat64 {
			return nil, fault.New(fault.ErrValue, "column %q is %v in row %d; it must be finite, or NaN if it is missing", name, v, i)
		}
	}
	return c, nil
}

func (c *Column) findKind() (kind Kind, err error) {
	const allowed = "numbers, strings, bools or time.Time, or pointers to them"
	if c.source.Kind() != reflect.Slice {
		return 0, fault.New(fault.ErrValue, "column %q is no slice; it must be a slice of %s", c.Name, allowed)
	}
	if element := c.source.Type().Elem(); element.Kind() != reflect.Interface {
		if kind = KindOf(element); kind == Unknown {
			err = fault.New(fault.ErrValue, "column %q is a %v; it must hold %s", c.Name, c.source.Type(), allowed)
		}
		return kind, err
	}
	for i := range c.source.Len() {
		v := c.source.Index(i).Elem()
		if !v.IsValid() {
			continue
		}
		switch k := KindOf(v.Type()); {
		case k == Unknown:
			return 0, fault.New(fault.ErrValue, "column %q has a %v in row %d; it must hold %s", c.Name, v.Type(), i, allowed)
		case kind == Unknown:
			kind = k
		case k != kind:
			return 0, fault.New(fault.ErrValue, "column %q starts with %v, but has a %v in row %d", c.Name, kind, v.Type(), i)
		}
	}
	return kind, nil
}

// element returns the value in a row, which is not valid if it is nil.
func (c *Column) element(row int) reflect.Value {
	v := c.source.Index(row)
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return reflect.Indirect(v)
}

func (c *Column) convert() {
	if c.Kind == String {
		c.texts = make([]string, c.rows)
		for i := range c.texts {
			c.texts[i] = MissingLevel
			if v := c.element(i); v.IsValid() {
				c.texts[i] = v.String()
			}
		}
		return
	}
	c.Values = make([]float64, c.rows)
	for i := range c.Values {
		value := math.NaN()
		switch v := c.element(i); {
		case !v.IsValid():
		case v.CanInt():
			value = float64(v.Int())
		case v.CanUint():
			value = float64(v.Uint())
		case v.CanFloat():
			value = v.Float()
		case c.Kind == Time:
			if t, _ := reflect.TypeAssert[time.Time](v); !t.IsZero() {
				value = float64(t.Unix()) + float64(t.Nanosecond())/1e9
				c.rounded = c.rounded || t.Nanosecond() != 0
			}
		case v.Bool():
			value = 1
		default:
			value = 0
		}
		c.Values[i], c.rounded = value, c.rounded || math.Abs(value) >= largestExact
	}
}

// Missing reports whether the row has no value.
func (c *Column) Missing(row int) bool {
	if c.Kind == String {
		return c.texts[row] == MissingLevel
	}
	return math.IsNaN(c.Values[row])
}

// level returns the row's value as text. A number's text does not depend on its type.
func (c *Column) level(row int) string {
	switch {
	case c.Kind == String:
		return c.texts[row]
	case c.Missing(row):
		return MissingLevel
	}
	switch v := c.element(row); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		if x := v.Float(); x == math.Trunc(x) && math.Abs(x) < math.MaxInt64 {
			return strconv.FormatInt(int64(x), 10)
		}
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case c.Kind == Time:
		t, _ := reflect.TypeAssert[time.Time](v)
		return t.UTC().Format(time.RFC3339Nano)
	default:
		return strconv.FormatBool(v.Bool())
	}
}
