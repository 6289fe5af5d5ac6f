package data

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/sparse"
)

// Power returns φⁿ.
func Power(phi float64, n int) dd.Float {
	power := dd.Of(1)
	for base := dd.Of(phi); n > 0; base, n = base.Mul(base), n/2 {
		if n%2 == 1 {
			power = power.Mul(base)
		}
	}
	return power
}

// Serial returns the innovations under the correlation φ^|i−j|. A dropped row leaves a gap in time.
//
// With c the correlation of row t and the row s before it, and a = c·√(wₛ/wₜ), the innovation
// xₜ − a·xₛ has weight wₜ/(1 − c²) and gain 1 − a. Over its gain it is xₜ + γ(xₜ − xₛ), with γ = a/(1 − a).
func (r *Rows) Serial(phi float64) *Rows {
	n, one := r.X.Rows, dd.Of(1)
	f := &serial{before: make([]int32, n), gamma: precise.Vector(n), benign: r.Weights == nil && phi > -0.5}
	v, weights := &innovations{plain: r, gains: make([]float64, n), apply: f.table}, make([]float64, n)
	last := -1
	for t := range n {
		f.before[t], v.gains[t], weights[t] = int32(t), 1, r.Weight(t)
		if weights[t] == 0 {
			continue
		}
		if f.before[t] = int32(max(0, last)); last > 0 && r.Weights == nil {
			v.gains[t], weights[t] = v.gains[last], weights[last]
			f.gamma.Set(t, f.gamma.At(last))
		} else if last >= 0 {
			c := Power(phi, t-last)
			a := c.Mul(dd.Of(r.Weight(last)).Sqrt().Div(dd.Of(weights[t]).Sqrt()))
			gain := Gain(a)
			v.gains[t], weights[t] = gain.Hi, weights[t]/one.Sub(c.Mul(c)).Hi
			f.gamma.Set(t, a.Div(gain))
		}
		last = t
	}
	return v.rows(weights)
}

// Gain returns 1 − a, kept clear of zero.
func Gain(a dd.Float) dd.Float {
	if gain := dd.Of(1).Sub(a); math.Abs(gain.Hi) >= leastGain {
		return gain
	}
	return dd.Of(leastGain)
}

// After returns the innovations of the first rows over their gains, where row t carries a[t] of one
// earlier row.
func (t *Table) After(earlier []float64, a []dd.Float) Table {
	var last, b sparse.Builder
	for j, v := range earlier {
		last.Add(int32(j), dd.Of(v))
	}
	last.EndRow(linalg.Float64)
	rows, before := t.NonZeros(linalg.Float64, 0, len(a)), last.Matrix(t.Cols)
	for i := range a {
		addInnovation(&b, a[i].Div(Gain(a[i])), &rows, i, &before, 0)
	}
	return (&compressed{rest: new(b.Matrix(t.Cols))}).table(t.Cols)
}

// addInnovation appends xₜ + γ(xₜ − xₛ), for row t of x and row s of earlier.
func addInnovation(b *sparse.Builder, gamma dd.Float, x *sparse.Matrix, t int, earlier *sparse.Matrix, s int) {
	index, values := earlier.Row(s)
	for k, j := range index {
		b.Add(j, gamma.Neg().Mul(values.At(k)))
	}
	index, values = x.Row(t)
	for k, j := range index {
		b.Add(j, gamma.Mul(values.At(k)))
		b.Add(j, values.At(k))
	}
	b.EndRow(precise)
}

// serial reads xₜ + γₜ(xₜ − xₛ), where s is the row before.
type serial struct {
	x      *Table
	before []int32
	gamma  linalg.Vector
	benign bool // float64 is enough for load
}

func (f *serial) table(x *Table) Table {
	c := x.compressed
	if c == nil {
		return Table{Rows: x.Rows, Cols: x.Cols, reader: &serial{x, f.before, f.gamma, f.benign}, precise: true}
	}
	var b sparse.Builder
	for t := range x.Rows {
		addInnovation(&b, f.gamma.At(t), c.rest, t, c.rest, int(f.before[t]))
	}
	return (&compressed{leading: f.table(&c.leading), rest: new(b.Matrix(x.Cols))}).table(x.Cols)
}

// load is Table.Load in float64, and reports whether it could. Where every row has the same γ and
// that is not near −½, neither term of an innovation is larger than the whole column of them.
func (f *serial) load(dst linalg.Matrix, i, j int, origin, scale linalg.Vector) bool {
	if !f.benign || dst.Precise() || origin.Precise() {
		return false
	}
	a := linalg.Float64.Borrow()
	defer a.Release()
	lead := min(i, 1)
	rows := f.x.Read(a.Matrix(dst.Rows+lead, dst.Cols), i-lead, j)
	for r := range dst.Rows {
		out, gamma, factor := dst.Row(r).Hi, f.gamma.Hi[i+r], 1.0
		if scale.Len() > 0 {
			factor = scale.Hi[r]
		}
		row, before, shift := rows.Row(r + lead).Hi[:len(out)], rows.Row(max(0, r+lead-1)).Hi[:len(out)], origin.Hi[:len(out)]
		for c, v := range row {
			out[c] = ((v - shift[c]) + gamma*(v-before[c])) * factor
		}
	}
	return true
}

func (f *serial) read(dst linalg.Matrix, i, j int) {
	if i == 0 && dst.Rows > 1 {
		f.read(dst.Band(0, 1), 0, j)
		f.read(dst.Band(1, dst.Rows), 1, j)
		return
	}
	a := precise.Borrow()
	defer a.Release()
	rows, steps := a.Like(dst, dst.Rows), a.Like(dst, dst.Rows)
	rows.SetBand(0, f.x.Read(rows, i, j))
	// Without gaps, the rows before are the same block, one row up.
	regular := i > 0 && dst.Rows > 1
	for r := 0; regular && r < dst.Rows; r++ {
		regular = int(f.before[i+r]) == i+r-1 && f.gamma.At(i+r) == f.gamma.At(i)
	}
	if regular {
		steps.SetBand(0, f.x.Read(steps, i-1, j))
		steps.Flat().Sub(rows.Flat())
		rows.Flat().Add(f.gamma.At(i).Neg(), steps.Flat())
	}
	for r := 0; !regular && r < dst.Rows; r++ {
		f.x.read(steps.Band(r, r+1), int(f.before[i+r]), j)
		steps.Row(r).Sub(rows.Row(r))
		rows.Row(r).Add(f.gamma.At(i+r).Neg(), steps.Row(r))
	}
	dst.SetBand(0, rows)
}
