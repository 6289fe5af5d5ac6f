package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"
)

// operands hands out slices, and remembers them for comparison.
type operands struct {
	rng   *rand.Rand
	alloc func(n int) []float64
	all   [][]float64
	pairs [][2][]float64
}

func (o *operands) floats(n int) []float64 {
	x := o.alloc(n)
	for i := range x {
		x[i] = 1 + o.rng.Float64()
	}
	o.all = append(o.all, x)
	return x
}

func (o *operands) pair(n int) (hi, lo []float64) {
	hi, lo = o.floats(n), o.floats(n)
	for i := range lo {
		lo[i] *= 0x1p-55
	}
	o.all = o.all[:len(o.all)-2]
	o.pairs = append(o.pairs, [2][]float64{hi, lo})
	return hi, lo
}

// size is the least length of a matrix.
func size(rows, cols, stride int) int { return (rows-1)*stride + cols }

// calls runs each kernel on m and n elements, with gap unused ones after every row.
var calls = map[string]func(s set, o *operands, m, n, gap int){
	"tile": func(s set, o *operands, m, n, gap int) {
		w := (1 + n%9) * s.lanes
		b, c := o.floats(size(m, w, w+gap)), o.floats(size(s.lanes, w, w+gap))
		s.tile(m, w, -1, o.floats(size(s.lanes, m, m+gap)), m+gap, 1, b, w+gap, c, w+gap)
		s.tile(m, w, 2, o.floats(size(m, s.lanes, s.lanes+gap)), 1, s.lanes+gap, b, w+gap, c, w+gap)
	},
	"forward": func(s set, o *operands, _, n, gap int) {
		w := (1 + n%5) * s.lanes
		s.forward(w, o.floats(size(s.lanes, s.lanes, s.lanes+gap)), s.lanes+gap, o.floats(size(s.lanes, w, w+gap)), w+gap)
	},
	"backward": func(s set, o *operands, _, n, gap int) {
		w := (1 + n%5) * s.lanes
		s.backward(w, o.floats(size(s.lanes, s.lanes, s.lanes+gap)), s.lanes+gap, o.floats(size(s.lanes, w, w+gap)), w+gap)
	},
	"contrast": func(s set, o *operands, _, n, _ int) {
		s.contrast(o.floats(n), o.floats(n), o.floats(n), o.floats(n), o.floats(n), .3, .7)
	},
	"dot": func(s set, o *operands, _, n, _ int) { o.floats(1)[0] = s.dot(o.floats(n), o.floats(n)) },
	"dots": func(s set, o *operands, m, n, gap int) {
		s.dots(o.floats(m), -1, o.floats(size(m, n, n+gap)), n+gap, o.floats(n))
	},
	"combine": func(s set, o *operands, m, n, gap int) {
		s.combine(o.floats(n), -1, o.floats(size(m, n, n+gap)), n+gap, o.floats(m))
	},
	"reflect": func(s set, o *operands, _, n, gap int) {
		n = (1 + n%5) * s.lanes
		s.reflect(o.floats(size(n, n, n+gap)), n+gap, o.floats(n), o.floats(n), o.floats(n), o.floats(n))
	},
	"shift": func(s set, o *operands, m, n, gap int) {
		s.shift(o.floats(size(m, n, n+1)), n+1, o.floats(size(m, n, n+gap)), n+gap, o.floats(n), o.floats(m))
	},
	"union": func(s set, o *operands, m, n, gap int) {
		a := o.floats(size(m, n, n+gap))
		a[0] = math.Copysign(0, -1)
		s.union(o.floats(n), a, n+gap, m)
	},
	"scaleAdd": func(s set, o *operands, m, n, _ int) { s.scaleAdd(o.floats(n), float64(m%2), .7, o.floats(n)) },
	"mulAdd":   func(s set, o *operands, m, n, _ int) { s.mulAdd(o.floats(n), float64(m%2), o.floats(n), o.floats(n)) },
	"rotate":   func(s set, o *operands, _, n, _ int) { s.rotate(o.floats(n), o.floats(n), .6, .8, -.8) },
	"rotateRows": func(s set, o *operands, m, n, gap int) {
		cos, sin := o.floats(m), o.floats(m)
		for k := range cos {
			sin[k], cos[k] = math.Sincos(cos[k])
		}
		s.rotateRows(o.floats(size(m+1, n, n+gap)), n+gap, n, cos, sin)
	},
	"transpose": func(s set, o *operands, m, n, gap int) {
		m, n = 4*m, 4*n
		s.transpose(o.floats(size(n, m, m+gap)), m+gap, o.floats(size(m, n, n+gap)), n+gap, m, n)
	},
	"tileDD": func(s set, o *operands, m, n, gap int) {
		w := (1 + n%3) * s.lanes
		aHi, aLo := o.pair(size(s.lanes, m, m+gap))
		bHi, bLo := o.pair(size(m, w, w+gap))
		cHi, cLo := o.pair(size(s.lanes, w, w+gap))
		s.tileDD(m, w, -1, aHi, aLo, m+gap, 1, bHi, bLo, w+gap, cHi, cLo, w+gap)
	},
	"dotDD": func(s set, o *operands, _, n, _ int) {
		xHi, xLo := o.pair(n)
		yHi, yLo := o.pair(n)
		xHi[0], xLo[0] = s.dotDD(xHi, xLo, yHi, yLo)
	},
	"contrastDD": func(s set, o *operands, _, n, _ int) {
		dstHi, dstLo := o.pair(n)
		originHi, originLo := o.pair(n)
		meanHi, meanLo := o.pair(n)
		squaresHi, squaresLo := o.pair(n)
		s.contrastDD(dstHi, dstLo, o.floats(n), originHi, originLo, meanHi, meanLo, squaresHi, squaresLo, .3, 1e-17, .7, -2e-17)
	},
	"scaleAddDD": func(s set, o *operands, m, n, _ int) {
		zHi, zLo := o.pair(n)
		yHi, yLo := o.pair(n)
		s.scaleAddDD(zHi, zLo, float64(m%2), -.7, 1e-17, yHi, yLo)
	},
	"mulAddDD": func(s set, o *operands, m, n, _ int) {
		zHi, zLo := o.pair(n)
		xHi, xLo := o.pair(n)
		s.mulAddDD(zHi, zLo, float64(m%2), xHi, xLo, zHi, zLo)
	},
}

