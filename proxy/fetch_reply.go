package proxy

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/budget"
	"weir/config"
	"weir/policy"
	"weir/protocol"
)

// A client's timeout is usually 30 s, and the broker may have used some of it.
const maxFetchWait = 5 * time.Second

// Java's consumer throws on the errors that a producer would retry.
var fetchAgain = kerr.NotLeaderForPartition

// fetching is one Fetch or ShareFetch response on its way through. It runs in the reply
// queue's turn, so it uses nothing that belongs to the session's own goroutine.
type fetching struct {
	session    *session
	policy     *policy.Policy
	call       protocol.Call
	who        audit.Client
	shareGroup string

	arrived  time.Time
	checking time.Duration
	counted  bool
	parts    []fetched
	judge    *policy.Judge
	scratch  *budget.Lease
	// out holds the new records of every partition that has changed.
	out    []byte
	maxOut int
}

// fetched is one partition's records in a response.
type fetched struct {
	partition int32
	contract  *policy.Contract // nil where the topic is unknown
	records   *[]byte
	// fail sets the partition's error.
	fail     func()
	from     int64
	aborted  []kmsg.FetchResponseTopicPartitionAbortedTransaction
	reported func(offset int64) bool
	filtered
}

func (s *session) newFetching(request protocol.Request) *fetching {
	return &fetching{session: s, policy: s.policy, call: request.Call, who: s.who(request.ClientID), scratch: s.budget.FetchScratch.Lease(s.ctx, &s.tenant)}
}

func (f *fetching) slot() slot { return slot{call: f.call, answer: f.answer, memory: f.scratch} }

func (f *fetching) add(key partitionKey, records *[]byte, fail func()) *fetched {
	part := fetched{partition: key.partition, records: records, fail: fail}
	if key.topic == "" {
		key.topic, _ = f.session.cluster.TopicName(key.topicID)
	}
	if key.topic != "" {
		f.session.cluster.LearnTopic(key.topic)
		part.contract = f.policy.Contract(key.topic)
	}
	f.parts = append(f.parts, part)
	return &f.parts[len(f.parts)-1]
}

func (f *fetching) answer(call protocol.Call, frame []byte) ([]byte, error) {
	// Tags make a response grow, and a client has a limit of its own.
	const maxGrowth = 8 << 20
	f.arrived, f.maxOut = time.Now(), len(frame)+maxGrowth
	response := call.Key.Response()
	if err := call.DecodeResponse(frame, response); err != nil {
		return nil, err
	}
	if shared, isShared := response.(*kmsg.ShareFetchResponse); isShared {
		f.listShared(shared)
	} else {
		f.listFetched(response.(*kmsg.FetchResponse))
	}
	missing, err := f.settle()
	if err != nil {
		return nil, err
	}
	changed := protocol.RewriteAddresses(response, f.session.route)
	for i := range f.parts {
		changed = f.conclude(&f.parts[i], missing) || changed
	}
	if !changed {
		f.scratch.Release()
		return frame, nil
	}
	const forAddressesAndLengths = 64 << 10
	room, err := f.scratch.Grow(nil, f.sizeAfter(frame)+forAddressesAndLengths)
	return call.AppendResponse(room, response), err
}

func (f *fetching) sizeAfter(frame []byte) int {
	size := len(frame)
	for i := range f.parts {
		size += len(*f.parts[i].records) - f.parts[i].bytes
	}
	return size
}

