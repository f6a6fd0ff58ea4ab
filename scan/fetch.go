package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchBytes    = 2 << 20
	readCommitted = 1
	retryAfter    = 200 * time.Millisecond
)

var errEmptyAnswer = errors.New("its leader sends no records")

// source fetches from one partition's leader. It stands in for a consumer, which shows only records, and
// so cannot tell that it has reached the end where the last offsets were aborted or compacted away.
type source struct {
	client   *kgo.Client
	patience time.Duration
	piece
}

// fetched is some batches from an offset on. There are none where the log has none left before the piece's end.
type fetched = kmsg.FetchResponseTopicPartition

// fetch outlasts elections, and moves past what retention has deleted since the scan began.
func (s *source) fetch(ctx context.Context, offset int64) (*fetched, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	for {
		got, err := s.try(ctx, offset)
		if errors.Is(err, kerr.OffsetOutOfRange) {
			if start := s.logStart(ctx); start > offset {
				offset = start
				continue
			}
		}
		if errors.Is(err, kerr.TopicAuthorizationFailed) {
			return nil, fmt.Errorf("%s: let upstream.own_account read the topic", kerr.TopicAuthorizationFailed.Message)
		}
		if refusal, answered := errors.AsType[*kerr.Error](err); err == nil || answered && !refusal.Retriable {
			return got, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(retryAfter):
			s.findLeader(ctx)
		}
	}
}

func (s *source) try(ctx context.Context, offset int64) (*fetched, error) {
	got, err := s.ask(ctx, offset)
	if err != nil || len(got.RecordBatches) > 0 || offset >= s.end {
		return got, err
	}
	// Either compaction has taken the rest, or the broker is not ready: it is new as the leader, or
	// its tiered storage is slow. The last offset is local, so that tells them apart.
	if last, err := s.ask(ctx, s.end-1); err != nil || len(last.RecordBatches) > 0 || last.LastStableOffset < s.end {
		return nil, cmp.Or(err, errEmptyAnswer)
	}
	return got, nil
}

func (s *source) ask(ctx context.Context, offset int64) (*fetched, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = s.partition, offset, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = readCommitted, fetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: s.topic.report.Topic, TopicID: s.topic.id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, s.client.Broker(int(s.leader)))
	if err != nil {
		return nil, err
	}
	// A broker that holds weir to a quota leaves the partition out.
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errEmptyAnswer)
	}
	got := &response.Topics[0].Partitions[0]
	return got, kerr.ErrorForCode(got.ErrorCode)
}

// findLeader keeps the old one if it learns of no other.
func (s *source) findLeader(ctx context.Context) {
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &s.topic.report.Topic}}}
	metadata, err := request.RequestWith(ctx, s.client)
	if err != nil || len(metadata.Topics) == 0 {
		return
	}
	for _, partition := range metadata.Topics[0].Partitions {
		if partition.Partition == s.partition && partition.Leader >= 0 {
			s.leader = partition.Leader
		}
	}
}

// logStart returns 0 or less if it cannot tell.
func (s *source) logStart(ctx context.Context) int64 {
	starts, _ := kadm.NewClient(s.client).ListStartOffsets(ctx, s.topic.report.Topic) // other partitions may fail
	start, _ := starts.Lookup(s.topic.report.Topic, s.partition)
	return start.Offset
}
