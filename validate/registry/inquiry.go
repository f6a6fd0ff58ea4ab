package registry

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

// inquiry finds the facts for one query, with as few calls as what is known already allows.
type inquiry struct {
	errand
	query   Query
	scope   scope
	known   facts // zero if nothing is
	refresh time.Duration
	targets *targetCache
	catalog *catalog // nil if the registry itself is asked
}

var placesOfID = listing[sr.SubjectVersion, sr.SubjectVersion]{
	name: "an ID's versions", pageSize: 1_000_000, timeout: 5 * time.Second,
	valid: validPlace, key: func(v sr.SubjectVersion) sr.SubjectVersion { return v },
}

func (in *inquiry) run() (f facts, err error) {
	defer func() { in.gate.release(in.prepaid) }()
	askedAt := time.Now()
	switch q := in.query; {
	case in.catalog != nil:
		askedAt = in.catalog.askedAt
		f, err = in.fromCatalog()
	case q.Kind == ByID:
		f, err = in.byID()
	case q.Subject == "":
	case q.Kind == Latest:
		f, err = in.latest()
	default:
		var versions []int
		versions, err = getList(&in.errand, in.scope.versionsPath(q.Subject)+"?limit=1", validVersionNumber)
		f.found = len(versions) > 0
	}
	if errors.Is(err, errNo) {
		f, err = facts{}, nil
	}
	f.askedAt = askedAt
	return f, err
}

func (in *inquiry) latest() (facts, error) {
	d, err := in.getDocument(in.scope.versionsPath(in.query.Subject)+"/latest", validVersion)
	if err != nil {
		return facts{}, err
	}
	// Confluent looks in every other context for a subject that the default one lacks.
	if s, _ := splitSubject(d.Subject); in.scope == "" && s != "" {
		return facts{}, errNo
	}
	return in.describe(d, *d.ID, []Version{{Subject: in.query.Subject, Number: d.Version}})
}

func (in *inquiry) byID() (facts, error) {
	if !in.known.found {
		return in.readAll()
	}
	f := in.known
	live, err := in.versionsOf(f.number, false)
	if err != nil && !errors.Is(err, errNo) {
		return f, err
	}
	// A GUID whose number is no longer in use may have been given another.
	if err != nil || !keepsAllOf(live, f.versions) || len(live) == 0 && in.query.ID.isGUID() {
		return in.readAll()
	}
	if f.versions = mergeVersions(live, f.versions); !f.schema.needsReading(in.refresh) {
		return f, nil
	}
	d, err := in.schemaOf(f.number)
	if err != nil {
		return f, err
	}
	return in.describe(d, f.number, f.versions)
}

func (in *inquiry) readAll() (facts, error) {
	number, err := in.number()
	if err != nil {
		return facts{}, err
	}
	d, err := in.schemaOf(number)
	if err != nil {
		return facts{}, err
	}
	// No reply marks a version as deleted: that is the difference between two.
	var versions [2][]Version
	for i, deleted := range []bool{false, true} {
		if versions[i], err = in.versionsOf(number, deleted); err != nil && !errors.Is(err, errNo) {
			return facts{}, err
		}
	}
	return in.describe(d, number, mergeVersions(versions[0], versions[1]))
}

func (in *inquiry) number() (int32, error) {
	id := in.query.ID
	if !id.isGUID() {
		if id.Number < 0 {
			return 0, errNo
		}
		return id.Number, nil
	}
	ids, err := getList(&in.errand, "/schemas/guids/"+id.String()+"/ids", validContextID)
	if no, ok := errors.AsType[*refusal](err); ok && no.status == http.StatusNotFound {
		return 0, fmt.Errorf("the registry may not support GUIDs: %w", err)
	} else if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(ids, func(id sr.ContextID) bool { return scopeOf(id.Context) == in.scope })
	if i < 0 {
		return 0, errNo
	}
	return int32(ids[i].ID), nil
}

func (in *inquiry) schemaOf(number int32) (*document, error) {
	return in.getDocument(in.scope.path(fmt.Sprintf("/schemas/ids/%d", number)), validSchema)
}

func (in *inquiry) versionsOf(number int32, deleted bool) ([]Version, error) {
	path := in.scope.path(fmt.Sprintf("/schemas/ids/%d/versions", number))
	places, _, err := placesOfID.read(&in.errand, path, deleted)
	if err == nil && !deleted {
		// A server that lags knows the ID, but not yet the subject that it has just joined.
		for other := range in.others() {
			more, _, _ := placesOfID.read(other, path, false) // one that fails is passed over
			known := setOf(places)
			places = append(places, slices.DeleteFunc(more, func(p sr.SubjectVersion) bool { return known[p] })...)
		}
	}
	var versions []Version
	for _, place := range places {
		if s, subject := splitSubject(place.Subject); s == in.scope {
			versions = append(versions, Version{Subject: subject, Number: place.Version})
		}
	}
	return versions, err
}

// describe follows the document's references, unless it is the one known already.
func (in *inquiry) describe(d *document, number int32, versions []Version) (f facts, err error) {
	f = facts{found: true, number: number, versions: versions, schema: in.known.schema}
	if f.schema.needsReading(in.refresh) || number != in.known.number || !f.schema.hasRoot(d.definition()) {
		f.schema, err = in.followReferences(d)
	}
	return f, err
}
