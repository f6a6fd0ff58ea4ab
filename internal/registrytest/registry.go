// Package registrytest is an in-process Schema Registry for tests, benchmarks and the demo.
// It is franz-go's srfake, with outages, call counts and the dialects of other vendors.
package registrytest

import (
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// Registry is safe for concurrent use. Its methods panic on a mistake of their caller's,
// such as deleting a version that does not exist.
type Registry struct {
	dialect       Dialect
	authorization string
	pageLimit     int
	tls           *tls.Config
	inMemory      bool

	fake        *srfake.Registry
	server      *httptest.Server
	down        atomic.Bool
	calls       atomic.Int64
	interceptor atomic.Pointer[srfake.Interceptor]
	ruleSets    ruleSets
}

// Option changes how a registry behaves.
type Option func(*Registry)

// WithDialect makes the registry answer reads as that vendor's does. The default is Confluent.
func WithDialect(d Dialect) Option { return func(r *Registry) { r.dialect = d } }

// WithAuthorization answers 401 to a request whose Authorization header is any other.
func WithAuthorization(header string) Option { return func(r *Registry) { r.authorization = header } }

// WithPageLimit caps the pages of listings, in the dialects that have pages.
func WithPageLimit(items int) Option { return func(r *Registry) { r.pageLimit = items } }

// WithTLS serves HTTPS.
func WithTLS(config *tls.Config) Option { return func(r *Registry) { r.tls = config } }

// InMemory opens no port. Clients use the registry as their http.RoundTripper, as testing/synctest needs.
func InMemory() Option { return func(r *Registry) { r.inMemory = true } }

// New starts a registry on a loopback port.
func New(options ...Option) *Registry {
	r := &Registry{fake: srfake.NewRegistry()}
	for _, option := range options {
		option(r)
	}
	if r.inMemory {
		return r
	}
	r.server = httptest.NewUnstartedServer(r)
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if r.server.TLS = r.tls; r.tls != nil {
		r.server.StartTLS()
	} else {
		r.server.Start()
	}
	return r
}

// URL is what a client is configured with.
func (r *Registry) URL() string {
	if r.inMemory {
		return "http://registry.invalid" + r.dialect.basePath()
	}
	return r.server.URL + r.dialect.basePath()
}

// Close stops the server.
func (r *Registry) Close() {
	if r.server != nil {
		r.server.Close()
	}
}

// Down makes every call fail with a 503, until Up.
func (r *Registry) Down() { r.down.Store(true) }

// Up ends an outage.
func (r *Registry) Up() { r.down.Store(false) }

// Calls counts the HTTP requests so far, failed ones included.
func (r *Registry) Calls() int { return int(r.calls.Load()) }

// Intercept shows each request to a function first, which reports whether it has answered it.
// It replaces the function before; nil removes that.
func (r *Registry) Intercept(i srfake.Interceptor) { r.interceptor.Store(&i) }

// Register adds a version to a subject, which may name a context as in ":.eu:orders-value",
// and returns the schema's ID.
func (r *Registry) Register(subject string, s sr.Schema) int {
	id, _, err := r.fake.RegisterSchema(subject, s)
	if err != nil {
		panic(fmt.Sprintf("registrytest: registering under %q: %v", subject, err))
	}
	return id
}

// GUID returns that of a live version's schema.
func (r *Registry) GUID(subject string, version int) [16]byte {
	s, _ := r.fake.GetSchema(subject, version)
	guid, err := hex.DecodeString(strings.ReplaceAll(s.GUID, "-", ""))
	if err != nil || len(guid) != 16 {
		panic(fmt.Sprintf("registrytest: %q has no version %d", subject, version))
	}
	return [16]byte(guid)
}

// DeleteVersion soft-deletes one version.
func (r *Registry) DeleteVersion(subject string, version int) {
	r.delete(subject, "/versions/"+strconv.Itoa(version))
}

// DeleteSubject soft-deletes every version of a subject.
func (r *Registry) DeleteSubject(subject string) { r.delete(subject, "") }

// PurgeSubject deletes a subject for good, whether or not it was soft-deleted.
func (r *Registry) PurgeSubject(subject string) {
	if r.fake.SubjectExists(subject) {
		r.DeleteSubject(subject)
	}
	r.delete(subject, "?permanent=true")
}

// Wipe forgets everything, so that IDs start again at 1.
func (r *Registry) Wipe() { r.fake.Reset() }

func (r *Registry) delete(subject, rest string) {
	target := "/subjects/" + url.PathEscape(subject) + rest
	if reply := r.ask(httptest.NewRequest(http.MethodDelete, target, nil)); reply.Code != http.StatusOK {
		panic(fmt.Sprintf("registrytest: DELETE %s: %s", target, reply.Body))
	}
}
