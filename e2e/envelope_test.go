//go:build interop

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/kafkabed"
)

// sealedJSON is the start of a contract's value, up to the names of its keys.
const sealedJSON = "value: {format: json, framing: none, schema: none, envelope: {keys: "

func TestTheDocsProducersSealEnvelopes(t *testing.T) {
	t.Parallel()
	f := newKeyFolder(t)
	if output := f.shell(envelopeExample(t, "sh", "weir envelope keygen")); !strings.Contains(output, "Dear customer") {
		t.Errorf("the docs' first commands printed %q", output)
	}
	f.newKey("other.key")
	g := f.sealedGateway(sealedJSON+"docs}}", "{name: docs, file: "+f.file("docs.key")+"}")
	f.shell(fmt.Sprintf("javac -Xlint:all,-path -Werror -proc:none -cp '%s' %s",
		kafkabed.Tool(kafkabed.Kafka4), f.write("Seal.java", envelopeExample(t, "java", ""))))
	f.write("seal.py", envelopeExample(t, "python", ""))

	for name, program := range map[string][]string{
		"Java":   {"java", "-XX:TieredStopAtLevel=1", "-cp", kafkabed.Tool(kafkabed.Kafka4) + ":.", "Seal"},
		"Python": {kafkabed.Tool("WEIR_PYTHON"), "seal.py"},
	} {
		tr := newTrial(t, g, "sealed", spread(1))
		produce := func(key string) (string, error) {
			return f.try(exec.CommandContext(bounded(t), program[0], append(program[1:], g.bootstrap, tr.topic, key, letter)...))
		}
		if output, err := produce("docs.key"); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		if output, err := produce("other.key"); err == nil {
			t.Errorf("%s sent under a key that is not allowed:\n%s", name, output)
		}
		g.awaitRejection(t, tr.topic, "unknown_key", "")
		stored := tr.stored()
		if len(stored) != 1 {
			t.Fatalf("%s stored %d records, want 1", name, len(stored))
		}
		if opened := f.shell("weir envelope open --key docs.key " + f.write("stored", string(stored[0].Value))); opened != letter {
			t.Errorf("%s's envelope holds %q", name, opened)
		}
	}
}

func TestPromise7PayloadsStayPrivate_PlaintextIsStoredNowhere(t *testing.T) {
	for _, action := range []string{"reject", "tag", "quarantine"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			f := newKeyFolder(t)
			key, other := f.newKey("docs.key"), f.newKey("other.key")
			g := f.sealedGateway(fmt.Sprintf(`on_violation: %s, dead_letter: "{topic}.dlq", %s docs}}`, action, sealedJSON),
				"{name: docs, file: "+f.file("docs.key")+"}")
			idempotent := newSealedTrial(t, g)
			_, err := g.cluster.CreateTopic(bounded(t), idempotent.topic+".dlq", spread(1)...)
			must(t, err)
			plain := idempotent.with(kgo.DisableIdempotentWrite())
			noAcks := idempotent.with(kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.NoAck()))

			for _, tr := range []sealedTrial{noAcks, plain, idempotent} {
				for _, bad := range []*kgo.Record{
					{Value: []byte(letter)}, labelled(key, []byte(letter)), sealedLetter(other), labelled(key, other.Seal([]byte(letter))),
				} {
					if err := tr.send(bad); tr != noAcks && !errors.Is(err, kerr.InvalidRecord) {
						t.Errorf("got %v, want INVALID_RECORD", err)
					}
				}
			}
			// A neighbour that could have been tagged or quarantined goes down with the batch.
			together := idempotent.with(kgo.DisableIdempotentWrite(), kgo.ManualFlushing())
			for _, record := range []*kgo.Record{labelled(key, key.Seal(nil)), {Value: []byte(letter)}} {
				together.client.Produce(bounded(t), record, func(_ *kgo.Record, err error) {
					if !errors.Is(err, kerr.InvalidRecord) {
						t.Errorf("got %v, want INVALID_RECORD", err)
					}
				})
			}
			must(t, together.client.Flush(bounded(t)))
			for _, code := range []string{"not_encrypted", "unknown_key", "bad_envelope"} {
				g.awaitRejection(t, plain.topic, code, "")
			}

			// An envelope whose plaintext is at fault takes the contract's action, as ciphertext.
			good, cut := sealedLetter(key), labelled(key, key.Seal([]byte(letter[:len(letter)-1])))
			if err := plain.send(cut); (err != nil) != (action == "reject") {
				t.Errorf("JSON that is cut short: %v", err)
			}
			must(t, plain.send(good))
			deadLetters, err := g.cluster.Read(bounded(t), plain.topic+".dlq", true)
			must(t, err)
			want := map[string][2][]*kgo.Record{"reject": {{good}}, "tag": {{cut, good}}, "quarantine": {{good}, {cut}}}[action]
			if !sameValues(plain.stored(), want[0]) || !sameValues(deadLetters, want[1]) {
				t.Errorf("the topic holds %d records and its dead letters %d, and not the %d and %d envelopes sent",
					len(plain.stored()), len(deadLetters), len(want[0]), len(want[1]))
			}
			g.keepsQuietOf(t, "Dear customer", f.shell("cat docs.key"))
		})
	}
}

func sameValues(got, want []*kgo.Record) bool {
	return slices.EqualFunc(got, want, func(a, b *kgo.Record) bool { return bytes.Equal(a.Value, b.Value) })
}

func TestARetiredKeyIsRefusedOnProduceAndAcceptedOnFetch(t *testing.T) {
	t.Parallel()
	f := newKeyFolder(t)
	old, next, removed := f.newKey("old"), f.newKey("next"), f.newKey("removed")
	g := f.sealedGateway("on_fetch: drop, "+sealedJSON+"[old, removed]}}",
		fmt.Sprintf("{name: old, file: %s}, {name: next, file: %s}, {name: removed, file: %s}", f.file("old"), f.file("next"), f.file("removed")))
	tr := newSealedTrial(t, g)
	first, last := sealedLetter(old), sealedLetter(next)
	must(t, tr.send(first, sealedLetter(removed)))

	g.reloadWith(t, "[old, removed]", "[next], retired_keys: [old]")
	if err := tr.send(sealedLetter(old)); !errors.Is(err, kerr.InvalidRecord) {
		t.Errorf("under the retired key: %v", err)
	}
	must(t, tr.send(last))

	consumer := tr.with(kgo.ConsumeTopics(tr.topic)).client
	var consumed []*kgo.Record
	for len(consumed) < 2 {
		fetches := consumer.PollFetches(bounded(t))
		must(t, fetches.Err())
		consumed = append(consumed, fetches.Records()...)
	}
	if !sameValues(consumed, []*kgo.Record{first, last}) {
		t.Errorf("the %d records consumed are not those under the retired and the current key", len(consumed))
	}
}
