package blr

// JSON. A model is written out to be edited by hand. The other values carry their binary encoding,
// beside a few figures that are only for people to read.

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/prior"
)

var null = []byte("null")

// decodeStrictly refuses a field that it does not know, since that is likely a slip in editing.
func decodeStrictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	return nil
}

var tuningNames = []string{"none", "scale", "evidence", "relevance"}

// MarshalJSON writes the form's name.
func (f Form) MarshalJSON() ([]byte, error) { return marshalName(formNames, "Form", int(f)) }

// UnmarshalJSON reads a name or a number.
func (f *Form) UnmarshalJSON(data []byte) error { return unmarshalName(formNames, "Form", data, f) }

// MarshalJSON writes "none", "scale", "evidence" or "relevance".
func (t Tuning) MarshalJSON() ([]byte, error) { return marshalName(tuningNames, "Tuning", int(t)) }

// UnmarshalJSON reads a name or a number.
func (t *Tuning) UnmarshalJSON(data []byte) error {
	return unmarshalName(tuningNames, "Tuning", data, t)
}

func marshalName(names []string, what string, k int) ([]byte, error) {
	if k < 0 || k >= len(names) {
		return nil, fault.New(ErrValue, "%s is %d, which names nothing", what, k)
	}
	return json.Marshal(names[k])
}

func unmarshalName[T ~int](names []string, what string, data []byte, out *T) error {
	for k, name := range names {
		if bytes.EqualFold(data, strconv.AppendQuote(nil, name)) || string(data) == strconv.Itoa(k) {
			*out = T(k)
			return nil
		}
	}
	if bytes.Equal(data, null) {
		return nil
	}
	return fault.New(ErrEncoding, "%s is %s; it must be one of %q", what, data, names)
}

// covarianceJSON has the arguments of the constructor that Kind names. Scale multiplies the result.
type covarianceJSON struct {
	Kind      string      `json:",omitempty"`
	Variance  *float64    `json:",omitempty"`
	Variances []float64   `json:",omitempty"`
	Matrix    [][]float64 `json:",omitempty"`
	Scale     *float64    `json:",omitempty"`
	Blocks    []Block     `json:",omitempty"`
}

