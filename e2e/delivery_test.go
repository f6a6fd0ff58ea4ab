//go:build interop

package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// leeway is what the client itself costs, when it pipelines.
func (c client) leeway(idempotent bool) (allowed leeway) {
	if idempotent && c.has(failsBroadlyIdempotent) || !idempotent && c.has(failsBroadlyPlain) {
		allowed |= failedStored
	}
	if c.has(racesItself) {
		allowed |= disorder
	}
	return allowed
}

func TestPromise2AcknowledgedMeansStored_PipelinedOverManyPartitions(t *testing.T) {
	forIdempotence(t, func(t *testing.T, c client, idempotent bool) {
		const partitions = 6
		// Neighbours share a broker, so that even a send of three records names two partitions in one request.
		tr := newTrial(t, mainGateway(t), "reject", [][]int32{{0}, {0}, {1}, {1}, {2}, {2}})
		settings := tr.settings()
		settings.Idempotent, settings.Pipelined = idempotent, true
		pipelines := idempotent && c.has(pipelinesIdempotent) || !idempotent && c.has(pipelinesPlain)
		watch := tr.gateway.cluster.Traffic.Watch(settings.ClientID)
		if pipelines {
			watch.SlowUntilPipelined()
		}
		p := tr.open(c, settings)

		valid := strings.Repeat(".", 20*partitions)
		p.deliver(tr.orders(partitions, valid), drivers.NoTransaction)
		// With one record for each partition, no client can fill a request from one alone.
		p.deliver(tr.orders(partitions, valid[:partitions]), drivers.NoTransaction)
		// Bad records first, amid and last on a partition, while each broker's other partition has none.
		mixed := []byte(valid)
		for _, at := range []int{0, 9*partitions + 2, 14*partitions + 2, 19*partitions + 5} {
			mixed[at] = 'x'
		}
		p.send(tr.orders(partitions, string(mixed)), drivers.NoTransaction)
		if idempotent && c.has(diesOfRefusal) {
			p.send(tr.orders(partitions, valid), drivers.NoTransaction)
		} else {
			p.deliver(tr.orders(partitions, valid), drivers.NoTransaction)
		}
		tr.reconcile(c.leeway(idempotent))

		requests := watch.Exchanges(kmsg.Produce)
		if pipelines && !slices.ContainsFunc(requests, isPipelined) {
			t.Error("the broker never had two requests at once")
		}
		if c.has(manyPartitions) && !slices.ContainsFunc(requests, hasManyPartitions) {
			t.Error("no request held several partitions")
		}
	})
}

func isPipelined(e kafkabed.Exchange) bool       { return e.Ahead > 0 }
func hasManyPartitions(e kafkabed.Exchange) bool { return len(e.Produce.Topics[0].Partitions) > 1 }

func TestPromise2AcknowledgedMeansStored_InTransactions(t *testing.T) {
	forClients(t, idempotence, func(t *testing.T, c client) {
		partitions := 6
		if c.has(commandLine) {
			partitions = 1
		}
		tr := newTrial(t, mainGateway(t), "reject", spread(partitions))
		settings := tr.settings()
		settings.Idempotent, settings.TransactionalID = true, settings.ClientID
		p := tr.open(c, settings)

		valid := strings.Repeat(".", 12)
		p.deliver(tr.orders(partitions, valid), drivers.Commit)
		refused := p.send(tr.orders(partitions, "...x........"), drivers.Commit)
		if refused.Committed || refused.Results[3].Error == "" {
			t.Fatalf("a transaction with a bad record gave %+v", refused)
		}
		if c.has(diesOfRefusal) {
			p.close()
			p = tr.open(c, settings)
		} else if refused.EndError != "" {
			t.Fatalf("the transaction could not be aborted: %s", refused.EndError)
		}
		if c.has(abortsTwice) {
			p.send(tr.orders(partitions, valid), drivers.Abort)
		}
		if !c.has(commandLine) {
			p.deliver(tr.orders(partitions, valid), drivers.Abort)
		}
		p.deliver(tr.orders(partitions, valid), drivers.Commit)

		tr.reconcile(exactly)
		tr.consume(c, tr.settings())
		uncommitted, err := tr.gateway.cluster.Read(bounded(t), tr.topic, false)
		must(t, err)
		for _, record := range uncommitted {
			if isBad(string(record.Key)) {
				t.Errorf("%s is in the log, for a consumer that reads uncommitted records", record.Key)
			}
		}
	})
}

func TestPromise2AcknowledgedMeansStored_AcrossLeaderChanges(t *testing.T) {
	forIdempotence(t, func(t *testing.T, c client, idempotent bool) {
		tr := newTrial(t, mainGateway(t), "reject", [][]int32{{0, 1, 2}})
		settings := tr.settings()
		// A client that races itself breaks its own sequence when some sends go to each leader.
		settings.Idempotent, settings.Pipelined = idempotent, !idempotent || !c.has(racesItself)
		p := tr.open(c, settings)
		valid := strings.Repeat(".", 12)
		p.deliver(tr.orders(1, valid), drivers.NoTransaction)

		// The first move happens while the client is idle, so its next request surely goes to a former leader.
		must(t, tr.gateway.cluster.MoveLeader(bounded(t), tr.topic, 0, []int32{1, 2, 0}))
		p.deliver(tr.orders(1, valid), drivers.NoTransaction)

		// The second happens under traffic, with bad records in it.
		traffic := []string{"....x......."}
		switch {
		case idempotent && c.has(diesOfRefusal):
			traffic = []string{valid}
		case c.has(commandLine):
			// Its reports name no record, and a batch that is retried reports after one that is refused.
			traffic = []string{valid, ".x."}
		}
		ctx, moved := bounded(t), make(chan error, 1)
		go func() { moved <- tr.gateway.cluster.MoveLeader(ctx, tr.topic, 0, []int32{2, 0, 1}) }()
		await(t, func(context.Context) error {
			for _, pattern := range traffic {
				p.send(tr.orders(1, pattern), drivers.NoTransaction)
			}
			if len(moved) == 0 {
				return errors.New("the leader has not moved")
			}
			return nil
		})
		must(t, <-moved)
		p.deliver(tr.orders(1, valid), drivers.NoTransaction)

		if idempotent {
			tr.reconcile(c.leeway(idempotent))
		} else {
			tr.reconcile(c.leeway(idempotent) | repeats)
		}
	})
}