// settle filters every partition, waiting for the registry where it must. It returns what is still missing.
func (f *fetching) settle() (missing []policy.Lookup, err error) {
	s := f.session
	production := productions.Get().(*production) // for its judge's working memory
	defer productions.Put(production)
	f.judge = &production.judge
	defer f.judge.Close()

	patience := policy.Patience{Arrived: f.arrived, Deadline: f.arrived.Add(maxFetchWait), Asker: s.asker}
	doubt := f.policy.Settle(s.ctx, patience, func(last bool) []policy.Lookup {
		started := time.Now()
		f.scratch.Release()
		f.out, missing = nil, nil
		for i := 0; i < len(f.parts) && err == nil; i++ {
			err = f.filter(&f.parts[i])
			missing = append(missing, f.parts[i].missing...)
		}
		f.checking += time.Since(started)
		if len(missing) > 0 && !last && err == nil {
			// Nothing else should wait for the registry: neither memory, nor earlier responses.
			f.scratch.Release()
			err = s.queue.flushLocked()
		}
		if err != nil {
			return nil
		}
		return missing
	})
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	for i := range f.parts {
		if part := &f.parts[i]; part.missing != nil {
			part.withheld = doubt
			s.sightings.note(part.undecided, f.arrived)
		}
	}
	return missing, err
}

// conclude logs what was found in a partition, and puts its new records in the response.
func (f *fetching) conclude(part *fetched, missing []policy.Lookup) (changed bool) {
	s := f.session
	if part.contract == nil && part.withheld == nil {
		return false
	}
	if part.changed {
		*part.records = f.out[part.start:part.end]
	}
	logged := part.contract == nil || f.record(part)
	// A Fetch may end early, and the next one meets the doubt again.
	if !logged || part.withheld != nil && (len(*part.records) == 0 || f.call.Key == kmsg.ShareFetch) {
		*part.records = []byte{}
		part.fail()
		if f.call.Key == kmsg.ShareFetch {
			s.shareDoubts.raise(f.shareGroup, missing, f.arrived)
		}
		return true
	}
	for _, batch := range part.late {
		s.judgeLater(lateBatch{
			policy: f.policy, contract: part.contract, batch: batch, about: f.eventAbout(part), occasion: f.occasion(part.from), reported: part.reported,
		})
	}
	f.count(part)
	return part.changed
}

func (f *fetching) eventAbout(part *fetched) audit.Event {
	return eventAbout(f.who, part.contract, part.partition, policy.Fetch)
}

// record reports whether the partition's events are in the log. What cannot be written down is not done.
func (f *fetching) record(part *fetched) bool {
	if part.tallies == nil && part.unreadable == nil && part.withheld == nil {
		return true
	}
	about := f.eventAbout(part)
	part.events = violations(about, part.tallies)
	if part.withheld != nil {
		about.Kind, about.Reason, about.Count = audit.Refused, part.withheld.Error(), 1
		f.session.events.Note(about)
	}
	if part.unreadable != nil {
		about.Kind, about.Offset, about.Reason, about.Count = audit.Unchecked, audit.Is(part.unreadableAt), part.unreadable.Error(), part.unreadRecords
		if part.contract.OnFetch == config.Drop {
			about.Kind = audit.Refused
		}
		part.events = append(part.events, about)
	}
	for _, event := range part.events {
		if f.session.log(event, !part.contract.OnFetch.Outranks(config.Audit)) != nil {
			return false
		}
	}
	return true
}

func (f *fetching) count(part *fetched) {
	traffic := audit.Traffic{Principal: f.who.Principal, Topic: part.contract.Topic, Direction: string(policy.Fetch), Bytes: part.bytes}
	if !f.counted {
		traffic.Checking, traffic.Delay, f.counted = f.checking, time.Since(f.arrived), true
	}
	if traffic.Outcome, traffic.Records = audit.Clean, part.judged; part.judged > 0 {
		f.session.count(traffic, part.events)
		traffic.Bytes, traffic.Checking, traffic.Delay = 0, 0, 0
	}
	if traffic.Outcome, traffic.Records = audit.NotChecked, part.unchecked; part.unchecked > 0 {
		f.session.count(traffic, nil)
		traffic.Bytes, traffic.Checking, traffic.Delay = 0, 0, 0
	}
	if traffic.Outcome, traffic.Records = audit.Dropped, part.unreadRecords; part.unreadRecords > 0 && part.contract.OnFetch == config.Drop {
		f.session.count(traffic, nil)
	}
}
