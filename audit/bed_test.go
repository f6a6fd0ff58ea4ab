package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"weir/config"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bed is a folder with a log's settings.
type bed struct {
	config.AuditLog
	t    testing.TB
	path string
	keys []ed25519.PublicKey
}

func newBed(t testing.TB) *bed {
	b := &bed{t: t, path: filepath.Join(t.TempDir(), "logs", "audit.jsonl")}
	b.Path, b.Rotate = config.Destination(b.path), config.Rotation{Size: 100 << 20, Age: config.Duration(24 * time.Hour)}
	return b
}

// signed gives the bed a new key, and trusts it beside the earlier ones.
func (b *bed) signed() *bed {
	private, _, err := NewKey()
	must(b.t, err)
	b.KeyFile = config.Path(filepath.Join(b.t.TempDir(), "audit.pem"))
	must(b.t, os.WriteFile(string(b.KeyFile), private, 0o600))
	key, err := SigningKey(&b.AuditLog)
	must(b.t, err)
	b.keys = append(b.keys, key.Public().(ed25519.PublicKey))
	return b
}

func (b *bed) open(options Options) *Log {
	b.t.Helper()
	options.Settings, options.Logger = &b.AuditLog, quiet
	log, err := Open(options)
	must(b.t, err)
	return log
}

// run is one process's life, with so many distinct violations.
func (b *bed) run(violations int) {
	b.t.Helper()
	log := b.open(Options{})
	recordEach(b.t, log, violations)
	must(b.t, log.Close())
}

func recordEach(t testing.TB, log *Log, violations int) {
	t.Helper()
	for i := range violations {
		must(t, log.Record(violation(fmt.Sprint("user-", i))))
	}
}

func violation(principal string) Event {
	return Event{
		Kind: Violation, Client: Client{principal, "10.0.0.7:40000", "shop"}, Topic: "orders", Partition: Is(int32(0)),
		Direction: "produce", Action: "reject", Contract: "*", Code: "bad_payload", Path: "$.qty", SchemaID: "12", Count: 1,
	}
}

func (b *bed) lines() [][]byte {
	text, err := os.ReadFile(b.path)
	must(b.t, err)
	return slices.Collect(bytes.Lines(text))
}

func (b *bed) save(lines ...[]byte) { must(b.t, os.WriteFile(b.path, bytes.Join(lines, nil), 0o600)) }

func (b *bed) rotated() []string {
	names, err := rotatedFiles(b.path)
	must(b.t, err)
	return names
}

func (b *bed) verify() *Proof { return verify(b.t, Checks{Keys: b.keys}, b.path) }

func verify(t testing.TB, checks Checks, paths ...string) *Proof {
	t.Helper()
	sources, err := Find(paths)
	must(t, err)
	proof, err := Verify(sources, checks)
	must(t, err)
	return proof
}

func problems(findings []*Finding) (all []Problem) {
	for _, finding := range findings {
		all = append(all, finding.Problem)
	}
	return all
}

// wantFindings with no problems wants a whole log.
func wantFindings(t testing.TB, proof *Proof, want ...Problem) {
	t.Helper()
	if !slices.Equal(problems(proof.Findings), want) || proof.Whole != (len(want) == 0) {
		t.Fatalf("findings are %v, want %v", proof.Findings, want)
	}
}

func wantNotes(t testing.TB, proof *Proof, want ...Problem) {
	t.Helper()
	if !slices.Equal(problems(proof.Notes), want) {
		t.Fatalf("notes are %v, want %v", proof.Notes, want)
	}
}

// decode reads one kind of line with encoding/json.
func decode(t testing.TB, lines [][]byte, kind Kind) (entries []entry) {
	t.Helper()
	for _, line := range lines {
		var e entry
		if must(t, json.Unmarshal(line, &e)); e.Kind == kind {
			entries = append(entries, e)
		}
	}
	return entries
}

func sum(entries []entry) (total int) {
	for _, e := range entries {
		total += e.Count
	}
	return total
}

// outlet is a standard output that can fail or block.
type outlet struct {
	mu      sync.Mutex
	text    []byte
	failure error
	room    int // bytes that it still takes while failing
	blocked chan struct{}
}

func (o *outlet) Write(line []byte) (int, error) {
	o.mu.Lock()
	blocked := o.blocked
	o.mu.Unlock()
	if blocked != nil {
		<-blocked
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := o.room; o.failure != nil && n < len(line) {
		o.text, o.room = append(o.text, line[:n]...), 0
		return n, o.failure
	}
	o.text, o.room = append(o.text, line...), o.room-len(line)
	return len(line), nil
}

func (o *outlet) fail(failure error, room int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failure, o.room = failure, room
}

func (o *outlet) block() (release func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.blocked = make(chan struct{})
	return func() { close(o.blocked) }
}

func (o *outlet) lines() [][]byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(bytes.Lines(bytes.Clone(o.text)))
}

func (b *bed) stream() (*Log, *outlet) {
	b.Path = ""
	out := new(outlet)
	must(b.t, os.MkdirAll(filepath.Dir(b.path), 0o700))
	return b.open(Options{Out: out}), out
}
