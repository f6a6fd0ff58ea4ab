package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/audit"
	"weir/internal/batchtest"
	"weir/internal/specimen"
)

func onFetch(action string) string { return "topics: [{match: orders, on_fetch: " + action + "}]" }

// around stores batches in partition 0 of orders, without weir.
func (b *bed) around(batches ...[]byte) {
	b.t.Helper()
	w := dialWire(b.t, b.cluster.ListenAddrs()[0])
	for _, batch := range batches {
		w.produce(orders(batch), nil)
	}
}

func fetchOf(version int16, offset int64) *kmsg.FetchRequest {
	request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, 100<<20
	request.Version, request.MaxBytes = version, 100<<20
	request.Topics = []kmsg.FetchRequestTopic{{Topic: "orders", Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request
}

func (w *wire) fetch(request *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	w.t.Helper()
	response := w.ask(request).(*kmsg.FetchResponse)
	must(w.t, kerr.ErrorForCode(response.ErrorCode))
	return response.Topics[0].Partitions[0]
}

// serve has the broker answer every Fetch with these bytes.
func (b *bed) serve(data ...[]byte) {
	b.cluster.ControlKey(int16(kmsg.Fetch), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.RecordBatches = slices.Concat(data...)
		return &kmsg.FetchResponse{Version: r.GetVersion(), Topics: []kmsg.FetchResponseTopic{{Topic: "orders", Partitions: []kmsg.FetchResponseTopicPartition{partition}}}}, nil, true
	})
}

func at(offset int64, values ...[]byte) batchtest.Batch {
	batch := batchtest.Of(values...)
	batch.BaseOffset = offset
	return batch
}

// wantLayout spells each batch's offsets, with * for a tag, s for a skip and | between batches.
func wantLayout(t *testing.T, partition kmsg.FetchResponseTopicPartition, want string) {
	t.Helper()
	must(t, kerr.ErrorForCode(partition.ErrorCode))
	batches, err := batchtest.Read(partition.RecordBatches)
	must(t, err)
	var layout []string
	for _, batch := range batches {
		var offsets []string
		offset := batch.BaseOffset - 1
		for _, record := range batch.Records {
			offset += 1 + int64(record.Gap)
			switch {
			case batch.Control && bytes.Equal(record.Key, []byte{0, 0, 0, 99}), batch.Format != batchtest.Magic2 && record.Value == nil:
				offsets = append(offsets, fmt.Sprint("s", offset))
			case len(record.Headers) > 0:
				offsets = append(offsets, fmt.Sprint(offset, "*"))
			default:
				offsets = append(offsets, fmt.Sprint(offset))
			}
		}
		layout = append(layout, strings.Join(offsets, " "))
	}
	if got := strings.Join(layout, "|"); got != want {
		t.Errorf("got %.200s, want %.200s", got, want)
	}
}

func (b *bed) wantFetchViolations(want int) {
	b.t.Helper()
	got := 0
	eventually(b.t, "the violations are logged", func() bool {
		got = 0
		for _, event := range b.events.of(audit.Violation) {
			if event.Direction == "fetch" {
				got += event.Count
			}
		}
		return got >= want
	})
	if got != want {
		b.t.Errorf("%d violations were logged, want %d", got, want)
	}
}

func TestEachActionOnFetch(t *testing.T) {
	for action, want := range map[string]string{"pass": "0 1 2|3|4|5 6", "audit": "0 1 2|3|4|5 6", "tag": "0 1* 2|3*|4|5* 6*", "drop": "0 2|4|s6"} {
		t.Run(action, func(t *testing.T) {
			b := newBed(t, onFetch(action))
			b.around(plain(b.good(0), b.bad(1), b.good(2)), plain(b.bad(3)), plain(b.good(4)), plain(b.bad(5), []byte("junk")))
			got := b.wire().fetch(fetchOf(12, 0))
			if wantLayout(t, got, want); got.HighWatermark != 7 {
				t.Errorf("the high watermark is %d", got.HighWatermark)
			}
			if action == "pass" {
				b.wantTraffic("fetch", map[audit.Outcome]int{audit.NotChecked: 7})
				return
			}
			b.wantFetchViolations(4)
			if first := b.events.of(audit.Violation)[0]; first.Offset != audit.Is(int64(1)) || first.Action != action || first.Topic != "orders" {
				t.Errorf("logged %+v", first)
			}
		})
	}
}

func TestPromise3ValidTrafficIsUntouched_OnFetch(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	var batches [][]byte
	for i, codec := range batchtest.Codecs {
		batch := at(int64(2*i), b.good(i), nil)
		batch.Codec = codec
		batches = append(batches, batch.Bytes())
	}
	b.serve(batches...)
	if got := b.wire().fetch(fetchOf(12, 0)); !bytes.Equal(got.RecordBatches, slices.Concat(batches...)) {
		t.Error("the batches were changed")
	}
	b.wantTraffic("fetch", map[audit.Outcome]int{audit.Clean: 2 * len(batches)})
}

func TestDropKeepsTheCodecAndTheProducer(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	batch := at(10, b.bad(0), b.good(1), b.bad(2))
	batch.Codec, batch.Producer, batch.Transactional = batchtest.Gzip, &batchtest.Producer{ID: 5, Epoch: 2, Sequence: 40}, true
	b.serve(batch.Bytes())
	got, err := batchtest.Read(b.wire().fetch(fetchOf(12, 10)).RecordBatches)
	if must(t, err); len(got) != 1 || got[0].Codec != batchtest.Gzip || *got[0].Producer != *batch.Producer || !got[0].Transactional || got[0].TailGap != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAClaimedReplicaIDChangesNothing(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.serve(at(0, b.bad(0), b.good(1)).Bytes())
	request := fetchOf(12, 0)
	request.ReplicaID = 2
	wantLayout(t, b.wire().fetch(request), "1")
}

func TestRecordsBelowTheFetchOffsetAreNotReportedAndHoldNobodyUp(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.around(plain(b.bad(0), b.good(1), b.bad(2)))
	wantLayout(t, b.wire().fetch(fetchOf(12, 2)), "s2")
	b.wantFetchViolations(1)
}

func TestFetchSessionsKeepTheirOffsets(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.around(plain(b.bad(0), b.good(1), b.bad(2), b.good(3)))
	w, full := b.wire(), fetchOf(12, 1)
	full.SessionEpoch = 0
	session := w.ask(full).(*kmsg.FetchResponse).SessionID
	incremental := fetchOf(12, 0)
	incremental.SessionID, incremental.SessionEpoch, incremental.Topics = session, 1, nil
	w.fetch(incremental)
	b.wantFetchViolations(2) // offset 2, twice

	// Another connection, or replica, does not know the session's partitions.
	incremental.SessionEpoch = 2
	if code := b.wire().ask(incremental).(*kmsg.FetchResponse).ErrorCode; code != kerr.FetchSessionIDNotFound.Code {
		t.Errorf("got error %d", code)
	}
}

func TestFetchByATopicIDThatWeirHasNotSeen(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.around(plain(b.bad(0), b.good(1)))
	request := fetchOf(16, 0)
	request.Topics[0].TopicID = b.cluster.TopicInfo("orders").TopicID
	wantLayout(t, b.wire().fetch(request), "1")
}

func TestAbortedRecordsAreNotReported(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	producer := b.direct(kgo.TransactionalID("txn"), kgo.DefaultProduceTopic("orders"))
	for i, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(b.context(), &kgo.Record{Value: b.bad(i)}, &kgo.Record{Value: b.good(i)}).FirstErr())
		must(t, producer.EndTransaction(b.context(), commit))
	}
	wantValues(t, b.poll(b.client(kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted())), 2), b.good(1), b.good(3))
	b.wantFetchViolations(2)
}

