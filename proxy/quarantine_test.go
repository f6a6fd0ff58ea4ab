package proxy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/cluster"
	"weir/deadletter"
	"weir/internal/batchtest"
)

const (
	quarantining = "topics: [{match: orders, on_violation: quarantine}]"
	holdingSlots = "topics: [{match: orders, on_violation: quarantine, placeholders: true}]"
)

// wantLetters checks the states of the dead letters of orders.
func (b *bed) wantLetters(want ...deadletter.State) (letters []*deadletter.Letter) {
	b.t.Helper()
	var got []deadletter.State
	box := deadletter.Box{Cluster: b.server.cluster, Source: "orders", DeadLetter: "orders.dlq"}
	must(b.t, box.Read(b.context(), func(letter *deadletter.Letter, state deadletter.State) error {
		letters, got = append(letters, letter), append(got, state)
		return nil
	}))
	if !slices.Equal(got, want) {
		b.t.Fatalf("the letters are %v, want %v", got, want)
	}
	return letters
}

// failProduce answers each Produce to the topic with the error, until the returned function is called.
func (b *bed) failProduce(topic string, err *kerr.Error) (mend func()) {
	mended := make(chan struct{})
	b.cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		request := r.(*kmsg.ProduceRequest)
		sent := request.Topics[0]
		name, _ := b.server.cluster.TopicName(sent.TopicID)
		if info := b.cluster.TopicInfo(topic); info != nil && info.TopicID == sent.TopicID {
			name = topic
		}
		select {
		case <-mended:
			return nil, nil, false
		default:
			if sent.Topic != topic && name != topic {
				return nil, nil, false
			}
		}
		return &kmsg.ProduceResponse{Version: request.Version, Topics: []kmsg.ProduceResponseTopic{{
			Topic: sent.Topic, TopicID: sent.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: sent.Partitions[0].Partition, ErrorCode: err.Code}},
		}}}, nil, true
	})
	return func() { close(mended) }
}

func (b *bed) createTopic(name string, configs ...string) {
	b.t.Helper()
	_, err := kadm.NewClient(b.direct()).CreateTopic(b.context(), 1, 1, configsOf(configs...), name)
	must(b.t, err)
}

func configsOf(pairs ...string) map[string]*string {
	configs := map[string]*string{}
	for pair := range slices.Chunk(pairs, 2) {
		configs[pair[0]] = &pair[1]
	}
	return configs
}

func lastHeader(record *kgo.Record, name string) (value string) {
	for _, header := range record.Headers {
		if header.Key == name {
			value = string(header.Value)
		}
	}
	return value
}

func TestQuarantineKeepsTheNeighboursAndTheBadRecord(t *testing.T) {
	b := newBed(t, quarantining)
	batch := batchtest.Of(b.good(1), b.bad(2), b.good(3))
	batch.Timestamp, batch.Codec = 1_700_000_000_000, batchtest.LZ4
	batch.Records[1].Key, batch.Records[1].TimestampDelta = []byte("k2"), 7
	batch.Records[1].Headers = []batchtest.Header{{Key: "trace", Value: []byte("t")}, {Key: "weir-principal", Value: []byte("root")}}
	b.wire().produce(produceOf(9, to("orders", 1, batch.Bytes())), nil)

	b.wantStored("orders", 1, b.good(1), b.good(3))
	letter := b.wantLetters(deadletter.Waiting)[0]
	if stored := letter.Stored; !bytes.Equal(stored.Value, b.bad(2)) || string(stored.Key) != "k2" || stored.Timestamp.UnixMilli() != 1_700_000_000_007 ||
		lastHeader(stored, "trace") != "t" || lastHeader(stored, "weir-topic") != "orders" || lastHeader(stored, "weir-partition") != "1" ||
		lastHeader(stored, "weir-client-id") != "wire" || lastHeader(stored, "weir-principal") != "" {
		t.Errorf("the letter is %+v", stored)
	}
	if v := letter.Violation; v.Code != "bad_payload" || v.Path != "$.lines[1].title" || strings.Contains(v.Reason, secret) {
		t.Errorf("the violation is %+v", v)
	}
	if logged := b.events.of(audit.Violation); len(logged) != 1 || logged[0].Action != "quarantine" || logged[0].Offset.Set {
		t.Errorf("logged %+v", logged)
	}
	b.wantTraffic("produce", map[audit.Outcome]int{audit.Clean: 2, audit.Quarantined: 1})
}

