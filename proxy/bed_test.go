package proxy

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"go.uber.org/goleak"

	"weir/audit"
	"weir/config"
	"weir/internal/registrytest"
	"weir/internal/specimen"
	"weir/policy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// deadline only ends a test that has already failed.
const deadline = 30 * time.Second

// bed is weir in front of an embedded cluster. The topics orders and refunds have a subject, and notes has none.
type bed struct {
	t        *testing.T
	cluster  *kfake.Cluster
	registry *registrytest.Registry
	server   *Server
	events   *events
	log      *lockedBuffer
	schemaID int
}

func newBed(t *testing.T, yaml string, options ...kfake.Opt) *bed {
	t.Helper()
	t.Parallel()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.SeedTopics(2, "orders", "refunds", "notes")}, options...)...)
	must(t, err)
	t.Cleanup(cluster.Close)
	b := &bed{t: t, cluster: cluster, registry: registrytest.New()}
	t.Cleanup(b.registry.Close)
	b.schemaID = b.registry.Register("orders-value", sr.Schema{Schema: specimen.AvroSchema})
	b.registry.Register("refunds-value", sr.Schema{Schema: specimen.AvroSchema})
	return b.replica(yaml)
}

// replica starts another weir on the same cluster and registry.
func (b bed) replica(yaml string) *bed {
	b.t.Helper()
	b.start(yaml)
	eventually(b.t, "weir is ready", func() bool { return b.server.Ready() == nil })
	return &b
}

func (b *bed) settings(yaml string) *config.Config {
	b.t.Helper()
	overrides := config.Overrides{Registry: b.registry.URL()}
	if !strings.Contains(yaml, "bootstrap:") {
		overrides.Upstream = b.cluster.ListenAddrs()[0]
	}
	if !strings.Contains(yaml, "address:") {
		overrides.Listen = "127.0.0.1:0"
	}
	settings, err := config.Parse("weir.yaml", strings.ReplaceAll(yaml, "\t", ""), overrides)
	must(b.t, err)
	return settings
}

func (b *bed) start(yaml string) {
	b.t.Helper()
	settings := b.settings(yaml)
	b.events, b.log = new(events), new(lockedBuffer)
	logger := slog.New(slog.NewTextHandler(b.log, nil))
	schemas, err := policy.OpenRegistry(&settings.Registry, logger)
	must(b.t, err)
	b.t.Cleanup(schemas.Close)
	contracts, err := policy.New(settings, schemas, nil)
	must(b.t, err)
	b.server, err = Start(Options{Settings: settings, Policy: contracts, Events: b.events, Logger: logger})
	must(b.t, err)
	t, server, log := b.t, b.server, b.log
	t.Cleanup(func() {
		server.Close()
		if strings.Contains(log.String(), "panic") {
			t.Error("weir panicked")
		}
		if held := server.budget.Used(); held != 0 {
			t.Errorf("%d bytes of the budget were never given back", held)
		}
		if t.Failed() {
			t.Log("weir's log:\n" + log.String())
		}
	})
}

func (b *bed) address() string { return b.server.Addresses()[0] }

func (b *bed) context() context.Context {
	ctx, cancel := context.WithTimeout(b.t.Context(), deadline)
	b.t.Cleanup(cancel)
	return ctx
}

// client is franz-go through weir. It fails the test if it is sent to a broker.
func (b *bed) client(options ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if slices.Contains(b.cluster.ListenAddrs(), address) {
			b.t.Errorf("a client went around weir, to %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return b.clientOf(b.address(), append([]kgo.Opt{kgo.Dialer(dial)}, options...)...)
}

func (b *bed) direct(options ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	return b.clientOf(b.cluster.ListenAddrs()[0], options...)
}

func (b *bed) clientOf(address string, options ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, options...)...)
	must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *bed) poll(client *kgo.Client, count int) (got []*kgo.Record) {
	b.t.Helper()
	for ctx := b.context(); len(got) < count; {
		fetches := client.PollFetches(ctx)
		must(b.t, fetches.Err())
		got = append(got, fetches.Records()...)
	}
	return got
}

// stored reads a partition from the broker itself.
func (b *bed) stored(topic string, partition int32) []*kgo.Record {
	b.t.Helper()
	from := map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().AtStart()}}
	return b.poll(b.direct(kgo.ConsumePartitions(from), kgo.KeepControlRecords()), b.count(topic, partition))
}

func (b *bed) count(topic string, partition int32) int {
	return int(b.cluster.PartitionInfo(topic, partition).HighWatermark)
}

func (b *bed) wantStored(topic string, partition int32, want ...[]byte) {
	b.t.Helper()
	wantValues(b.t, b.stored(topic, partition), want...)
}

func wantValues(t *testing.T, got []*kgo.Record, want ...[]byte) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i, record := range got {
		if !bytes.Equal(record.Value, want[i]) {
			t.Errorf("record %d is %.60q, want %.60q", i, record.Value, want[i])
		}
	}
}

func (b *bed) good(seed int) []byte {
	return specimen.Framed(b.schemaID, order(seed).Avro())
}

// order has no map, whose entries would be encoded in any order.
func order(seed int) specimen.Order {
	order := specimen.NewOrder(uint64(seed), 2)
	order.Attributes = nil
	return order
}

// bad is an order whose $.lines[1].title is not UTF-8.
func (b *bed) bad(seed int) []byte {
	order := order(seed)
	order.Lines[1].Title = "\xff" + secret
	return specimen.Framed(b.schemaID, order.Avro())
}

const secret = "hunter2-4111111111111111"

// newVersion registers a schema that weir has not seen, and returns a valid record of it.
func (b *bed) newVersion(subject, name string) []byte {
	id := b.registry.Register(subject, sr.Schema{Schema: fmt.Sprintf(`{"type":"record","name":%q,"fields":[{"name":"n","type":"int"}]}`, name)})
	return specimen.Framed(id, []byte{2})
}

// events is an audit.Sink that can be made to fail.
type events struct {
	mu      sync.Mutex
	all     []audit.Event
	traffic []audit.Traffic
	fail    error
}

func (e *events) Record(event audit.Event) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fail == nil {
		e.all = append(e.all, event)
	}
	return e.fail
}

func (e *events) Note(event audit.Event) { _ = e.Record(event) }

func (e *events) Failing() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.fail
}

func (e *events) Add(traffic audit.Traffic) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.traffic = append(e.traffic, traffic)
}

func (e *events) failWith(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.fail = err
}

func (e *events) of(kind audit.Kind) []audit.Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.all), func(event audit.Event) bool { return event.Kind != kind })
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

func (b *bed) wantLogged(text string) {
	b.t.Helper()
	eventually(b.t, "the log says "+text, func() bool { return strings.Contains(b.log.String(), text) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > deadline {
			t.Fatal("never so: " + what)
		}
	}
}
