package registrytest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Dialect is a vendor's way of answering the reads that weir makes. See docs/registries.md.
type Dialect int

const (
	// Confluent has every call, and pages.
	Confluent Dialect = iota
	// Karapace has no pages, contexts or GUIDs, and lists no versions for an unknown ID.
	Karapace
	// Redpanda is as of 2024: no pages, contexts, GUIDs or listing of schemas, and no deleted versions under an ID.
	Redpanda
	// Apicurio has a base path, no contexts or GUIDs, and a listing of schemas that does not say whose they are.
	Apicurio
)

// Dialects are all of them.
var Dialects = []Dialect{Confluent, Karapace, Redpanda, Apicurio}

func (d Dialect) String() string {
	return [...]string{"Confluent", "Karapace", "Redpanda", "Apicurio"}[d]
}

func (d Dialect) basePath() string {
	if d == Apicurio {
		return "/apis/ccompat/v7"
	}
	return ""
}

func (d Dialect) lacks(path string) bool {
	return d != Confluent && (strings.HasPrefix(path, "/contexts/") || strings.HasPrefix(path, "/schemas/guids/")) ||
		d == Redpanda && path == "/schemas" ||
		d == Karapace && strings.HasPrefix(path, "/schemas/ids/") && strings.HasSuffix(path, "/subjects")
}

type object = map[string]json.RawMessage

func (r *Registry) read(w http.ResponseWriter, req *http.Request) {
	path := req.URL.EscapedPath()
	versionsOfID := strings.HasPrefix(path, "/schemas/ids/") && strings.HasSuffix(path, "/versions")
	req.URL.RawQuery = r.translate(req.URL.Query(), path, versionsOfID).Encode()
	switch {
	case r.dialect == Confluent:
		r.fake.Handler().ServeHTTP(w, req)
	case path == "/schemas":
		writeJSON(w, http.StatusOK, r.listSchemas(req))
	default:
		reply := r.ask(req)
		var body object
		switch {
		case r.dialect == Karapace && versionsOfID && reply.Code == http.StatusNotFound:
			writeJSON(w, http.StatusOK, []object{})
		case json.Unmarshal(reply.Body.Bytes(), &body) == nil:
			delete(body, "guid")
			writeJSON(w, reply.Code, body)
		default:
			writeJSON(w, reply.Code, json.RawMessage(reply.Body.Bytes()))
		}
	}
}

// translate drops the parameters that the vendor ignores, and applies the page limit.
func (r *Registry) translate(query url.Values, path string, versionsOfID bool) url.Values {
	if r.dialect == Redpanda && versionsOfID {
		query.Del("deleted")
	}
	if r.dialect == Karapace || r.dialect == Redpanda || r.dialect == Apicurio && versionsOfID {
		query.Del("offset")
		query.Del("limit")
		return query
	}
	limit, _ := strconv.Atoi(query.Get("limit"))
	if r.dialect == Apicurio && path == "/subjects" {
		limit = cmp.Or(max(limit, 0), 1000)
	}
	if r.pageLimit > 0 && (limit <= 0 || limit > r.pageLimit) {
		limit = r.pageLimit
	}
	query.Set("limit", strconv.Itoa(limit))
	return query
}

func (r *Registry) listSchemas(req *http.Request) []object {
	rows := []object{}
	for query := req.URL.Query(); ; query.Set("offset", strconv.Itoa(len(rows))) {
		req.URL.RawQuery = query.Encode()
		var page []object
		_ = json.Unmarshal(r.ask(req).Body.Bytes(), &page) // srfake's listing cannot fail
		for _, row := range page {
			delete(row, "guid")
			if r.dialect == Apicurio {
				delete(row, "subject")
				delete(row, "version")
				delete(row, "id")
			}
		}
		if rows = append(rows, page...); len(page) == 0 || r.dialect == Apicurio {
			return rows
		}
	}
}
