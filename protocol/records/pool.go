package records

import "runtime"

// pool shares codec state across the process. State is never held while a Space may block, so
// about one per processor is in use; no more than that is kept. Unlike a sync.Pool, it keeps
// these costly values across garbage collections.
type pool[T any] struct {
	idle  chan *T
	build func() *T
}

func newPool[T any](build func() *T) pool[T] {
	return pool[T]{make(chan *T, runtime.GOMAXPROCS(0)), build}
}

func (p pool[T]) get() *T {
	select {
	case state := <-p.idle:
		return state
	default:
		return p.build()
	}
}

func (p pool[T]) put(state *T) {
	select {
	case p.idle <- state:
	default:
	}
}
