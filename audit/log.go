package audit

import (
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	foldFor = time.Second
	// Past this many distinct events in one period, the rest keep only their kind, action and code.
	maxDistinct = 256
)

// Log is a Sink that writes JSON Lines. Like events within a second fold into exact counts.
type Log struct {
	logger *slog.Logger
	stop   chan struct{}
	done   sync.WaitGroup

	writing sync.Mutex
	out     *json.Encoder

	mu     sync.Mutex
	folded map[Event]fold
}

type fold struct {
	written bool
	count   int // not yet written
}

// NewLog starts a log. Close it to write the last counts.
func NewLog(out io.Writer, logger *slog.Logger) *Log {
	l := &Log{logger: logger, stop: make(chan struct{}), out: json.NewEncoder(out), folded: map[Event]fold{}}
	l.done.Go(func() {
		ticker := time.NewTicker(foldFor)
		defer ticker.Stop()
		for stopped := false; !stopped; l.flush() {
			select {
			case <-ticker.C:
			case <-l.stop:
				stopped = true
			}
		}
	})
	return l
}

// Close writes what is still folded.
func (l *Log) Close() {
	close(l.stop)
	l.done.Wait()
}

// Record implements Sink.
func (l *Log) Record(event Event) error {
	key, folded := l.fold(event, true)
	if folded {
		return nil
	}
	if err := l.write(key, event.Count); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.folded[key] = fold{written: true, count: l.folded[key].count}
	return nil
}

// Failing implements Sink.
func (l *Log) Failing() error { return nil }

// Add implements Sink.
func (l *Log) Add(Traffic) {}

// Note implements Sink.
func (l *Log) Note(event Event) { l.fold(event, false) }

func (l *Log) fold(event Event, onlyIfWritten bool) (key Event, folded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key = event
	key.Count = 0
	if _, known := l.folded[key]; !known && len(l.folded) >= maxDistinct {
		key = Event{Kind: event.Kind, Direction: event.Direction, Action: event.Action, Code: event.Code}
	}
	state := l.folded[key]
	if onlyIfWritten && !state.written {
		return key, false
	}
	state.count += event.Count
	l.folded[key] = state
	return key, true
}

func (l *Log) flush() {
	l.mu.Lock()
	folded := l.folded
	l.folded = map[Event]fold{}
	l.mu.Unlock()
	for event, state := range folded {
		if state.count == 0 {
			continue
		}
		if err := l.write(event, state.count); err != nil {
			l.logger.Error("cannot write events to standard output", "error", err)
			return
		}
	}
}

func (l *Log) write(event Event, count int) error {
	event.Count = count
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.out.Encode(struct {
		Time time.Time `json:"time"`
		Event
	}{time.Now().UTC(), event})
}
