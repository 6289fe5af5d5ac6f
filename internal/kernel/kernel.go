// Package kernel holds the innermost loops, each in assembly and as a Go twin.
//
// The twins define what the kernels compute. Matrices are row-major slices with a row stride.
// The exported functions check every bound that the assembly relies on.
package kernel

import "github.com/blr/blr/internal/dd"

// set is one implementation of every kernel.
type set struct {
	name  string
	lanes int

	tile       func(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int)
	forward    func(width int, r []float64, rRow int, b []float64, bRow int)
	backward   func(width int, r []float64, rRow int, b []float64, bRow int)
	dot        func(x, y []float64) float64
	dots       func(y []float64, sign float64, a []float64, aRow int, x []float64)
	combine    func(y []float64, sign float64, a []float64, aRow int, x []float64)
	reflect    func(a []float64, aRow int, p, q, x, y []float64)
	shift      func(dst []float64, dstRow int, src []float64, srcRow int, origin, scale []float64)
	contrast   func(dst, src, origin, mean, squares []float64, share, scale float64)
	union      func(y, a []float64, aRow, rows int)
	scaleAdd   func(z []float64, keep, x float64, y []float64)
	mulAdd     func(z []float64, keep float64, x, y []float64)
	rotate     func(x, y []float64, diagonal, above, below float64)
	rotateRows func(a []float64, aRow, width int, cos, sin []float64)
	transpose  func(dst []float64, dstRow int, src []float64, srcRow, rows, cols int)
	prefetch   func(x []float64)

	tileDD     func(depth, width int, sign float64, aHi, aLo []float64, aRow, aStep int, bHi, bLo []float64, bStep int, cHi, cLo []float64, cRow int)
	dotDD      func(xHi, xLo, yHi, yLo []float64) (hi, lo float64)
	contrastDD func(dstHi, dstLo, src, originHi, originLo, meanHi, meanLo, squaresHi, squaresLo []float64, shareHi, shareLo, scaleHi, scaleLo float64)
	scaleAddDD func(zHi, zLo []float64, keep, xHi, xLo float64, yHi, yLo []float64)
	mulAddDD   func(zHi, zLo []float64, keep float64, xHi, xLo, yHi, yLo []float64)
}

// active is the fastest set that this processor runs.
var active = supported()[0]

// Name names the instruction set in use.
func Name() string { return active.name }

// Vectorised reports whether the tile is in assembly.
func Vectorised() bool { return active.name != "Go" }

// Lanes is the height of a tile, and the unit of its width: 4 or 8.
func Lanes() int { return active.lanes }

// span checks that a holds rows of cols elements, stride apart.
func span(a []float64, rows, cols, stride int) {
	if rows > 0 && cols > 0 {
		_ = a[(rows-1)*stride+cols-1]
	}
}

// Tile adds sign·AB to the Lanes × width matrix C, where A[i][k] is a[i·aRow + k·aStep].
// The width is a multiple of Lanes.
func Tile(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int) {
	span(a, depth, (active.lanes-1)*aRow+1, aStep)
	span(b, depth, width, bStep)
	span(c, active.lanes, width, cRow)
	active.tile(depth, width, sign, a, aRow, aStep, b, bStep, c, cRow)
}

// Forward replaces the Lanes × width matrix B by R⁻ᵀB, for upper triangular R.
func Forward(width int, r []float64, rRow int, b []float64, bRow int) {
	span(r, active.lanes, active.lanes, rRow)
	span(b, active.lanes, width, bRow)
	active.forward(width, r, rRow, b, bRow)
}

// Backward replaces the Lanes × width matrix B by R⁻¹B, for upper triangular R.
func Backward(width int, r []float64, rRow int, b []float64, bRow int) {
	span(r, active.lanes, active.lanes, rRow)
	span(b, active.lanes, width, bRow)
	active.backward(width, r, rRow, b, bRow)
}

// Dot returns x·y.
func Dot(x, y []float64) float64 { return active.dot(x, y[:len(x)]) }

// Dots adds sign·Ax to y.
func Dots(y []float64, sign float64, a []float64, aRow int, x []float64) {
	span(a, len(y), len(x), aRow)
	active.dots(y, sign, a, aRow, x)
}

// Combine adds sign·Aᵀx to y.
func Combine(y []float64, sign float64, a []float64, aRow int, x []float64) {
	span(a, len(x), len(y), aRow)
	active.combine(y, sign, a, aRow, x)
}

// Reflect subtracts pqᵀ + qpᵀ from the symmetric matrix A, and adds the new Ax to y, in one pass.
// It uses the Lanes × Lanes blocks on and above the diagonal, and the side is a multiple of Lanes.
func Reflect(a []float64, aRow int, p, q, x, y []float64) {
	n := len(y) & -active.lanes
	span(a, n, n, aRow)
	active.reflect(a, aRow, p[:n], q[:n], x[:n], y[:n])
}

