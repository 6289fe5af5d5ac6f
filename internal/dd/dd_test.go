package dd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func exact(a Float) *big.Float {
	z := new(big.Float).SetPrec(300).SetFloat64(a.Hi)
	return z.Add(z, big.NewFloat(a.Lo))
}

func TestOperationsKeepThirtyOneDigits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() Float {
		hi := math.Exp(20 * rng.NormFloat64())
		return Sum(hi, hi*1e-16*rng.NormFloat64())
	}
	for range 2000 {
		a, b := draw(), draw()
		for name, c := range map[string]struct {
			got  Float
			want *big.Float
		}{
			"Add":  {a.Add(b), new(big.Float).Add(exact(a), exact(b))},
			"Mul":  {a.Mul(b), new(big.Float).Mul(exact(a), exact(b))},
			"Div":  {a.Div(b), new(big.Float).Quo(exact(a), exact(b))},
			"Sqrt": {a.Sqrt(), new(big.Float).Sqrt(exact(a))},
		} {
			if e, _ := c.want.Sub(c.want, exact(c.got)).Float64(); math.Abs(e) > 1e-31*c.got.Hi {
				t.Fatalf("%s(%v, %v) is off by %g", name, a, b, e)
			}
		}
	}
}
