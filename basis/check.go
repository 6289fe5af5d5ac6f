package basis

import "github.com/blr/blr/internal/fault"

const (
	// maxCount limits a constructor's counts. One row is then 128 MiB, and a larger count is a mistake.
	maxCount = 1 << 24
	// maxParts limits the list of a Concat's parts to about 56 MiB. Nesting can double it at each call.
	maxParts = 1 << 20
)

func checkCount(name string, n int) error {
	switch {
	case n < 1:
		return fault.New(fault.ErrValue, "%s is %d; it must be at least 1", name, n)
	case n > maxCount:
		return fault.New(fault.ErrTooLarge, "%s is %d, and the limit is %d", name, n, maxCount)
	}
	return nil
}

func checkPositive(name string, v float64) error {
	if v > 0 && fault.Finite(v) {
		return nil
	}
	return fault.New(fault.ErrValue, "%s is %v; it must be positive and finite", name, v)
}

func checkColumn(column int) error {
	switch {
	case column < 0:
		return fault.New(fault.ErrValue, "On was given column %d", column)
	case column >= fault.MaxElements:
		return fault.New(fault.ErrTooLarge, "On was given column %d, and the limit on a row is %d numbers", column, fault.MaxElements)
	}
	return nil
}

// checkJoin refuses to join two rows of features whose sum is too long, without forming that sum.
func checkJoin(features, more int) error {
	if more > fault.MaxElements-features {
		return fault.New(fault.ErrTooLarge, "%d and %d features together pass the limit on a row, %d", features, more, fault.MaxElements)
	}
	return nil
}
