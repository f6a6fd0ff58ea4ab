package registry

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/validate/payload"
)

// Format is the language that a schema is written in.
type Format string

// The formats that a registry stores.
const (
	Avro     Format = "avro"
	Protobuf Format = "protobuf"
	JSON     Format = "json"
)

// ID names a schema by its GUID or, if that is zero, by its number.
type ID struct {
	Number int32
	GUID   [16]byte
}

func (id ID) isGUID() bool { return id.GUID != [16]byte{} }

func (id ID) String() string {
	if g := id.GUID; id.isGUID() {
		return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
	}
	return strconv.Itoa(int(id.Number))
}

// Definition is all that it takes to compile a schema.
type Definition struct {
	Format Format
	Text   string
	// References are transitive, dependencies first, each once.
	References []payload.Source
	// RuleSet and Metadata are as the registry sent them, or nil.
	RuleSet, Metadata json.RawMessage
}

// Kind is the question that a Query asks.
type Kind uint8

const (
	// ByID asks for the schema with an ID, and for the versions that hold it.
	ByID Kind = iota
	// SubjectExists asks whether a subject has a live version. Its answer has only AskedAt and Found.
	SubjectExists
	// Latest asks for a subject's latest live version, which is the only one in its answer's Versions.
	Latest
	// Compatibility asks for a subject's level. It is for PeekLevel and ResolveLevel only.
	Compatibility
)

// Query is a question for the registry. ByID sets ID, and the other kinds set Subject.
type Query struct {
	Kind    Kind
	Context string // "" is the default context
	ID      ID
	Subject string // without a context
}

// Version is a place where a schema is registered.
type Version struct {
	Subject string // without a context
	Number  int
	Deleted bool
}

// Answer is what the registry said. It is shared, and never changes.
type Answer[P any] struct {
	// AskedAt is when the registry call behind the answer began.
	AskedAt time.Time
	Found   bool
	ID      ID
	Format  Format
	Program P
	// Unusable says why a schema that was found has no Program.
	Unusable error
	// Versions are those of the query's context, sorted by subject; within one, live before deleted and new before old.
	Versions []Version
}

// VersionIn returns the subject's newest live version that holds the schema, or else its newest deleted one.
func (a *Answer[P]) VersionIn(subject string) (Version, bool) {
	i, found := slices.BinarySearchFunc(a.Versions, subject, func(v Version, subject string) int {
		return strings.Compare(v.Subject, subject)
	})
	if !found {
		return Version{}, false
	}
	return a.Versions[i], true
}