// compare runs every kernel and its twin on ragged sizes, in memory that comes from alloc.
func compare(t *testing.T, alloc func(n int) []float64) {
	for _, s := range supported() {
		for name, call := range calls {
			for n := 1; n < 76; n++ {
				m, gap := 1+n*7%13, n%4
				got := operands{rng: rand.New(rand.NewPCG(1, uint64(n))), alloc: alloc}
				want := operands{rng: rand.New(rand.NewPCG(1, uint64(n))), alloc: plain}
				call(s, &got, m, n, gap)
				call(twins(s.lanes), &want, m, n, gap)
				for k, x := range want.all {
					for i := range x {
						if !(math.Abs(got.all[k][i]-x[i]) <= 1e-13*(1+math.Abs(x[i]))) {
							t.Fatalf("%s %s, n = %d: operand %d[%d] = %v, want %v", s.name, name, n, k, i, got.all[k][i], x[i])
						}
					}
				}
				for k, x := range want.pairs {
					for i, hi := range x[0] {
						if e := (got.pairs[k][0][i] - hi) + (got.pairs[k][1][i] - x[1][i]); !(math.Abs(e) <= 1e-30*(1+math.Abs(hi))) {
							t.Fatalf("%s %s, n = %d: operand %d[%d] is off by %v", s.name, name, n, k, i, e)
						}
					}
				}
			}
		}
	}
}

func plain(n int) []float64 { return make([]float64, n) }

func TestAssemblyEqualsItsTwin(t *testing.T) { compare(t, plain) }

func TestTransposeCoversRaggedEdges(t *testing.T) {
	for rows := 1; rows < 11; rows++ {
		for cols := 1; cols < 11; cols++ {
			o := operands{rng: rand.New(rand.NewPCG(1, 2)), alloc: plain}
			src, dst := o.floats(rows*cols), plain(rows*cols)
			Transpose(dst, rows, src, cols, rows, cols)
			for at, want := range src {
				if dst[at%cols*rows+at/cols] != want {
					t.Fatalf("%d × %d: element %d is misplaced", rows, cols, at)
				}
			}
		}
	}
}

// CI sets BLR_WANT_KERNEL when it emulates a processor.
func TestDispatch(t *testing.T) {
	want, set := os.LookupEnv("BLR_WANT_KERNEL")
	if !set {
		t.Skip("BLR_WANT_KERNEL is not set")
	}
	if Name() != want {
		t.Errorf("chose %s, want %s", Name(), want)
	}
}

// BenchmarkPeak runs the tile on every core, on operands that stay in the first-level cache.
// Its inner loop is bound by the multiply-add units, so this is the processor's peak, or just under.
func BenchmarkPeak(b *testing.B) {
	const depth = 128
	lanes := Lanes()
	b.RunParallel(func(pb *testing.PB) {
		a, x, c := plain(depth*lanes), plain(depth*3*lanes), plain(3*lanes*lanes)
		for pb.Next() {
			Tile(depth, 3*lanes, 1, a, 1, lanes, x, 3*lanes, c, 3*lanes)
		}
	})
	b.ReportMetric(float64(2*depth*3*lanes*lanes)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}
