//go:build interop

package e2e

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
)

func TestPromise3ValidTrafficIsUntouched_InEveryCodec(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "reject", spread(3))
		tr.sendInEveryCodec(c, false, 3, strings.Repeat(".", 24))
		checkCodecs(t, tr.reconcile(exactly), c.codecs)

		settings := tr.settings()
		tr.consume(c, settings)
		tr.checkGroup(settings)
	})
}

func (tr *trial) sendInEveryCodec(c client, idempotent bool, partitions int, patterns ...string) {
	tr.Helper()
	for _, codec := range c.codecs {
		settings := tr.settings()
		settings.Codec, settings.Idempotent = codec, idempotent
		p := tr.open(c, settings)
		for _, pattern := range patterns {
			p.deliver(tr.orders(partitions, pattern), drivers.NoTransaction)
		}
		p.close()
	}
}

// checkCodecs shows that the client did compress: some fall back to plain batches without a word.
func checkCodecs(t *testing.T, log []*kgo.Record, codecs []string) {
	t.Helper()
	for _, codec := range codecs {
		if !slices.ContainsFunc(log, func(r *kgo.Record) bool { return allCodecs[r.Attrs.CompressionType()] == codec }) {
			t.Errorf("no batch is stored in codec %q", codec)
		}
	}
}

func TestPromise1NothingUncheckedGetsThrough_ABadRecordGetsTheClientsOwnError(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		// The prefix matches no contract, so this is the default policy.
		tr := newTrial(t, mainGateway(t), "default", spread(1))
		for _, codec := range c.codecs {
			settings := tr.settings()
			settings.Codec = codec
			p := tr.open(c, settings)
			told := p.send(tr.orders(1, "...x...."), drivers.NoTransaction).Results
			if !c.isRefusal(told[3].Error) {
				t.Errorf("codec %q: got %q, want %q", codec, told[3].Error, c.refusal)
			}
			t.Logf("the bad record: %s\nits neighbour: %s", told[3].Error, told[4].Error)
			p.deliver(tr.orders(1, ".."), drivers.NoTransaction)
			p.close()
		}
		tr.reconcile(exactly)
		tr.gateway.awaitViolation(t, tr.topic, "reject")
	})
}

func TestTagStoresABadRecordWithItsViolation(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "tag", spread(1))
		// The second batch shows that the rewritten one left an idempotent producer's sequence whole.
		tr.sendInEveryCodec(c, c.has(idempotence), 1, "...x...x", "..")
		bad := slices.DeleteFunc(tr.reconcile(badStored), func(r *kgo.Record) bool { return !isBad(string(r.Key)) })
		checkCodecs(t, bad, c.codecs)
		for _, record := range bad {
			type tag struct {
				Code, Part, Path string
				SchemaID         int `json:"schema_id"`
			}
			var got tag
			if len(record.Headers) != 1 || record.Headers[0].Key != "weir-violation" ||
				json.Unmarshal(record.Headers[0].Value, &got) != nil || got != (tag{damageCode, "value", damagePath, tr.schemaID}) {
				t.Errorf("%s has the headers %s", record.Key, record.Headers)
			}
		}
		tr.consume(c, tr.settings()) // the client can read the batches that weir wrote
		tr.gateway.awaitViolation(t, tr.topic, "tag")
	})
}

func TestAuditStoresABadRecordUntouched(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "audit", spread(1))
		p := tr.open(c, tr.settings())
		// An audit does not wait for the registry, so it may let the first ones by unjudged.
		await(t, func(context.Context) error {
			p.deliver(tr.orders(1, ".x."), drivers.NoTransaction)
			return tr.gateway.logged(tr.topic, "audit")
		})
		for _, record := range tr.reconcile(badStored) {
			if len(record.Headers) > 0 {
				t.Errorf("%s has the headers %s", record.Key, record.Headers)
			}
		}
	})
}

func TestPromise1NothingUncheckedGetsThrough_WithoutAcks(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "reject", spread(1))
		settings := tr.settings()
		settings.NoAcks = true
		p := tr.open(c, settings)
		p.deliver(tr.orders(1, "..."), drivers.NoTransaction)
		tr.awaitStored(3) // kcat's next connection must not overtake this one
		p.deliver(tr.orders(1, "x"), drivers.NoTransaction)
		p.deliver(tr.orders(1, "..."), drivers.NoTransaction)
		p.close() // at once: what was sent must still arrive

		tr.awaitStored(6)
		tr.gateway.awaitViolation(t, tr.topic, "reject")
		for i := range tr.history {
			tr.history[i].Offset = -1 // no broker has named one
		}
		tr.history[3].Error = "dropped, and the producer never hears"
		tr.reconcile(exactly)
	})
}