// Shift sets dst[i][j] to (src[i][j] − origin[j])·scale[i].
func Shift(dst []float64, dstRow int, src []float64, srcRow int, origin, scale []float64) {
	span(dst, len(scale), len(origin), dstRow)
	span(src, len(scale), len(origin), srcRow)
	active.shift(dst, dstRow, src, srcRow, origin, scale)
}

// Contrast sets dst to scale·d, where d = (src − origin) − mean. It adds share·d to mean, and
// dst∘dst to squares. The source may be dst itself.
func Contrast(dst, src, origin, mean, squares []float64, share, scale float64) {
	n := len(dst)
	active.contrast(dst, src[:n], origin[:n], mean[:n], squares[:n], share, scale)
}

// Union sets in y[j] every bit that is set in column j of A. It takes −0 as 0.
func Union(y, a []float64, aRow, rows int) {
	span(a, rows, len(y), aRow)
	active.union(y, a, aRow, rows)
}

// ScaleAdd sets z to keep·z + x·y, where keep is 0 or 1. The slices may be the same.
func ScaleAdd(z []float64, keep, x float64, y []float64) { active.scaleAdd(z, keep, x, y[:len(z)]) }

// MulAdd sets z to keep·z + x∘y, where keep is 0 or 1. The slices may be the same.
func MulAdd(z []float64, keep float64, x, y []float64) {
	active.mulAdd(z, keep, x[:len(z)], y[:len(z)])
}

// Rotate sets (x, y) to (diagonal·x + above·y, below·x + diagonal·y).
func Rotate(x, y []float64, diagonal, above, below float64) {
	active.rotate(x, y[:len(x)], diagonal, above, below)
}

// RotateRows rotates rows k and k+1 of A by cos[k] and sin[k], for each k in turn.
func RotateRows(a []float64, aRow, width int, cos, sin []float64) {
	span(a, len(cos)+1, width, aRow)
	active.rotateRows(a, aRow, width, cos, sin[:len(cos)])
}

// Transpose writes the transpose of the rows × cols matrix src to dst.
func Transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	span(dst, cols, rows, dstRow)
	span(src, rows, cols, srcRow)
	r, c := rows&^3, cols&^3
	active.transpose(dst, dstRow, src, srcRow, r, c)
	if r < rows && cols > 0 {
		transposeGo(dst[r:], dstRow, src[r*srcRow:], srcRow, rows-r, cols)
	}
	if c < cols && r > 0 {
		transposeGo(dst[c*dstRow:], dstRow, src[c:], srcRow, r, cols-c)
	}
}

// Prefetch starts to bring x into the cache, and does not wait.
func Prefetch(x []float64) { active.prefetch(x) }

// TileDD is Tile in double-double.
func TileDD(depth, width int, sign float64, aHi, aLo []float64, aRow, aStep int, bHi, bLo []float64, bStep int, cHi, cLo []float64, cRow int) {
	span(aLo[:len(aHi)], depth, (active.lanes-1)*aRow+1, aStep)
	span(bLo[:len(bHi)], depth, width, bStep)
	span(cLo[:len(cHi)], active.lanes, width, cRow)
	active.tileDD(depth, width, sign, aHi, aLo, aRow, aStep, bHi, bLo, bStep, cHi, cLo, cRow)
}

// DotDD returns x·y in double-double.
func DotDD(xHi, xLo, yHi, yLo []float64) dd.Float {
	n := len(xHi)
	hi, lo := active.dotDD(xHi, xLo[:n], yHi[:n], yLo[:n])
	return dd.Float{Hi: hi, Lo: lo}
}

// ContrastDD is Contrast in double-double, of a float64 source.
func ContrastDD(dstHi, dstLo, src, originHi, originLo, meanHi, meanLo, squaresHi, squaresLo []float64, share, scale dd.Float) {
	n := len(dstHi)
	active.contrastDD(dstHi, dstLo[:n], src[:n], originHi[:n], originLo[:n], meanHi[:n], meanLo[:n], squaresHi[:n], squaresLo[:n], share.Hi, share.Lo, scale.Hi, scale.Lo)
}

// ScaleAddDD is ScaleAdd in double-double.
func ScaleAddDD(zHi, zLo []float64, keep float64, x dd.Float, yHi, yLo []float64) {
	n := len(zHi)
	active.scaleAddDD(zHi, zLo[:n], keep, x.Hi, x.Lo, yHi[:n], yLo[:n])
}

// MulAddDD is MulAdd in double-double.
func MulAddDD(zHi, zLo []float64, keep float64, xHi, xLo, yHi, yLo []float64) {
	n := len(zHi)
	active.mulAddDD(zHi, zLo[:n], keep, xHi[:n], xLo[:n], yHi[:n], yLo[:n])
}
