//go:build !race

package basis

import "testing"

func TestRowDoesNotAllocate(t *testing.T) {
	b := everything()
	dst := make(vec, b.Len())
	if n := testing.AllocsPerRun(100, func() { must(b.Row(dst, vec{0.1, 0.2})) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
