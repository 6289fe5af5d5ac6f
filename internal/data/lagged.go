package data

import (
	"maps"
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// Lagged holds the sums from which the moments of a series follow at any φ. They are of the rows
// [vₛ, vₜ − vₛ], where v = √w·([x y 1] − origin) and s is the row of positive weight before t.
type Lagged struct {
	rows          *Rows
	origin, first linalg.Vector
	lags          []lag
}

// lag has the sums over the rows that come that long after the one before.
type lag struct {
	steps, count int
	sums         linalg.Matrix
}

// Lagged makes one pass over dense rows, in float64.
func (r *Rows) Lagged() *Lagged {
	a, side := linalg.Float64, r.X.Cols+2
	l := &Lagged{rows: r, origin: r.origin(a, true)}
	load := func(block linalg.Matrix, first int) { r.loadWeighted(a, block, first, l.origin) }
	sum := func(steps, count, rows int, fill func(before, after linalg.Matrix, first int)) {
		l.lags = append(l.lags, lag{steps, count, a.Gram(rows, 2*side, func(block linalg.Matrix, first int) {
			before, after := block.View(0, 0, block.Rows, side), block.View(0, side, block.Rows, side)
			fill(before, after, first)
			for i := range block.Rows {
				row := block.Row(i).Hi
				for j, v := range row[:side] {
					row[side+j] -= v
				}
			}
		})})
	}
	start, gaps := r.gaps()
	first, neighbours := a.Matrix(1, side), r.Count-1
	load(first, start)
	l.first = first.Row(0)
	for _, steps := range slices.Sorted(maps.Keys(gaps)) {
		ends := gaps[steps]
		neighbours -= len(ends)
		sum(steps, len(ends), len(ends), func(before, after linalg.Matrix, first int) {
			for i, t := range ends[first:][:before.Rows] {
				load(before.Band(i, i+1), t-steps)
				load(after.Band(i, i+1), t)
			}
		})
	}
	sum(1, neighbours, r.X.Rows-1, func(before, after linalg.Matrix, first int) {
		load(before, first)
		load(after, first+1)
		for i := 0; i < before.Rows && r.Count < r.X.Rows; i++ {
			if r.Weight(first+i) == 0 || r.Weight(first+i+1) == 0 {
				before.Row(i).Clear()
				after.Row(i).Clear()
			}
		}
	})
	return l
}

// gaps returns the first row of positive weight, and the rows that end a gap, by its number of steps.
func (r *Rows) gaps() (start int, ends map[int][]int) {
	ends, last := map[int][]int{}, -1
	for t, w := range r.Weights {
		switch {
		case w == 0:
			continue
		case last < 0:
			start = t
		case t-last > 1:
			ends[t-last] = append(ends[t-last], t)
		}
		last = t
	}
	return start, ends
}

// Moments returns those of the innovations vₜ − cvₛ = (vₜ − vₛ) + (1 − c)vₛ, where c = φᵗ⁻ˢ.
func (l *Lagged) Moments(phi float64) (*Moments, error) {
	a, r, side := linalg.Float64, l.rows, l.first.Len()
	m := &Moments{Count: float64(r.Count), LogWeight: r.logWeight, Origin: l.origin, Sums: a.Matrix(side, side)}
	m.Sums.AddOuter(l.first, l.first)
	m.Roundoff = a.Diagonal(m.Sums)
	for _, g := range l.lags {
		c := Power(phi, g.steps)
		rest := dd.Of(1).Sub(c).Hi
		weight := 1 / (rest * dd.Of(1).Add(c).Hi)
		m.LogWeight += float64(g.count) * math.Log(weight)
		at := func(i, j int) float64 { return g.sums.At(i, j).Hi }
		for i := range side {
			row := m.Sums.Row(i).Hi
			for j := i; j < side; j++ {
				row[j] += weight * (at(side+i, side+j) + rest*(at(i, side+j)+at(j, side+i)) + rest*rest*at(i, j))
			}
			m.Roundoff[i] += weight * (at(side+i, side+i) + rest*rest*at(i, i))
		}
	}
	return m, r.roundoff(a, m.Roundoff, l.origin.Hi)
}
