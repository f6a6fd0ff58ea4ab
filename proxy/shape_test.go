package proxy

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/internal/batchtest"
	"weir/policy"
)

// wantCode takes an empty code for success.
func (w *wire) wantCode(request *kmsg.ProduceRequest, code string) {
	w.t.Helper()
	if code == "" {
		w.produce(request, nil)
	} else if told := *w.produce(request, invalid)[0].ErrorRecords[0].ErrorMessage; !strings.HasPrefix(told, code+":") {
		w.t.Errorf("got %s, want %s", told, code)
	}
}

func one(record batchtest.Record) []byte {
	return batchtest.Batch{Records: []batchtest.Record{record}}.Bytes()
}

func TestShape(t *testing.T) {
	b := newBed(t, `topics: [{match: orders, key: {required: true, max_bytes: 2}, value: {schema: none, tombstones: false, max_bytes: 3}, headers: {required: [id]}}]`)
	w, id := b.wire(), []batchtest.Header{{Key: "id", Value: []byte{}}}
	for _, c := range []struct {
		batchtest.Record
		code string
	}{
		{batchtest.Record{Key: []byte("ab"), Value: []byte("abc"), Headers: id}, ""},
		{batchtest.Record{Key: []byte{}, Value: []byte{}, Headers: id}, ""},
		{batchtest.Record{Value: []byte("abc"), Headers: id}, "missing_key"},
		{batchtest.Record{Key: []byte("ab"), Headers: id}, "tombstone"},
		{batchtest.Record{Key: []byte("abc"), Value: []byte("a"), Headers: id}, "too_large"},
		{batchtest.Record{Key: []byte("a"), Value: []byte("abcd"), Headers: id}, "too_large"},
		{batchtest.Record{Key: []byte("a"), Value: []byte("a"), Headers: []batchtest.Header{{Key: "ID", Value: []byte("1")}}}, "missing_header"},
		{batchtest.Record{Key: []byte("a"), Value: []byte("a"), Headers: []batchtest.Header{{Key: "id"}}}, "missing_header"},
	} {
		w.wantCode(orders(one(c.Record)), c.code)
	}
}

func TestDelivery(t *testing.T) {
	b := newBed(t, `topics:
	- {match: orders, ordered: true, producers: {acks: all}}
	- {match: refunds, producers: {transactional: true}}
	- {match: notes, deny: true}`)
	w := b.wire()
	producer := w.newProducer()
	w.wantCode(orders(plain(b.good(1))), "weak_delivery")
	leaderOnly := orders(sequenced(producer, 0, b.good(1)))
	leaderOnly.Acks = 1
	w.wantCode(leaderOnly, "weak_delivery")
	w.wantCode(orders(sequenced(producer, 0, b.good(1))), "")
	w.wantCode(produceOf(9, to("refunds", 0, sequenced(producer, 0, b.good(1)))), "weak_delivery")
	w.wantCode(produceOf(9, to("notes", 0, plain(nil))), "producer_not_allowed")

	client := b.client(kgo.TransactionalID("txn"))
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(b.context(), &kgo.Record{Topic: "refunds", Value: b.good(1)}).FirstErr())
}

func TestPrincipals(t *testing.T) {
	const contracts = "topics: [{match: orders, producers: {principals: [alice]}}, {match: refunds, producers: {principals: [bob]}}]"
	t.Run("known", func(t *testing.T) {
		b := newBed(t, contracts, withUsers()...)
		alice := b.wire().login("alice")
		alice.wantCode(orders(plain(b.good(1))), "")
		alice.wantCode(produceOf(9, to("refunds", 0, plain(b.good(1)))), "producer_not_allowed")
	})
	t.Run("unknown", func(t *testing.T) {
		b := newBed(t, contracts)
		b.wire().wantCode(orders(plain(b.good(1))), "producer_not_allowed")
	})
}

// keyFor finds a key that crc32 puts on each of the given partitions, for each count.
func keyFor(partitionOf map[uint32]uint32) []byte {
	for i := 0; ; i++ {
		key, fits := fmt.Append(nil, i), true
		for count, partition := range partitionOf {
			fits = fits && crc32.ChecksumIEEE(key)%count == partition
		}
		if fits {
			return key
		}
	}
}

func keyed(partition int32, key []byte) *kmsg.ProduceRequest {
	return produceOf(9, to("notes", partition, one(batchtest.Record{Key: key})))
}

func TestKeysStayOnTheirPartitionsWhileMoreAreAdded(t *testing.T) {
	b := newBed(t, "topics: [{match: notes, value: {schema: none}, producers: {partitioner: crc32}}]")
	w, key := b.wire(), keyFor(map[uint32]uint32{2: 0, 5: 1})
	w.wantCode(keyed(0, key), "")
	w.wantCode(keyed(1, key), "wrong_partition")
	w.wantCode(keyed(1, nil), "")

	_, err := kadm.NewClient(b.direct()).UpdatePartitions(b.context(), 5, "notes")
	must(t, err)
	w.wantCode(keyed(1, key), "") // from a producer that knows more than weir
	w.wantCode(keyed(0, key), "") // from one that knows less
	w.wantCode(keyed(3, key), "wrong_partition")
}

func TestMurmur2IsJavasDefault(t *testing.T) {
	b := newBed(t, "topics: [{match: notes, value: {schema: none}, producers: {partitioner: murmur2}}]")
	client := b.client(kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	for i := range 20 {
		record := &kgo.Record{Topic: "notes", Key: fmt.Append(nil, i)}
		must(t, client.ProduceSync(b.context(), record).FirstErr())
		b.wire().wantCode(keyed(1-record.Partition, record.Key), "wrong_partition")
	}
}

func TestAuditFindsMisplacedKeysWithoutWaiting(t *testing.T) {
	b := newBed(t, "topics: [{match: notes, on_violation: audit, value: {schema: none}, producers: {partitioner: crc32}}]")
	w, key := b.wire(), keyFor(map[uint32]uint32{2: 0})
	w.wantCode(keyed(0, key), "")
	w.wantCode(keyed(1, key), "")
	eventually(t, "it is logged", func() bool { return len(b.events.of(audit.Violation)) > 0 })
	if logged := b.events.of(audit.Violation); len(logged) != 1 || logged[0].Code != "wrong_partition" || logged[0].Partition.Value != 1 {
		t.Errorf("logged %+v", logged)
	}
}

func TestANewPolicyHoldsOnOpenConnections(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.wantCode(keyed(0, nil), "")
	next, err := policy.New(b.settings("topics: [{match: notes, key: {required: true}, value: {schema: none}}]"), nil, nil)
	must(t, err)
	b.server.SetPolicy(next)
	w.wantCode(keyed(0, nil), "missing_key")
}
