package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
)

// bandwidth is how many diagonals above the main one the first stage of a reduction leaves. A
// wider band makes that stage faster and the second slower. This is the width of one tile.
const bandwidth = stripCols

// reduceToBand replaces G by a QᵀGQ that is zero beyond bandwidth, where it leaves anything. Qᵀb
// is a multiple of the first unit vector, and it returns that multiple. Nearly all of its 4n³/3
// operations are in matrix products.
func (a Arithmetic) reduceToBand(g Matrix, b Vector) dd.Float {
	n, start := g.Rows, a.Matrix(1, g.Rows)
	start.Row(0).CopyFrom(b)
	eliminate(start, g)
	// No later reflection touches the first row or column, so b stays where it is.
	for k := bandwidth; k < n; k += bandwidth {
		eliminate(g.View(k-bandwidth, k, bandwidth, n-k), g.View(k, k, n-k, n-k))
	}
	return start.At(0, 0)
}

// eliminate finds the Q that makes PQ lower triangular, for a panel P. It replaces P by PQ and the
// symmetric G by QᵀGQ.
//
// With Q = I − VᵀR⁻¹V, X = R⁻ᵀVG and W = X − ½(R⁻ᵀVXᵀ)V, that is G − VᵀW − WᵀV.
func eliminate(panel, g Matrix) {
	scratch := g.Arithmetic().Borrow()
	defer scratch.Release()
	n, count := g.Rows, min(panel.Rows, g.Rows)
	height := padded(count)
	stack := scratch.Matrix(3*height, n).Solo() // V, W and V again, so that G is updated in one product
	v, w := stack.View(0, 0, height, n), stack.View(height, 0, height, n)
	scratch.triangularize(panel, v)
	stack.View(2*height, 0, height, n).CopyFrom(v)

	vT, gvT := scratch.Transposed(v), scratch.Matrix(n, height).Solo()
	r := scratch.blockReflector(v, vT).r
	gvT.addSymmetricProduct(g, vT)
	w.SetTransposed(gvT)
	r.SolveT(w)

	wvT := scratch.Matrix(height, height).Solo()
	wvT.AddProduct(1, w, vT)
	half := scratch.Transposed(wvT)
	r.SolveT(half)
	half.Flat().Scale(dd.Of(0.5))
	w.AddProduct(-1, half, v)
	g.AddSymmetric(-1, stack.View(0, 0, 2*height, n), stack.View(height, 0, 2*height, n))
}

// triangularize makes the panel lower triangular by reflections from the right, which it writes to
// the rows of v. Those start as zeros.
func (a Arithmetic) triangularize(panel, v Matrix) {
	dots := a.Vector(panel.Rows)
	for k := range min(panel.Rows, panel.Cols) {
		row, reflection := panel.Upper(k), v.Row(k)
		v.Upper(k).CopyFrom(row)
		row.Clear()
		row.Set(0, reflector(reflection, k))
		dots.Clear()
		dots.Slice(k+1, panel.Rows).addDots(1, panel.View(k+1, 0, panel.Rows-k-1, panel.Cols), reflection)
		for i := k + 1; i < panel.Rows; i++ {
			panel.Row(i).Add(dots.At(i).Neg(), reflection)
		}
	}
}

// addSymmetricProduct adds GB to m, for a symmetric G. It may write below G's diagonal.
func (m Matrix) addSymmetricProduct(g, b Matrix) {
	if work := g.cost(float64(g.Rows) * float64(g.Rows) * float64(b.Cols)); work >= parallel.Worthwhile {
		m.shareSymmetricRows(g, b, work)
		return
	}
	for from := 0; from < g.Rows; from += patchRows {
		m.addSymmetricRows(g, b, from, min(from+patchRows, g.Rows))
	}
}

// shareSymmetricRows is apart so that only large jobs move to the heap.
func (m Matrix) shareSymmetricRows(g, b Matrix, work float64) {
	parallel.Blocks(g.Rows, patchRows, work, func(from, to int) { m.addSymmetricRows(g, b, from, to) })
}

// addSymmetricRows reads the part of those rows of G that is left of the diagonal from their columns.
func (m Matrix) addSymmetricRows(g, b Matrix, from, to int) {
	n, rows := g.Rows, m.View(from, 0, to-from, m.Cols)
	g.View(from, from, rows.Rows, rows.Rows).Mirror()
	rows.AddTProduct(1, g.View(0, from, from, rows.Rows), b.View(0, 0, from, b.Cols))
	rows.AddProduct(1, g.View(from, from, rows.Rows, n-from), b.View(from, 0, n-from, b.Cols))
}
