package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
)

// Prefetch starts to bring x into the cache, and does not wait. The processor does so by itself
// along a row, but not from a short piece of one row to that of the next.
func Prefetch(x []float64) { kernel.Prefetch(x) }

// RowsAhead is how many rows before its use a piece of a row is best prefetched.
const RowsAhead = 2

// SetContrast takes one step of Helmert's contrasts. With d = (src − origin) − mean, it sets row i
// to scale·d, adds share·d to mean, and adds the squares of the new row to squares. The source may
// be the row itself. The origin is used as in Offset.
func (m *Matrix) SetContrast(i int, src []float64, origin, mean, squares Vector, share, scale dd.Float) {
	if i+RowsAhead < m.Rows {
		Prefetch(m.Row(i + RowsAhead).Hi)
	}
	row := m.Row(i)
	if m.Precise() {
		kernel.ContrastDD(row.Hi, row.Lo(), src, origin.Hi, origin.Lo(), mean.Hi, mean.Lo(), squares.Hi, squares.Lo(), share, scale)
		return
	}
	if origin.Precise() {
		kernel.Shift(row.Hi, 0, src, 0, origin.Hi, ones[:1])
		src, origin = row.Hi, Of(origin.Lo())
	}
	kernel.Contrast(row.Hi, src, origin.Hi, mean.Hi, squares.Hi, share.Hi, scale.Hi)
}
