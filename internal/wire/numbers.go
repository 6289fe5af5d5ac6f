package wire

import "math"

// carry adds one to the exponent, which reaches the sign bit only if the number is not finite.
func carry(bits uint64) uint64 { return bits&(0x7ff<<52) + 1<<52 }

// load and store return the union of the carries. Two numbers a step halve the checks of bounds.
func load(v []float64, bytes []byte) (carries uint64) {
	i := 0
	for ; i+1 < len(v); i += 2 {
		from := bytes[8*i : 8*i+16 : 8*i+16]
		a, b := order.Uint64(from), order.Uint64(from[8:])
		to := v[i : i+2 : i+2]
		to[0], to[1], carries = math.Float64frombits(a), math.Float64frombits(b), carries|carry(a)|carry(b)
	}
	if i < len(v) {
		a := order.Uint64(bytes[8*i:])
		v[i], carries = math.Float64frombits(a), carries|carry(a)
	}
	return carries
}

func store(bytes []byte, v []float64) (carries uint64) {
	i := 0
	for ; i+1 < len(v); i += 2 {
		to, a, b := bytes[8*i:8*i+16:8*i+16], math.Float64bits(v[i]), math.Float64bits(v[i+1])
		order.PutUint64(to, a)
		order.PutUint64(to[8:], b)
		carries |= carry(a) | carry(b)
	}
	if i < len(v) {
		a := math.Float64bits(v[i])
		order.PutUint64(bytes[8*i:], a)
		carries |= carry(a)
	}
	return carries
}
