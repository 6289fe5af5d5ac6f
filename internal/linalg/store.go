package linalg

import (
	"math/bits"
	"sync"
)

// store hands out scratch slices in order. After a reset, the same requests need no new memory.
type store struct {
	slots  [][]float64
	used   int
	sheets []*sheet
	owned  bool
}

var stores = sync.Pool{New: func() any { return new(store) }}

func (s *store) take(n int, zeroed bool) (x []float64) {
	if n > pagedArray && n <= pagedArray<<sheetSizes && !s.owned && len(s.sheets) < keptSheets {
		s.sheets = append(s.sheets, takeSheet(n))
		x = (*s.sheets[len(s.sheets)-1])[:n]
	} else {
		if s.used == len(s.slots) {
			s.slots = append(s.slots, nil)
		}
		slot := &s.slots[s.used]
		if s.used++; cap(*slot) < n || *slot == nil {
			*slot, zeroed = make([]float64, padded(n)), false
			prefault(*slot)
		}
		x = (*slot)[:n]
	}
	if zeroed {
		clear(x)
	}
	return x
}

func (s *store) releaseSheets() {
	for _, x := range s.sheets {
		x.release()
	}
	clear(s.sheets)
	s.sheets = s.sheets[:0]
}

// sheet is scratch of the size of one block of a product, from 64 to 512 kB.
//
// In a small heap the garbage collector runs every few fits, and a sync.Pool keeps losing such
// blocks. New ones break up the heap, whose pages are then returned to the system and faulted in
// again, at a fifth of the time of a wide fit. So a few of each size, under 4 MB in all, are kept.
type sheet []float64

const (
	sheetSizes = 4 // each twice the last
	keptSheets = 4 // of a size, as two cores use at once; it is also the most that a store holds
)

// shelves hand out the sheet that was used last, which may still be in a cache.
var shelves [sheetSizes]struct {
	sync.Mutex
	kept []*sheet
	more sync.Pool
}

func sheetSize(n int) int { return bits.Len(uint(n-1)/pagedArray) - 1 }

func takeSheet(n int) (x *sheet) {
	size := sheetSize(n)
	shelf := &shelves[size]
	shelf.Lock()
	if last := len(shelf.kept) - 1; last >= 0 {
		x, shelf.kept[last], shelf.kept = shelf.kept[last], nil, shelf.kept[:last]
	} else {
		x, _ = shelf.more.Get().(*sheet)
	}
	if shelf.Unlock(); x == nil {
		x = new(make(sheet, 2*pagedArray<<size))
	}
	return x
}

func (x *sheet) release() {
	shelf := &shelves[sheetSize(len(*x))]
	shelf.Lock()
	defer shelf.Unlock()
	if len(shelf.kept) < keptSheets {
		shelf.kept = append(shelf.kept, x)
	} else {
		shelf.more.Put(x)
	}
}
