package scan

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/config"
	"weir/internal/specimen"
	"weir/policy"
	"weir/validate"
)

func TestViolationsAreCountedByCodeFieldAndSchema(t *testing.T) {
	b := newBed(t)
	b.write(2, "x.y.x")
	b.write(0, "..y?.")
	got := b.scan(Options{})
	b.want(got, 10, 5)
	text, _ := json.Marshal(got.Violations)
	for _, want := range []string{
		`[{"code":"bad_payload","part":"value","path":"$.lines[*]","schema_id":1,"count":4,"share":0.4,` +
			`"examples":[{"partition":0,"offset":2},{"partition":2,"offset":0},{"partition":2,"offset":2}],"reason":"bad_payload: value $.lines[1]:`,
		`{"code":"no_schema_id","part":"value","count":1,"share":0.1,"examples":[{"partition":0,"offset":3}]`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("want %s\nin   %s", want, text)
		}
	}
	if got.Share != 0.5 || got.Codes[validate.BadPayload] != 4 {
		t.Errorf("the share is %v, and the codes %v", got.Share, got.Codes)
	}
}

func TestALargePartitionIsSharedAndEachRecordCountedOnce(t *testing.T) {
	b := newBed(t)
	b.write(1, strings.Repeat("......x", smallestPiece/6))
	plan := b.mustPlan(Options{})
	if len(plan.pieces) != 2 {
		t.Errorf("%d pieces", len(plan.pieces))
	}
	b.want(b.run(t.Context(), plan).Topics[0], smallestPiece/6*7, smallestPiece/6)
}

// Three producers interleave, and some leave their transactions open. A model says what a consumer may see.
func TestOnlyCommittedRecordsAreReadAndLastCountsThem(t *testing.T) {
	for seed := range uint64(4) {
		b, random := newBed(t), rand.New(rand.NewPCG(seed, 0))
		var committed []*kgo.Record
		producers, open := make([]*kgo.Client, 3), make([][]*kgo.Record, 3)
		for i := range producers {
			producers[i] = b.newClient(kgo.TransactionalID(fmt.Sprint("p", i)), kgo.TransactionTimeout(10*time.Minute))
		}
		for range 50 {
			i := random.IntN(len(producers))
			if open[i] != nil && random.IntN(3) > 0 {
				commit := random.IntN(2) == 0
				must(t, producers[i].EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
				if commit {
					committed = append(committed, open[i]...)
				}
				open[i] = nil
				continue
			}
			if open[i] == nil {
				must(t, producers[i].BeginTransaction())
			}
			made := b.records(0, "x..x.x"[random.IntN(6):])
			b.send(producers[i], made)
			open[i] = append(open[i], made...)
		}
		for _, pending := range open {
			committed = slices.DeleteFunc(committed, func(r *kgo.Record) bool { return pending != nil && r.Offset > pending[0].Offset })
		}
		slices.SortFunc(committed, func(a, b *kgo.Record) int { return int(a.Offset - b.Offset) })

		for _, last := range []int{0, 1, 2, 7, len(committed) - 1, len(committed), 1 << 60} {
			want := committed
			if last > 0 {
				want = committed[max(0, len(committed)-last):]
			}
			bad := slices.DeleteFunc(slices.Clone(want), func(r *kgo.Record) bool { return r.Value[6] == 1 })
			got := b.scan(Options{Last: int64(last)})
			b.want(got, len(want), len(bad))
			if got.Violations[0].Examples[0].Offset != bad[0].Offset || got.BehindOpenTransactions > 0 != (len(slices.Concat(open...)) > 0) {
				t.Errorf("seed %d, last %d: got %+v and %+v, want offset %d first", seed, last, got, got.Violations[0], bad[0].Offset)
			}
		}
	}
}

func TestATimeRangeGoesByEachRecordsOwnTime(t *testing.T) {
	b := newBed(t)
	noon := time.Now().Truncate(time.Hour)
	made := b.records(0, "x.x.x.x")
	for i, minutes := range []time.Duration{-1, 0, 999, 5, -30, 9, 10} {
		made[i].Timestamp = noon.Add(minutes * time.Minute)
	}
	b.send(b.client, made)
	b.want(b.scan(Options{Since: noon, Until: noon.Add(10 * time.Minute)}), 3, 0)
	b.want(b.scan(Options{Since: noon}), 5, 2)
	b.want(b.scan(Options{Until: noon}), 2, 2)
	b.want(b.scan(Options{Since: noon.Add(1000 * time.Minute)}), 0, 0)
}

func TestAScanOnlyReads(t *testing.T) {
	b := newBed(t)
	b.write(0, "x.")
	b.client.Close()
	b.client = b.newClient()
	b.cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if key := kmsg.Key(request.Key()); !slices.Contains([]kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.Fetch}, key) {
			t.Errorf("a %s request", key.Name())
		}
		if metadata, is := request.(*kmsg.MetadataRequest); is && metadata.AllowAutoTopicCreation {
			t.Error("a request that may create a topic")
		}
		return nil, nil, false
	})
	b.want(b.scan(Options{}), 2, 1)
	if _, err := b.plan(Options{Topics: []config.Glob{"ord*", "absent"}}); !errors.Is(err, ErrNoTopic) {
		t.Errorf("got %v", err)
	}
}

