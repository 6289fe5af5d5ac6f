package blr

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"flag"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

type codable interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var addGolden = flag.Bool("add-golden", false, "write the golden files that do not exist yet")

// samples returns a value for every branch of the format. Their data use no random generator and
// no rounded arithmetic, so that they are the same everywhere and always.
func samples() map[string]codable {
	x := mat.NewDense(12, 4, fill(48, func(k int) float64 { return float64((k*k*7+k)%23-11) / 4 }))
	y, w := fill(12, func(i int) float64 { return 3*x.At(i, 1) + float64(i*5%7)/8 }), fill(12, func(i int) float64 { return float64(1 + i%3) })
	wide, relevant := x.Slice(0, 3, 0, 4), Default()
	relevant.Tuning = TuneRelevance
	singular := Full(mat.NewSymDense(4, vec{2, 1, 3, 0, 1, 1, 2, 0, 3, 2, 5, 0, 0, 0, 0, 1}))
	noisy := Model{PriorMean: vec{1, 0, -1, 2}, PriorCov: Diagonal(vec{1, 2, 0, 4}), NoiseVar: 0.5, UnknownNoise: true, NoiseDF: 3, Intercept: true}

	summary, resting, live := new(Summary), must(NewStream(unit, 4)), must(NewStream(noisy, 4))
	must(0, errors.Join(summary.AddRows(x, y, w), summary.Forget(0.75), resting.Merge(summary), live.AddRows(x, y, w)))
	must(live.Predict(x.RawRowView(0)))
	must(0, errors.Join(live.Add(x.RawRowView(1), 2, 1), live.Remove(x.RawRowView(2), y[2], w[2])))
	return map[string]codable{
		"posterior-relevant": must(relevant.Fit(x, y, w)),
		"posterior-flat":     must(Model{PriorCov: Flat(), UnknownNoise: true}.Fit(x, y, nil)),
		"posterior-singular": must(Model{PriorCov: singular, NoiseVar: 1e-18, Form: PrecisionForm}.Fit(x, y, nil)),
		"posterior-wide":     must(noisy.Fit(wide, y[:3], w[:3])),
		"posterior-vague":    must(Model{PriorCov: Isotropic(1e20), NoiseVar: 1}.Fit(wide, y[:3], nil)),
		"summary":            summary,
		"summary-empty":      new(Summary),
		"stream-resting":     resting,
		"stream-live":        live,
	}
}

func blank(name string) codable {
	switch {
	case strings.HasPrefix(name, "posterior"):
		return new(Posterior)
	case strings.HasPrefix(name, "summary"):
		return new(Summary)
	}
	return new(Stream)
}

func requireSameAnswers(t *testing.T, got, want codable, tolerance float64) {
	t.Helper()
	switch want := want.(type) {
	case *Posterior:
		got := got.(*Posterior)
		samePosterior(t, got, want, tolerance)
		near(t, "a draw", got.Rand(nil, seeded(1))[0], want.Rand(nil, seeded(1))[0], tolerance)
		a, b := got.Model(), want.Model()
		near(t, "prior variance", 1/a.PriorCov.Variance(1), 1/b.PriorCov.Variance(1), tolerance)
		near(t, "NoiseVar", a.NoiseVar, b.NoiseVar, tolerance)
		if got.Form() != want.Form() || a.Form != b.Form || !slices.Equal(a.PriorMean, b.PriorMean) || !slices.Equal(got.Relevant(), want.Relevant()) {
			t.Error("the model differs")
		}
	case *Summary:
		ok(t, errors.Join(got.(*Summary).Add(vec{1, 2, 3, 4}, 5, 1), want.Add(vec{1, 2, 3, 4}, 5, 1)))
		samePosterior(t, must(unit.FitSummary(got.(*Summary))), must(unit.FitSummary(want)), tolerance)
	case *Stream:
		got := got.(*Stream)
		for i := range 200 {
			row := gaussians(seeded(i), 4)
			sameDist(t, "prediction", must(got.Predict(row)).Latent, must(want.Predict(row)).Latent, tolerance)
			ok(t, errors.Join(got.Add(row, 1, 1), want.Add(row, 1, 1)))
		}
	}
}

