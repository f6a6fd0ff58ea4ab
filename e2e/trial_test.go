//go:build interop

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/specimen"
)

// What is wrong with a damaged order.
const (
	damageCode = "bad_payload"
	damagePath = "$.status"
)

// trial is a topic of orders behind a gateway, and the history of what was sent to it.
type trial struct {
	*testing.T
	gateway  *gateway
	topic    string
	topicID  [16]byte
	schemaID int
	made     int
	history  history
}

var (
	lastName     atomic.Int64
	unfitForName = regexp.MustCompile(`^Test(Promise\d[A-Za-z]*_)?|[^A-Za-z0-9-]`)
)

// uniqueName is fit for a topic, a group, a client or a file.
func uniqueName(t *testing.T) string {
	return fmt.Sprint(lastName.Add(1), unfitForName.ReplaceAllString(t.Name(), "-"))
}

// spread places so many partitions on the three brokers in turn, with one replica each.
func spread(partitions int) [][]int32 {
	replicas := make([][]int32, partitions)
	for i := range replicas {
		replicas[i] = []int32{int32(i % 3)}
	}
	return replicas
}

// newTrial creates a topic whose prefix picks its action, and registers its subject.
func newTrial(t *testing.T, g *gateway, prefix string, replicas [][]int32) *trial {
	t.Helper()
	tr := &trial{T: t, gateway: g, topic: prefix + "." + uniqueName(t)}
	tr.schemaID = g.registry.Register(tr.topic+"-value", sr.Schema{Schema: specimen.AvroSchema})
	var err error
	tr.topicID, err = g.cluster.CreateTopic(bounded(t), tr.topic, replicas...)
	must(t, err)
	return tr
}

// orders makes a record for each letter of the pattern, on the partitions in turn:
// a valid order for '.', and a damaged one for 'x', whose key says so.
func (tr *trial) orders(partitions int, pattern string) []drivers.Record {
	records := make([]drivers.Record, len(pattern))
	for i, kind := range pattern {
		tr.made++
		order := specimen.NewOrder(uint64(tr.made), 1)
		key, payload := fmt.Sprint("good-", tr.made), order.Avro()
		if kind == 'x' {
			key, payload = fmt.Sprint(badKeyPrefix, tr.made), damaged(order)
		}
		records[i] = drivers.Record{Partition: int32(i % partitions), Key: key, Value: specimen.Framed(tr.schemaID, payload)}
	}
	return records
}

// damaged encodes an order with a status that its enum lacks.
func damaged(order specimen.Order) []byte {
	order.Status = specimen.Statuses[0]
	payload := order.Avro()
	order.Status = specimen.Statuses[1]
	for i, other := range order.Avro() {
		if payload[i] != other {
			payload[i] = 2 * 40 // zig-zag
		}
	}
	return payload
}

// settings point a new client at weir. When the test ends, they check that the client stayed with it.
func (tr *trial) settings() drivers.Settings {
	name := uniqueName(tr.T)
	tr.Cleanup(func() { checkRoute(tr.T, tr.gateway.cluster, name) })
	return drivers.Settings{Bootstrap: tr.gateway.bootstrap, ClientID: name, Group: name, GroupType: drivers.Classic}
}

// producer writes what it is told into its trial's history.
type producer struct {
	trial  *trial
	client drivers.Producer
	closed bool
}

func (tr *trial) open(c client, settings drivers.Settings) *producer {
	tr.Helper()
	opened, err := c.driver(tr.T).Open(bounded(tr.T), settings)
	must(tr.T, err)
	p := &producer{trial: tr, client: opened}
	tr.Cleanup(p.close)
	return p
}

func (p *producer) close() {
	if !p.closed {
		p.closed = true
		if err := p.client.Close(bounded(p.trial.T)); err != nil {
			p.trial.Errorf("closing the producer: %v", err)
		}
	}
}

func (p *producer) send(records []drivers.Record, ending drivers.Ending) drivers.Outcome {
	p.trial.Helper()
	outcome, err := p.client.Send(bounded(p.trial.T), p.trial.topic, records, ending)
	must(p.trial.T, err)
	for i, record := range records {
		p.trial.history = append(p.trial.history, attempt{
			Record: record, Result: outcome.Results[i], aborted: ending != drivers.NoTransaction && !outcome.Committed,
		})
	}
	return outcome
}

// deliver is send, for records that must all succeed.
func (p *producer) deliver(records []drivers.Record, ending drivers.Ending) {
	p.trial.Helper()
	outcome := p.send(records, ending)
	for i, result := range outcome.Results {
		if result.Error != "" {
			p.trial.Fatalf("%s failed: %s", records[i].Key, result.Error)
		}
	}
	if outcome.EndError != "" || outcome.Committed != (ending == drivers.Commit) {
		p.trial.Fatalf("the transaction did not %s: %s", ending, outcome.EndError)
	}
}

// stored reads the topic's committed records from the brokers themselves.
func (tr *trial) stored() []*kgo.Record {
	tr.Helper()
	records, err := tr.gateway.cluster.Read(bounded(tr.T), tr.topic, true)
	must(tr.T, err)
	return records
}

// awaitStored is for writes whose end the client does not wait for.
func (tr *trial) awaitStored(count int) {
	tr.Helper()
	await(tr.T, func(context.Context) error {
		if held := len(tr.stored()); held < count {
			return fmt.Errorf("%s holds %d records of %d", tr.topic, held, count)
		}
		return nil
	})
}

// reconcile holds the history against the log, and returns the log.
func (tr *trial) reconcile(allowed leeway) []*kgo.Record {
	tr.Helper()
	log := tr.stored()
	for _, fault := range tr.history.faults(log, allowed) {
		tr.Error(fault)
	}
	return log
}

// consume reads the topic through weir, in a group, and checks that it gets what the log holds.
func (tr *trial) consume(c client, settings drivers.Settings) []drivers.Record {
	tr.Helper()
	log := tr.stored()
	got, err := c.driver(tr.T).Consume(bounded(tr.T), settings, tr.topic, len(log))
	must(tr.T, err)
	slices.SortStableFunc(got, func(a, b drivers.Record) int { return int(a.Partition - b.Partition) })
	if !slices.EqualFunc(got, log, func(got drivers.Record, held *kgo.Record) bool {
		return got.Partition == held.Partition && got.Key == string(held.Key) && bytes.Equal(got.Value, held.Value)
	}) {
		tr.Errorf("the %d records consumed differ from the %d in the log", len(got), len(log))
	}
	return got
}
