package registry

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
)

// facts are an answer before its schema is compiled. They never change.
type facts struct {
	askedAt  time.Time // zero if they come from disk
	found    bool
	absence  absence // of a subject that is not found
	number   int32
	versions []Version
	schema   *schema // nil unless a schema was asked for and found
}

// schema is a definition with its references followed.
type schema struct {
	Definition
	flaw   string    // why the definition is not whole
	readAt time.Time // zero if it comes from disk
}

// An ID's schema changes only if the registry is wiped or imported into,
// so it is read again once in this many refresh periods.
const refreshesPerReread = 10

func (s *schema) needsReading(refresh time.Duration) bool {
	return s == nil || s.flaw != "" || time.Since(s.readAt)/refreshesPerReread > refresh
}

func (s *schema) hasRoot(d Definition) bool {
	return s.Format == d.Format && s.Text == d.Text && bytes.Equal(s.RuleSet, d.RuleSet) && bytes.Equal(s.Metadata, d.Metadata)
}

func (s *schema) equal(other *schema) bool {
	if s == other || s == nil || other == nil {
		return s == other
	}
	return s.flaw == other.flaw && s.hasRoot(other.Definition) && slices.Equal(s.References, other.References)
}

func (f *facts) saySameAs(other *facts) bool {
	return f.found == other.found && f.number == other.number &&
		slices.Equal(f.versions, other.versions) && f.schema.equal(other.schema)
}

// size estimates the memory that the facts hold.
func (f *facts) size() int {
	const perAnswer, perItem = 512, 32
	n := perAnswer
	for _, v := range f.versions {
		n += perItem + len(v.Subject)
	}
	if s := f.schema; s != nil {
		n += len(s.Text) + len(s.RuleSet) + len(s.Metadata)
		for _, ref := range s.References {
			n += perItem + len(ref.Name) + len(ref.Text)
		}
	}
	return n
}

// keepsAllOf reports whether every version that was live still is. If so, the deleted ones need not be asked for.
func keepsAllOf(live, before []Version) bool {
	isLive := setOf(live)
	return !slices.ContainsFunc(before, func(v Version) bool { return !v.Deleted && !isLive[v] })
}

// mergeVersions marks as deleted those of all that are not live, and sorts as Answer promises.
func mergeVersions(live, all []Version) []Version {
	isLive := setOf(live)
	merged := slices.Clone(live)
	for _, v := range all {
		if v.Deleted = false; !isLive[v] {
			v.Deleted = true
			merged = append(merged, v)
		}
	}
	slices.SortFunc(merged, compareVersions)
	return merged
}

func compareVersions(a, b Version) int {
	if order := strings.Compare(a.Subject, b.Subject); order != 0 {
		return order
	}
	switch {
	case a.Deleted == b.Deleted:
		return cmp.Compare(b.Number, a.Number)
	case a.Deleted:
		return 1
	}
	return -1
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