func TestPromise4DoubtIsNotAVerdict_InAScan(t *testing.T) {
	b := newBed(t)
	b.contracts = "topics: [{match: orders}]"
	b.write(0, strings.Repeat("x.", 500)+"?")
	for id := range 500 {
		b.send(b.client, []*kgo.Record{{Partition: 1, Value: specimen.Framed(100+id, nil)}})
	}
	b.registry.Down()
	report := b.run(t.Context(), b.mustPlan(Options{Patience: 500 * time.Millisecond}))
	if got := report.Topics[0]; got.Undecided != 1500 || got.Judged != 1 || got.Refused != 1 || got.Complete || report.Clean() {
		t.Errorf("got %+v", got)
	}
}

func TestPromise7PayloadsStayPrivate_InAScan(t *testing.T) {
	b := newBed(t)
	made := b.records(0, "?x")
	made[1].Key, made[1].Headers = []byte("SECRET"), []kgo.RecordHeader{{Key: "SECRET", Value: []byte("SECRET")}, {Key: "traceparent", Value: []byte("SECRET")}}
	b.send(b.client, made)
	report := b.run(t.Context(), b.mustPlan(Options{}))
	var out strings.Builder
	must(t, errors.Join(report.Print(&out), json.NewEncoder(&out).Encode(report)))
	if b.want(report.Topics[0], 2, 2); strings.Contains(out.String(), "SECRET") {
		t.Error(&out)
	}
}

func TestAStoredRecordIsJudgedByWhatItIs(t *testing.T) {
	b := newBed(t)
	b.contracts = "topics: [{match: orders, on_violation: audit, headers: {required: [id]}, producers: {principals: [nobody]}}]"
	made := b.records(0, "....")
	made[0].Headers = []kgo.RecordHeader{{Key: "other"}, {Key: "id", Value: []byte("1")}}
	made[1].Headers = []kgo.RecordHeader{{Key: "ix", Value: []byte("1")}}
	made[3].Value, made[3].Headers = nil, []kgo.RecordHeader{{Key: policy.PlaceholderHeader, Value: []byte("orders.dlq")}}
	b.send(b.client, made)
	b.registry.DeleteVersion(orders+"-value", 1)
	got := b.scan(Options{})
	if b.want(got, 3, 2); got.Placeholders != 1 || got.Codes[validate.MissingHeader] != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestARuleOnTrialIsCountedApartAndHidesNoOther(t *testing.T) {
	b := newBed(t)
	b.contracts = `topics: [{match: orders, on_violation: audit, rules: [
  {name: on-trial, cel: "size(message.lines) > 1", on_violation: audit}, {name: firm, cel: "size(message.lines) > 0"}]}]`
	made := b.records(0, "...")
	made[0].Value = specimen.Framed(b.id, []byte{0})
	b.send(b.client, made)
	got := b.scan(Options{})
	if b.want(got, 3, 1); got.Audited != 2 || got.Violations[0].Rule != "on-trial" || got.Violations[1].Rule != "firm" {
		t.Errorf("got %+v", got)
	}
}

func TestKindsAreBoundedAndCountsStayExact(t *testing.T) {
	var whole Topic
	for partition := range int32(2) {
		var piece Topic
		for i := range 3 * maxKinds {
			violation := &validate.Violation{Code: validate.BadPayload, Path: fmt.Sprint("$.f", partition, i)}
			piece.note(&policy.Finding{Violation: violation}, Place{partition, int64(i)})
		}
		whole.merge(&piece)
	}
	if whole.finish(); whole.Refused != 6*maxKinds || len(whole.Violations) > maxKinds+1 {
		t.Errorf("%d records of %d kinds", whole.Refused, len(whole.Violations))
	}
}

func TestASchemasNamesStayTextInATerminal(t *testing.T) {
	topic := &Topic{Checked: true, Judged: 100_000}
	topic.note(&policy.Finding{Violation: &validate.Violation{Path: "$.\x1b[2J", Problem: "a\nb\u202e"}}, Place{})
	topic.finish()
	var out strings.Builder
	must(t, (&Report{[]*Topic{topic}}).Print(&out))
	if text := out.String(); strings.ContainsAny(text, "\x1b\u202e") || strings.Count(text, "\n") != 3 || !strings.Contains(text, "(<0.1%)") {
		t.Errorf("%q", text)
	}
}

func BenchmarkScan(bench *testing.B) {
	const count = 300_000
	b := newBed(bench)
	id := b.registry.Register(orders+"-value", sr.Schema{Schema: specimen.AvroSchema})
	made := make([]*kgo.Record, count)
	for i := range made {
		made[i] = &kgo.Record{Partition: int32(i % 3), Value: specimen.Framed(id, specimen.NewOrder(uint64(i), 3).Avro())}
	}
	b.send(b.client, made)
	for bench.Loop() {
		b.want(b.scan(Options{}), count, 0)
	}
	bench.ReportMetric(count*float64(bench.N)/bench.Elapsed().Seconds(), "records/s")
}
