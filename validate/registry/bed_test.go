package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"go.uber.org/goleak"

	"weir/internal/registrytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const refresh = time.Minute

// bed is a cache and its registry, in fake time. A schema's program is its definition.
type bed struct {
	*testing.T
	*Cache[Definition]
	registry *registrytest.Registry
	options  Options
	compiles atomic.Int64
	logged   logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func inBed(t *testing.T, test func(*bed), options ...registrytest.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bed{T: t, registry: registrytest.New(append(options, registrytest.InMemory())...)}
		b.options = Options{URLs: []string{b.registry.URL()}, transport: b.registry, Logger: slog.New(slog.NewTextHandler(&b.logged, nil))}
		b.restart()
		defer func() { b.Close() }()
		test(b)
	})
}

func inEveryDialect(t *testing.T, test func(*bed, registrytest.Dialect)) {
	for _, d := range registrytest.Dialects {
		t.Run(d.String(), func(t *testing.T) {
			inBed(t, func(b *bed) { test(b, d) }, registrytest.WithDialect(d))
		})
	}
}

// restart opens a new cache with b.options.
func (b *bed) restart() {
	b.Helper()
	if b.Cache != nil {
		b.Close()
	}
	var err error
	b.Cache, err = Open(b.options, func(d Definition) (Definition, error) {
		b.compiles.Add(1)
		if strings.Contains(d.Text, "panics") {
			panic("index out of range")
		} else if strings.Contains(d.Text, "broken") {
			return Definition{}, errors.New("no such type")
		}
		return d, nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

func fixed(name string, references ...sr.SchemaReference) sr.Schema {
	return sr.Schema{Schema: fmt.Sprintf(`{"type":"fixed","name":%q,"size":1}`, name), References: references}
}

func byID(id int) Query           { return Query{Kind: ByID, ID: ID{Number: int32(id)}} }
func exists(subject string) Query { return Query{Kind: SubjectExists, Subject: subject} }
func latest(subject string) Query { return Query{Kind: Latest, Subject: subject} }
func topic(i int) string          { return fmt.Sprintf("topic%d-value", i) }

// add registers a schema named after its subject.
func (b *bed) add(subject string) Query { return byID(b.registry.Register(subject, fixed(subject))) }

// try resolves for a request that arrives a moment from now.
func (b *bed) try(q Query, asker *Asker, patience time.Duration) (*Answer[Definition], error) {
	time.Sleep(time.Microsecond)
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	return b.Resolve(ctx, q, time.Now(), asker)
}

func (b *bed) ask(q Query) *Answer[Definition] {
	b.Helper()
	a, err := b.try(q, NewAsker("10.0.0.1"), 30*time.Second)
	if err != nil {
		b.Fatalf("%+v: %v", q, err)
	}
	return a
}

func (b *bed) wantDoubt(q Query, saying string) {
	b.Helper()
	if a, err := b.try(q, NewAsker("10.0.0.1"), 20*time.Second); err == nil || !strings.Contains(err.Error(), saying) {
		b.Errorf("%+v: got %+v, %v; want an error with %q", q, a, err, saying)
	}
}

// keepUsing peeks at the queries every five seconds, and fails if one is not known.
func (b *bed) keepUsing(d time.Duration, queries ...Query) {
	b.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(min(5*time.Second, time.Until(end)))
		for _, q := range queries {
			if b.Peek(q) == nil {
				b.Fatalf("%+v is not known", q)
			}
		}
	}
}

func (b *bed) callsOf(work func()) int {
	before := b.registry.Calls()
	work()
	return b.registry.Calls() - before
}

// reply has the registry answer so wherever the path ends in suffix.
func (b *bed) reply(suffix string, status int, body string, header ...string) {
	b.registry.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasSuffix(req.URL.Path, suffix) {
			return false
		}
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	})
}

func (b *bed) delay(d time.Duration) {
	b.registry.Intercept(func(_ http.ResponseWriter, req *http.Request) bool {
		sleep(req.Context(), d)
		return false
	})
}

func live(a *Answer[Definition], subject string) bool {
	v, ok := a.VersionIn(subject)
	return ok && !v.Deleted
}
