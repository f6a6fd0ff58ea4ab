package demo

import (
	"encoding/json"
	"sync"

	"weir/audit"
)

// Events reads weir's log, since the demo's client does not pass on the reasons that it is given.
type Events struct {
	mu     sync.Mutex
	reason string
}

// Write takes one line of the log.
func (e *Events) Write(line []byte) (int, error) {
	var event audit.Event
	if err := json.Unmarshal(line, &event); err != nil {
		return 0, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Kind == audit.Violation {
		e.reason = event.Reason
	}
	return len(line), nil
}

// lastReason is up to date once the client has its answer: weir logs first.
func (e *Events) lastReason() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reason
}
