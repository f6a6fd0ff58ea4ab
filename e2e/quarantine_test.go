//go:build interop

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

func (tr *trial) deadLetters() []*kgo.Record {
	tr.Helper()
	letters, err := tr.gateway.cluster.Read(bounded(tr.T), tr.topic+".dlq", true)
	must(tr.T, err)
	return letters
}

// wantQuarantined allows for letters that a retry has repeated.
func (tr *trial) wantQuarantined() {
	tr.Helper()
	tr.wantKeys("stored", slices.DeleteFunc(keysOf(tr.stored()), func(key string) bool { return key == "" }), tr.sentKeys(false))
	var once []string
	for _, key := range keysOf(tr.deadLetters()) {
		if !slices.Contains(once, key) {
			once = append(once, key)
		}
	}
	tr.wantKeys("dead letters", once, tr.sentKeys(true))
}

func (tr *trial) awaitSetting(topic, name, value string) {
	tr.Helper()
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{name}}}}
	for _, broker := range tr.gateway.cluster.Founders() {
		await(tr.T, func(context.Context) error {
			got := askAt[*kmsg.DescribeConfigsResponse](tr.T, broker.Address(kafkabed.Plain), directPrefix+"settings", request).Resources[0].Configs
			if len(got) != 1 || *got[0].Value != value {
				return fmt.Errorf("%s of %s is not %s on broker %d", name, topic, value, broker.ID)
			}
			return nil
		})
	}
}

func (tr *trial) wantDLQ(want string, args ...string) {
	tr.Helper()
	if output, err := tr.gateway.command(tr.T, append([]string{"dlq", args[0], tr.topic}, args[1:]...)...); err != nil || !strings.Contains(output, want) {
		tr.Errorf("weir dlq %s: %v; want %q in:\n%s", args, err, want, output)
	}
}

func TestQuarantineCostsNoClientItsGoodRecords(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "quarantine", spread(1))
		settings := tr.settings()
		settings.Codec = "gzip"
		p := tr.open(c, settings)
		for _, pattern := range []string{"x..x.", "xx", "."} {
			p.deliver(tr.orders(1, pattern), drivers.NoTransaction)
		}
		tr.wantQuarantined()
		tr.gateway.awaitViolation(t, tr.topic, "quarantine")
	})
}

func TestQuarantineInOldMessageFormats(t *testing.T) {
	forClients(t, magic1, func(t *testing.T, c client) {
		tr := newTrial(t, contractGatewayTo(t, "old-contracts", kafka3(t)), "quarantine", spread(1))
		for _, release := range []string{"0.9.0", "0.10.0"} {
			for _, codec := range []string{"", "snappy"} {
				settings := tr.settings()
				settings.Release, settings.Codec = release, codec
				tr.open(c, settings).deliver(tr.orders(1, "x..x."), drivers.NoTransaction)
			}
		}
		tr.wantQuarantined()
	})
}

func TestPlaceholdersKeepIdempotentAndTransactionalProducersGoing(t *testing.T) {
	forClients(t, idempotence, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "slots", spread(1))
		settings := tr.settings()
		settings.Idempotent = true
		p := tr.open(c, settings)
		for _, pattern := range []string{"x..x", "xx", "."} {
			p.deliver(tr.orders(1, pattern), drivers.NoTransaction)
		}
		settings.TransactionalID = uniqueName(t)
		tr.open(c, settings).deliver(tr.orders(1, "x."), drivers.Commit)
		tr.wantQuarantined()
		if held := tr.stored(); len(held) != len(tr.history) || held[0].Value != nil || held[0].Headers[0].Key != "weir-quarantined" {
			t.Errorf("the log holds %d records, of which the first is %+v", len(held), held[0])
		}
		tr.wantConsumed(c, tr.settings())
	})
}

func TestWithoutPlaceholdersAnIdempotentBatchIsRejectedAndItsLetterKept(t *testing.T) {
	forClients(t, idempotence, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "quarantine", spread(1))
		settings := tr.settings()
		settings.Idempotent = true
		p := tr.open(c, settings)
		p.deliver(tr.orders(1, ".."), drivers.NoTransaction)
		if told := p.send(tr.orders(1, "x"), drivers.NoTransaction).Results[0].Error; !c.isRefusal(told) {
			t.Errorf("got %q, want %q", told, c.refusal)
		}
		tr.reconcile(exactly)
		tr.wantKeys("dead letters", keysOf(tr.deadLetters()), tr.sentKeys(true))
	})
}

func TestACompactedTopicGetsNoPlaceholder(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "slots", spread(1))
	tr.configure("cleanup.policy", "compact")
	settings := tr.settings()
	settings.Idempotent = true
	if told := tr.open(java, settings).send(tr.orders(1, "x"), drivers.NoTransaction).Results[0].Error; !java.isRefusal(told) {
		t.Errorf("got %q", told)
	}
	tr.open(java, tr.settings()).deliver(tr.orders(1, "x."), drivers.NoTransaction)
	tr.wantQuarantined()
}

