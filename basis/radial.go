package basis

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
)

// Radial returns a Gaussian bump, exp(−‖x − c‖²/2ℓ²), at each row c of centres.
func Radial(centres mat.Matrix, lengthScale float64) Basis {
	const name = "Radial's centres"
	table, err := data.NewTable(name, centres)
	if err != nil {
		return Basis{err: err}
	}
	if err := fault.Array(table.Rows, table.Cols, "a copy of "+name, "use fewer"); err != nil {
		return Basis{err: err}
	}
	own := make([]float64, 0, table.Rows*table.Cols)
	table.EachRow(func(i int, row []float64) bool {
		own = append(own, row...)
		err = data.CheckRow(name, i, row)
		return err == nil
	})
	if err != nil {
		return Basis{err: err}
	}
	return newRadial(table.Cols, own, lengthScale)
}

func newRadial(inputs int, centres []float64, lengthScale float64) Basis {
	if err := cmp.Or(checkCount("Radial's number of inputs", inputs), checkPositive("Radial's length scale", lengthScale)); err != nil {
		return Basis{err: err}
	}
	if len(centres) == 0 || len(centres)%inputs != 0 {
		return failed(fault.ErrShape, "%d numbers are not centres of %d inputs", len(centres), inputs)
	}
	return leaf(&radial{inputs, centres, lengthScale}, inputs, len(centres)/inputs)
}

type radial struct {
	inputs      int
	centres     []float64 // one after another
	lengthScale float64
}

func (r *radial) expand(dst, x []float64) {
	for k := range dst {
		square := 0.0
		for j, c := range r.centres[k*len(x):][:len(x)] {
			d := (x[j] - c) / r.lengthScale
			square += d * d
		}
		dst[k] = math.Exp(-square / 2)
	}
}

func (r *radial) record() partRecord {
	return partRecord{Kind: kindRadial, Inputs: r.inputs, Centres: r.centres, LengthScale: r.lengthScale}
}
