package registry

import (
	"errors"
	"net/http"
)

// A registry leaves out of a listing the subjects that weir's account may not read, and their
// topics would go unchecked. So each absence is asked about once, this many at a time.
const confirmationsPerTick = 8

// absence is what "no such subject" rests on.
type absence uint8

const (
	confirmed absence = iota // the registry said so of this subject
	hearsay                  // it is only missing from listings
	hidden                   // the registry refuses to say, so listings tell nothing
)

// unconfirmed picks the entries to ask about in this round.
func unconfirmed[P any](entries []*entry[P]) (picked []*entry[P]) {
	for _, e := range entries {
		if e.facts.absence == hearsay && len(picked) < confirmationsPerTick {
			picked = append(picked, e)
		}
	}
	return picked
}

// noteHidden lets a "no such subject" run out, if the error is the registry's refusal to repeat it.
func (c *Cache[P]) noteHidden(old *entry[P], err error) {
	no, refused := errors.AsType[*refusal](err)
	if !refused || no.status != http.StatusForbidden || old == nil || old.query.Kind != SubjectExists || old.facts.found || old.facts.absence == hidden {
		return
	}
	f := old.facts
	f.absence = hidden
	c.store.put(c.newEntry(old.query, f, old), func(*entry[P]) {})
}
