package proxy

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/deadletter"
	"weir/policy"
)

const untraced = "topics: [{match: table, on_violation: quarantine, value: {schema: none}, headers: {required: [trace]}}]"

// replay sends back the letters of table, under another contract.
func (b *bed) replay(contract string) (*deadletter.Outcome, error) {
	b.t.Helper()
	p, err := policy.New(b.settings("topics: [{match: table, value: {schema: none}, "+contract+"}]"), nil, nil)
	must(b.t, err)
	box := deadletter.Box{Cluster: b.server.cluster, Source: "table", DeadLetter: "table.dlq"}
	return box.Replay(b.context(), p, false)
}

func (b *bed) wantReplayed(contract string, want int) *deadletter.Outcome {
	b.t.Helper()
	outcome, err := b.replay(contract)
	if must(b.t, err); outcome.Sent != want {
		b.t.Fatalf("got %+v, want %d sent", outcome, want)
	}
	return outcome
}

func (b *bed) quarantineInTable(values ...[]byte) {
	b.t.Helper()
	b.wire().produce(produceOf(9, to("table", 0, plain(values...))), nil)
}

func TestAnotherReplaysOpenTransactionDoesNotHideWhatWasReplayed(t *testing.T) {
	b := newBed(t, untraced)
	b.createTopic("table")
	b.createTopic("table.dlq.ledger")
	b.quarantineInTable([]byte("one"))
	other := b.direct(kgo.TransactionalID("weir-replay-other"))
	must(t, other.BeginTransaction())
	must(t, other.ProduceSync(b.context(), &kgo.Record{Topic: "table.dlq.ledger", Value: []byte(`{"v":1}`)}).FirstErr())
	if outcome, err := b.replay(""); err == nil || !strings.Contains(err.Error(), "another replay") || outcome.Sent > 0 {
		t.Fatalf("its entry would be hidden from the next replay: got %+v, %v", outcome, err)
	}
	must(t, other.EndTransaction(b.context(), kgo.TryAbort))
	b.wantReplayed("", 1)
	b.wantReplayed("", 0)
}

func TestARecordThatTheBrokerRefusesRepeatsNoOtherInAReplay(t *testing.T) {
	b := newBed(t, untraced)
	b.createTopic("table", "max.message.bytes", "10000")
	noise := make([]byte, 20_000)
	rand.Read(noise)
	b.quarantineInTable([]byte("one"), []byte("two"), []byte("three"), noise, []byte("four"))
	if outcome := b.wantReplayed("", 4); outcome.TurnedAway["MESSAGE_TOO_LARGE"] != 1 {
		t.Errorf("got %+v", outcome)
	}
	var uncommitted [][]byte
	for _, record := range b.stored("table", 0) {
		if !record.Attrs.IsControl() {
			uncommitted = append(uncommitted, record.Value)
		}
	}
	if got := bytes.Join(uncommitted, []byte(" ")); string(got) != "one two three four" {
		t.Errorf("a consumer with the default isolation reads %q", got)
	}
}

func TestOnlyARuleOnTrialLetsALetterThrough(t *testing.T) {
	b := newBed(t, untraced)
	b.createTopic("table")
	b.quarantineInTable([]byte("one"))
	b.wantReplayed(`on_violation: audit, rules: [{name: keyed, cel: "key != null"}]`, 0)
	b.wantReplayed(`rules: [{name: keyed, cel: "key != null", on_violation: audit}]`, 1)
}
