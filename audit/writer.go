package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// writer is the goroutine that writes a Log, and what only it touches.
type writer struct {
	*Log
	store       store
	owed        []entry // the log's own, kept until they are written
	totalsSince time.Time
	outage      entry // zero unless writes have failed or stalled
}

// errand is an entry that is written now or not at all.
type errand struct {
	entry
	result chan<- error
}

// parcel is what one write takes from a fold.
type parcel struct {
	*fold
	taken  tally
	ticket *ticket
	line   int // its place in the write, or -1 if it came to nothing
}

func (w *writer) run(started chan<- struct{}) {
	defer close(w.done)
	w.flush(false)
	close(started)
	folds, totals, retries := time.NewTicker(foldPeriod), time.NewTicker(totalsPeriod), time.NewTicker(retryPeriod)
	for {
		if w.failure.Load() == nil && w.oweOutage() {
			w.flush(false)
		}
		// While writes fail, only the clock starts another.
		wake, retry := w.wake, (<-chan time.Time)(nil)
		if w.failure.Load() != nil {
			wake, retry = nil, retries.C
		}
		select {
		case <-wake:
			w.flush(false)
		case <-retry:
			w.flush(true)
		case <-folds.C:
			w.flush(true)
		case <-totals.C:
			w.heartbeat()
		case e := <-w.errands:
			_, err := w.write([]entry{e.entry})
			e.result <- err
		case <-w.stop:
			w.finish()
			return
		}
	}
}

// heartbeat writes the totals or, if there are none, a checkpoint. In an outage they go on adding up.
func (w *writer) heartbeat() {
	if w.failure.Load() != nil {
		return
	}
	if w.takeTotals(); len(w.owed) > 0 {
		w.flush(false)
	} else {
		_, _ = w.write(nil) // a failure is logged, and starts an outage
	}
}

func (w *writer) takeTotals() {
	w.owed = append(w.owed, w.totals.drain(stamp(w.totalsSince))...)
	w.totalsSince = time.Now()
}

// oweOutage accounts for trouble that is over.
func (w *writer) oweOutage() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refused > 0 {
		w.noteTrouble(errStalled, time.Now().Add(-patience)) // behind writes that were each in time
	}
	if w.outage.Kind == "" {
		return false
	}
	w.outage.Count = w.refused
	w.owed, w.outage, w.refused = append(w.owed, w.outage), entry{}, 0
	return true
}

func (w *writer) noteTrouble(trouble error, since time.Time) {
	if w.outage.Kind == "" {
		w.outage = entry{Event: Event{Kind: Outage, Reason: clip(trouble.Error(), maxReason)}, Since: stamp(since)}
	}
}

func (w *writer) finish() {
	w.takeTotals()
	if w.flush(true); w.failure.Load() == nil {
		w.oweOutage()
		w.owed = append(w.owed, entry{Event: Event{Kind: Stop}})
		w.flush(true)
	}
}

// flush writes what is owed and queued and, at a period's end, every count.
func (w *writer) flush(periodEnds bool) {
	parcels, entries := w.take(periodEnds), slices.Clone(w.owed)
	for i := range parcels {
		if e, some := parcels[i].entry(); some {
			parcels[i].line, entries = len(entries), append(entries, e)
		}
	}
	var written int
	var err error
	if len(entries) > 0 || w.failure.Load() != nil {
		written, err = w.write(entries)
	}
	w.owed = slices.Delete(w.owed, 0, min(written, len(w.owed)))

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range parcels {
		w.refused += p.settle(written, err)
	}
	if periodEnds && err == nil {
		w.folds.endPeriod()
	}
}

func (w *writer) take(all bool) (parcels []parcel) {
	w.mu.Lock()
	defer w.mu.Unlock()
	folds := w.queue
	if all {
		folds = slices.SortedFunc(maps.Values(w.folds.byLikeness), func(a, b *fold) int { return cmp.Compare(a.serial, b.serial) })
	}
	for _, f := range folds {
		if f.waiting != nil {
			f.waiting.taken = true
		}
		parcels = append(parcels, parcel{f, f.counted, f.waiting, -1})
		f.counted, f.waiting, f.queued = tally{}, nil, false
	}
	w.queue = nil
	return parcels
}

func (p *parcel) entry() (entry, bool) {
	sum := p.taken
	if p.ticket != nil {
		sum.add(p.ticket.tally)
	}
	e := entry{Event: sum.Event, Coarse: p.likeness.level}
	if sum.events > 1 || time.Since(sum.since) >= time.Second {
		e.Since = stamp(sum.since)
	}
	return e, !sum.isEmpty()
}

// settle keeps the counts exact: what was not written goes back, but for the events whose Record
// fails. It returns how many of those there are.
func (p *parcel) settle(written int, err error) (refused int) {
	stored := p.line < written || err == nil
	if !stored {
		p.taken.add(p.counted)
		p.counted = p.taken
	} else if p.line >= 0 {
		p.written = true
	}
	t := p.ticket
	switch {
	case t == nil:
		return 0
	case stored:
		// The line counts events whose Record had given up. A negative count takes them back.
		p.counted.add(t.abandoned)
	default:
		t.err, refused = err, t.events+t.abandoned.events
	}
	close(t.done)
	return refused
}

// write is the one way to the store. It keeps Failing up to date.
func (w *writer) write(entries []entry) (int, error) {
	began := time.Now()
	w.writeBegan.Store(&began)
	warning := time.AfterFunc(patience, func() { w.complain(errStalled) })
	written, err := w.store.append(entries, began)
	trouble := err
	if !warning.Stop() {
		trouble = cmp.Or(err, errStalled)
	}
	if trouble != nil {
		w.noteTrouble(trouble, began)
	}
	if err != nil {
		err = fmt.Errorf("cannot write the audit log: %w", err)
		if w.failure.Swap(&err) == nil {
			w.complain(err)
		}
	} else if w.failure.Swap(nil) != nil || trouble != nil {
		go w.logger.Info("the audit log can be written again")
	}
	w.writeBegan.Store(nil)
	return written, err
}

// complain does not wait for standard error, which may be the same blocked pipe.
func (w *writer) complain(err error) {
	go w.logger.Error("requests that need an audit entry are refused for now", "error", err)
}
