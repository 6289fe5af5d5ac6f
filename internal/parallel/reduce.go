package parallel

import (
	"runtime"
	"sync"
)

// Reduce is Blocks, with each result passed to fold in order, one at a time. Behind a task that is
// held up, the others stop once a result for each core is waiting, which bounds their memory.
func Reduce[T any](n, size int, work float64, then Afterwards, task func(from, to int) T, fold func(T)) {
	if n > 0 && n <= size {
		fold(task(0, n))
		return
	}
	q := &queue[T]{size: size, waiting: map[int]T{}}
	q.room.L = &q.mu
	share((n+size-1)/size, work, then, func(i int) {
		from, to := i*size, min(n, (i+1)*size)
		q.awaitRoom(from)
		returned := false
		defer func() { q.release(returned) }()
		q.add(from, task(from, to), fold)
		returned = true
	})
}

// queue holds the results that came before their turn.
type queue[T any] struct {
	mu         sync.Mutex
	room       sync.Cond
	waiting    map[int]T // by the start of their range
	next, size int
	abandoned  bool // a task panicked, so its turn will never end
}

func (q *queue[T]) awaitRoom(from int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for from != q.next && !q.abandoned && len(q.waiting) >= runtime.GOMAXPROCS(0) {
		q.room.Wait()
	}
}

func (q *queue[T]) add(from int, result T, fold func(T)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting[from] = result
	for result, ok := q.waiting[q.next]; ok; result, ok = q.waiting[q.next] {
		fold(result)
		delete(q.waiting, q.next)
		q.next += q.size
	}
}

// release wakes the tasks that wait for room, after one has returned or panicked.
func (q *queue[T]) release(returned bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.abandoned = q.abandoned || !returned
	q.room.Broadcast()
}
