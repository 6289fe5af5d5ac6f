// Package dd is double-double arithmetic: about 32 significant digits from pairs of float64.
//
// Every product whose rounding matters is wrapped in float64(...), which stops the compiler
// from fusing it into the next sum on arm64 and under GOAMD64=v3.
package dd

import "math"

// Float is the unevaluated sum Hi + Lo, where Hi is the nearest float64.
type Float struct{ Hi, Lo float64 }

// Of returns x, exactly.
func Of(x float64) Float { return Float{Hi: x} }

// Sum returns a + b, exactly.
func Sum(a, b float64) Float {
	s := a + b
	t := s - a
	return Float{s, (a - (s - t)) + (b - t)}
}

// Product returns a·b, exactly.
func Product(a, b float64) Float {
	p := float64(a * b)
	return Float{p, math.FMA(a, b, -p)}
}

// Neg returns −a.
func (a Float) Neg() Float { return Float{-a.Hi, -a.Lo} }

// Add returns a + b, with an error of about 1e-32 of the larger.
func (a Float) Add(b Float) Float {
	s := Sum(a.Hi, b.Hi)
	return Sum(s.Hi, s.Lo+(a.Lo+b.Lo))
}

// Sub returns a − b.
func (a Float) Sub(b Float) Float { return a.Add(b.Neg()) }

// Mul returns a·b.
func (a Float) Mul(b Float) Float {
	p := Product(a.Hi, b.Hi)
	return ordered(p.Hi, p.Lo+(a.Hi*b.Lo+a.Lo*b.Hi))
}

// Div returns a/b.
func (a Float) Div(b Float) Float {
	q := a.Hi / b.Hi
	return ordered(q, (math.FMA(-q, b.Hi, a.Hi)+(a.Lo-q*b.Lo))/b.Hi)
}

// Inv returns 1/a.
func (a Float) Inv() Float { return Of(1).Div(a) }

// Sqrt returns √a.
func (a Float) Sqrt() Float {
	if a.Hi == 0 {
		return Float{}
	}
	s := math.Sqrt(a.Hi)
	return ordered(s, (math.FMA(-s, s, a.Hi)+a.Lo)/(2*s))
}

// ordered is Sum for |a| ≥ |b|.
func ordered(a, b float64) Float {
	s := a + b
	return Float{s, b - (s - a)}
}