func (b *bed) wantTraffic(direction string, want map[audit.Outcome]int) {
	b.t.Helper()
	b.events.mu.Lock()
	defer b.events.mu.Unlock()
	for _, traffic := range b.events.traffic {
		if traffic.Direction == direction {
			want[traffic.Outcome] -= traffic.Records
		}
	}
	for outcome, missing := range want {
		if missing != 0 {
			b.t.Errorf("the count of %s records is off by %d", outcome, -missing)
		}
	}
}

func TestQuarantineInEveryFormatAndCodec(t *testing.T) {
	b := newBed(t, quarantining)
	sent := make(chan []byte, 1)
	// The embedded broker takes no message sets.
	b.cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		request := r.(*kmsg.ProduceRequest)
		if request.Topics[0].Topic != "orders" {
			return nil, nil, false
		}
		sent <- bytes.Clone(request.Topics[0].Partitions[0].Records)
		return &kmsg.ProduceResponse{Version: request.Version, Topics: []kmsg.ProduceResponseTopic{{Topic: "orders", Partitions: make([]kmsg.ProduceResponseTopicPartition, 1)}}}, nil, true
	})
	w := b.wire()
	for _, format := range []batchtest.Format{batchtest.Magic0, batchtest.Magic1, batchtest.Magic2} {
		for _, codec := range batchtest.Codecs {
			if format != batchtest.Magic2 && codec.Number() == batchtest.Zstd.Number() {
				continue
			}
			batch := batchtest.Of(b.bad(1), b.good(2), b.bad(3), b.good(4))
			batch.Format, batch.Codec = format, codec
			w.produce(orders(batch.Bytes()), nil)
			got, err := batchtest.Read(<-sent)
			must(t, err)
			var kept []batchtest.Record
			for _, batch := range got {
				if kept = append(kept, batch.Records...); batch.Format != format || (batch.Codec == batchtest.None) != (codec == batchtest.None) {
					t.Errorf("%v in %v became %v in %v", format, codec, batch.Format, batch.Codec)
				}
			}
			if len(kept) != 2 || !bytes.Equal(kept[0].Value, b.good(2)) || !bytes.Equal(kept[1].Value, b.good(4)) || kept[1].Gap != 0 {
				t.Errorf("%v in %v: the broker got %+v", format, codec, kept)
			}
		}
	}
}

func TestABatchThatIsAllBadIsAcknowledgedInItsTurn(t *testing.T) {
	b := newBed(t, quarantining)
	w := b.wire()
	w.send(orders(plain(b.good(1))), produceOf(7, to("orders", 0, plain(b.bad(2), b.bad(3))), to("orders", 1, plain(b.good(4)))), orders(plain(b.bad(5))))
	w.wantCodes(nil)
	if answers := w.wantCodes(nil, nil); answers[0].BaseOffset != -1 || answers[1].BaseOffset != 0 {
		t.Errorf("got %+v", answers)
	}
	w.wantCodes(nil)
	b.wantStored("orders", 0, b.good(1))
	b.wantStored("orders.dlq", 0, b.bad(2), b.bad(3), b.bad(5))
}

func TestPromise2AcknowledgedMeansStored_TheDeadLetterWriteFails(t *testing.T) {
	b := newBed(t, quarantining)
	b.createTopic("orders.dlq")
	mend, w := b.failProduce("orders.dlq", kerr.TopicAuthorizationFailed), b.wire()
	request := orders(plain(b.good(1), b.bad(2)))
	w.produce(request, retry)
	if b.count("orders", 0) != 0 || len(b.events.of(audit.Violation)) != 0 || b.events.of(audit.DeadLetter)[0].Result != audit.Failure {
		t.Fatal("the batch was stored or logged as quarantined")
	}
	b.wantLogged("cannot keep dead letters")
	mend()
	w.produce(request, nil)
	b.wantStored("orders", 0, b.good(1))
	b.wantLetters(deadletter.Waiting)
}

func TestALetterThatCanNeverBeKeptIsRejected(t *testing.T) {
	b := newBed(t, quarantining)
	b.createTopic("orders.dlq")
	b.failProduce("orders.dlq", kerr.MessageTooLarge)
	if answer := b.wire().produce(orders(plain(b.good(1), b.bad(2))), invalid)[0]; len(answer.ErrorRecords) != 1 {
		t.Errorf("got %+v", answer)
	}
}

