package parallel

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestReduceFoldsInOrderAndDoesNotRunFarAhead(t *testing.T) {
	const cores, n = 3, 100
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var started atomic.Int32
	var folded []int
	Reduce(n, 1, Worthwhile, Linger, func(from, _ int) int {
		if started.Add(1); from == 0 {
			time.Sleep(20 * time.Millisecond)
			if got := started.Load(); got > 2*cores {
				t.Errorf("%d tasks started before the first ended", got)
			}
		}
		return from
	}, func(from int) { folded = append(folded, from) })
	if len(folded) != n || !slices.IsSorted(folded) {
		t.Errorf("folded %v", folded)
	}
}

func TestAPanicReachesTheCallerPastWaitingTasks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	defer func() {
		if cause := recover(); cause != "bad matrix" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Reduce(100, 1, Worthwhile, Linger, func(from, _ int) int {
		if from == 0 {
			time.Sleep(20 * time.Millisecond)
			panic("bad matrix")
		}
		return from
	}, func(int) {})
}
