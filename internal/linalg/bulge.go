package linalg

import "github.com/blr/blr/internal/dd"

// chaseBulges reduces the band of g to a tridiagonal matrix, in O(n²·bandwidth) operations and
// without moving the first unit vector. It leaves offDiagonal[0] zero.
//
// Sweep k clears row k by a reflection of the next bandwidth rows and columns. That makes a bulge
// outside the band, whose first row the next reflection clears, and so on down the matrix. The
// rest of each bulge lies where the next sweep will meet it.
func (a Arithmetic) chaseBulges(g Matrix) (diagonal, offDiagonal Vector) {
	n := g.Rows
	diagonal, offDiagonal = a.Vector(n), a.Vector(n)
	band := a.compactBand(g)
	c := chase{left: a.Matrix(3, bandwidth), right: a.Matrix(3, 2*bandwidth)}
	for k := range n {
		diagonal.Set(k, band.At(k, k))
		if k+1 == n {
			break
		}
		v := c.left.Row(0)
		v.CopyFrom(band.span(k*band.Stride+k+1, bandwidth))
		offDiagonal.Set(k+1, reflector(v, 0))
		for top := k + 1; top < n; top += bandwidth {
			c.step(band.View(top, top, bandwidth, 2*bandwidth))
		}
	}
	return diagonal, offDiagonal
}

// compactBand copies the band of g, on both sides of the diagonal, to a matrix whose rows overlap
// wherever a chase does not reach. Zeros follow it, so that every step has a whole block.
func (a Arithmetic) compactBand(g Matrix) Matrix {
	const stride = 3 * bandwidth
	side := g.Rows + 2*bandwidth
	storage := a.Vector(side * (stride + 1))
	band := Matrix{side, side, stride, storage.Hi, storage.gap, true}
	for i := range g.Rows {
		for j := i; j < min(i+bandwidth+1, g.Rows); j++ {
			band.Set(i, j, g.At(i, j))
			band.Set(j, i, g.At(i, j))
		}
	}
	return band
}

// chase holds the vectors of one step, laid out so that its update is the one product leftᵀ·right:
//
//	left = [v; w; y]        right = [w z; v 0; 0 u]
type chase struct{ left, right Matrix }

// step takes the rows [D B], with D on the diagonal, to [HDH HBK]. H = I − vvᵀ is the reflection
// that it is given, and K = I − uuᵀ, which clears the first row of HB, is the next step's.
//
//	HDH = D − vwᵀ − wvᵀ     w = Dv − ½(vᵀDv)v
//	HBK = B − vzᵀ − yuᵀ     z = Bᵀv     y = Bu − (z·u)v
func (c *chase) step(rows Matrix) {
	const last = bandwidth - 1
	for j := range last {
		rows.Set(last, j, rows.At(j, last)) // the last sweep had this column in its B
	}
	b := rows.View(0, bandwidth, bandwidth, bandwidth)
	v, y, wz := c.left.Row(0), c.left.Row(2), c.right.Row(0)
	w, z, u := wz.Slice(0, bandwidth), wz.Slice(bandwidth, 2*bandwidth), c.right.Row(2).Slice(bandwidth, 2*bandwidth)

	wz.Clear()
	wz.addCombination(1, rows, v)
	u.CopyFrom(b.Row(0))
	u.Add(v.At(0).Neg(), z)
	head := reflector(u, 0)
	w.Add(v.Dot(w).Mul(dd.Of(-0.5)), v)
	y.Clear()
	y.addDots(1, b, u)
	y.Add(z.Dot(u).Neg(), v)

	c.left.Row(1).CopyFrom(w)
	c.right.Row(1).CopyFrom(v)
	rows.AddTProduct(-1, c.left, c.right)
	b.Row(0).Clear()
	b.Set(0, 0, head)
	v.CopyFrom(u)
}
