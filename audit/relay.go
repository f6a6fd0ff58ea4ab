package audit

import (
	"io"
	"slices"
	"sync/atomic"
)

// A bundle is worth a goroutine's waking, and still fits the processor's cache.
const (
	bundleLines = 512
	bundleBytes = 2 * maxLine
	bundles     = 8
)

// parsed is a line of a file, and what parse made of it.
type parsed struct {
	Line
	text   []byte
	err    error
	number int
	ended  bool // by a line break
	taken  bool // as a line of the log, so that the visitor gets it
}

// bundle is lines, and the text that they borrow.
type bundle struct {
	lines []parsed
	text  []byte
}

// relay has a goroutine each to parse, to verify and to visit, since each is about a third of the work.
// Bundles go round them in order, and belong to one at a time.
type relay struct {
	empty, verified chan *bundle
	done            chan struct{}
}

func newRelay(visit func(*Line)) *relay {
	r := &relay{make(chan *bundle, bundles), make(chan *bundle, bundles), make(chan struct{})}
	for range bundles {
		r.empty <- new(bundle)
	}
	go func() {
		defer close(r.done)
		for b := range r.verified {
			for i := range b.lines {
				if line := &b.lines[i]; line.taken && visit != nil {
					visit(&line.Line)
				}
			}
			b.lines, b.text = b.lines[:0], b.text[:0]
			r.empty <- b
		}
	}()
	return r
}

// run lends each line of a file to verify, on the caller's goroutine, until that returns false.
func (r *relay) run(path string, in io.Reader, verify func(*parsed) bool) (err error) {
	var stopped atomic.Bool
	full := make(chan *bundle, bundles)
	go func() {
		defer close(full)
		b := <-r.empty
		err = eachLine(path, in, func(text []byte, number int, ended bool) bool {
			if b.add(text, number, ended); len(b.lines) == bundleLines || len(b.text) >= bundleBytes {
				full <- b
				b = <-r.empty
			}
			return !stopped.Load()
		})
		full <- b
	}()
	for b := range full {
		for i := range b.lines {
			if !stopped.Load() && !verify(&b.lines[i]) {
				stopped.Store(true)
			}
		}
		r.verified <- b
	}
	return err
}

func (b *bundle) add(text []byte, number int, ended bool) {
	// Growing leaves earlier lines with the text that they had.
	b.text, b.lines = append(b.text, text...), slices.Grow(b.lines, 1)[:len(b.lines)+1]
	p := &b.lines[len(b.lines)-1]
	p.text, p.number, p.ended, p.taken = b.text[len(b.text)-len(text):], number, ended, false
	p.err = p.parse(p.text)
}

// close returns once the visitor has seen every line.
func (r *relay) close() {
	close(r.verified)
	<-r.done
}
