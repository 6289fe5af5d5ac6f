// Package format holds the saved form of every value as a plain record, apart from the live structs.
// docs/encoding.md describes the bytes.
//
// What a release has saved must keep opening, so a version's layout is frozen once it is released.
// Each old version has a reader of its own, which migrates it to the present records. A record
// that has been read has the right sizes and finite numbers; whether they make sense together is
// for the package that takes it up.
package format

import (
	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/linalg"
	"github.com/blr/blr/internal/wire"
)

// Encode writes the present version.
func (p *Posterior) Encode() ([]byte, error) { return wire.Encode("blrP", p.v1, p.v2) }

// Decode reads any version into an empty record.
func (p *Posterior) Decode(data []byte) error { return wire.Decode("blrP", data, p.v1, p.v2) }

// Encode writes the present version.
func (s *Summary) Encode() ([]byte, error) { return wire.Encode("blrS", s.v1, s.v2) }

// Decode reads any version into an empty record.
func (s *Summary) Decode(data []byte) error { return wire.Decode("blrS", data, s.v1, s.v2) }

// Encode writes the present version.
func (s *Stream) Encode() ([]byte, error) { return wire.Encode("blrT", s.v1, s.v2) }

// Decode reads any version into an empty record.
func (s *Stream) Decode(data []byte) error { return wire.Decode("blrT", data, s.v1, s.v2) }

// Encode writes the present version.
func (v *Covariance) Encode() ([]byte, error) { return wire.Encode("blrC", v.v1, v.v2) }

// Decode reads any version into an empty record.
func (v *Covariance) Decode(data []byte) error { return wire.Decode("blrC", data, v.v1, v.v2) }

// Encode writes the present version.
func (r *Correlation) Encode() ([]byte, error) { return wire.Encode("blrR", r.v1, r.v2) }

// Decode reads any version into an empty record.
func (r *Correlation) Decode(data []byte) error { return wire.Decode("blrR", data, r.v1, r.v2) }

// The kinds of covariance that have more than a scale, and the last.
const (
	diagonal = 2
	dense    = 3
	flat     = 4
	blocks   = 6
)

// Covariance is a prior covariance.
type Covariance struct {
	Kind      uint8
	Scale     float64
	Variances []float64

	Truncation, Condition float64
	Pivots                []int
	L, Given              linalg.Matrix
	IsPrecision           bool

	Blocks []Block
}

// Block is one block of a covariance.
type Block struct {
	Name    string
	Columns int
	Cov     Covariance
}

// Correlation is that of the noise.
type Correlation struct {
	Tuned  bool
	Phi    float64
	Matrix linalg.Matrix
}

// Model is a model for a known number of features.
type Model struct {
	NoiseVar, NoiseDF       float64
	UnknownNoise, Intercept bool
	Form, Tuning            int
	PriorMean               []float64
	PriorCov                Covariance
	NoiseCorr               Correlation
}

// Posterior is a fit.
type Posterior struct {
	Features int
	Model    Model // with its tuning and standardizing resolved
	Precise  bool  // the numbers from Scales on are double-double

	Count, LogWeight  float64
	Weight            dd.Float
	Mean              linalg.Vector // of the features, and then y; as are the next two
	Squares, Roundoff []float64

	Ridge, PenalizedRSS dd.Float
	Scales, Theta       linalg.Vector
	Relevant            []int

	// LastRow is x, y and the weight of the last row of a series, and Gap the dropped rows after it.
	LastRow []float64
	Gap     int

	Woodbury    bool
	RelErrBound float64
	Factor      linalg.Matrix // the dense one; if the precision form is Sparse, its corner
	Rows        linalg.Matrix // the Woodbury form's dense columns

	Sparse       bool
	DenseColumns []int32
	NonZeros     Compressed    // the Woodbury form's sparse columns, or the head of the factor
	Weights      []float64     // of the former's rows
	Order        []int32       // the rest belong to the sparse factor
	Diagonal     linalg.Vector //
	Tail, Border linalg.Matrix
}

// Compressed is a matrix in compressed rows.
type Compressed struct {
	Lengths, Index []int32
	Values         linalg.Vector
}

// Summary is a summary. With no features, it has nothing else.
type Summary struct {
	Features                                  int
	Count, LogWeight                          float64
	Origin                                    []float64
	Sums                                      linalg.Matrix
	Roundoff, BlockRoundoff, DeferredRoundoff []float64
	Rows                                      uint64
	Checksums                                 []uint64

	Negatives, Fine                    []float64
	Slides                             bool
	RowWeight                          float64
	Steps, Gentlest, Trusted, Miscount float64
	Recent                             []Recent
	// The totals with nothing forgotten.
	WholeWeight             dd.Float
	WholeMean, WholeSquares linalg.Vector
}

// Recent is a row that a summary can still identify. It has at most MostRecent.
type Recent struct {
	Key                     uint64
	Weight, Nominal, Spared float64
}

// MostRecent is the most rows that a summary identifies.
const MostRecent = 64

// Stream is a stream, without its factor, which the rest determines.
type Stream struct {
	Summary Summary
	Model   Model

	Resolved         *Model // as it was last tuned, if it has been
	Age, Since, Idle float64

	Capacity  int       // of its window; zero without one
	Rows      []float64 // the oldest first: x, y, the weight, and the discount then as a pair
	Discount  dd.Float
	Removed   bool
	FreshWear float64
}
