package blr

import (
	"encoding"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/blr/blr/internal/fit"
	"github.com/blr/blr/internal/prior"
)

type vec = []float64

var (
	unit      = Model{PriorCov: Isotropic(1), NoiseVar: 1}
	bothForms = []Form{PrecisionForm, WoodburyForm}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused requires an error of the given kind, whose text has every one of the words.
func refused(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got %v, want %v", err, kind)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

// near requires a relative error within tolerance, or an absolute one if want is zero.
func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if want != 0 {
		tolerance *= math.Abs(want)
	}
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.15g, want %.15g", what, got, want)
	}
}

// sameDist judges a mean near zero against the scale.
func sameDist(t testing.TB, what string, got, want Dist, tolerance float64) {
	t.Helper()
	near(t, what+": error in the mean", got.Mean-want.Mean, 0, tolerance*max(math.Abs(want.Mean), want.Scale))
	near(t, what+": scale", got.Scale, want.Scale, tolerance)
	near(t, what+": degrees of freedom", got.DF, want.DF, tolerance)
}

func samePosterior(t testing.TB, got, want *Posterior, tolerance float64) {
	t.Helper()
	for j := range want.Dim() {
		sameDist(t, "coefficient "+strconv.Itoa(j), got.Coef(j), want.Coef(j), tolerance)
	}
	row := slices.Repeat(vec{0.7}, want.result.Features())
	sameDist(t, "prediction", must(got.Predict(row)).Observed, must(want.Predict(row)).Observed, tolerance)
	near(t, "error in the log evidence", got.LogEvidence()-want.LogEvidence(), 0, tolerance*max(1, math.Abs(want.LogEvidence())))
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func rowsOf(rows ...vec) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func fill(n int, at func(i int) float64) vec {
	v := make(vec, n)
	for i := range v {
		v[i] = at(i)
	}
	return v
}

func gaussians(rng *rand.Rand, n int) vec {
	return fill(n, func(int) float64 { return rng.NormFloat64() })
}

func positives(rng *rand.Rand, n int) vec {
	return fill(n, func(int) float64 { return 0.2 + 2*rng.Float64() })
}

// simulate draws standard normal features, and a response with signal variance 2 and noise variance 1.
func simulate(rng *rand.Rand, n, p int) (*mat.Dense, vec) {
	x, y := mat.NewDense(n, p, gaussians(rng, n*p)), mat.NewVecDense(n, nil)
	y.MulVec(x, mat.NewVecDense(p, gaussians(rng, p)))
	return x, fill(n, func(i int) float64 { return 3 + math.Sqrt(2/float64(p))*y.AtVec(i) + rng.NormFloat64() })
}

func positiveDefinite(rng *rand.Rand, p int) *mat.SymDense {
	var s mat.SymDense
	s.SymOuterK(1/float64(p), mat.NewDense(p, 2*p+2, gaussians(rng, p*(2*p+2))))
	return &s
}

// restore returns a copy that has been through the binary encoding.
func restore[T any, P interface {
	*T
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}](t testing.TB, value P) P {
	t.Helper()
	restored := P(new(T))
	ok(t, restored.UnmarshalBinary(must(value.MarshalBinary())))
	return restored
}

var underRace bool

func skipUnderRace(t *testing.T) {
	if underRace {
		t.Skip("the race detector makes sync.Pool drop what it is given")
	}
}

// compress returns x by its non-zeros.
func compress(x *mat.Dense) *Sparse {
	n, p := x.Dims()
	s, columns := NewSparse(p), make([]int, p)
	for j := range columns {
		columns[j] = j
	}
	for i := range n {
		must(0, s.AppendRow(columns, x.RawRowView(i)))
	}
	return s
}

// alwaysSparse makes even small problems take the sparse factor.
func alwaysSparse(t testing.TB) {
	was := denseSide
	t.Cleanup(func() { denseSide = was })
	denseSide = 0
}

func methodOf(form Form) fit.Method { return fit.Method{Woodbury: form == WoodburyForm} }

// extraOn gives the first column a variance of its own, if its block is one that TuneRelevance considers.
func extraOn(m Model) []fit.Extra {
	if m.PriorCov.cov.Blocks[0].Cov.Kind != prior.Standardized {
		return nil
	}
	return []fit.Extra{{Column: 0, Variance: 2}}
}
