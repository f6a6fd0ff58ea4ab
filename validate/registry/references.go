package registry

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/sync/singleflight"

	"weir/validate/payload"
)

const (
	maxReferences     = 10_000
	maxReferenceBytes = 64 << 20
)

// target is the version that a reference points at.
type target struct {
	scope   scope
	subject string
	version int
}

// flaw is a fault of the schema itself, and so a verdict.
type flaw string

func (f flaw) Error() string { return string(f) }

func (in *inquiry) followReferences(root *document) (*schema, error) {
	s := &schema{Definition: root.definition(), readAt: time.Now()}
	if s.Format != Avro && s.Format != Protobuf && s.Format != JSON {
		s.flaw = fmt.Sprintf("its schemaType is %.40q, not AVRO, PROTOBUF or JSON", root.Type)
		return s, nil
	}
	w := walk{inquiry: in, schema: s, names: map[string]bool{}, open: map[target]bool{}}
	err := w.follow(in.scope, root.References)
	if f, ok := errors.AsType[flaw](err); ok {
		s.flaw, s.References = string(f), nil
		return s, nil
	}
	return s, err
}

type walk struct {
	*inquiry
	schema *schema
	names  map[string]bool
	open   map[target]bool // true while a target's own references are followed, and false after
	bytes  int
}

func (w *walk) follow(parent scope, references []sr.SchemaReference) error {
	for _, ref := range references {
		t := target{version: ref.Version}
		if t.scope, t.subject = splitSubject(ref.Subject); t.scope == "" {
			t.scope = parent
		}
		open, met := w.open[t]
		if open {
			return flaw(fmt.Sprintf("its references form a cycle through %.200q version %d", ref.Subject, ref.Version))
		}
		// As in Confluent's registry, the first reference of a name wins. Avro has no
		// imports, so one text under two names would define its types twice.
		if w.names[ref.Name] || met && w.schema.Format == Avro {
			continue
		}
		w.names[ref.Name] = true
		d, err := w.read(t)
		if errors.Is(err, errNo) {
			return flaw(fmt.Sprintf("it refers to %.200q version %d, which the registry lacks", ref.Subject, ref.Version))
		} else if err != nil {
			return err
		}
		if w.bytes += len(*d.Text); len(w.names) > maxReferences || w.bytes > maxReferenceBytes {
			return flaw(fmt.Sprintf("its references are over the limit of %d schemas or %d MiB", maxReferences, maxReferenceBytes>>20))
		}
		home := t.scope
		if elsewhere, _ := splitSubject(d.Subject); elsewhere != "" {
			home = elsewhere
		}
		w.open[t] = true
		if err := w.follow(home, d.References); err != nil {
			return err
		}
		w.open[t] = false
		w.schema.References = append(w.schema.References, payload.Source{Name: ref.Name, Text: *d.Text})
	}
	return nil
}

func (w *walk) read(t target) (*document, error) {
	if t.subject == "" || t.version == 0 || t.version < -1 {
		return nil, errNo
	}
	if w.catalog != nil && w.catalog.byVersion[t] != nil {
		return w.catalog.byVersion[t], nil
	}
	path := t.scope.versionsPath(t.subject) + "/" + strconv.Itoa(t.version) + "?deleted=true"
	if t.version == -1 {
		path = t.scope.versionsPath(t.subject) + "/latest"
	}
	return w.targets.get(path, func() (*document, error) {
		return w.getDocument(path, validSchema)
	}, w.refresh)
}

// targetCache shares referenced versions among the schemas that refer to them. It forgets
// them soon, since a subject that is deleted for good starts again at version 1.
type targetCache struct {
	flights singleflight.Group
	mu      sync.Mutex
	byPath  map[string]*document
	bytes   int
	since   time.Time
}

func (c *targetCache) get(path string, read func() (*document, error), maxAge time.Duration) (*document, error) {
	d, err, _ := c.flights.Do(path, func() (any, error) {
		c.mu.Lock()
		if time.Since(c.since) > maxAge || c.bytes > maxReferenceBytes {
			c.byPath, c.bytes, c.since = map[string]*document{}, 0, time.Now()
		}
		d := c.byPath[path]
		c.mu.Unlock()
		if d != nil {
			return d, nil
		}
		d, err := read()
		if err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.byPath[path] = d
			c.bytes += len(path) + len(*d.Text)
		}
		return d, err
	})
	return d.(*document), err
}
