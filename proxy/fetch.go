package proxy

import (
	"errors"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

const (
	fetchTopicIDsFrom = 13
	fetchMagic2From   = 4
	// These epochs start a session, or do without one. Any other leaves unchanged partitions out.
	firstEpoch, noSession = 0, -1
)

// fetchSession mirrors the broker's session for this connection, while the policy filters any Fetch.
type fetchSession struct {
	// whole is true if weir has seen every partition of the session. Otherwise the client must start anew.
	whole atomic.Bool
	// offsets are changed in the order of the responses, by whoever has the reply queue's turn.
	offsets map[partitionKey]int64
}

// fetch pays no heed to a replica ID, since any client can claim one.
func (s *session) fetch(request protocol.Request) error {
	f := s.newFetching(request)
	if !f.policy.FiltersFetch() {
		s.fetchSession.whole.Store(false)
		s.forward(f.slot(), request.Frame)
		return nil
	}
	fetch := kmsg.NewPtrFetchRequest()
	if err := request.Decode(fetch); err != nil {
		return err
	}
	fresh := fetch.SessionEpoch == firstEpoch || fetch.SessionEpoch == noSession
	if !fresh && !s.fetchSession.whole.Load() {
		return s.reply(request.EncodeResponse(&kmsg.FetchResponse{ErrorCode: kerr.FetchSessionIDNotFound.Code}))
	}
	var ids []protocol.TopicID
	for i := 0; i < len(fetch.Topics) && fetch.Version >= fetchTopicIDsFrom; i++ {
		ids = append(ids, fetch.Topics[i].TopicID)
	}
	if _, err := s.resolveTopicIDs(ids); err != nil {
		return err
	}
	s.fetchSession.whole.Store(true)

	awaiting := f.slot()
	awaiting.weight = 4 * len(request.Body)
	awaiting.answer = func(call protocol.Call, frame []byte) ([]byte, error) {
		if err := s.fetchSession.follow(fetch, fresh); err != nil {
			return nil, err
		}
		return f.answer(call, frame)
	}
	s.forward(awaiting, request.Frame)
	return nil
}

func (f *fetchSession) follow(request *kmsg.FetchRequest, fresh bool) error {
	if fresh || f.offsets == nil {
		f.offsets = map[partitionKey]int64{}
	}
	for _, topic := range request.ForgottenTopics {
		for _, partition := range topic.Partitions {
			delete(f.offsets, partitionKey{topic.Topic, topic.TopicID, partition})
		}
	}
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			f.offsets[partitionKey{topic.Topic, topic.TopicID, partition.Partition}] = partition.FetchOffset
		}
	}
	if len(f.offsets) > protocol.MaxPartitions {
		return errors.New("a fetch session has too many partitions; spread them over more consumers")
	}
	return nil
}

func (f *fetching) listFetched(response *kmsg.FetchResponse) {
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			partition := &topic.Partitions[i]
			if len(partition.RecordBatches) == 0 {
				continue
			}
			key := partitionKey{topic.Topic, topic.TopicID, partition.Partition}
			part := f.add(key, &partition.RecordBatches, func() { partition.ErrorCode = fetchAgain.Code })
			part.from, part.aborted = f.session.fetchSession.offsets[key], partition.AbortedTransactions
		}
	}
}
