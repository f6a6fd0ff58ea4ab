package scan

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/batchtest"
)

// answer lets a test stand in for the broker. It returns false to leave a Fetch to the cluster.
func (b *bed) answer(with func(offset int64, response *fetched) bool) {
	b.cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		asked, partition := request.(*kmsg.FetchRequest).Topics[0], kmsg.NewFetchResponseTopicPartition()
		partition.LastStableOffset = 1000
		if !with(asked.Partitions[0].FetchOffset, &partition) {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: []fetched{partition}}}
		return response, nil, true
	})
}

func TestAScanOutlastsWhatHappensWhileItRuns(t *testing.T) {
	b := newBed(t)
	b.write(0, "xx")
	b.write(0, "x..")
	b.write(1, "x")
	plan := b.mustPlan(Options{})

	b.write(0, "xxx")
	b.write(2, "x")
	must(t, b.cluster.MoveTopicPartition(orders, 0, 1-b.cluster.LeaderFor(orders, 0)))
	_, err := kadm.NewClient(b.newClient()).DeleteRecords(t.Context(), kadm.OffsetsList{{Topic: orders, At: 2}, {Topic: orders, Partition: 1, At: 1}}.Offsets())
	must(t, err)
	b.want(b.run(t.Context(), plan).Topics[0], 3, 1)
}

func TestAScanEndsWhereCompactionHasTakenTheTail(t *testing.T) {
	b := newBed(t)
	b.write(0, "....")
	b.answer(func(offset int64, response *fetched) bool {
		if offset == 0 {
			response.RecordBatches = batchtest.Of([]byte("junk")).Bytes()
		}
		return true
	})
	b.want(b.scan(Options{}), 1, 1)
}

func TestAnEmptyAnswerIsNotTakenForTheEnd(t *testing.T) {
	b := newBed(t)
	b.write(0, "x...")
	slow := 2
	b.answer(func(offset int64, _ *fetched) bool {
		if offset == 0 {
			slow--
		}
		return offset == 0 && slow >= 0
	})
	b.want(b.scan(Options{}), 4, 1)
}

func TestWhatCannotBeReadIsAProblemAndNoVerdict(t *testing.T) {
	damaged := batchtest.Of([]byte("a"), []byte("b")).Bytes()
	damaged[len(damaged)-2] ^= 1
	for want, response := range map[string]fetched{
		"its CRC does not match":        {RecordBatches: damaged},
		"it is cut short":               {RecordBatches: damaged[:30]},
		"let upstream.own_account read": {ErrorCode: kerr.TopicAuthorizationFailed.Code},
		"partition 0 was not read":      {ErrorCode: kerr.KafkaStorageError.Code},
	} {
		b := newBed(t)
		b.write(0, "..")
		plan := b.mustPlan(Options{})
		plan.options.Patience = time.Second
		b.answer(func(_ int64, into *fetched) bool { *into = response; return true })
		report := b.run(t.Context(), plan)
		if got := report.Topics[0]; got.Judged > 0 || report.Clean() || !strings.Contains(strings.Join(got.Problems, "\n"), want) {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

func TestAnInterruptedScanIsNotClean(t *testing.T) {
	b := newBed(t)
	b.write(0, "..")
	ctx, cancel := context.WithCancel(t.Context())
	b.answer(func(int64, *fetched) bool { cancel(); return false })
	if report := b.run(ctx, b.mustPlan(Options{})); report.Clean() || !slices.Contains(report.Topics[0].Problems, "the scan was interrupted") {
		t.Errorf("got %+v", report.Topics[0])
	}
}

func TestOldMessageFormatsAreRead(t *testing.T) {
	b := newBed(t)
	b.write(0, "..")
	b.answer(func(_ int64, response *fetched) bool {
		for offset, record := range b.records(0, ".x") {
			response.RecordBatches = append(response.RecordBatches, batchtest.Message(batchtest.Format(1), 0, int64(offset), 0, nil, record.Value)...)
		}
		return true
	})
	b.want(b.scan(Options{}), 2, 1)
}
