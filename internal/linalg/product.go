package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/kernel"
	"github.com/blr/blr/internal/parallel"
)

// A product is cut into patches of the result, and each patch into strips of the right operand
// that stay in the first-level cache. BenchmarkGram and BenchmarkCholesky measure these sizes.
const (
	patchRows  = 96
	patchCols  = 192
	stripCols  = 24
	stripDepth = 128
	// Below shallowDepth a call to the kernel costs more than a cache miss, so a patch is one strip.
	shallowDepth = 16
	// combinationCols is eight pages of a row, which the processor reads at full speed.
	combinationCols = 4096
	// combinedElements is how much of A a vector product takes at once: 32 kB, so that its rows
	// share the first-level cache.
	combinedElements = 4096
	// preciseCost is the time of a double-double multiply-add, in float64 ones.
	preciseCost = 8
)

// wholeTiles rounds n up to a multiple of the kernels' lanes.
func wholeTiles(n int) int { return (n + kernel.Lanes() - 1) & -kernel.Lanes() }

// product is the job c += sign·AB, where A[i][k] is element i·aRow + k·aStep of a.
type product struct {
	c, a, b     Matrix
	aRow, aStep int
	sign        float64
	upper       bool // only the blocks on and above the diagonal
}

// AddProduct adds sign·AB to m. The sign is ±1.
func (m Matrix) AddProduct(sign float64, a, b Matrix) {
	if m.isVector() {
		m.Flat().addDots(sign, a, b.Flat())
		return
	}
	(&product{m, a, b, a.Stride, 1, sign, false}).run()
}

// AddTProduct adds sign·AᵀB to m.
func (m Matrix) AddTProduct(sign float64, a, b Matrix) {
	if m.isVector() {
		m.Flat().addCombination(sign, a, b.Flat())
		return
	}
	(&product{m, a, b, 1, a.Stride, sign, false}).run()
}

// Combination returns Zᵀx, using every core. Unlike AddTProduct on a vector, it allocates.
func (a Arithmetic) Combination(z Matrix, x Vector) Vector {
	v := a.Vector(z.Cols)
	cols, cost := combinationCols, float64(memoryCost)
	if a.precise { // which waits on arithmetic, and not on memory
		cols, cost = cols/preciseCost, 2*cost
	}
	parallel.Blocks(z.Cols, cols, cost*float64(z.Rows)*float64(z.Cols), func(from, to int) {
		v.Slice(from, to).addCombination(1, z.View(0, from, z.Rows, to-from), x)
	})
	return v
}

// AddSymmetric adds sign·AᵀB to the upper triangle of m.
func (m Matrix) AddSymmetric(sign float64, a, b Matrix) {
	(&product{m, a, b, 1, a.Stride, sign, true}).run()
}

// AddOuter adds xyᵀ to the upper triangle of m. The vectors come whole from an Arithmetic.
func (m Matrix) AddOuter(x, y Vector) { m.AddSymmetric(1, x.row(), y.row()) }

// AddOuterPair adds xyᵀ + yxᵀ to the upper triangle of m, in one pass.
func (a Arithmetic) AddOuterPair(m Matrix, x, y Vector) {
	stride := padded(m.Cols)
	rows := a.Vector(3 * stride) // x, y and x again
	for k, v := range [...]Vector{x, y, x} {
		rows.Slice(k*stride, 3*stride).CopyFrom(v)
	}
	job := product{c: m, aRow: 1, aStep: stride, sign: 1, upper: true}
	job.a = Matrix{2, m.Cols, stride, rows.Hi, rows.gap, false}
	job.b = Matrix{2, m.Cols, stride, rows.Hi[stride:], rows.gap, false}
	job.run()
}

// row views v, with the padding that an Arithmetic gave it, as a matrix of one row.
func (v Vector) row() Matrix {
	whole := v.Slice(0, padded(v.Len()))
	return Matrix{1, v.Len(), whole.Len(), whole.Hi, v.gap, false}
}

func (v Vector) addDots(sign float64, a Matrix, x Vector) {
	if !v.Precise() {
		kernel.Dots(v.Hi, sign, a.Hi, a.Stride, x.Hi)
		return
	}
	for i := range v.Hi {
		v.Set(i, v.At(i).Add(a.Row(i).Dot(x).Mul(dd.Of(sign))))
	}
}

func (v Vector) addCombination(sign float64, a Matrix, x Vector) {
	if v.Precise() {
		for i := range x.Hi {
			v.Add(x.At(i).Mul(dd.Of(sign)), a.Row(i))
		}
		return
	}
	// A few long rows at a time keep the prefetcher on course.
	step := max(block, combinedElements/max(1, v.Len()))
	for i := 0; i < x.Len(); i += step {
		kernel.Combine(v.Hi, sign, a.Hi[i*a.Stride:], a.Stride, x.Hi[i:min(i+step, x.Len())])
	}
}

// cost returns the time of n multiply-adds in the arithmetic of m, counted in float64 ones,
// as far as other cores may share it.
func (m *Matrix) cost(n float64) float64 {
	if m.solo {
		return 0
	}
	if m.Precise() {
		return preciseCost * n
	}
	return n
}

func (p *product) run() {
	work := p.c.cost(float64(p.c.Rows) * float64(p.c.Cols) * float64(p.b.Rows))
	if p.upper {
		work /= 2
	}
	if work >= parallel.Worthwhile {
		p.spread(work)
		return
	}
	for i := 0; i < p.c.Rows; i += patchRows {
		for j := 0; j < p.c.Cols; j += patchCols {
			p.patch(i, j)
		}
	}
}

// spread takes the job by value, so that only large jobs move to the heap.
func (p product) spread(work float64) {
	across, down := (p.c.Cols+patchCols-1)/patchCols, (p.c.Rows+patchRows-1)/patchRows
	parallel.For(across*down, work, func(n int) { p.patch(n/across*patchRows, n%across*patchCols) })
}

func (p *product) patch(top, left int) {
	lanes := kernel.Lanes()
	bottom, right := min(top+patchRows, p.c.Rows), min(left+patchCols, wholeTiles(p.c.Cols))
	for k := 0; k < p.b.Rows; k += stripDepth {
		depth := min(stripDepth, p.b.Rows-k)
		strip := stripCols
		if depth < shallowDepth {
			strip = patchCols
		}
		for j := left; j < right; j += strip {
			end := min(j+strip, right)
			for i := top; i < bottom; i += lanes {
				start := j
				if p.upper {
					start = max(j, i)
				}
				if start >= end {
					break
				}
				p.tile(i, start, k, end-start, depth)
			}
		}
	}
}

func (p *product) tile(i, j, k, width, depth int) {
	a, b, c := i*p.aRow+k*p.aStep, k*p.b.Stride+j, i*p.c.Stride+j
	if !p.c.Precise() {
		kernel.Tile(depth, width, p.sign, p.a.Hi[a:], p.aRow, p.aStep, p.b.Hi[b:], p.b.Stride, p.c.Hi[c:], p.c.Stride)
		return
	}
	kernel.TileDD(depth, width, p.sign, p.a.Hi[a:], p.a.low(a), p.aRow, p.aStep,
		p.b.Hi[b:], p.b.low(b), p.b.Stride, p.c.Hi[c:], p.c.low(c), p.c.Stride)
}
