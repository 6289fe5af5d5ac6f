// Package parallel spreads fixed tasks over the cores. Callers choose tasks from the size of the
// job alone, so results do not depend on how many cores there are.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Worthwhile is the least number of multiply-adds that repays waking another core.
const Worthwhile = 3 << 20

// patience is how long a caller spins for the last tasks: about what waking a sleeping thread costs.
const patience = 200 * time.Microsecond

// helpers counts the extra goroutines of all calls together, so that concurrent and nested
// calls share the cores and do not multiply.
var helpers atomic.Int32

// calls counts the calls that have offered tasks to other cores.
var calls atomic.Int64

// lingerYields is about 50 µs of yielding, which spans the serial step between two shared ones in a
// factorization. It is a count because the clock stands still under testing/synctest.
const lingerYields = 500

// linger keeps a helper's thread awake until there is a later call than its own, or for a moment.
func linger(call int64) {
	for i := 0; i < lingerYields && calls.Load() <= call; i++ {
		runtime.Gosched()
	}
}

// For runs task(0) to task(n−1), which together cost about work multiply-adds. If a task
// panics, as a caller's matrix may, the rest are skipped and the panic resumes on the calling goroutine.
func For(n int, work float64, task func(i int)) { share(n, work, Linger, task) }

// Afterwards is what helpers do when the tasks run out.
type Afterwards bool

const (
	// Linger keeps them awake for the next shared step.
	Linger Afterwards = true
	// Leave frees their cores. A job that fills a new array has often just started the garbage
	// collector, which in a small heap needs an idle core to finish before the next.
	Leave Afterwards = false
)

func share(n int, work float64, then Afterwards, task func(i int)) {
	if n < 2 || work < Worthwhile {
		for i := range n {
			task(i)
		}
		return
	}
	j := &job{n: int64(n), task: task, finished: make(chan struct{})}
	defer j.releaseAll()
	j.recruit(then)
	j.drain()
	// The last tasks usually end sooner than a sleeping thread could be woken.
	for start := time.Now(); j.done.Load() < j.n && time.Since(start) < patience; {
		runtime.Gosched()
	}
	<-j.finished
	if cause := j.failure.Load(); cause != nil {
		panic(*cause)
	}
}

// job is one call of For that is shared between cores.
type job struct {
	n          int64
	task       func(i int)
	next, done atomic.Int64
	held       atomic.Int32 // how many of helpers it still counts for, if positive
	finished   chan struct{}
	failure    atomic.Pointer[any]
}

// recruit starts a helper for each core that has none.
func (j *job) recruit(then Afterwards) {
	cores, count := int32(runtime.GOMAXPROCS(0)), int32(0)
	for ; int64(count) < j.n-1; count++ {
		if helpers.Add(1) >= cores {
			helpers.Add(-1)
			break
		}
	}
	if count == 0 {
		return
	}
	j.held.Store(count)
	call := calls.Load() + 1
	for range count {
		go func() {
			if j.drain(); then == Linger {
				linger(call)
			}
		}()
	}
	// The scheduler holds the newest goroutine back for its creator's core, for tens of
	// microseconds. Let that be one with nothing to do.
	go func() {}()
	calls.Add(1)
}

// drain runs tasks until none is left, and then offers its core to calls within the last ones.
func (j *job) drain() {
	for i := j.next.Add(1) - 1; i < j.n; i = j.next.Add(1) - 1 {
		j.run(int(i))
	}
	if j.held.Add(-1) >= 0 {
		helpers.Add(-1)
	}
}

// releaseAll stops counting the helpers that were too late for any task.
func (j *job) releaseAll() { helpers.Add(-max(0, j.held.Swap(0))) }

func (j *job) run(i int) {
	defer func() {
		if cause := recover(); cause != nil {
			j.failure.CompareAndSwap(nil, new(cause))
		}
		if j.done.Add(1) == j.n {
			close(j.finished)
		}
	}()
	if j.failure.Load() == nil {
		j.task(i)
	}
}

// Blocks runs task on consecutive ranges [from, to) of at most size indices, which cover n.
func Blocks(n, size int, work float64, task func(from, to int)) {
	For((n+size-1)/size, work, func(i int) { task(i*size, min(n, (i+1)*size)) })
}
