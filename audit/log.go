package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"weir/config"
)

const (
	foldPeriod   = 5 * time.Second
	totalsPeriod = time.Minute
	retryPeriod  = time.Second
	// A write that takes longer than this counts as failing, until it ends.
	patience = 5 * time.Second
)

var (
	errStalled = fmt.Errorf("the audit log has not taken a write for %s", patience)
	errClosed  = errors.New("the audit log is closed")
)

// Options say where a Log writes, and what its start event holds.
type Options struct {
	Settings *config.AuditLog
	// Out takes the lines if the settings name no file.
	Out io.Writer
	// Copy, if not nil, gets each written line in one Write, in order. It must not wait.
	Copy   io.Writer
	Logger *slog.Logger
	// Version is weir's, and Digest the policy's.
	Version, Digest string
	// Visitor names a command that writes beside the proxy. It neither rotates nor prunes.
	Visitor string
}

// Log is the Sink that writes the hash chain. One goroutine does all of its writing.
type Log struct {
	logger     *slog.Logger
	totals     *totals
	wake       chan struct{}
	errands    chan errand
	stop, done chan struct{}
	closing    sync.Once

	failure    atomic.Pointer[error]
	writeBegan atomic.Pointer[time.Time] // nil between writes

	mu      sync.Mutex
	folds   folds
	queue   []*fold // the first of their kind, which do not wait for the period's end
	refused int     // calls of Record that failed, and that no outage event counts yet
	closed  bool
}

// ticket is shared by the calls of Record that wait for one line.
type ticket struct {
	tally
	taken     bool  // the write has begun
	abandoned tally // those that gave up after that, negated
	done      chan struct{}
	err       error
}

// Open starts a log, and writes its start event. A full disk is no error here: the log is then Failing.
func Open(options Options) (*Log, error) {
	settings := options.Settings
	key, err := SigningKey(settings)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // the random part is enough to tell instances apart
	by := author{instance: cmp.Or(host, "weir") + "/" + randomID(), key: key, copy: options.Copy}
	start := entry{Event: Event{Kind: Start, Version: options.Version, Digest: options.Digest}, Command: options.Visitor}
	if settings.Path == "" {
		return begin(&stream{author: by, out: options.Out, head: head{hash: origin}}, start, options.Logger), nil
	}
	rotate := &settings.Rotate
	if options.Visitor != "" {
		rotate = nil
	}
	store, err := openFiles(by, string(settings.Path), rotate)
	if err != nil {
		return nil, settings.At.Key("path").Errorf("%v", err)
	}
	l := begin(store, start, options.Logger)
	if settings.Keep > 0 && options.Visitor == "" {
		go l.pruneUntilStopped(string(settings.Path), time.Duration(settings.Keep))
	}
	return l, nil
}

func begin(store store, start entry, logger *slog.Logger) *Log {
	l := &Log{
		logger: logger, totals: newTotals(), folds: folds{byLikeness: map[likeness]*fold{}, used: map[share]int{}},
		wake: make(chan struct{}, 1), errands: make(chan errand), stop: make(chan struct{}), done: make(chan struct{}),
	}
	started := make(chan struct{})
	go (&writer{Log: l, store: store, owed: []entry{start}, totalsSince: time.Now()}).run(started)
	await(started)
	return l
}

func await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

// Close writes the last counts and the stop event. An error means that they may be lost.
func (l *Log) Close() error {
	l.closing.Do(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.closed = true
		close(l.stop)
	})
	if !await(l.done) {
		return errStalled
	}
	return l.Failing()
}

// Add implements Sink.
func (l *Log) Add(traffic Traffic) { l.totals.add(traffic) }

// Failing implements Sink.
func (l *Log) Failing() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	if began := l.writeBegan.Load(); began != nil && time.Since(*began) >= patience {
		return errStalled
	}
	return nil
}

// Note implements Sink. While the log is failing, the counts wait in memory.
func (l *Log) Note(event Event) {
	event = bounded(event)
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.folds.find(&event)
	f.counted.add(tally{event, 1, time.Now()})
	if !f.written {
		l.enqueue(f)
	}
}

// Record implements Sink.
func (l *Log) Record(event Event) error {
	event = bounded(event)
	t, err := l.admit(&event)
	if t == nil {
		return err
	}
	if await(t.done) {
		return t.err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-t.done:
		return t.err
	default:
	}
	l.refused++
	event.Count = -event.Count
	if withdrawn := (tally{event, -1, time.Now()}); t.taken {
		t.abandoned.add(withdrawn)
	} else {
		t.add(withdrawn)
	}
	return errStalled
}

// admit returns a ticket if the event must wait for its line.
func (l *Log) admit(event *Event) (*ticket, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	if err := l.Failing(); err != nil {
		l.refused++
		return nil, err
	}
	f := l.folds.find(event)
	one := tally{*event, 1, time.Now()}
	if f.written {
		f.counted.add(one)
		return nil, nil
	}
	if f.waiting == nil {
		f.waiting = &ticket{done: make(chan struct{})}
	}
	f.waiting.add(one)
	l.enqueue(f)
	return f.waiting, nil
}

func (l *Log) enqueue(f *fold) {
	if !f.queued {
		f.queued, l.queue = true, append(l.queue, f)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}
