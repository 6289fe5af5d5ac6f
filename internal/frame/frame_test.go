package frame

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestLevelsAreSortedAndIgnoreTheType(t *testing.T) {
	instant := time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	for _, c := range []struct {
		column any
		codes  []int32
		levels []string
	}{
		{[]string{"b", "", "B", "b"}, []int32{2, 0, 1, 2}, []string{"", "B", "b"}},
		{[]*string{new("a"), nil}, []int32{1, 0}, []string{MissingLevel, "a"}},
		{[]bool{true, false}, []int32{1, 0}, []string{"false", "true"}},
		{[]int8{10, 9, -1, 9}, []int32{2, 1, 0, 1}, []string{"-1", "9", "10"}},
		{[]float64{1e6, math.NaN(), 0, math.Copysign(0, -1), 0.1}, []int32{3, 0, 1, 1, 2}, []string{MissingLevel, "0", "0.1", "1000000"}},
		{[]float32{0.1}, []int32{0}, []string{"0.1"}},
		{[]any{3, 3.0, nil, new(uint8(3))}, []int32{1, 1, 0, 1}, []string{MissingLevel, "3"}},
		{[]uint64{1<<63 + 1, 1 << 63}, []int32{1, 0}, []string{"9223372036854775808", "9223372036854775809"}},
		{
			[]time.Time{instant.Add(1), instant.In(time.FixedZone("", 3600)), instant.Add(1), {}}, []int32{1, 2, 1, 0},
			[]string{MissingLevel, "2024-05-06T07:08:09.000000001Z", "2024-05-06T07:08:09Z"},
		},
	} {
		got, err := New(map[string]any{"x": c.column}).Factor("x")
		if want := (&Factor{c.codes, [][]string{c.levels}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%T gave %v, %v; want %v", c.column, got, err, want)
		}
	}
}

func TestCombinationsOfLevels(t *testing.T) {
	got, err := New(map[string]any{"a": []string{"y", "x", "y", "y"}, "b": []int{10, 10, 9, 10}}).Factor("a", "b")
	if want := (&Factor{[]int32{2, 0, 1, 2}, [][]string{{"x", "y", "y"}, {"10", "9", "10"}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if Key("a", "1:b") == Key("a1:", "b") || Key() == Key("") {
		t.Error("two lists have one key")
	}
}

func draw(n int, value func(*rand.Rand) float64) []float64 {
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range values {
		values[i] = value(rng)
	}
	return values
}

func TestSort(t *testing.T) {
	for name, value := range map[string]func(*rand.Rand) float64{
		"any size":   func(rng *rand.Rand) float64 { return math.Ldexp(rng.NormFloat64(), rng.IntN(2000)-1060) },
		"ties":       func(rng *rand.Rand) float64 { return float64(rng.IntN(5) - 2) },
		"timestamps": func(rng *rand.Rand) float64 { return 1.7e9 + rng.Float64() },
		"constant":   func(*rand.Rand) float64 { return 1 },
	} {
		for _, n := range []int{0, 7, fewValues, 20_000} {
			got := draw(n, value)
			want := slices.Sorted(slices.Values(got))
			if Sort(got, make([]float64, n)); !slices.Equal(got, want) {
				t.Errorf("%d values of kind %q are not sorted", n, name)
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	for _, n := range []int{fewValues, 1e6} {
		values, sorted, spare := draw(n, (*rand.Rand).Float64), make([]float64, n), make([]float64, n)
		for name, sort := range map[string]func(){"radix": func() { Sort(sorted, spare) }, "slices": func() { slices.Sort(sorted) }} {
			b.Run(fmt.Sprint(n, "/", name), func(b *testing.B) {
				for b.Loop() {
					copy(sorted, values)
					sort()
				}
			})
		}
	}
}
