//go:build !purego

package kernel

// supported lists the sets that this processor runs, fastest first. Every arm64 processor has NEON.
func supported() []set {
	neon := twins(4)
	neon.name, neon.tile = "NEON", tileNEON
	return []set{neon, twins(4)}
}

//go:noescape
func tileNEON(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int)
