package basis

import "cmp"

// Constant returns the one feature 1, whatever the inputs. Unlike an intercept, it takes a prior.
func Constant() Basis {
	b := leaf(constant{}, 0, 1)
	b.open = true
	return b
}

type constant struct{}

func (constant) expand(dst, _ []float64) { dst[0] = 1 }

func (constant) record() partRecord { return partRecord{Kind: kindConstant} }

// Linear returns the inputs themselves.
func Linear(inputs int) Basis {
	if err := checkCount("Linear's number of inputs", inputs); err != nil {
		return Basis{err: err}
	}
	return leaf(linear{inputs}, inputs, inputs)
}

type linear struct{ inputs int }

func (linear) expand(dst, x []float64) { copy(dst, x) }

func (l linear) record() partRecord { return partRecord{Kind: kindLinear, Inputs: l.inputs} }

// Polynomial returns the Legendre polynomials of degrees 1 to degree in one input, with [lo, hi]
// mapped to [−1, 1]. They span the same curves as raw powers do, but stay nearly orthogonal.
func Polynomial(degree int, lo, hi float64) Basis {
	if err := cmp.Or(checkCount("Polynomial's degree", degree), checkPositive("Polynomial's hi − lo", hi-lo)); err != nil {
		return Basis{err: err}
	}
	return leaf(&legendre{degree, lo, hi}, 1, degree)
}

type legendre struct {
	degree int
	lo, hi float64
}

func (l *legendre) expand(dst, x []float64) {
	t := 2*((x[0]-l.lo)/(l.hi-l.lo)) - 1
	before, current := 1.0, t
	for k := range dst {
		n := float64(k + 1)
		dst[k] = current
		before, current = current, ((2*n+1)*t*current-n*before)*(1/(n+1))
	}
}

func (l *legendre) record() partRecord {
	return partRecord{Kind: kindPolynomial, Degree: l.degree, Lo: l.lo, Hi: l.hi}
}
