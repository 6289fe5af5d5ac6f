package dd

import "math"

// LogSum sums the logarithms of positive numbers. It multiplies them for as long as the product is
// in range, so that one logarithm serves many. The zero value is an empty sum.
type LogSum struct {
	logs    Float
	product float64 // zero stands for one
}

// Add adds log x.
func (s *LogSum) Add(x float64) {
	if next := s.product * x; next > 1e-300 && next < 1e300 {
		s.product = next
		return
	}
	s.flush(x)
}

func (s *LogSum) flush(next float64) {
	if s.product != 0 {
		s.logs = s.logs.Add(Of(math.Log(s.product)))
	}
	s.product = next
}

// Value returns the sum.
func (s *LogSum) Value() float64 {
	s.flush(0)
	return s.logs.Hi
}
