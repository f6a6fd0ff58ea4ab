// Package registrytest is an in-process Schema Registry for tests, benchmarks and the demo.
// It is franz-go's srfake, with outages, call counts and the dialects of other vendors.
package registrytest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// Registry is safe for concurrent use. Its methods panic on a mistake of their caller's,
// such as deleting a version that does not exist.
type Registry struct {
	fake   *srfake.Registry
	server *httptest.Server
	down   atomic.Bool
	calls  atomic.Int64
}

// New starts a registry on a loopback port.
func New() *Registry {
	r := &Registry{fake: srfake.NewRegistry()}
	r.server = httptest.NewServer(r)
	return r
}

// URL is what a client is configured with.
func (r *Registry) URL() string { return r.server.URL }

// Close stops the server.
func (r *Registry) Close() { r.server.Close() }

// Down makes every call fail with a 503, until Up.
func (r *Registry) Down() { r.down.Store(true) }

// Up ends an outage.
func (r *Registry) Up() { r.down.Store(false) }

// Calls counts the HTTP requests so far, failed ones included.
func (r *Registry) Calls() int { return int(r.calls.Load()) }

// Register adds a version to a subject, which may name a context as in ":.eu:orders-value",
// and returns the schema's ID.
func (r *Registry) Register(subject string, s sr.Schema) int {
	id, _, err := r.fake.RegisterSchema(subject, s)
	if err != nil {
		panic(fmt.Sprintf("registrytest: registering under %q: %v", subject, err))
	}
	return id
}

// DeleteVersion soft-deletes one version.
func (r *Registry) DeleteVersion(subject string, version int) {
	r.must(http.MethodDelete, "/subjects/"+url.PathEscape(subject)+"/versions/"+strconv.Itoa(version))
}

// DeleteSubject soft-deletes every version of a subject.
func (r *Registry) DeleteSubject(subject string) {
	r.must(http.MethodDelete, "/subjects/"+url.PathEscape(subject))
}

func (r *Registry) must(method, target string) {
	reply := httptest.NewRecorder()
	r.fake.Handler().ServeHTTP(reply, httptest.NewRequest(method, target, nil))
	if reply.Code != http.StatusOK {
		panic(fmt.Sprintf("registrytest: %s %s: %s", method, target, reply.Body))
	}
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.calls.Add(1)
	if r.down.Load() {
		http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
		return
	}
	r.fake.Handler().ServeHTTP(w, req)
}
