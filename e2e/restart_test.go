//go:build interop

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"weir/e2e/drivers"
)

// steady is a producer that sends until it is stopped.
type steady struct {
	client client
	mode   string
	sends  atomic.Int64
	ended  atomic.Bool
}

const (
	inTransactions = "transactional"
	withAcks       = "plain"
	withoutAcks    = "acks=0"
)

// Each send has a bad record, which is tagged, so that the audit log names its client.
const steadySend = "x..........."

func TestPromise2AcknowledgedMeansStored_RollingRestartBehindHAProxy(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	running, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()

	var producers []*steady
	for _, c := range clients {
		for _, mode := range []string{inTransactions, withAcks, withoutAcks} {
			if mode != inTransactions || c.has(idempotence) {
				p := &steady{client: c, mode: mode}
				producers = append(producers, p)
				// They must all run at once, which t.Parallel does not promise.
				working.Go(func() { t.Run(mode+"/"+c.name, func(t *testing.T) { p.run(running, t, f.gateway) }) })
			}
		}
	}
	for _, r := range f.replicas {
		awaitProgress(t, producers)
		f.restart(t, r)
	}
	awaitProgress(t, producers)
}

func awaitProgress(t *testing.T, producers []*steady) {
	before := make([]int64, len(producers))
	for i, p := range producers {
		before[i] = p.sends.Load()
	}
	await(t, func(context.Context) error {
		for i, p := range producers {
			if p.sends.Load() == before[i] && !p.ended.Load() {
				return fmt.Errorf("the %s producer of %s is stuck", p.mode, p.client.name)
			}
		}
		return nil
	})
}

func (p *steady) run(running context.Context, t *testing.T, g *gateway) {
	defer p.ended.Store(true)
	partitions, ending, allowed := 3, drivers.NoTransaction, badStored
	// When one broker fails a send, kafkajs also repeats what is on its way to others, under new sequences.
	if p.client.has(commandLine) || p.client.has(racesItself) {
		partitions = 1
	}
	tr := newTrial(t, g, "tag", spread(partitions))
	settings := tr.settings()
	settings.Pipelined, settings.NoAcks = true, p.mode == withoutAcks
	if p.mode == inTransactions {
		settings.Idempotent, settings.TransactionalID, ending = true, settings.ClientID, drivers.Commit
		settings.Pipelined = !p.client.has(racesItself)
	} else {
		allowed |= disorder // without sequences, what goes on a new connection can overtake
	}
	producer := tr.open(p.client, settings)
	// The last few sends come after every restart.
	for left, failed := 3, 0; left > 0; p.sends.Add(1) {
		if records := tr.orders(partitions, steadySend); p.client.name != kafkajs.name || ending == drivers.NoTransaction {
			producer.deliver(records, ending)
		} else if outcome := producer.send(records, ending); !outcome.Committed {
			// kafkajs does not send a commit again that crossed the end of its connection.
			if failed++; failed > 1 {
				t.Fatalf("a second transaction failed: %+v", outcome)
			}
			t.Logf("a transaction failed: %s", outcome.EndError)
			producer = tr.open(p.client, settings)
		}
		if time.Sleep(200 * time.Millisecond); running.Err() != nil {
			left--
		}
	}
	producer.close()
	sent := len(tr.history)
	if p.mode == withoutAcks {
		tr.settleUnacknowledged(p.client)
	}
	t.Logf("%s, %s: %d records sent, %d stored", p.client.name, p.mode, sent, len(tr.reconcile(allowed)))
}

// With acks=0 these report a success that they cannot know, when a connection ends. kafka-python does so before
// it writes. sarama never reads, and HAProxy takes its writes until one of them has failed.
var losesUnacknowledged = []string{kafkaPython2.name, kafkaPython3.name, sarama.name}

// settleUnacknowledged waits for the last send, and strikes from the history what such a client may lose.
func (tr *trial) settleUnacknowledged(c client) {
	stored := map[string]bool{}
	missing := func(a attempt) bool { return !stored[a.Key] }
	await(tr.T, func(context.Context) error {
		for _, record := range tr.stored() {
			stored[string(record.Key)] = true
		}
		if slices.ContainsFunc(tr.history[len(tr.history)-len(steadySend):], missing) {
			return errors.New("the last send is not stored")
		}
		return nil
	})
	for i := range tr.history {
		tr.history[i].Offset = -1 // some clients make one up
	}
	const restarts, sendsLostInEach = 3, 3
	kept := slices.DeleteFunc(slices.Clone(tr.history), missing)
	if slices.Contains(losesUnacknowledged, c.name) && len(tr.history)-len(kept) <= restarts*sendsLostInEach*len(steadySend) {
		tr.history = kept
	}
}
