package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// The operations on double-double moments that live on. None changes anything if it fails.

var precise = linalg.DoubleDouble

const (
	stepRounding = 0x1p-106 // of one double-double operation
	// Rows that outweigh the rest by this much take the origin, or sums would be mostly offset.
	overwhelming = 1e4
)

// NewMoments returns the moments of no rows.
func NewMoments(p int) (*Moments, error) {
	if p < 1 {
		return nil, fault.New(fault.ErrShape, "there are %d features; there must be at least one", p)
	}
	if err := fault.Square(p, "a summary", "use fewer features, or Model.Fit on the rows"); err != nil {
		return nil, err
	}
	return &Moments{
		Origin: precise.Vector(p + 1), Sums: precise.Matrix(p+2, p+2),
		Dust: make([]float64, p+2), Coarse: make([]float64, p+1), Latent: make([]float64, p+2),
		Checksums: Checksums{Columns: make([]uint64, p+1)},
	}, nil
}

// Clone returns a double-double copy.
func (m *Moments) Clone() *Moments {
	c := *m
	c.Origin, c.Sums = precise.Copy(m.Origin), precise.CloneUpper(m.Sums)
	c.Dust, c.Coarse, c.Latent = slices.Clone(m.Dust), slices.Clone(m.Coarse), slices.Clone(m.Latent)
	c.Checksums.Columns = slices.Clone(m.Checksums.Columns)
	return &c
}

func (m *Moments) empty() bool { return m.Count == 0 }

func (m *Moments) reset() {
	m.Count, m.LogWeight, m.Discounted = 0, 0, false
	m.Sums.Flat().Clear()
	m.Checksums.Rows = 0
	clear(m.Checksums.Columns)
	for _, values := range [][]float64{m.Origin.Hi, m.Dust, m.Coarse, m.Latent} {
		clear(values)
	}
}

// CheckFeatures reports whether the named argument has as many features as m.
func (m *Moments) CheckFeatures(name string, p int) error {
	if p != m.Features() {
		return fault.New(fault.ErrShape, "%s has %d features, but %d are expected", name, p, m.Features())
	}
	return nil
}

// CheckRow reports whether a row can be added or removed.
func (m *Moments) CheckRow(x []float64, y, weight float64) error {
	if err := m.CheckFeatures("x", len(x)); err != nil {
		return err
	}
	if !fault.NonNegative(weight) {
		return fault.New(fault.ErrValue, "weight is %v; it must be finite and not negative", weight)
	}
	p := len(x)
	for j := range p + 2 {
		v, origin := element(x, y, j), 0.0
		if j <= p {
			origin = m.Origin.Hi[j]
		}
		if size := math.Abs(v) + math.Abs(origin); weight*size*size+m.Sums.Hi[j*m.Sums.Stride+j] <= mostSquare {
			continue
		}
		if err := fault.AllFinite("x", x); err != nil {
			return err
		}
		if !fault.Finite(y) {
			return fault.New(fault.ErrValue, "y is %v; it must be finite", y)
		}
		return fault.Range(ColumnName(j, p))
	}
	return nil
}

// element returns element j of [x y 1].
func element(x []float64, y float64, j int) float64 {
	switch {
	case j < len(x):
		return x[j]
	case j == len(x):
		return y
	}
	return 1
}

// difference returns [x y 1] − origin, exactly.
func (m *Moments) difference(a linalg.Arithmetic, x []float64, y float64) linalg.Vector {
	p := len(x)
	v := a.Vector(p + 2)
	copy(v.Hi, x)
	v.Hi[p], v.Hi[p+1] = y, 1
	v.Slice(0, p+1).Sub(m.Origin)
	return v
}

// Add adds a row that has passed CheckRow, and whose weight is positive.
func (m *Moments) Add(x []float64, y, weight float64) {
	if m.empty() {
		copy(m.Origin.Hi, x)
		m.Origin.Hi[len(x)] = y
	} else if weight > overwhelming*m.Weight().Hi {
		a := precise.Borrow()
		defer a.Release()
		origin := a.Floats(len(x) + 1)
		origin[copy(origin, x)] = y
		m.moveOrigin(a, origin)
	}
	m.accumulate(x, y, weight, stepRounding)
	m.Checksums.count(x, y, 1)
	m.Count++
	if weight != 1 {
		m.LogWeight += math.Log(weight)
	}
}