func TestABatchThatIsCutShortIsNeverDelivered(t *testing.T) {
	for name, whole := range map[string]func(*bed) []byte{
		"alone": func(*bed) []byte { return nil }, "after a clean one": func(b *bed) []byte { return plain(b.good(0)) },
		"after a dropped one": func(b *bed) []byte { return plain(b.bad(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, onFetch("drop"))
			cut := at(1, b.bad(1), b.good(2)).Bytes()
			b.serve(whole(b), cut[:len(cut)-1])
			got := b.wire().fetch(fetchOf(12, 0))
			if bytes.Contains(got.RecordBatches, []byte(secret)) || len(got.RecordBatches) == 0 {
				t.Errorf("got %q", got.RecordBatches)
			}
			if name == "after a dropped one" {
				wantLayout(t, got, "s0")
			}
		})
	}
}

func TestOldMessageSetsOnFetch(t *testing.T) {
	for action, want := range map[string]string{"drop": "0|2|3|s5", "tag": "0|1|2 3 4|5"} {
		t.Run(action, func(t *testing.T) {
			b := newBed(t, onFetch(action))
			sets := []batchtest.Batch{at(0, b.good(0), b.bad(1)), at(2, b.good(2), b.good(3), b.bad(4)), at(5, b.bad(5))}
			sets[0].Format, sets[1].Format, sets[1].Codec, sets[2].Format = batchtest.Magic0, batchtest.Magic1, batchtest.Snappy, batchtest.Magic1
			b.serve(sets[0].Bytes(), sets[1].Bytes(), sets[2].Bytes())
			wantLayout(t, b.wire().fetch(fetchOf(4, 0)), want)
			b.wantFetchViolations(3)
		})
	}
}