func TestAcksZeroLosesNothingWhereThereIsADeadLetterTopic(t *testing.T) {
	t.Parallel()
	for prefix, letters := range map[string]int{"quarantine": 1, "copy": 3} {
		tr := newTrial(t, contractGateway(t), prefix, spread(1))
		settings := tr.settings()
		settings.NoAcks = true
		p := tr.open(kafkaPython2, settings)
		p.deliver(tr.orders(1, ".x."), drivers.NoTransaction)
		p.deliver(tr.orders(1, "."), drivers.NoTransaction)
		p.close()
		tr.awaitStored(4 - letters)
		if got := keysOf(tr.deadLetters()); len(got) != letters {
			t.Errorf("%s: the dead letters are %q", prefix, got)
		}
	}
}

func TestADeadLetterTopicHasRoomForItsSourcesLargestRecord(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "quarantine", [][]int32{{0, 1}})
	const limit = 5 << 20
	tr.configure("max.message.bytes", fmt.Sprint(limit))
	noise := make([]byte, limit-100)
	rand.Read(noise)
	noise[0] = 'x'
	client := franzAt(t, tr.settings(), kgo.DisableIdempotentWrite(), kgo.ProducerBatchMaxBytes(limit))
	must(t, client.ProduceSync(bounded(t), &kgo.Record{Topic: tr.topic, Value: noise}).FirstErr())
	if letters := tr.deadLetters(); !slices.Equal(letters[0].Value, noise) {
		t.Error("the letter differs from the record")
	}
	tr.awaitSetting(tr.topic+".dlq", "retention.ms", "-1")
	topics, err := tr.gateway.cluster.Admin.ListTopics(bounded(t), tr.topic+".dlq")
	if must(t, err); topics[tr.topic+".dlq"].Partitions.NumReplicas() != 2 {
		t.Errorf("it is %+v", topics)
	}
}

func TestPromise6NoMoreRights_NoDeadLettersFromAClientThatMayNotWrite(t *testing.T) {
	t.Parallel()
	account := fmt.Sprintf("own_account: weir, accounts: {weir: {mechanism: SCRAM-SHA-512, username: %s, password: %s}}", kafkabed.User, kafkabed.Password)
	tr := newTrial(t, newGateway(t, gatewayOptions{listener: kafkabed.SASL, upstream: account, more: moreContracts}), "quarantine", spread(1))
	settings := tr.settings()
	settings.SASL = &drivers.SASL{Mechanism: "SCRAM-SHA-512", User: kafkabed.Guest, Password: kafkabed.GuestPassword}
	must(t, tr.gateway.cluster.Allow(bounded(t), kafkabed.Guest, tr.topic, kmsg.ACLOperationDescribe))
	client := franzAt(t, settings, kgo.DisableIdempotentWrite())
	if err := client.ProduceSync(bounded(t), recordFor(tr.topic, tr.orders(1, "x")[0])).FirstErr(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("got %v", err)
	}
	must(t, tr.gateway.cluster.Allow(bounded(t), kafkabed.Guest, tr.topic, kmsg.ACLOperationWrite))
	tr.open(franz, settings).deliver(tr.orders(1, "x"), drivers.NoTransaction)
	tr.wantQuarantined()
	tr.wantDLQ(`"`+kafkabed.Guest+`", client`, "list")
}

func TestReplaySendsWhatPassesNowOnce(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "slots", spread(3))
	// This schema is registered, but not yet for the topic.
	early := sr.Schema{Schema: `{"type":"record","name":"Early","fields":[]}`}
	value := specimen.Framed(tr.gateway.registry.Register(uniqueName(t), early), nil)
	tr.open(java, tr.settings()).deliver(append(tr.orders(1, "x"), drivers.Record{Partition: 2, Key: "plain", Value: value}), drivers.NoTransaction)
	settings := tr.settings()
	settings.Idempotent, settings.TransactionalID = true, uniqueName(t)
	tr.open(java, settings).deliver([]drivers.Record{{Partition: 1, Key: "aborted", Value: value}}, drivers.Abort)
	tr.wantDLQ("wrong_subject", "list")
	tr.wantDLQ("sent 0 records", "replay")

	tr.gateway.registry.Register(tr.topic+"-value", early)
	tr.wantDLQ("would send 1 record", "replay", "--dry-run")
	tr.wantKeys("stored", keysOf(tr.stored()), nil)
	tr.wantDLQ("sent 1 record", "replay")
	tr.wantDLQ("sent 0 records", "replay")
	if held := tr.stored(); len(held) != 1 || held[0].Partition != 2 || string(held[0].Key) != "plain" || len(held[0].Headers) > 0 {
		t.Errorf("the topic holds %+v", held)
	}
	tr.wantDLQ("sent 1 record", "replay", "--include-transactional")
	tr.wantDLQ("left out: 2 replayed", "replay", "--include-transactional")
}
