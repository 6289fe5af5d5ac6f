package basis

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/blr/blr/internal/fault"
)

// version numbers the records below. Every later release must read them as they are.
const version = 1

const (
	kindConstant      = "Constant"
	kindLinear        = "Linear"
	kindPolynomial    = "Polynomial"
	kindBSpline       = "BSpline"
	kindFourier       = "Fourier"
	kindRadial        = "Radial"
	kindRandomFourier = "RandomFourier"
)

type record struct {
	Version int
	Inputs  int
	Parts   []partRecord `json:",omitempty"`
}

// partRecord holds the arguments of one constructor, and of On.
type partRecord struct {
	Kind        string
	On          []int     `json:",omitempty"`
	Inputs      int       `json:",omitempty"`
	Features    int       `json:",omitempty"`
	Degree      int       `json:",omitempty"`
	Harmonics   int       `json:",omitempty"`
	Lo          float64   `json:",omitempty"`
	Hi          float64   `json:",omitempty"`
	Period      float64   `json:",omitempty"`
	LengthScale float64   `json:",omitempty"`
	Centres     []float64 `json:",omitempty"`
	Phases      []float64 `json:",omitempty"`
	Frequencies []float64 `json:",omitempty"`
}

// MarshalJSON lists the constructors that made b, with their arguments and any random draws.
// If one of them was given a bad argument, it returns that error.
func (b Basis) MarshalJSON() ([]byte, error) {
	if b.err != nil {
		return nil, b.err
	}
	r := record{Version: version, Inputs: b.inputs, Parts: make([]partRecord, len(b.parts))}
	for k, p := range b.parts {
		r.Parts[k] = p.record()
		r.Parts[k].On = p.columns
	}
	return json.Marshal(r)
}

// UnmarshalJSON restores a basis. It refuses whatever the constructors refuse, with
// blr.ErrEncoding, and then leaves b as it was.
func (b *Basis) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	decoded := decode(data)
	if decoded.err != nil {
		return fmt.Errorf("%w: the saved basis cannot be used: %w", fault.ErrEncoding, decoded.err)
	}
	*b = decoded
	return nil
}

// MarshalBinary returns the same bytes as MarshalJSON. It is what encoding/gob calls.
func (b Basis) MarshalBinary() ([]byte, error) { return b.MarshalJSON() }

// UnmarshalBinary is UnmarshalJSON.
func (b *Basis) UnmarshalBinary(data []byte) error { return b.UnmarshalJSON(data) }

func decode(data []byte) Basis {
	// The version comes first, since a later one may have fields that this one refuses.
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return Basis{err: err}
	}
	if header.Version != version {
		return Basis{err: fmt.Errorf("it has format version %d, and this library reads version %d", header.Version, version)}
	}
	var r record
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return Basis{err: err}
	}
	return r.basis()
}

func (r record) basis() Basis {
	if len(r.Parts) == 0 && r.Inputs == 0 {
		return Basis{}
	}
	parts := make([]Basis, len(r.Parts))
	for k, p := range r.Parts {
		parts[k] = p.basis()
		if p.On != nil {
			parts[k] = parts[k].On(p.On...)
		}
	}
	b := Concat(parts...)
	// On may have asked for a wider row than the parts now read.
	b.err = cmp.Or(b.check(r.Inputs), fault.Array(1, r.Inputs, "a row of inputs", "use fewer"))
	b.inputs = r.Inputs
	return b
}

func (p partRecord) basis() Basis {
	switch p.Kind {
	case kindConstant:
		return Constant()
	case kindLinear:
		return Linear(p.Inputs)
	case kindPolynomial:
		return Polynomial(p.Degree, p.Lo, p.Hi)
	case kindBSpline:
		return BSpline(p.Features, p.Degree, p.Lo, p.Hi)
	case kindFourier:
		return Fourier(p.Harmonics, p.Period)
	case kindRadial:
		return newRadial(p.Inputs, p.Centres, p.LengthScale)
	case kindRandomFourier:
		return newWaves(p.Inputs, p.Features, p.Phases, p.Frequencies)
	}
	return failed(fault.ErrValue, "there is no basis called %q", p.Kind)
}
