package blr

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"flag"
	"hash/crc32"
	"math"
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

// The samples' data use no random generator and no rounded arithmetic, so that they are the same
// everywhere and always.
func sampleData() (x *mat.Dense, y, w vec) {
	x = mat.NewDense(12, 4, fill(48, func(k int) float64 { return float64((k*k*7+k)%23-11) / 4 }))
	return x, fill(12, func(i int) float64 { return 3*x.At(i, 1) + float64(i*5%7)/8 }), fill(12, func(i int) float64 { return float64(1 + i%3) })
}

// version1Samples returns a value for every branch of version 1.
func version1Samples() map[string]codable {
	x, y, w := sampleData()
	wide := x.Slice(0, 3, 0, 4)
	singular := Full(mat.NewSymDense(4, vec{2, 1, 3, 0, 1, 1, 2, 0, 3, 2, 5, 0, 0, 0, 0, 1}))
	noisy := Model{PriorMean: vec{1, 0, -1, 2}, PriorCov: Diagonal(vec{1, 2, 0, 4}), NoiseVar: 0.5, UnknownNoise: true, NoiseDF: 3, Intercept: true}
	// This is what TuneRelevance chose in the release that wrote the file.
	tuned := Diagonal(vec{0.001958109134058833, 9.418977990174962, 0.00263904458634525, 0.002891952509309704})
	relevant := must(Model{PriorCov: tuned, NoiseVar: 0.09927300920830104, UnknownNoise: true, Intercept: true}.Fit(x, y, w))
	relevant.relevant = []int{1}

	summary, resting, live := new(Summary), must(NewStream(unit, 4)), must(NewStream(noisy, 4))
	must(0, errors.Join(summary.AddRows(x, y, w), summary.Forget(0.75), resting.Merge(summary), live.AddRows(x, y, w)))
	must(live.Predict(x.RawRowView(0)))
	must(0, errors.Join(live.Add(x.RawRowView(1), 2, 1), live.Remove(x.RawRowView(2), y[2], w[2])))
	return map[string]codable{
		"posterior-relevant": relevant,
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

// samples returns a value for every branch of the present version.
func samples() map[string]codable {
	x, y, w := sampleData()
	all := version1Samples()
	blocks := Blocks(Block{"fixed", 1, Flat()}, Block{"größe", 2, FromPrecision(mat.NewSymDense(2, vec{2, 1, 1, 2}))}, Block{"", 1, Isotropic(3)})
	mixed := Model{PriorCov: blocks, NoiseVar: 0.5, Intercept: true}
	for _, mixed.Form = range bothForms {
		all["posterior-blocks-"+strings.ToLower(mixed.Form.String())] = must(mixed.Fit(x, y, w))
	}
	mixed.NoiseCorr = Serial(0.5)
	all["posterior-serial"] = must(mixed.Fit(x, y, append(w[:11:11], 0)))
	mixed.NoiseCorr = Correlated(serialMatrix(12, -0.25))
	all["posterior-correlated"] = must(mixed.Fit(x, y, w))

	levels := NewSparse(denseSide + 4)
	for i := range 40 {
		must(0, levels.AppendRow([]int{0, 1 + i, 100 + i/2, 200 + i%20}, vec{float64(i), 1, 1, 0.5}))
	}
	ridge := Model{PriorCov: Isotropic(2), NoiseVar: 1, Intercept: true}
	for _, ridge.Form = range bothForms {
		all["posterior-sparse-"+strings.ToLower(ridge.Form.String())] = must(ridge.Fit(levels, fill(40, func(i int) float64 { return float64(i * i % 11) }), nil))
	}

	// A prior that adapts but is not tuned, so that the sample outlives changes to the tuning.
	adaptive := Model{PriorCov: Standardized(1), NoiseVar: 1, UnknownNoise: true, Intercept: true}
	window := must(NewWindow(adaptive, 4, 8))
	for i := range y {
		must(0, errors.Join(window.Forget(0.875), window.Add(x.RawRowView(i), y[i], w[i])))
	}
	must(window.Predict(x.RawRowView(0)))
	coarse := new(Summary)
	must(0, errors.Join(coarse.AddRows(x, y, w), coarse.Add(vec{0.1, 1, 2, 3}, 1, 1)))
	all["summary-coarse"] = coarse
	all["stream-window"], all["covariance"], all["correlation"] = window, &blocks, &mixed.NoiseCorr
	return all
}

func serialMatrix(n int, phi float64) *mat.SymDense {
	return mat.NewSymDense(n, fill(n*n, func(k int) float64 { return math.Pow(phi, math.Abs(float64(k/n-k%n))) }))
}

func blank(name string) codable {
	switch {
	case strings.HasPrefix(name, "posterior"):
		return new(Posterior)
	case strings.HasPrefix(name, "summary"):
		return new(Summary)
	case name == "covariance":
		return new(Covariance)
	case name == "correlation":
		return new(Correlation)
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
		if want.model.NoiseCorr.Phi() != 0 {
			ahead := rowsOf(vec{1, 2, 3, 4})
			sameDist(t, "forecast", must(got.Forecast(nil, ahead))[0].Observed, must(want.Forecast(nil, ahead))[0].Observed, tolerance)
		}
	case *Covariance:
		x, y, _ := sampleData()
		samePosterior(t, must(Model{PriorCov: *got.(*Covariance), NoiseVar: 1}.Fit(x, y, nil)), must(Model{PriorCov: *want, NoiseVar: 1}.Fit(x, y, nil)), tolerance)
	case *Correlation:
		x, y, _ := sampleData()
		a, b := unit, unit
		a.NoiseCorr, b.NoiseCorr = *got.(*Correlation), *want
		samePosterior(t, must(a.Fit(x, y, nil)), must(b.Fit(x, y, nil)), tolerance)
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

// Each file was written by the release that fixed its version. Never rewrite one.
func TestEveryVersionStillOpens(t *testing.T) {
	for version, values := range map[string]map[string]codable{"v1": version1Samples(), "v2": samples()} {
		for name, want := range values {
			t.Run(version+"/"+name, func(t *testing.T) {
				file := "testdata/golden/" + version + "/" + name + ".bin"
				if _, err := os.Stat(file); err != nil && *addGolden {
					ok(t, os.WriteFile(file, must(want.MarshalBinary()), 0o644))
				}
				got, again := blank(name), blank(name)
				ok(t, got.UnmarshalBinary(must(os.ReadFile(file))))
				ok(t, again.UnmarshalBinary(must(got.MarshalBinary())))
				requireSameAnswers(t, again, want, 1e-8)
			})
		}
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
		for i := 0; i < len(data); i += 1 + len(data)/2000 {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << (i % 8)
			for _, bad := range [][]byte{flipped, data[:i], sealed(data[:i])} {
				refused(t, value.UnmarshalBinary(bad), ErrEncoding)
			}
		}
		refused(t, value.UnmarshalBinary(sealed(append(slices.Clone(data), make([]byte, 8)...))), ErrEncoding, "length")
		refused(t, value.UnmarshalBinary(sealed(slices.Concat(data[:4], []byte{3}, data[5:]))), ErrEncoding, "version 3")
		refused(t, value.UnmarshalBinary(sealed(slices.Concat([]byte("blrX"), data[4:]))), ErrEncoding, "something else")
		if !bytes.Equal(data, must(value.MarshalBinary())) {
			t.Errorf("%s changed", name)
		}
	}
}

func TestAFalseSizeAllocatesNothing(t *testing.T) {
	for name, value := range samples() {
		data := must(value.MarshalBinary())
		for at := 8; at+12 <= len(data); at += 8 * (1 + len(data)/4000) {
			bad := slices.Clone(data)
			binary.LittleEndian.PutUint64(bad[at:], 30_000)
			bad = sealed(bad)
			if n := allocated(func() { _ = blank(name).UnmarshalBinary(bad) }); n > 50_000+10*float64(len(data)) {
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
				_, _ = value.PredictRows(nil, mat.NewDense(2, value.result.Features(), nil))
				_ = value.CovarianceMatrix(new(mat.SymDense))
			case *Summary:
				_, _ = value.MarshalBinary()
				_, _ = Default().FitSummary(value)
				_ = errors.Join(value.Merge(value), value.Forget(0.5))
			case *Stream:
				row := gaussians(seeded(1), value.state.Features())
				_ = errors.Join(value.Add(row, 1, 1), errorOf(value.Predict(row)), value.Remove(row, 1, 1), errorOf(value.Rand(nil, seeded(1))))
			}
		}
	})
}

// The file is of 500 such steps. Version 1 did not record that the rows had one weight.
func TestAHandMadeWindowGoesOnFromVersion1(t *testing.T) {
	const width, keep, weight = 30, 0.99, 2.5
	row := func(i int) (vec, float64) { return vec{math.Sin(float64(i))}, math.Cos(3 * float64(i)) }
	var s Stream
	var fresh Summary
	ok(t, s.UnmarshalBinary(must(os.ReadFile("testdata/golden/v1/stream-sliding.bin"))))
	for i := 500; i < 1000; i++ {
		x, y := row(i)
		oldX, oldY := row(i - width)
		ok(t, errors.Join(s.Forget(keep), s.Add(x, y, weight), s.Remove(oldX, oldY, weight*math.Pow(keep, width))))
		if i >= 1000-width {
			ok(t, errors.Join(fresh.Forget(keep), fresh.Add(x, y, weight)))
		}
	}
	samePosterior(t, must(s.Posterior()), must(s.model.FitSummary(&fresh)), 1e-8)
}