func TestADamagedBatchIsDroppedAndOneThatIsTooLargeIsNot(t *testing.T) {
	b := newBed(t, onFetch("drop")+"\nlimits: {batch_bytes: 1MiB}")
	damaged := at(0, b.good(0), b.good(1)).Bytes()
	damaged[len(damaged)-3]++
	large := at(3, make([]byte, 2<<20))
	large.Codec = batchtest.Zstd
	b.serve(damaged, at(2, b.good(2)).Bytes(), large.Bytes(), at(4, b.good(4)).Bytes())
	wantLayout(t, b.wire().fetch(fetchOf(12, 0)), "2")
	b.wantLogged("limits.batch_bytes")
	b.wantTraffic("fetch", map[audit.Outcome]int{audit.Clean: 1, audit.Dropped: 2})
}

// junk is records that start with a zero byte, and so seem to have schema IDs, all unknown.
func junk(count int) (values [][]byte) {
	for i := range count {
		values = append(values, specimen.Framed(1_000_000+i, nil))
	}
	return values
}

func TestAConsumerGetsPastMoreUnknownIDsThanOneWaitSettles(t *testing.T) {
	const perSecond = 20
	b := newBed(t, onFetch("drop")+fmt.Sprintf("\nregistry: {max_rps: %d}", perSecond))
	b.around(plain(append(junk(7*perSecond), b.good(1))...))
	w := b.wire()
	if got := w.fetch(fetchOf(12, 0)); got.ErrorCode != fetchAgain.Code {
		t.Fatal("one wait was enough, so this shows nothing")
	}
	var got kmsg.FetchResponseTopicPartition
	eventually(t, "the valid record comes", func() bool {
		got = w.fetch(fetchOf(12, 0))
		return got.ErrorCode == 0
	})
	wantLayout(t, got, "140")
}

func TestUnknownIDsInManyBatchesAreAllDropped(t *testing.T) {
	b := newBed(t, onFetch("drop")+"\nregistry: {max_rps: 100000}")
	var batches [][]byte
	for i, value := range append(junk(questionsPerPass+10), b.good(1)) {
		batches = append(batches, at(int64(i), value).Bytes())
	}
	b.serve(batches...)
	wantLayout(t, b.wire().fetch(fetchOf(12, 0)), fmt.Sprint(len(batches)-1))
}

func TestMoreBadRecordsThanAVerdictLists(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	values := slices.Repeat([][]byte{{'x'}}, 250_000)
	values[99_999], values[200_500] = b.good(1), b.good(2)
	b.serve(plain(values...))
	wantLayout(t, b.wire().fetch(fetchOf(12, 0)), "99999 200500")
	b.wantFetchViolations(len(values) - 2)
}

