package blrbeam

import (
	"encoding"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"

	"github.com/blr/blr"
	"github.com/blr/blr/basis"
	"github.com/blr/blr/terms"
)

// Beam moves an element or a side input by its schema, which by default skips unexported fields
// without a word. A provider covers a type wherever it appears, while beam.RegisterCoder would miss
// pointers and fields. A DoFn's own fields go through encoding/json, which the types support.
func init() {
	registerOpaque[blr.Summary]()
	registerOpaque[blr.Posterior]()
	registerOpaque[blr.Stream]()
	registerOpaque[blr.Covariance]()
	registerOpaque[blr.Correlation]()
	registerOpaque[basis.Basis]()
	registerOpaque[terms.Fit]()
	beam.RegisterType(reflect.TypeFor[blr.Model]())
	beam.RegisterType(reflect.TypeFor[blr.Validation]())
	beam.RegisterType(reflect.TypeFor[terms.Model]())
}

// marshaler is a pointer to a T that has a binary encoding.
type marshaler[T any] interface {
	*T
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func registerOpaque[T any, P marshaler[T]]() {
	t := reflect.TypeFor[T]()
	beam.RegisterType(t)
	beam.RegisterSchemaProviderWithURN(t, provider[T, P]{}, t.PkgPath()+"."+t.Name())
}

// encode gives no bytes for a zero value, such as a field that is not set yet.
func encode[T any, P marshaler[T]](value T) ([]byte, error) {
	if reflect.ValueOf(value).IsZero() {
		return nil, nil
	}
	return P(&value).MarshalBinary()
}

func decode[T any, P marshaler[T]](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = P(&value).UnmarshalBinary(data)
	}
	return value, err
}

// stored stands for an opaque value in a schema. Beam matches such structs by their fields, so the
// name is one that a caller's struct will not have.
type stored struct{ BLREncoding []byte }

// provider is the beam.SchemaProvider for T.
type provider[T any, P marshaler[T]] struct{}

func (provider[T, P]) FromLogicalType(reflect.Type) (reflect.Type, error) {
	return reflect.TypeFor[stored](), nil
}

func (provider[T, P]) BuildEncoder(reflect.Type) (func(any, io.Writer) error, error) {
	write, err := coder.RowEncoderForStruct(reflect.TypeFor[stored]())
	return func(value any, w io.Writer) error {
		data, err := encode[T, P](value.(T))
		if err != nil {
			return err
		}
		return write(stored{data}, w)
	}, err
}

func (provider[T, P]) BuildDecoder(reflect.Type) (func(io.Reader) (any, error), error) {
	read, err := coder.RowDecoderForStruct(reflect.TypeFor[stored]())
	return func(r io.Reader) (any, error) {
		row, err := read(r)
		if err != nil {
			return nil, err
		}
		return decode[T, P](row.(stored).BLREncoding)
	}, err
}
