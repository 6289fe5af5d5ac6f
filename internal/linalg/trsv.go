package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// The solves that give a posterior mean. In float64, gonum solves the diagonal blocks that it
// factored, and the kernels do the updates between them.

// ForwardMean replaces v by R⁻ᵀv.
func (r *Factor) ForwardMean(v Vector) {
	if v.Precise() {
		r.SolveTVector(v)
		return
	}
	for from := 0; from < r.Rows; from += leafSide {
		to := min(from+leafSide, r.Rows)
		r.trsv(blas.Trans, v, from, to)
		if to < r.Rows {
			v.Slice(to, r.Rows).addCombination(-1, r.View(from, to, to-from, r.Rows-to), v.Slice(from, to))
		}
	}
}

// BackwardMean replaces v by R⁻¹v.
func (r *Factor) BackwardMean(v Vector) {
	if v.Precise() {
		r.SolveVector(v)
		return
	}
	for from := (r.Rows - 1) &^ (leafSide - 1); from >= 0; from -= leafSide {
		to := min(from+leafSide, r.Rows)
		if to < r.Rows {
			v.Slice(from, to).addDots(-1, r.View(from, to, to-from, r.Rows-to), v.Slice(to, r.Rows))
		}
		r.trsv(blas.NoTrans, v, from, to)
	}
}

func (r *Factor) trsv(how blas.Transpose, v Vector, from, to int) {
	leaf := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: to - from, Stride: r.Stride, Data: r.Hi[from*r.Stride+from:]}
	blas64.Trsv(how, leaf, blas64.Vector{N: to - from, Inc: 1, Data: v.Hi[from:to]})
}
