package registry

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// document is a schema as the registry sends it. Subject, Version and ID are absent from a reply by ID.
type document struct {
	Subject    string               `json:"subject"`
	Version    int                  `json:"version"`
	ID         *int32               `json:"id"`
	GUID       string               `json:"guid"`
	Type       string               `json:"schemaType"`
	Text       *string              `json:"schema"`
	References []sr.SchemaReference `json:"references"`
	RuleSet    json.RawMessage      `json:"ruleSet"`
	Metadata   json.RawMessage      `json:"metadata"`
}

// definition leaves the references out.
func (d *document) definition() Definition {
	format := Format(strings.ToLower(d.Type))
	if format == "" {
		format = Avro
	}
	return Definition{Format: format, Text: *d.Text, RuleSet: unlessNull(d.RuleSet), Metadata: unlessNull(d.Metadata)}
}

func unlessNull(raw json.RawMessage) json.RawMessage {
	if string(raw) == "null" {
		return nil
	}
	return raw
}

// A gateway's page, or another service, can answer 200 with JSON. These tell it from a registry's.

func validSchema(d *document) bool        { return d != nil && d.Text != nil }
func validVersion(d *document) bool       { return validSchema(d) && d.ID != nil && d.Version > 0 }
func validPlace(v sr.SubjectVersion) bool { return v.Version > 0 }
func validContextID(id sr.ContextID) bool { return id.Context != "" && id.ID == int(int32(id.ID)) }
func validSubject(subject *string) bool   { return subject != nil }
func validVersionNumber(version int) bool { return version > 0 }

func decodeList[T any](body []byte, valid func(T) bool) ([]T, bool) {
	var items []T
	err := json.Unmarshal(body, &items)
	return items, err == nil && items != nil && !slices.ContainsFunc(items, func(item T) bool { return !valid(item) })
}

func (e *errand) getDocument(path string, valid func(*document) bool) (d *document, err error) {
	err = e.get(smallRequest(path, func(body []byte) bool {
		d = nil
		return json.Unmarshal(body, &d) == nil && valid(d)
	}))
	return d, err
}

func getList[T any](e *errand, path string, valid func(T) bool) (items []T, err error) {
	err = e.get(smallRequest(path, func(body []byte) (ok bool) {
		items, ok = decodeList(body, valid)
		return ok
	}))
	return items, err
}

// scope is a context's bare name: "eu" for "eu", ".eu" and ":.eu:", and "" for the default.
type scope string

func scopeOf(context string) scope {
	return scope(strings.TrimPrefix(strings.Trim(context, ":"), "."))
}

// splitSubject reads ":.eu:orders-value". A subject without a context is in the default one.
func splitSubject(qualified string) (scope, string) {
	if rest, ok := strings.CutPrefix(qualified, ":."); ok {
		context, subject, _ := strings.Cut(rest, ":")
		return scope(context), subject
	}
	return "", qualified
}

// path names the context in the path. A registry without contexts refuses that,
// where it would ignore a query parameter and answer from its only one.
func (s scope) path(rest string) string {
	if s == "" {
		return rest
	}
	return "/contexts/" + escape("."+string(s)) + rest
}

func (s scope) versionsPath(subject string) string {
	return s.path("/subjects/" + escape(subject) + "/versions")
}

func escape(segment string) string {
	if segment == "." || segment == ".." {
		return strings.Repeat("%2E", len(segment))
	}
	return strings.ReplaceAll(url.QueryEscape(segment), "+", "%20")
}
