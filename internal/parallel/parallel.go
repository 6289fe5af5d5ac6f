// Package parallel spreads fixed tasks over the cores. Callers choose tasks from the size of the
// job alone, so results do not depend on how many cores there are.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Worthwhile is the least number of multiply-adds that repays waking another core.
const Worthwhile = 3 << 20

// helpers counts the extra goroutines of all calls together, so that concurrent and nested
// calls share the cores and do not multiply.
var helpers atomic.Int32

// For runs task(0) to task(n−1), which together cost about work multiply-adds.
func For(n int, work float64, task func(i int)) {
	if n < 2 || work < Worthwhile {
		for i := range n {
			task(i)
		}
		return
	}
	var next atomic.Int64
	var tasks sync.WaitGroup
	tasks.Add(n)
	drain := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			task(int(i))
			tasks.Done()
		}
	}
	cores := int32(runtime.GOMAXPROCS(0))
	for range n - 1 {
		if helpers.Add(1) >= cores {
			helpers.Add(-1)
			break
		}
		go func() {
			drain()
			helpers.Add(-1)
		}()
	}
	drain()
	tasks.Wait()
}

// Blocks runs task on consecutive ranges [from, to) of at most size indices, which cover n.
func Blocks(n, size int, work float64, task func(from, to int)) {
	For((n+size-1)/size, work, func(i int) { task(i*size, min(n, (i+1)*size)) })
}

// Reduce is Blocks, with each result passed to fold in order, one at a time.
func Reduce[T any](n, size int, work float64, task func(from, to int) T, fold func(T)) {
	var mu sync.Mutex
	waiting, next := map[int]T{}, 0
	Blocks(n, size, work, func(from, to int) {
		result := task(from, to)
		mu.Lock()
		defer mu.Unlock()
		waiting[from] = result
		for result, ok := waiting[next]; ok; result, ok = waiting[next] {
			fold(result)
			delete(waiting, next)
			next += size
		}
	})
}
