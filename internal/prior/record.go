package prior

import "github.com/blr/blr/internal/format"

// Record returns the covariance as it is saved.
func (c *Cov) Record() format.Covariance {
	r := format.Covariance{Kind: uint8(c.Kind), Scale: c.Scale, Variances: c.Variances}
	if t := c.Triangle; t != nil {
		r.Truncation, r.Condition, r.Pivots, r.L, r.Given, r.IsPrecision = t.Truncation, t.Condition, t.Pivots, t.L, t.Given, t.IsPrecision
	}
	for _, b := range c.Blocks {
		r.Blocks = append(r.Blocks, format.Block{Name: b.Name, Columns: b.Columns, Cov: b.Cov.Record()})
	}
	return r
}

// Load is the inverse of Record. If the record makes no sense, the result has an Err.
func Load(r *format.Covariance) Cov {
	c := Cov{Kind: Kind(r.Kind), Scale: r.Scale, Variances: r.Variances}
	switch c.Kind {
	case Dense:
		r.Given.Mirror()
		c.Triangle = &Triangle{r.L, r.Pivots, r.Truncation, r.Condition, r.Given, r.IsPrecision}
	case Blocks:
		blocks := make([]Block, len(r.Blocks))
		for k, b := range r.Blocks {
			blocks[k] = Block{b.Name, b.Columns, Load(&b.Cov)}
		}
		return NewBlocks(blocks)
	}
	return c
}