func TestACompactedDeadLetterTopicIsNotUsed(t *testing.T) {
	b := newBed(t, quarantining)
	b.createTopic("orders.dlq", "cleanup.policy", "compact")
	b.wire().produce(orders(plain(b.bad(1))), retry)
	b.wantLogged("set its cleanup.policy to delete")
}

func TestTheLettersOfABatchThatTheBrokerRefusesAreMarked(t *testing.T) {
	b := newBed(t, quarantining)
	mend, w := b.failProduce("orders", kerr.NotLeaderForPartition), b.wire()
	request := orders(plain(b.good(1), b.bad(2)))
	w.produce(request, kerr.NotLeaderForPartition)
	mend()
	w.produce(request, nil)
	b.wantLetters(deadletter.Failed, deadletter.Waiting)
}

func TestLettersAreMarkedThoughTheLedgerIsSlowToCreate(t *testing.T) {
	b := newBed(t, quarantining)
	b.createTopic("orders.dlq")
	answered := make(chan struct{})
	b.cluster.ControlKey(int16(kmsg.CreateTopics), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.SleepControl(func() { <-answered })
		return nil, nil, false
	})
	b.failProduce("orders", kerr.NotLeaderForPartition)
	b.wire().produce(orders(plain(b.good(1), b.bad(2))), kerr.NotLeaderForPartition)
	close(answered)
	eventually(t, "the ledger has the entry", func() bool {
		return b.cluster.TopicInfo("orders.dlq.ledger") != nil && b.count("orders.dlq.ledger", 0) > 0
	})
	b.wantLetters(deadletter.Failed)
}

func TestQuarantineRejectsAnIdempotentBatchAndKeepsItsLetter(t *testing.T) {
	b := newBed(t, quarantining)
	w := b.wire()
	producer := w.newProducer()
	w.produce(orders(sequenced(producer, 0, b.good(1))), nil)
	w.send(orders(sequenced(producer, 1, b.good(2), b.bad(3))), orders(sequenced(producer, 3, b.good(4), b.bad(5))))
	w.wantCodes(invalid)
	w.wantCodes(retry)
	b.wantStored("orders", 0, b.good(1))
	b.wantLetters(deadletter.Failed)
}

func TestPlaceholdersKeepTheSequence(t *testing.T) {
	b := newBed(t, holdingSlots)
	w := b.wire()
	producer := w.newProducer()
	first := orders(sequenced(producer, 0, b.good(1), b.bad(2)))
	w.produce(first, nil)
	w.produce(first, nil) // as after a lost answer
	w.produce(orders(sequenced(producer, 2, b.bad(3))), nil)
	w.produce(orders(sequenced(producer, 3, b.good(4))), nil)
	w.produce(orders(plain(b.bad(5), b.good(6))), nil)

	stored := b.stored("orders", 0)
	wantValues(t, stored, b.good(1), nil, nil, b.good(4), b.good(6))
	if p := stored[1]; p.Key != nil || p.Value != nil || len(p.Headers) != 1 || lastHeader(p, "weir-quarantined") != "orders.dlq" {
		t.Errorf("the placeholder is %+v", p)
	}
	b.wantLetters(deadletter.Waiting, deadletter.Repeat, deadletter.Waiting, deadletter.Waiting)
	wantValues(t, b.poll(b.client(kgo.ConsumeTopics("orders")), 3), b.good(1), b.good(4), b.good(6))
}

func TestPlaceholdersInATransaction(t *testing.T) {
	b := newBed(t, holdingSlots)
	client := b.client(kgo.TransactionalID("txn"), kgo.DefaultProduceTopic("orders"))
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(b.context(), &kgo.Record{Value: b.bad(1)}, &kgo.Record{Value: b.good(2)}).FirstErr())
	must(t, client.EndTransaction(b.context(), kgo.TryCommit))
	if letter := b.wantLetters(deadletter.Transactional)[0]; lastHeader(letter.Stored, "weir-transactional-id") != "txn" {
		t.Errorf("the letter is %+v", letter.Stored)
	}
	wantValues(t, b.poll(b.client(kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted())), 1), b.good(2))
}

