package data

import (
	"math"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

// ErrAbsent is the error for the removal of a row that cannot have been added.
var ErrAbsent = fault.New(fault.ErrValue, "the row to remove cannot be among those added: without it a variance would be negative; pass the same x, y and weight as when it was added")

// CheckRemove reports whether the rest would be the moments of real rows, as far as every pair of
// columns can tell, and whether there is any rest. The row has passed CheckRow.
func (m *Moments) CheckRemove(x []float64, y, weight float64) (last bool, err error) {
	a := precise.Borrow()
	defer a.Release()
	one := len(x) + 1
	v, rest := m.difference(a, x, y).Hi, m.Weight().Sub(dd.Of(weight)).Hi
	// The test itself is in float64, and allows for that and for the dust.
	slack := func(j int) float64 { return 1e-12*math.Abs(m.Sums.At(j, j).Hi) + 100*(m.Dust[j]+m.Latent[j]) }
	without := func(i, j int) float64 { return m.Sums.At(i, j).Hi - weight*v[i]*v[j] }
	if m.empty() || rest < -slack(one) {
		return false, ErrAbsent
	}
	if last = m.Count-m.share(weight) <= 1e-12*m.Count; last {
		for j := range one + 1 {
			if max(math.Abs(without(j, j)), math.Abs(without(j, one))*math.Abs(v[j])) > slack(j)+v[j]*v[j]*slack(one) {
				return false, ErrAbsent
			}
		}
		return true, nil
	}
	if rest <= slack(one) {
		return false, nil // the rest is too light beside this row to be tested
	}
	sums, sds := a.Floats(one), a.Floats(one)
	for j := range one {
		sums[j] = without(j, one) / math.Sqrt(rest)
		spread := without(j, j) - sums[j]*sums[j] + (slack(j)+sums[j]*sums[j]/rest*slack(one))*(1+weight/rest)
		if spread < 0 {
			return false, ErrAbsent
		}
		sds[j] = math.Sqrt(spread)
	}
	for i := range one {
		row, scaled := m.Sums.Row(i).Hi[:one], weight*v[i]
		for j := i + 1; j < len(row); j++ {
			if math.Abs(row[j]-scaled*v[j]-sums[i]*sums[j]) > sds[i]*sds[j] {
				return false, ErrAbsent
			}
		}
	}
	return false, nil
}

// share returns how much of a row one of this weight is. After forgetting that is not recorded,
// and every row is taken to have started with the same weight.
func (m *Moments) share(weight float64) float64 {
	if m.Discounted {
		return m.Count * (weight / m.Weight().Hi)
	}
	return 1
}

// Remove removes a row that has passed CheckRemove.
func (m *Moments) Remove(x []float64, y, weight float64, last bool) {
	if last {
		m.reset()
		return
	}
	share := m.share(weight)
	m.Count, m.LogWeight = m.Count-share, m.LogWeight-share*math.Log(weight/share)
	doubt := stepRounding
	if m.Discounted {
		// The caller's float64 discount cannot quite equal ours, so a trace of the row stays.
		doubt = 1e-14
		m.recentre(0.5)
	}
	m.accumulate(x, y, -weight, doubt)
	if m.Latent[len(x)+1] > 0 {
		linalg.Of(m.Dust).Add(dd.Of(1), linalg.Of(m.Latent))
		clear(m.Latent)
		clear(m.Coarse)
	}
	m.Checksums.count(x, y, -1)
	m.cleanConstants()
}