func TestRecordsOf5MBInAResponseOf50(t *testing.T) {
	b := newBed(t, "topics: [{match: orders, on_fetch: drop, value: {format: json, framing: none, schema: none}}]")
	text := []byte(`"` + strings.Repeat("x", 5<<20) + `"`)
	var batches [][]byte
	for i := range int64(10) {
		batches = append(batches, at(2*i, text, text[:9]).Bytes())
	}
	b.serve(batches...)
	wantLayout(t, b.wire().fetch(fetchOf(12, 0)), "0|2|4|6|8|10|12|14|16|18")
}

func TestHistoryOutlivesItsSchemaVersion(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.newVersion("orders-value", "Newer")
	b.around(plain(b.good(0)))
	b.registry.DeleteVersion("orders-value", 1)
	w := b.wire()
	w.produce(orders(plain(b.good(1))), invalid)
	wantLayout(t, w.fetch(fetchOf(12, 0)), "0")
}

func TestWhatWeirCannotCompileIsTaggedAndNotDropped(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	unusable := b.registry.Register("orders-value", sr.Schema{Schema: `{"type":"record","name":"Odd","fields":[{"name":"n","type":"Unheard"}]}`})
	const rules = `{"domainRules":[{"name":"r","kind":"CONDITION","type":"CEL","mode":"WRITE","expr":"unheardOf(message)"}]}`
	ruled := b.registry.RegisterWithRules("orders-value", sr.Schema{Schema: `"int"`}, rules)
	b.around(plain(specimen.Framed(unusable, []byte{2}), b.bad(1), specimen.Framed(ruled, []byte{2}), specimen.Framed(ruled, nil)))
	wantLayout(t, b.wire().fetch(fetchOf(12, 0)), "0* 2*")
}

func TestPromise4DoubtIsNotAVerdict_OnFetch(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	w := b.wire()
	b.around(plain(b.outage(w)), plain(b.good(2)))
	alone := b.wire()
	w.send(fetchOf(12, 0))
	if got := alone.fetch(fetchOf(12, 1)); got.ErrorCode != fetchAgain.Code || len(got.RecordBatches) > 0 {
		t.Errorf("got %+v", got)
	}
	wantLayout(t, w.receive().(*kmsg.FetchResponse).Topics[0].Partitions[0], "0")
	b.registry.Up()
	eventually(t, "the records come", func() bool { return w.fetch(fetchOf(12, 1)).ErrorCode == 0 })
	wantLayout(t, w.fetch(fetchOf(12, 1)), "1|2")
}

func TestAuditOnFetchNeverWaits(t *testing.T) {
	b := newBed(t, onFetch("audit"))
	w := b.wire()
	b.around(plain(b.outage(w)[:5]))
	wantLayout(t, w.fetch(fetchOf(12, 0)), "0|1")
	b.registry.Up()
	b.wantFetchViolations(1)
}

func TestNothingIsDroppedThatCannotBeLogged(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.around(plain(b.bad(0)), plain(b.good(1)))
	b.events.failWith(errors.New("the disk is full"))
	w := b.wire()
	if got := w.fetch(fetchOf(12, 0)); got.ErrorCode != fetchAgain.Code || len(got.RecordBatches) > 0 {
		t.Errorf("got %+v", got)
	}
	wantLayout(t, w.fetch(fetchOf(12, 1)), "1")
}

func TestATopicWithoutAFetchCheckIsNeverDecompressed(t *testing.T) {
	b := newBed(t, "topics: [{match: refunds, on_fetch: drop}, {match: orders}]")
	notGzip := batchtest.Batch{Codec: batchtest.Gzip, Records: make([]batchtest.Record, 1)}.Around([]byte("not gzip"))
	b.serve(notGzip)
	if got := b.wire().fetch(fetchOf(12, 0)); !bytes.Equal(got.RecordBatches, notGzip) || len(b.events.of(audit.Unchecked)) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestShareGroupsGetPastDroppedRecords(t *testing.T) {
	b := newBed(t, onFetch("drop"))
	b.around(plain(b.bad(0), b.good(1)), plain(b.bad(2)), plain(b.good(3), b.bad(4)))
	request := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "sharers",
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}}
	_, err := request.RequestWith(b.context(), b.direct())
	must(t, err)
	wantValues(t, b.poll(b.client(kgo.ShareGroup("sharers"), kgo.ConsumeTopics("orders")), 2), b.good(1), b.good(3))
	b.wantFetchViolations(3)
}