// MarshalJSON writes the name of the constructor and its arguments, such as
// {"Kind":"Isotropic","Variance":2}.
func (c Covariance) MarshalJSON() ([]byte, error) {
	cov := &c.cov
	if cov.Err != nil {
		return nil, cov.Err
	}
	out := covarianceJSON{Kind: [...]string{"", "Isotropic", "Diagonal", "Full", "Flat", "Standardized", "Blocks"}[cov.Kind]}
	if cov.Width() >= 0 && cov.Scale != 1 {
		out.Scale = &cov.Scale
	}
	switch cov.Kind {
	case prior.Isotropic, prior.Standardized:
		out.Variance = &cov.Scale
	case prior.Diagonal:
		out.Variances = cov.Variances
	case prior.Dense:
		if out.Matrix = rowsOfMatrix(cov.Matrix()); cov.IsPrecision {
			out.Kind = "FromPrecision"
		}
	}
	for _, b := range cov.Blocks {
		out.Blocks = append(out.Blocks, Block{b.Name, b.Columns, Covariance{b.Cov}})
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements [json.Unmarshaler]. Without a Kind it leaves c as it is.
func (c *Covariance) UnmarshalJSON(data []byte) error {
	var in covarianceJSON
	if err := decodeStrictly(data, &in); err != nil {
		return err
	}
	matrix, err := symmetricOf(in.Matrix)
	if err != nil {
		return err
	}
	var out Covariance
	switch fields := count(in.Variance != nil, in.Variances != nil, in.Matrix != nil, in.Blocks != nil); {
	case in.Kind == "" && fields == 0:
		return nil
	case in.Kind == "Isotropic" && fields == 1 && in.Variance != nil:
		out = Isotropic(*in.Variance)
	case in.Kind == "Standardized" && fields == 1 && in.Variance != nil:
		out = Standardized(*in.Variance)
	case in.Kind == "Diagonal" && fields == 1 && in.Variances != nil:
		out = Diagonal(in.Variances)
	case in.Kind == "Full" && fields == 1 && matrix != nil:
		out = Full(matrix)
	case in.Kind == "FromPrecision" && fields == 1 && matrix != nil:
		out = FromPrecision(matrix)
	case in.Kind == "Flat" && fields == 0 && in.Scale == nil:
		out = Flat()
	case in.Kind == "Blocks" && fields == 1 && in.Blocks != nil && in.Scale == nil:
		out = Blocks(in.Blocks...)
	default:
		return fault.New(ErrEncoding, "a covariance of Kind %q has the wrong fields; Isotropic and Standardized take Variance, Diagonal takes Variances, Full and FromPrecision take Matrix, Blocks takes Blocks, and Flat none", in.Kind)
	}
	if in.Scale != nil && out.cov.Err == nil {
		out.cov.Scale *= *in.Scale
		out.cov.Err = prior.Scaled(out.cov.Kind, out.cov.Scale).Err
	}
	if out.cov.Err == nil {
		*c = out
	}
	return out.cov.Err
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

func rowsOfMatrix(m linalg.Matrix) (rows [][]float64) {
	for i := range m.Rows {
		rows = append(rows, m.Row(i).Hi)
	}
	return rows
}

// symmetricOf returns nil for no rows.
func symmetricOf(rows [][]float64) (*mat.SymDense, error) {
	for i, row := range rows {
		if len(row) != len(rows) {
			return nil, fault.New(ErrEncoding, "row %d of the Matrix has %d elements, but there are %d rows", i, len(row), len(rows))
		}
		for j, v := range row[:i] {
			if v != rows[j][i] {
				return nil, fault.New(ErrEncoding, "the Matrix is not symmetric, as its row %d, column %d shows", i, j)
			}
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return mat.NewSymDense(len(rows), slices.Concat(rows...)), nil
}

type correlationJSON struct {
	Kind   string
	Phi    *float64    `json:",omitempty"`
	Matrix [][]float64 `json:",omitempty"`
}

// MarshalJSON writes the name of the constructor and its argument, such as
// {"Kind":"Serial","Phi":0.8}, or null for independent noise.
func (c Correlation) MarshalJSON() ([]byte, error) {
	switch {
	case c.err != nil:
		return nil, c.err
	case c.independent():
		return slices.Clone(null), nil
	case c.tuned:
		return json.Marshal(correlationJSON{Kind: "TunedSerial"})
	case c.full != nil:
		return json.Marshal(correlationJSON{Kind: "Correlated", Matrix: rowsOfMatrix(c.full.matrix)})
	}
	return json.Marshal(correlationJSON{Kind: "Serial", Phi: &c.phi})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Correlation) UnmarshalJSON(data []byte) error {
	var in correlationJSON
	if err := decodeStrictly(data, &in); err != nil {
		return err
	}
	matrix, err := symmetricOf(in.Matrix)
	var out Correlation
	switch fields := count(in.Phi != nil, matrix != nil); {
	case err != nil:
		return err
	case in.Kind == "Serial" && fields == 1 && in.Phi != nil:
		out = Serial(*in.Phi)
	case in.Kind == "TunedSerial" && fields == 0:
		out = TunedSerial()
	case in.Kind == "Correlated" && fields == 1 && matrix != nil:
		out = Correlated(matrix)
	case in.Kind != "" || fields > 0:
		return fault.New(ErrEncoding, "a correlation of Kind %q has the wrong fields; Serial takes Phi, Correlated takes Matrix, and TunedSerial none", in.Kind)
	}
	if out.err == nil {
		*c = out
	}
	return out.err
}

// stateJSON is a value's binary encoding, with what people may want to read of it.
type stateJSON struct {
	Mean     []float64 `json:",omitempty"`
	NoiseVar float64   `json:",omitempty"`
	NoiseDF  float64   `json:",omitempty"`
	Features int       `json:",omitempty"`
	Count    float64   `json:",omitempty"`
	State    []byte
}

func (s stateJSON) with(value encoding.BinaryMarshaler) (_ []byte, err error) {
	if s.State, err = value.MarshalBinary(); err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

// unmarshalState leaves the value as it is for null, as package json does.
func unmarshalState(data []byte, value encoding.BinaryUnmarshaler) error {
	var in *stateJSON
	if err := decodeStrictly(data, &in); err != nil || in == nil {
		return err
	}
	return value.UnmarshalBinary(in.State)
}

// MarshalJSON writes the means and the noise to be read, and the State that it is restored from.
// The zero value is null.
func (p Posterior) MarshalJSON() ([]byte, error) {
	if p.fitted == nil {
		return slices.Clone(null), nil
	}
	return stateJSON{Mean: p.Mean(nil), NoiseVar: p.result.NoiseVar, NoiseDF: p.result.DF}.with(p)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Posterior) UnmarshalJSON(data []byte) error { return unmarshalState(data, p) }

// MarshalJSON writes the size to be read, and the State that it is restored from.
func (s Summary) MarshalJSON() ([]byte, error) {
	return stateJSON{Features: s.Features(), Count: s.Count()}.with(s)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Summary) UnmarshalJSON(data []byte) error { return unmarshalState(data, s) }

// MarshalJSON writes the State that the stream is restored from. The zero value is null.
func (s Stream) MarshalJSON() ([]byte, error) {
	if s.state == nil {
		return slices.Clone(null), nil
	}
	return stateJSON{Features: s.state.Features()}.with(s)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Stream) UnmarshalJSON(data []byte) error { return unmarshalState(data, s) }
