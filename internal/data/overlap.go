package data

import (
	"math"
	"slices"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
)

// PresentMean returns the mean of feature j over the rows as they now weigh.
func (s Spread) PresentMean(j int32) float64 {
	if s.source.summary == nil {
		return s.Mean.Hi[j]
	}
	mean, _, _ := s.source.summary.column(int(j))
	return mean.Hi
}

// Overlaps returns E[xⱼxₖ]/(E[xⱼ]E[xₖ]) for each pair of the given features, which are in order and
// never negative. Rows count as they now weigh, and a feature that has faded away overlaps nothing.
func (s Spread) Overlaps(a linalg.Arithmetic, columns []int32) linalg.Matrix {
	means := a.Floats(len(columns))
	for k, j := range columns {
		means[k] = s.PresentMean(j)
	}
	var m linalg.Matrix
	offset := 0.0
	if s.scatter.Rows == 0 {
		m = s.source.Rows.products(a, columns)
	} else if m = pick(a, s.scatter, columns); s.aboutMean {
		offset = 1
	}
	for j, first := range means {
		for k, row := j, m.Row(j).Hi; k < len(means); k++ {
			if both := first * means[k]; both > 0 {
				row[k] = offset + row[k]/s.Weight.Hi/both
			} else {
				row[k] = 0
			}
		}
	}
	m.Mirror()
	return m
}

// pick returns some rows and columns of an upper triangle.
func pick(a linalg.Arithmetic, from linalg.Matrix, columns []int32) linalg.Matrix {
	m := a.Matrix(len(columns), len(columns))
	for j, first := range columns {
		row, all := m.Row(j).Hi, from.Row(int(first)).Hi
		for k := j; k < len(columns); k++ {
			row[k] = all[columns[k]]
		}
	}
	return m
}

// products makes a pass for Σ w·xⱼxₖ over the given features.
func (r *Rows) products(a linalg.Arithmetic, columns []int32) linalg.Matrix {
	if r.X.Sparse() {
		return r.sparseProducts(a, columns)
	}
	first, last := int(columns[0]), int(columns[len(columns)-1])
	return a.Gram(r.X.Rows, len(columns), func(block linalg.Matrix, from int) {
		scratch := a.Borrow()
		defer scratch.Release()
		buffer := scratch.Matrix(min(block.Rows, r.X.BlockRows()), last+1-first)
		for i := 0; i < block.Rows; i += buffer.Rows {
			rows := r.X.Read(buffer.Band(0, min(buffer.Rows, block.Rows-i)), from+i, first)
			for n := range rows.Rows {
				root, row, out := math.Sqrt(r.Weight(from+i+n)), rows.Row(n).Hi, block.Row(i+n).Hi
				for k, j := range columns {
					out[k] = root * row[int(j)-first]
				}
			}
		}
	})
}

func (r *Rows) sparseProducts(a linalg.Arithmetic, columns []int32) linalg.Matrix {
	sums, slots := a.Matrix(len(columns), len(columns)), slices.Repeat([]int32{-1}, r.X.Cols)
	for k, j := range columns {
		slots[j] = int32(k)
	}
	var picked []int32
	var values []float64
	r.eachNonZeros(func(i int, index []int32, row []float64) {
		picked, values = picked[:0], values[:0]
		for k, j := range index {
			if slots[j] >= 0 {
				picked, values = append(picked, slots[j]), append(values, row[k])
			}
		}
		for k, j := range picked {
			sums.Row(int(j)).AddAt(picked[k:], 0, dd.Of(r.Weight(i)*values[k]), linalg.Of(values[k:]))
		}
	})
	return sums
}
