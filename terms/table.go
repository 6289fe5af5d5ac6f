package terms

import (
	"reflect"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/frame"
)

// Table holds columns of equal length by name. A column is a slice of numbers of any type, strings,
// bools or [time.Time], or of pointers to them, or a []any that holds one of those kinds.
//
// Strings and bools are levels, and a time is a number of seconds. NaN, nil and the zero time are
// missing. Errors count rows from zero.
type Table map[string]any

// FromStructs returns the table of a slice of structs, or of pointers to them. It has a column for
// each exported field of a type that a column can hold, including those of embedded structs.
func FromStructs(rows any) (Table, error) {
	slice := reflect.ValueOf(rows)
	var row reflect.Type
	if slice.Kind() == reflect.Slice {
		if row = slice.Type().Elem(); row.Kind() == reflect.Pointer {
			row = row.Elem()
		}
	}
	if row == nil || row.Kind() != reflect.Struct {
		return nil, fault.New(fault.ErrValue, "rows is a %T; it must be a slice of structs, or of pointers to them", rows)
	}
	table := Table{}
	for _, field := range reflect.VisibleFields(row) {
		if !field.IsExported() || frame.KindOf(field.Type) == frame.Unknown {
			continue
		}
		column := reflect.MakeSlice(reflect.SliceOf(field.Type), slice.Len(), slice.Len())
		for i := range slice.Len() {
			element := reflect.Indirect(slice.Index(i))
			if !element.IsValid() {
				return nil, fault.New(fault.ErrValue, "row %d is nil", i)
			}
			value, err := element.FieldByIndexErr(field.Index)
			if err != nil {
				return nil, fault.New(fault.ErrValue, "column %q is in an embedded struct that is nil in row %d", field.Name, i)
			}
			column.Index(i).Set(value)
		}
		table[field.Name] = column.Interface()
	}
	if len(table) == 0 {
		return nil, fault.New(fault.ErrValue, "%v has no exported field that can be a column", row)
	}
	return table, nil
}
