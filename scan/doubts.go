package scan

import (
	"sync"
	"time"

	"weir/policy"
)

const (
	doubtLasts = time.Minute
	// With this many questions unanswered, the service is taken to be down.
	maxDoubts = 3
)

// doubts are the questions that were lately waited for in vain. Without them, a million records would each wait.
type doubts struct {
	mu     sync.Mutex
	lately map[policy.Lookup]error
	until  time.Time
	last   error
}

func (d *doubts) note(question policy.Lookup, why error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Now().After(d.until) {
		d.lately = map[policy.Lookup]error{}
	}
	d.lately[question], d.last, d.until = why, why, time.Now().Add(doubtLasts)
}

// recall returns why the question is not worth asking, or nil.
func (d *doubts) recall(question policy.Lookup) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case time.Now().After(d.until):
		return nil
	case len(d.lately) >= maxDoubts:
		return d.last
	}
	return d.lately[question]
}