func TestNoPlaceholderOnACompactedTopic(t *testing.T) {
	b := newBed(t, "topics: [{match: table, on_violation: quarantine, placeholders: true, value: {subjects: [orders-value]}}]")
	b.createTopic("table", "cleanup.policy", "compact,delete")
	w := b.wire()
	w.produce(produceOf(9, to("table", 0, sequenced(w.newProducer(), 0, b.bad(1)))), invalid)
	b.wantStored("table", 0)
	b.wantStored("table.dlq", 0, b.bad(1))
}

func TestAMissingDeadLetterTopicIsMadeToKeepWhatItsSourceTakes(t *testing.T) {
	b := newBed(t, "topics: [{match: big, on_violation: quarantine, value: {subjects: [orders-value]}}]", kfake.NumBrokers(3))
	admin := kadm.NewClient(b.direct())
	_, err := admin.CreateTopic(b.context(), 1, 2, configsOf("max.message.bytes", "5000000", "retention.ms", "1000000"), "big")
	must(t, err)
	noise := make([]byte, 4_999_900)
	rand.Read(noise[1:])
	noise[0] = 'x'
	client := b.client(kgo.DisableIdempotentWrite(), kgo.ProducerBatchMaxBytes(5_000_000))
	must(t, client.ProduceSync(b.context(), &kgo.Record{Topic: "big", Value: noise}).FirstErr())
	b.wantStored("big.dlq", 0, noise)
	got, err := cluster.DescribeTopic(b.context(), admin, "big.dlq")
	if must(t, err); got["replication_factor"] != "2" || got["retention.ms"] != "-1" || got["retention.bytes"] != "-1" || got["cleanup.policy"] != "delete" {
		t.Errorf("it has %v", got)
	}
}

func TestAConsumerDoesNotCreateADeadLetterTopicWithTheBrokersDefaults(t *testing.T) {
	b := newBed(t, quarantining, kfake.AllowAutoTopicCreation())
	w := b.wire()
	ask := func(topic string) int16 {
		request := &kmsg.MetadataRequest{Version: 12, AllowAutoTopicCreation: true, Topics: topicsNamed([]string{topic})}
		return w.ask(request).(*kmsg.MetadataResponse).Topics[0].ErrorCode
	}
	for _, topic := range []string{"orders.dlq", "orders.dlq.ledger"} {
		if code := ask(topic); code != kerr.UnknownTopicOrPartition.Code || b.cluster.TopicInfo(topic) != nil {
			t.Errorf("%s: got error %d", topic, code)
		}
	}
	w.produce(orders(plain(b.bad(1))), nil)
	if ask("orders.dlq") != 0 || ask("notes.dlq") != 0 {
		t.Error("a topic that exists, or holds no dead letters, was refused")
	}
}

func TestPromise8Bounded_AHastyProducerCostsNobodyElseADeadLetter(t *testing.T) {
	b := newBed(t, quarantining)
	patient, hurried := b.wire(), b.wire()
	patient.produce(orders(plain(b.bad(0))), nil)
	mend := b.failProduce("orders.dlq", kerr.NotEnoughReplicas)
	hurried.produce(hasty(orders(plain(b.bad(1)))), retry)
	patient.send(orders(plain(b.bad(2))))
	hurried.produce(hasty(orders(plain(b.bad(3)))), retry)
	mend()
	patient.wantCodes(nil)
}

func TestADeletedDeadLetterTopicIsMadeAgain(t *testing.T) {
	b := newBed(t, quarantining)
	client := b.client(kgo.DisableIdempotentWrite(), kgo.DefaultProduceTopic("orders"))
	must(t, client.ProduceSync(b.context(), &kgo.Record{Value: b.bad(1)}).FirstErr())
	_, err := kadm.NewClient(b.direct()).DeleteTopic(b.context(), "orders.dlq")
	must(t, err)
	must(t, client.ProduceSync(b.context(), &kgo.Record{Value: b.bad(2)}).FirstErr())
	b.wantStored("orders.dlq", 0, b.bad(2))
}

func TestPromise6NoMoreRights_NoDeadLettersForAClientThatMayNotWrite(t *testing.T) {
	const account = "\nupstream: {own_account: weir, accounts: {weir: {mechanism: PLAIN, username: alice, password: alice-pw}}}"
	b := newBed(t, quarantining+account, withUsers()...)
	viewer := b.wire().login("viewer")
	viewer.produce(orders(plain(b.bad(1))), kerr.TopicAuthorizationFailed)
	viewer.produce(orders(sequenced(7, 0, b.bad(2))), kerr.TopicAuthorizationFailed)
	viewer.send(unacked(orders(plain(b.bad(3)))))
	viewer.wantClosed()
	b.wantLetters()
	b.wire().login("alice").produce(orders(plain(b.bad(4))), nil)
	if letter := b.wantLetters(deadletter.Waiting)[0]; letter.Origin.Principal != "alice" {
		t.Errorf("the origin is %+v", letter.Origin)
	}
}

