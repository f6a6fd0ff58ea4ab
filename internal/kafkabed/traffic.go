//go:build interop

package kafkabed

import (
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Traffic is what a set of taps has seen. Its zero value is ready for use.
type Traffic struct {
	callers sync.Map // Caller -> nil
	watches sync.Map // client ID -> *Watch
}

// Caller is a client ID that a request bore, and the process that held its connection.
type Caller struct {
	ClientID string
	Process  int // 0 if it had closed the connection without waiting for any answer
}

// Callers lists everyone who has sent a request.
func (t *Traffic) Callers() []Caller {
	var callers []Caller
	t.callers.Range(func(caller, _ any) bool {
		callers = append(callers, caller.(Caller))
		return true
	})
	return callers
}

// Watch starts to keep the requests that bear a client ID.
func (t *Traffic) Watch(clientID string) *Watch {
	watch := &Watch{pipelined: make(chan struct{})}
	t.watches.Store(clientID, watch)
	return watch
}

func (t *Traffic) note(caller Caller) *Watch {
	t.callers.LoadOrStore(caller, nil)
	found, _ := t.watches.Load(caller.ClientID)
	watch, _ := found.(*Watch)
	return watch
}

// Exchange is one request. The fields after Fetch are filled for Produce only.
type Exchange struct {
	Key     kmsg.Key
	Version int16
	Fetch   *kmsg.FetchRequest
	Produce *kmsg.ProduceRequest
	Answer  *kmsg.ProduceResponse // nil until it has come
	Ahead   int                   // Produce requests before it on its connection, still unanswered
	watch   *Watch
}

// Watch holds one client's requests, so that a test can show that it made the client do what it meant to.
type Watch struct {
	mutex     sync.Mutex
	exchanges []*Exchange
	slow      atomic.Bool
	pipelined chan struct{}
	once      sync.Once
}

// SlowUntilPipelined delays answers to Produce, as a distant broker would, until two requests are in flight.
func (w *Watch) SlowUntilPipelined() { w.slow.Store(true) }

// Exchanges returns the requests of one kind so far, in order of arrival.
func (w *Watch) Exchanges(key kmsg.Key) []Exchange {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var exchanges []Exchange
	for _, exchange := range w.exchanges {
		if exchange.Key == key {
			exchanges = append(exchanges, *exchange)
		}
	}
	return exchanges
}

func (w *Watch) add(exchange *Exchange) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.exchanges = append(w.exchanges, exchange)
	if exchange.Ahead > 0 {
		w.once.Do(func() { close(w.pipelined) })
	}
}

func (w *Watch) answer(exchange *Exchange, response *kmsg.ProduceResponse) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	exchange.Answer = response
}
