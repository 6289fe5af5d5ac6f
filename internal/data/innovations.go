package data

import (
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/parallel"
)

// innovations turn rows with correlated noise into rows with independent noise.
//
// Each row loses what the rows before it say of its noise. That leaves its intercept multiplied by
// some gain g, so the row is then divided by g, and its weight multiplied by g². The result is an
// ordinary weighted row, in double-double, and both forms take it as they would any other.
type innovations struct {
	plain *Rows
	gains []float64
	apply func(x *Table) Table
}

// leastGain stands in for a gain of zero. It changes the correlation by far less than a float64 can.
const leastGain = 1e-20

// Plain returns the rows as the caller gave them.
func (r *Rows) Plain() *Rows {
	if r.innovations == nil {
		return r
	}
	return r.innovations.plain
}

// Gain returns what a difference in row i's response is multiplied by to be in the caller's units.
func (r *Rows) Gain(i int) float64 {
	if r.innovations == nil {
		return 1
	}
	return r.innovations.gains[i]
}

func (v *innovations) filter(y []float64) linalg.Vector {
	table, out := v.apply(&Table{Rows: len(y), Cols: 1, raw: linalg.Of(y).Column()}), precise.Vector(len(y))
	parallel.Blocks(len(y), 4096, 256*float64(len(y)), func(from, to int) { table.read(out.Column().Band(from, to), from, 0) })
	return out
}

// rows returns the new rows, given the weight of each before it is divided by its gain.
func (v *innovations) rows(weights []float64) *Rows {
	r := &Rows{X: v.apply(&v.plain.X), Y: v.filter(v.plain.Y.Hi), innovations: v}
	r.weigh(weights) // the division is no part of the density of y, so it comes after
	heaviest := 0.0
	for i, g := range v.gains {
		if weights[i] *= g * g; weights[i] > heaviest {
			r.heaviest, heaviest = i, weights[i]
		}
	}
	return r
}