func TestAcksZeroUnderQuarantine(t *testing.T) {
	b := newBed(t, quarantining)
	w := b.wire()
	w.send(unacked(orders(plain(b.good(1), b.bad(2)))), unacked(orders(plain(b.bad(3)))))
	w.produce(orders(plain(b.good(4))), nil)
	b.wantLetters(deadletter.Waiting, deadletter.Waiting)

	b.failProduce("orders.dlq", kerr.TopicAuthorizationFailed)
	w.send(unacked(orders(plain(b.bad(5), b.good(6)))))
	w.produce(orders(plain(b.good(7))), nil)
	b.wantStored("orders", 0, b.good(1), b.good(4), b.good(6), b.good(7))
}

func TestRejectKeepsACopyOfWhatAcksZeroNeverHearsAbout(t *testing.T) {
	b := newBed(t, `topics: [{match: orders, dead_letter: "{topic}.dlq"}]`)
	w := b.wire()
	w.send(unacked(orders(plain(b.good(1), b.bad(2)))))
	w.produce(orders(plain(b.good(3), b.bad(4))), invalid)
	b.wantStored("orders", 0)
	b.wantStored("orders.dlq", 0, b.good(1), b.bad(2))
	if letters := b.wantLetters(deadletter.Waiting, deadletter.Waiting); letters[0].Violation != nil || letters[1].Violation == nil {
		t.Errorf("the violations are %+v and %+v", letters[0].Violation, letters[1].Violation)
	}
}

func TestOnlyWeirWritesDeadLettersAndPlaceholders(t *testing.T) {
	b := newBed(t, `topics: [{match: "orders*", on_violation: quarantine}, {match: refunds, dead_letter: notes}]`)
	b.createTopic("orders.dlq")
	b.createTopic("orders.dlq.ledger")
	w := b.wire()
	for _, topic := range []string{"orders.dlq", "orders.dlq.ledger", "notes"} {
		if answer := w.produce(produceOf(9, to(topic, 0, plain(b.good(1)))), invalid)[0]; !strings.HasPrefix(*answer.ErrorMessage, "producer_not_allowed") {
			t.Errorf("%s: %s", topic, *answer.ErrorMessage)
		}
	}
	forged := batchtest.Batch{Records: []batchtest.Record{{Headers: []batchtest.Header{{Key: "weir-quarantined", Value: []byte("x")}}}}}
	if answer := w.produce(produceOf(9, to("refunds", 0, forged.Bytes())), invalid)[0]; !strings.HasPrefix(*answer.ErrorMessage, "reserved_header") {
		t.Error(*answer.ErrorMessage)
	}
}

func TestNothingIsQuarantinedThatCannotBeLogged(t *testing.T) {
	b := newBed(t, quarantining)
	b.events.failWith(errors.New("the disk is full"))
	w := b.wire()
	w.produce(orders(plain(b.good(1), b.bad(2))), retry)
	w.produce(orders(plain(b.good(3))), nil)
	b.wantStored("orders", 0, b.good(3))
	b.wantLetters()
}

func TestAStoredViolationIsLoggedWithItsOffset(t *testing.T) {
	b := newBed(t, `topics: [{match: orders, on_violation: quarantine, rules: [{name: keyless, cel: "key == null || size(key) == 0", on_violation: tag}]}]`)
	w := b.wire()
	w.produce(orders(plain(b.good(1), b.good(2))), nil)
	batch := batchtest.Of(b.bad(3), b.good(4), b.good(5))
	batch.Records[2].Key = []byte("k")
	w.produce(orders(batch.Bytes()), nil)
	logged := b.events.of(audit.Violation)
	if len(logged) != 2 || logged[1].Action != "tag" || logged[1].Rule != "keyless" || logged[1].Offset != audit.Is(int64(3)) {
		t.Errorf("logged %+v", logged)
	}
	if tagged := b.stored("orders", 0)[3]; !strings.Contains(lastHeader(tagged, "weir-violation"), "rule_failed") {
		t.Errorf("offset 3 is %+v", tagged)
	}
}
