package linalg

import (
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestScratchOfEverySizeIsZeroedAndApart(t *testing.T) {
	for range 2 { // the second round gets what the first left dirty
		a := Float64.Borrow()
		var all [][]float64
		for n := pagedArray / 2; n <= 2*pagedArray<<sheetSizes; n *= 2 {
			all = append(all, a.Floats(n), a.Floats(n+1))
		}
		for k, x := range all {
			if floats.Norm(x, 1) != 0 || cap(x) < padded(len(x)) {
				t.Fatalf("%d numbers are not zeros with room for padding", len(x))
			}
			floats.AddConst(float64(k+1), x)
		}
		a.Release()
	}
}

func TestOnlyAFewSheetsOutliveTheGarbageCollector(t *testing.T) {
	const n = 3 * pagedArray
	var held []*sheet
	for range 3 * keptSheets {
		held = append(held, takeSheet(n))
	}
	for _, x := range held {
		x.release()
	}
	runtime.GC()
	runtime.GC()
	if kept := len(shelves[sheetSize(n)].kept); kept != keptSheets || takeSheet(n) != held[keptSheets-1] {
		t.Errorf("%d sheets are kept, or the last of them is not the first to be taken", kept)
	}
}
