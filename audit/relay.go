package audit

// A bundle is worth a goroutine's waking, and still fits the processor's cache.
const (
	bundleLines = 512
	bundleBytes = 2 * maxLine
	bundles     = 8
)

// bundle is lines, and the text that they borrow.
type bundle struct {
	lines []Line
	text  []byte
}

// relay lends lines to a visitor on another goroutine, so that a report uses a second core.
// With no visitor it copies nothing.
type relay struct {
	filling     *bundle
	full, empty chan *bundle
	done        chan struct{}
	only        Line
}

func newRelay(visit func(*Line)) *relay {
	if visit == nil {
		return new(relay)
	}
	r := &relay{full: make(chan *bundle, bundles), empty: make(chan *bundle, bundles), done: make(chan struct{})}
	for range bundles {
		r.empty <- &bundle{make([]Line, 0, bundleLines), make([]byte, 0, bundleBytes)}
	}
	r.filling = <-r.empty
	go func() {
		defer close(r.done)
		for b := range r.full {
			for i := range b.lines {
				visit(&b.lines[i])
			}
			b.lines, b.text = b.lines[:0], b.text[:0]
			r.empty <- b
		}
	}()
	return r
}

// next returns a copy of the text, and the line to parse it into. Both are the caller's until it calls again.
func (r *relay) next(text []byte) ([]byte, *Line) {
	if r.filling == nil {
		return text, &r.only
	}
	if len(r.filling.lines) == bundleLines || len(r.filling.text)+len(text) > bundleBytes {
		r.full <- r.filling
		r.filling = <-r.empty
	}
	b := r.filling
	b.text = append(b.text, text...)
	return b.text[len(b.text)-len(text):], &b.lines[:bundleLines][len(b.lines)]
}

// pass gives the visitor the line that next returned.
func (r *relay) pass() {
	if b := r.filling; b != nil {
		b.lines = b.lines[:len(b.lines)+1]
	}
}

// close returns once the visitor has seen every line.
func (r *relay) close() {
	if r.filling != nil {
		r.full <- r.filling
		close(r.full)
		<-r.done
	}
}
