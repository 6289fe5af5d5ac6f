// Package prior holds the prior on the coefficients, in factored form, and the prior on the noise.
//
// The covariance is Σ = Scale·LLᵀ, and the forms work with whitened coefficients u, where
// θ = μ + Lu. Σ is never inverted, so it may be singular.
package prior

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/fault"
)

// Kind is the structure of a covariance. Its values are part of the binary encoding.
type Kind uint8

// The kinds of covariance.
const (
	Missing      Kind = iota
	Isotropic         // L = I
	Diagonal          // L = diag(√Variances)
	Dense             // L is held
	Flat              // L = I, with infinite scale
	Standardized      // Diagonal, once the data are seen
	Blocks            // L is block-diagonal, and includes each block's scale
)

// Cov is an immutable covariance.
type Cov struct {
	Kind      Kind
	Scale     float64
	Variances []float64 // the diagonal of LLᵀ, if Diagonal or Dense
	*Triangle           // only if Dense
	Blocks    []Block
	Err       error // what was wrong with the constructor's argument
}

// Block is the covariance of some consecutive columns.
type Block struct {
	Name    string
	Columns int
	Cov     Cov
}

// Scaled returns a covariance of a kind that has nothing but a scale.
func Scaled(kind Kind, variance float64) Cov {
	c := Cov{Kind: kind, Scale: variance}
	if !fault.NonNegative(variance) {
		c.Err = fault.New(fault.ErrValue, "PriorCov has variance %v; it must be finite and not negative, and Flat() is the prior of infinite variance", variance)
	}
	return c
}

// NewDiagonal returns scale·diag(variances), and keeps the slice.
func NewDiagonal(scale float64, variances []float64) Cov {
	return Cov{Kind: Diagonal, Scale: scale, Variances: variances, Err: fault.AllNonNegative("PriorCov's variances", variances)}
}

// NewBlocks returns a block-diagonal covariance, and keeps the slice.
func NewBlocks(blocks []Block) Cov {
	c, total := Cov{Kind: Blocks, Scale: 1, Blocks: blocks}, 0
	for k, b := range blocks {
		var err error
		switch {
		case b.Columns < 1:
			err = fault.New(fault.ErrShape, "a block has %d columns; it must have at least one", b.Columns)
		case b.Columns > fault.MaxElements-total:
			err = fault.Array(len(blocks), fault.MaxElements+1, "PriorCov", "use fewer columns")
		case b.Cov.Kind == Blocks:
			err = fault.New(fault.ErrValue, "a block's Cov is itself Blocks; list its blocks in the outer call")
		case b.Cov.Kind == Missing && b.Cov.Err == nil:
			err = fault.New(fault.ErrValue, "a block's Cov is not set; choose one such as Isotropic(1), or Flat()")
		default:
			err = b.Cov.Check(b.Columns)
		}
		if total += b.Columns; err != nil {
			return Cov{Err: fmt.Errorf("%w (in block %d, %q)", err, k, b.Name)}
		}
	}
	return c
}

// Width returns the number of features that c is for, or −1 if it suits any number.
func (c *Cov) Width() (p int) {
	switch c.Kind {
	case Diagonal, Dense:
		return len(c.Variances)
	case Blocks:
		for _, b := range c.Blocks {
			p += b.Columns
		}
		return p
	}
	return -1
}

// Check reports whether c is a valid prior for p features.
func (c *Cov) Check(p int) error {
	switch width := c.Width(); {
	case c.Err != nil:
		return c.Err
	case c.Kind == Missing:
		return fault.New(fault.ErrValue, "PriorCov is not set; choose one such as Isotropic(1), or start from Default()")
	case width >= 0 && width != p:
		return fault.New(fault.ErrShape, "PriorCov is for %d features, but there are %d; the intercept takes no prior", width, p)
	}
	return nil
}

// All yields each block of a covariance of p features, with its first column. Any kind but Blocks
// is one block.
func (c *Cov) All(p int) iter.Seq2[int, Block] {
	return func(yield func(int, Block) bool) {
		if c.Kind != Blocks {
			yield(0, Block{Columns: p, Cov: *c})
		}
		for k, from := 0, 0; k < len(c.Blocks) && yield(from, c.Blocks[k]); k++ {
			from += c.Blocks[k].Columns
		}
	}
}

// Count returns how many of p features have a prior of the given kind.
func (c *Cov) Count(kind Kind, p int) (n int) {
	if c.Kind == kind {
		return p
	}
	for k := range c.Blocks {
		if b := &c.Blocks[k]; b.Cov.Kind == kind {
			n += b.Columns
		}
	}
	return n
}

// At returns the covariance of the block that has column j, and the column's place in it.
func (c *Cov) At(j int) (*Cov, int) {
	for k := range c.Blocks {
		if j < c.Blocks[k].Columns {
			return &c.Blocks[k].Cov, j
		}
		j -= c.Blocks[k].Columns
	}
	return c, j
}

// Variance returns element j of the diagonal of Σ.
func (c *Cov) Variance(j int) float64 {
	switch c, j = c.At(j); c.Kind {
	case Flat:
		return math.Inf(1)
	case Diagonal, Dense:
		return c.Scale * c.Variances[j]
	case Blocks:
		panic("blr: the coefficient lies beyond the last block")
	}
	return c.Scale
}

// Map returns the covariance of p features with each block k replaced.
func (c *Cov) Map(p int, replace func(k, from int, b Block) (Cov, error)) (_ Cov, err error) {
	if c.Kind != Blocks {
		return replace(0, 0, Block{Columns: p, Cov: *c})
	}
	out, from := Cov{Kind: Blocks, Scale: 1, Blocks: slices.Clone(c.Blocks)}, 0
	for k, b := range c.Blocks {
		if out.Blocks[k].Cov, err = replace(k, from, b); err != nil {
			return out, err
		}
		from += b.Columns
	}
	return out, nil
}

// Resolve returns the covariance that c stands for on p features of the given spread, with a
// positive scale, and the faint columns in order.
func (c *Cov) Resolve(p int, spread data.Spread, centred bool) (resolved Cov, faint []Faint, err error) {
	if c.Scale == 0 {
		return NewDiagonal(1, make([]float64, p)), nil, nil
	}
	if c.Count(Standardized, p) == 0 {
		return *c, nil, nil
	}
	resolved, err = c.Map(p, func(_, from int, b Block) (Cov, error) {
		if b.Cov.Kind != Standardized {
			return b.Cov, nil
		}
		variances, err := standardize(spread, from, from+b.Columns, centred, &faint)
		return Cov{Kind: Diagonal, Scale: b.Cov.Scale, Variances: variances}, err
	})
	return resolved, faint, err
}

// Grown returns the covariance of p features with more after them, in its last block.
func (c *Cov) Grown(more int) (Cov, error) {
	grown, last := *c, c
	if c.Kind == Blocks {
		grown.Blocks = slices.Clone(c.Blocks)
		block := &grown.Blocks[len(c.Blocks)-1]
		block.Columns, last = block.Columns+more, &block.Cov
	}
	if last.Width() >= 0 {
		return grown, fault.New(fault.ErrValue, "PriorCov says nothing of a new feature; to grow, it or its last block must be Standardized, Isotropic or Flat")
	}
	return grown, nil
}
