package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/policy"
	"weir/protocol"
)

// shareDoubts are what kept records from share groups. Each delivery that weir withholds counts as an
// attempt, and after five the broker gives a record up. So a group acquires no more until its doubt is settled.
type shareDoubts struct {
	mu      sync.Mutex
	byGroup map[string]shareDoubt
}

type shareDoubt struct {
	missing []policy.Lookup
	// Answers add up from since, over as many requests as they take.
	since time.Time
}

func (d *shareDoubts) raise(group string, missing []policy.Lookup, since time.Time) {
	const maxGroups = 10_000
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byGroup == nil || len(d.byGroup) == maxGroups {
		d.byGroup = map[string]shareDoubt{}
	}
	d.byGroup[group] = shareDoubt{slices.Clone(missing), since}
}

// settled waits for what the group's last withheld records lacked.
func (s *session) settled(group string) bool {
	d := &s.shareDoubts
	d.mu.Lock()
	doubt, inDoubt := d.byGroup[group]
	d.mu.Unlock()
	if !inDoubt {
		return true
	}
	now := time.Now()
	if s.policy.LookUp(s.ctx, policy.Patience{Arrived: doubt.since, Deadline: now.Add(maxFetchWait), Asker: s.asker}, doubt.missing) != nil || s.events.Failing() != nil {
		pause(s.ctx, time.Until(now.Add(time.Second)))
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byGroup, group)
	return true
}

func (s *session) shareFetch(request protocol.Request) error {
	f := s.newFetching(request)
	if !f.policy.FiltersFetch() {
		s.fetchSession.whole.Store(false)
		s.forward(f.slot(), request.Frame)
		return nil
	}
	fetch := kmsg.NewPtrShareFetchRequest()
	if err := request.Decode(fetch); err != nil {
		return err
	}
	if fetch.GroupID != nil {
		f.shareGroup = *fetch.GroupID
	}
	if closes := fetch.ShareSessionEpoch == noSession; !closes {
		if fetch.ShareSessionEpoch != firstEpoch && !s.fetchSession.whole.Load() || !s.policy.Observing() && !s.settled(f.shareGroup) {
			return s.reply(request.EncodeResponse(&kmsg.ShareFetchResponse{ErrorCode: kerr.ShareSessionNotFound.Code}))
		}
	}
	var ids []protocol.TopicID
	for _, topic := range fetch.Topics {
		ids = append(ids, topic.TopicID)
	}
	if _, err := s.resolveTopicIDs(ids); err != nil {
		return err
	}
	s.fetchSession.whole.Store(true)
	s.forward(f.slot(), request.Frame)
	return nil
}

func (f *fetching) listShared(response *kmsg.ShareFetchResponse) {
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			partition := &topic.Partitions[i]
			if len(partition.Records) == 0 {
				continue
			}
			part := f.add(partitionKey{topicID: topic.TopicID, partition: partition.Partition}, &partition.Records, func() {
				// A client would take acquired records that it does not get for gaps, and acknowledge them.
				partition.ErrorCode, partition.AcquiredRecords = fetchAgain.Code, nil
			})
			acquired := partition.AcquiredRecords
			part.reported = func(offset int64) bool {
				return slices.ContainsFunc(acquired, func(a kmsg.ShareFetchResponseTopicPartitionAcquiredRecord) bool {
					return a.FirstOffset <= offset && offset <= a.LastOffset
				})
			}
		}
	}
}
