package online

import (
	"slices"

	"github.com/blr/blr/internal/data"
	"github.com/blr/blr/internal/dd"
)

// window is a ring of the last rows. Each is held as x, y, its weight, and the discount when it came.
// What is left of a row is the present discount over that one.
type window struct {
	capacity, stride int
	rows             []float64
	oldest           int // its offset in rows
	discount         dd.Float

	removed   bool    // since the summary was last made from the rows
	freshWear float64 // of the summary then
}

// rowExtras is how many numbers a window holds for a row besides x.
const rowExtras = 4

const (
	// The discount starts again at one before it falls below this, and so never underflows. A row
	// with less than its square left is held at that, which is as good as nothing.
	leastDiscount = 1e-100
	// A summary is made again once its roundoff has cost ten of its 32 digits, if that is wornFactor
	// times what a fresh one has.
	wornShare, wornFactor = 1e-22, 1e4
)

func (w *window) full() bool { return len(w.rows) == w.capacity*w.stride }

// row returns the row at an offset, with the share of it that is left.
func (w *window) row(at int) (x []float64, y, weight float64, share dd.Float) {
	p := w.stride - rowExtras
	rest := w.rows[at+p:][:rowExtras]
	if share = (dd.Float{Hi: rest[2], Lo: rest[3]}); share == w.discount {
		return w.rows[at : at+p], rest[0], rest[1], dd.Of(1)
	}
	return w.rows[at : at+p], rest[0], rest[1], w.discount.Div(share)
}

// push adds a row, in place of the oldest if the window is full.
func (w *window) push(x []float64, y, weight float64) {
	at := len(w.rows)
	if w.full() {
		at, w.oldest = w.oldest, (w.oldest+w.stride)%len(w.rows)
	} else {
		w.rows = slices.Grow(w.rows, w.stride)[:at+w.stride]
	}
	copy(w.rows[at+copy(w.rows[at:], x):], []float64{y, weight, w.discount.Hi, w.discount.Lo})
}

func (w *window) forget(keep float64) {
	if keep == 0 {
		w.rows, w.oldest, w.discount = w.rows[:0], 0, dd.Of(1)
		return
	}
	if w.discount.Hi*keep < leastDiscount {
		for at := w.stride - 2; at < len(w.rows); at += w.stride {
			then := dd.Of(1 / (leastDiscount * leastDiscount))
			if w.rows[at] < then.Hi*w.discount.Hi {
				then = dd.Float{Hi: w.rows[at], Lo: w.rows[at+1]}.Div(w.discount)
			}
			w.rows[at], w.rows[at+1] = then.Hi, then.Lo
		}
		w.discount = dd.Of(1)
	}
	w.discount = w.discount.Mul(dd.Of(keep))
}

// inOrder returns a copy of the rows, the oldest first.
func (w *window) inOrder() []float64 { return slices.Concat(w.rows[w.oldest:], w.rows[:w.oldest]) }

// grow appends zeros to every row.
func (w *window) grow(more int) {
	p, rows := w.stride-rowExtras, make([]float64, 0, len(w.rows)/w.stride*(w.stride+more))
	for row := range slices.Chunk(w.inOrder(), w.stride) {
		rows = append(append(append(rows, row[:p]...), make([]float64, more)...), row[p:]...)
	}
	w.rows, w.oldest, w.stride = rows, 0, w.stride+more
}

// worn reports whether rows that have left have cost the summary too many digits.
func (w *window) worn(s *data.Summary) bool {
	if !w.removed {
		return false
	}
	_, wear := s.Wear()
	return !(wear <= max(wornShare, wornFactor*w.freshWear)) || !s.Weighed(wornShare)
}

// rebuild makes the summary again from the rows, the newest first since it is likely the heaviest.
func (w *window) rebuild(s *data.Summary) {
	s.DropRecent()
	was := s.Fading
	s.Reset()
	s.Fading.Steps, s.Fading.Gentlest, s.Fading.Trusted, s.Slides = was.Steps, was.Gentlest, was.Trusted, false
	for back := w.stride; back <= len(w.rows); back += w.stride {
		s.Add(w.row((w.oldest + len(w.rows) - back) % len(w.rows)))
	}
	_, wear := s.Wear()
	w.removed, w.freshWear = false, min(1, wear)
}
