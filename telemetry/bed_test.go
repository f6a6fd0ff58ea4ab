package telemetry

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"weir/audit"
)

// TestMain keeps the tests from exporting to a collector that the environment names.
func TestMain(m *testing.M) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// countingLog stands for the audit log.
type countingLog struct {
	recorded, noted, added int
	failure                error
}

func (l *countingLog) Record(audit.Event) error { l.recorded++; return l.failure }
func (l *countingLog) Note(audit.Event)         { l.noted++ }
func (l *countingLog) Failing() error           { return l.failure }
func (l *countingLog) Add(audit.Traffic)        { l.added++ }

type noLog struct{ audit.Sink }

func (noLog) Add(audit.Traffic) {}
func (noLog) Note(audit.Event)  {}

type stderr struct {
	sync.Mutex
	bytes.Buffer
}

func (s *stderr) Write(line []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.Buffer.Write(line)
}

type bed struct {
	*Telemetry
	sink   audit.Sink
	log    countingLog
	stderr stderr
	close  func()
}

func setenv(t testing.TB, settings ...string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func start(t testing.TB, settings ...string) *bed {
	t.Helper()
	setenv(t, settings...)
	b := new(bed)
	var err error
	if b.Telemetry, err = Start(Options{Version: "v1.2.3", Logger: slog.New(slog.NewTextHandler(&b.stderr, nil))}); err != nil {
		t.Fatal(err)
	}
	b.sink, b.close = b.Wrap(&b.log), sync.OnceFunc(b.Close)
	t.Cleanup(b.close)
	return b
}

func (b *bed) scrape(t testing.TB) string {
	t.Helper()
	response := httptest.NewRecorder()
	b.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if response.Code != http.StatusOK {
		t.Fatalf("/metrics: %d: %s", response.Code, response.Body)
	}
	return response.Body.String()
}

func (b *bed) wantSeries(t *testing.T, lines ...string) {
	t.Helper()
	page := b.scrape(t)
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("/metrics lacks %s", line)
		}
	}
}

func clean(topic string) audit.Traffic {
	return audit.Traffic{Topic: topic, Direction: "produce", Outcome: audit.Clean, Records: 1, Bytes: 100}
}

func isReal(topic string) bool { return strings.HasPrefix(topic, "real") }