// accumulate adds a row whose weight is known to the given relative error.
func (m *Moments) accumulate(x []float64, y, weight, doubt float64) {
	a := precise.Borrow()
	defer a.Release()
	v := m.difference(a, x, y)
	weighted := v
	if weight != 1 {
		weighted = a.Copy(v)
		weighted.Scale(dd.Of(weight))
	}
	m.Sums.Solo().AddOuter(v, weighted)
	for j, d := range v.Hi {
		if d != 0 {
			m.Dust[j] += stepRounding*math.Abs(m.Sums.Hi[j*m.Sums.Stride+j]) + doubt*math.Abs(d*weighted.Hi[j]) + leastDust*0x1p-20
		}
	}
}

// Forget multiplies every row's weight, and its count, by keep.
func (m *Moments) Forget(keep float64) {
	if keep == 1 || m.empty() {
		return
	}
	if min(m.Weight().Hi, m.Count)*keep < 1e-250 {
		m.reset()
		return
	}
	m.Count, m.LogWeight, m.Discounted = keep*m.Count, keep*m.LogWeight, true
	m.Sums.ScaleUpper(dd.Of(keep))
	for _, dust := range [][]float64{m.Dust, m.Coarse, m.Latent} {
		linalg.Of(dust).Scale(dd.Of(keep))
	}
	m.wear()
	m.recentre(1e-6)
}

// recentre moves the origin to the mean if the rows have drifted so far from it that, in some
// column, less than the given share of the sum of squares is spread and the rest is offset.
func (m *Moments) recentre(share float64) {
	one := m.Features() + 1
	weight := m.Weight().Hi
	for j := range one {
		sum := m.Sums.At(j, one).Hi
		if origin := m.Origin.Hi[j]; sum/weight*sum > (1-share)*m.Sums.At(j, j).Hi && origin+sum/weight != origin {
			a := precise.Borrow()
			defer a.Release()
			mean := m.offset(a).Slice(0, one)
			mean.Add(dd.Of(1), m.Origin)
			m.moveOrigin(a, mean.Hi)
			return
		}
	}
}

// wear adds the dust of one operation on every sum.
func (m *Moments) wear() {
	for j, dust := range m.Dust {
		if square := math.Abs(m.Sums.At(j, j).Hi); dust > 0 || square > 0 {
			m.Dust[j] = max(leastDust, dust+2*stepRounding*square)
		}
	}
}

func (m *Moments) moveOrigin(a linalg.Arithmetic, origin []float64) {
	shift := a.Vector(len(origin) + 1)
	for j, o := range origin {
		shift.Set(j, dd.Sum(m.Origin.Hi[j], -o))
	}
	translate(a, m.Sums.Solo(), shift, m.Dust, m.Latent)
	copy(m.Origin.Hi, origin)
	m.wear()
}

// Merge adds the rows of other, which it may alter or keep.
func (m *Moments) Merge(other *Moments) error {
	if other.empty() {
		return nil
	}
	if !m.empty() && other.Weight().Hi > overwhelming*m.Weight().Hi {
		err := other.Merge(m.Clone())
		if err == nil {
			*m = *other
		}
		return err
	}
	if !m.empty() {
		other.moveOrigin(precise, m.Origin.Hi)
	}
	for j := range m.Dust {
		size := m.Sums.At(j, j).Hi + other.Sums.At(j, j).Hi
		if j < other.Origin.Len() {
			size += other.Weight().Hi * other.Origin.Hi[j] * other.Origin.Hi[j]
		}
		if !(size <= mostSquare) {
			return fault.Range(ColumnName(j, m.Features()))
		}
	}
	if m.empty() {
		*m = *other
		return nil
	}
	m.Count, m.LogWeight, m.Discounted = m.Count+other.Count, m.LogWeight+other.LogWeight, m.Discounted || other.Discounted
	for j := range m.Dust {
		m.Sums.Upper(j).Add(dd.Of(1), other.Sums.Upper(j))
		m.Dust[j] += other.Dust[j]
		m.Latent[j] += other.Latent[j]
	}
	m.Checksums.merge(other.Checksums)
	for j, coarse := range other.Coarse {
		m.Coarse[j] = math.Hypot(m.Coarse[j], coarse) // blocks round independently
	}
	m.wear()
	return nil
}
