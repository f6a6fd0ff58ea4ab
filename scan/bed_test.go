package scan

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/config"
	"weir/internal/registrytest"
	"weir/internal/specimen"
	"weir/policy"
	"weir/validate/keys"
)

const (
	orders      = "orders"
	orderSchema = `{"type": "record", "name": "Order", "fields": [{"name": "lines", "type": {"type": "array", "items": "boolean"}}]}`
)

// bed is a cluster with one topic of three partitions, and a registry with its subject.
type bed struct {
	testing.TB
	cluster  *kfake.Cluster
	registry *registrytest.Registry
	client   *kgo.Client
	admin    *kadm.Client
	id       int
	// contracts is the file's topics key, if it has one.
	contracts string
}

func newBed(t testing.TB) *bed {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(3, orders))
	must(t, err)
	t.Cleanup(cluster.Close)
	b := &bed{TB: t, cluster: cluster, registry: registrytest.New()}
	t.Cleanup(b.registry.Close)
	b.id = b.registry.Register(orders+"-value", sr.Schema{Schema: orderSchema})
	b.client = b.newClient()
	b.admin = kadm.NewClient(b.client)
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bed) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.DisableClientMetrics(),
		kgo.DefaultProduceTopic(orders), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))...)
	must(b, err)
	b.Cleanup(client.Close)
	return client
}

// records makes one for each letter: '.' is valid, 'x' and 'y' have a bad first and second line, and '?' has no schema ID.
func (b *bed) records(partition int32, pattern string) (made []*kgo.Record) {
	values := map[rune][]byte{
		'.': specimen.Framed(b.id, []byte{2, 1, 0}), 'x': specimen.Framed(b.id, []byte{2, 9, 0}),
		'y': specimen.Framed(b.id, []byte{4, 1, 9, 0}), '?': []byte("SECRET"),
	}
	for _, kind := range pattern {
		made = append(made, &kgo.Record{Partition: partition, Value: values[kind]})
	}
	return made
}

func (b *bed) send(client *kgo.Client, records []*kgo.Record) {
	b.Helper()
	must(b, client.ProduceSync(b.Context(), records...).FirstErr())
}

func (b *bed) write(partition int32, pattern string) { b.send(b.client, b.records(partition, pattern)) }

func (b *bed) plan(options Options) (*Plan, error) {
	settings, err := config.Parse("weir.yaml", b.contracts+"\nupstream: {bootstrap: "+b.cluster.ListenAddrs()[0]+"}\nregistry: {url: "+b.registry.URL()+"}", config.Overrides{})
	must(b, err)
	logger := slog.New(slog.DiscardHandler)
	schemas, err := policy.OpenRegistry(&settings.Registry, logger)
	must(b, err)
	b.Cleanup(schemas.Close)
	ring := keys.NewRing(logger)
	b.Cleanup(ring.Close)
	options.Policy, err = policy.New(settings, schemas, ring)
	must(b, err)
	options.Client, options.Limits = b.client, settings.Limits
	if options.Topics == nil {
		options.Topics = []config.Glob{orders}
	}
	if options.Patience == 0 {
		options.Patience = time.Minute
	}
	return NewPlan(b.Context(), options)
}

func (b *bed) mustPlan(options Options) *Plan {
	b.Helper()
	plan, err := b.plan(options)
	must(b, err)
	return plan
}

func (b *bed) run(ctx context.Context, plan *Plan) *Report {
	b.Helper()
	var progress atomic.Int64
	report := plan.Run(ctx, func(offsets int64) { progress.Add(offsets) })
	if progress.Load() != plan.Offsets() {
		b.Errorf("progress ended at %d of %d", progress.Load(), plan.Offsets())
	}
	return report
}

func (b *bed) scan(options Options) *Topic {
	b.Helper()
	return b.run(b.Context(), b.mustPlan(options)).Topics[0]
}

func (b *bed) want(got *Topic, judged, refused int) {
	b.Helper()
	if got.Judged != int64(judged) || got.Refused != int64(refused) || !got.Complete {
		b.Errorf("%d of %d refused, with the problems %q; want %d of %d", got.Refused, got.Judged, got.Problems, refused, judged)
	}
}
