package linalg

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/parallel"
)

// Reflectors is an orthogonal matrix Q, held as a product of Householder reflections I − vvᵀ.
type Reflectors struct {
	v Matrix // row k is the v of reflection k, and is zero before element k
}

const (
	// reflectorGroup is how many reflections are applied as one pair of products.
	reflectorGroup = 32
	// negligibleSquare is a squared norm that counts as zero beside elements of moderate size.
	// Dividing by anything larger is safe from overflow.
	negligibleSquare = 1e-200
)

// reflector replaces x by the v for which I − vvᵀ maps x onto axis k, and returns the element
// that it leaves there.
func reflector(x Vector, k int) dd.Float {
	square := x.Dot(x)
	if square.Hi < negligibleSquare {
		x.Clear()
		return dd.Float{}
	}
	norm := square.Sqrt()
	if x.Hi[k] < 0 {
		norm = norm.Neg()
	}
	head := x.At(k).Add(norm)
	scale := head.Mul(norm).Sqrt().Inv()
	x.Scale(scale)
	x.Set(k, head.Mul(scale))
	return norm.Neg()
}

// MulT replaces B by QᵀB.
func (q Reflectors) MulT(b Matrix) {
	scratch := b.Arithmetic().Borrow()
	defer scratch.Release()
	n := q.v.Cols
	var groups []blockReflector
	for k := 0; k < n; k += reflectorGroup {
		v := q.v.View(k, k, min(reflectorGroup, n-k), n-k)
		groups = append(groups, scratch.blockReflector(v, scratch.Transposed(v)))
	}
	parallel.Blocks(b.Cols, solveCols, b.cost(float64(n)*float64(n)*float64(b.Cols)), func(from, to int) {
		for _, h := range groups {
			h.mulT(b.View(n-h.v.Cols, from, h.v.Cols, to-from))
		}
	})
}

// blockReflector is the product of the reflections in the rows of V, as I − VᵀR⁻¹V. R is the upper
// triangle of VVᵀ with ones on its diagonal.
type blockReflector struct {
	v Matrix
	r Factor
}

func (a Arithmetic) blockReflector(v, vT Matrix) blockReflector {
	r := a.Matrix(v.Rows, v.Rows).Solo()
	r.AddSymmetric(1, vT, vT)
	for i := range r.Rows {
		r.Set(i, i, dd.Of(1))
	}
	return blockReflector{v, Factor{r}}
}

// mulT replaces B by B − VᵀR⁻ᵀVB.
func (h blockReflector) mulT(b Matrix) {
	scratch := b.Arithmetic().Borrow()
	defer scratch.Release()
	w := scratch.Like(b, h.v.Rows)
	w.AddProduct(1, h.v, b)
	h.r.SolveT(w)
	b.AddTProduct(-1, h.v, w)
}
