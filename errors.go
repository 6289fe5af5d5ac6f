package blr

import "github.com/blr/blr/internal/fault"

// Every error wraps one of these, to be tested with [errors.Is]. Its text says which argument,
// row and column are at fault, and what to do.
var (
	// ErrShape reports an argument that is nil, empty or of the wrong size.
	ErrShape = fault.ErrShape
	// ErrValue reports a NaN, an infinity, a negative weight or variance, an indefinite prior,
	// or settings that contradict each other.
	ErrValue = fault.ErrValue
	// ErrImproper reports that the data do not determine a flat coefficient or the noise.
	ErrImproper = fault.ErrImproper
	// ErrIllConditioned reports that eight correct digits cannot be had.
	ErrIllConditioned = fault.ErrIllConditioned
	// ErrTooLarge reports that a call needs an array of more than 32,768² numbers, or 8,192² on a
	// 32-bit system. It is returned before allocating.
	ErrTooLarge = fault.ErrTooLarge
	// ErrEncoding reports data that are truncated, damaged or from a newer version.
	ErrEncoding = fault.ErrEncoding
)
