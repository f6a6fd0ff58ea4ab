package registry

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

// catalog is a listing of one context, which answers many queries for a few calls.
// It lists either subjects or schemas, and never changes.
type catalog struct {
	askedAt time.Time
	calls   int // for one pass

	subjects map[string]bool

	withDeleted bool
	byNumber    map[int32]*listed
	byGUID      map[string]*listed
	byVersion   map[target]*document
	latest      map[string]*document
}

type listed struct {
	*document
	live, all []Version
}

var (
	allSubjects = listing[*string, string]{
		name: "subjects", pageSize: 1_000_000, timeout: 30 * time.Second,
		valid: validSubject, key: func(subject *string) string { return *subject },
	}
	// Apicurio's rows have no subject, version or ID, and so are not valid.
	allSchemas = listing[*document, sr.SubjectVersion]{
		name: "schemas", pageSize: 1000, timeout: 30 * time.Second, valid: validVersion,
		key: func(d *document) sr.SubjectVersion { return sr.SubjectVersion{Subject: d.Subject, Version: d.Version} },
	}
)

func (e *errand) listSubjects(in scope) (*catalog, error) {
	const apicurioMaxSubjects = 1000
	c := &catalog{askedAt: time.Now(), subjects: map[string]bool{}}
	subjects, calls, err := allSubjects.read(e, in.path("/subjects"), false)
	if err != nil {
		return nil, err
	}
	if len(subjects) == apicurioMaxSubjects && e.ignoresOffset(allSubjects.name) {
		return nil, errors.New("the registry's listing of subjects looks cut off, and has no further pages")
	}
	c.calls = calls
	for _, qualified := range subjects {
		if s, subject := splitSubject(*qualified); s == in {
			c.subjects[subject] = true
		}
	}
	return c, nil
}

func (e *errand) listSchemas(in scope, withDeleted bool) (*catalog, error) {
	c := &catalog{
		askedAt: time.Now(), withDeleted: withDeleted, latest: map[string]*document{},
		byNumber: map[int32]*listed{}, byGUID: map[string]*listed{}, byVersion: map[target]*document{},
	}
	// The live pass is the later one, so that a version registered between them is not taken for deleted.
	for _, deleted := range []bool{true, false} {
		if deleted && !withDeleted {
			continue
		}
		rows, calls, err := allSchemas.read(e, in.path("/schemas"), deleted)
		if err != nil {
			return nil, err
		}
		c.calls = calls
		for _, d := range rows {
			if s, subject := splitSubject(d.Subject); s == in {
				c.add(target{in, subject, d.Version}, d, deleted)
			}
		}
	}
	return c, nil
}

func (c *catalog) add(t target, d *document, maybeDeleted bool) {
	l := c.byNumber[*d.ID]
	if l == nil {
		l = &listed{document: d}
		c.byNumber[*d.ID] = l
	}
	d.Text = l.Text // one copy serves every subject
	c.byGUID[d.GUID], c.byVersion[t] = l, d
	v := Version{Subject: t.subject, Number: t.version}
	if maybeDeleted {
		l.all = append(l.all, v)
		return
	}
	l.live = append(l.live, v)
	if newest := c.latest[t.subject]; newest == nil || newest.Version < t.version {
		c.latest[t.subject] = d
	}
}

func (c *catalog) find(id ID) *listed {
	if id.isGUID() {
		return c.byGUID[id.String()]
	}
	return c.byNumber[id.Number]
}

// answers reports whether the catalog settles a query. That something known is missing from it
// settles nothing: a registry leaves out of a listing what the account may not read.
func (c *catalog) answers(q Query, known *facts) bool {
	switch q.Kind {
	case SubjectExists:
		return c.subjects[q.Subject] || !known.found && known.absence != hidden
	case Latest:
		return c.latest[q.Subject] != nil
	}
	l := c.find(q.ID)
	if l == nil {
		return false
	}
	return c.withDeleted || known.found && known.number == *l.ID && keepsAllOf(l.live, known.versions)
}

func (in *inquiry) fromCatalog() (facts, error) {
	switch q := in.query; q.Kind {
	case SubjectExists:
		f := facts{found: in.catalog.subjects[q.Subject]}
		if !f.found && (in.known.askedAt.IsZero() || in.known.absence == hearsay) {
			f.absence = hearsay
		}
		return f, nil
	case Latest:
		d := in.catalog.latest[q.Subject]
		return in.describe(d, *d.ID, []Version{{Subject: q.Subject, Number: d.Version}})
	}
	l, all := in.catalog.find(in.query.ID), in.known.versions
	if in.catalog.withDeleted {
		all = l.all
	}
	return in.describe(l.document, *l.ID, mergeVersions(l.live, all))
}