func TestARestoredValueIsTheSameBitForBit(t *testing.T) {
	for name, want := range samples() {
		t.Run(name, func(t *testing.T) {
			var wire bytes.Buffer
			got := blank(name)
			ok(t, gob.NewEncoder(&wire).Encode(want))
			ok(t, gob.NewDecoder(&wire).Decode(got))
			if !bytes.Equal(must(got.MarshalBinary()), must(want.MarshalBinary())) {
				t.Error("it encodes differently")
			}
			requireSameAnswers(t, got, want, 0)
		})
	}
}

// The files were written by the release that fixed version 1. Never rewrite them.
func TestVersion1StillOpens(t *testing.T) {
	for name, want := range samples() {
		t.Run(name, func(t *testing.T) {
			file := "testdata/golden/v1/" + name + ".bin"
			if _, err := os.Stat(file); err != nil && *addGolden {
				ok(t, os.WriteFile(file, must(want.MarshalBinary()), 0o644))
			}
			got := blank(name)
			ok(t, got.UnmarshalBinary(must(os.ReadFile(file))))
			requireSameAnswers(t, got, want, 1e-8)
		})
	}
}

// sealed replaces the checksum, so that damage reaches the decoder proper.
func sealed(data []byte) []byte {
	body := slices.Clone(data[:max(0, len(data)-4)])
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func TestDamageIsCaughtAndChangesNothing(t *testing.T) {
	for name, value := range samples() {
		data := must(value.MarshalBinary())
		for i := range data {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << (i % 8)
			for _, bad := range [][]byte{flipped, data[:i], sealed(data[:i])} {
				refused(t, value.UnmarshalBinary(bad), ErrEncoding)
			}
		}
		refused(t, value.UnmarshalBinary(sealed(append(slices.Clone(data), make([]byte, 8)...))), ErrEncoding, "length")
		refused(t, value.UnmarshalBinary(sealed(slices.Concat(data[:4], []byte{2}, data[5:]))), ErrEncoding, "version 2")
		refused(t, value.UnmarshalBinary(sealed(slices.Concat([]byte("blrX"), data[4:]))), ErrEncoding, "something else")
		if !bytes.Equal(data, must(value.MarshalBinary())) {
			t.Errorf("%s changed", name)
		}
	}
}

func TestAFalseSizeAllocatesNothing(t *testing.T) {
	for name, value := range samples() {
		data := must(value.MarshalBinary())
		for at := 8; at+12 <= len(data); at += 8 {
			bad := slices.Clone(data)
			binary.LittleEndian.PutUint64(bad[at:], 30_000)
			bad = sealed(bad)
			if n := allocated(func() { _ = blank(name).UnmarshalBinary(bad) }); n > 50_000 {
				t.Errorf("%s: a false word at byte %d allocated %g bytes", name, at, n)
			}
		}
	}
}

// FuzzDecoders requires that any input is either refused as ErrEncoding or usable without a panic.
func FuzzDecoders(f *testing.F) {
	for _, value := range samples() {
		f.Add(must(value.MarshalBinary()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = sealed(data)
		for _, value := range []codable{new(Posterior), new(Summary), new(Stream)} {
			if err := value.UnmarshalBinary(data); err != nil {
				refused(t, err, ErrEncoding)
				continue
			}
			switch value := value.(type) {
			case *Posterior:
				must(value.MarshalBinary())
				value.Table(nil)
				value.Rand(nil, seeded(1))
				_, _ = value.Directions()
				_, _ = value.PredictRows(nil, mat.NewDense(2, value.features(), nil))
				_ = value.CovarianceMatrix(new(mat.SymDense))
			case *Summary:
				near(t, "length", float64(len(must(value.MarshalBinary()))), float64(len(data)), 0)
				_, _ = Default().FitSummary(value)
				_ = errors.Join(value.Merge(value), value.Forget(0.5))
			case *Stream:
				row := gaussians(seeded(1), value.summary.moments.Features())
				_ = errors.Join(value.Add(row, 1, 1), errorOf(value.Predict(row)), value.Remove(row, 1, 1), errorOf(value.Rand(nil, seeded(1))))
			}
		}
	})
}
