package deadletter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cluster"
)

const answerTimeout = 20 * time.Second

// State is what a replay makes of a letter before it judges it.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Replayed State = "replayed"
	// Repeat is a second copy of a letter, which a retry has left.
	Repeat State = "repeat"
	// Failed is from a batch whose producer was told that it failed, and may have sent it again.
	Failed State = "failed"
	// Transactional is from a transaction, which may have aborted.
	Transactional State = "transactional"
)

// Box is one topic's letters in a dead-letter topic.
type Box struct {
	Cluster            *cluster.Cluster
	Source, DeadLetter string
	// Failed and Transactional letters count as waiting only on request.
	WithFailed, WithTransactional bool
	// Foreign counts the records that Read passed over, since weir did not write them.
	Foreign int

	// replaying is true where a stale view of the ledger would send letters twice.
	replaying bool
}

// Read visits the letters that are there now, each partition's in order.
func (b *Box) Read(ctx context.Context, visit func(*Letter, State) error) error {
	failed, states := map[string]bool{}, map[string]State{}
	err := b.readTopic(ctx, ledgerOf(b.DeadLetter), func(stored *kgo.Record) error {
		var e entry
		if err := json.Unmarshal(stored.Value, &e); err != nil || e.Version < 1 {
			return fmt.Errorf("offset %d of %s is not weir's, so it is not known what has been replayed", stored.Offset, stored.Topic)
		}
		if e.Version > formatVersion {
			return newerFormat(stored, e.Version)
		}
		failed[e.Failed] = e.Failed != ""
		for _, id := range e.Replayed {
			states[id] = Replayed
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.readTopic(ctx, b.DeadLetter, func(stored *kgo.Record) error {
		letter, err := open(stored)
		switch {
		case errors.Is(err, errNoLetter):
			b.Foreign++
			return nil
		case err != nil || letter.Origin.Topic != b.Source:
			return err
		case states[letter.ID] != "":
			return visit(letter, states[letter.ID])
		case (letter.Refused || failed[letter.Delivery]) && !b.WithFailed:
			return visit(letter, Failed)
		case letter.Origin.TransactionalID != "" && !b.WithTransactional:
			return visit(letter, Transactional)
		}
		states[letter.ID] = Repeat
		return visit(letter, Waiting)
	})
}

// readTopic visits the committed records, and takes a missing topic for an empty one.
func (b *Box) readTopic(ctx context.Context, topic string, visit func(*kgo.Record) error) error {
	// A topic may end in a transaction's marker.
	client, err := b.Cluster.NewClient(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.BrokerMaxReadBytes(1<<30), kgo.FetchMaxBytes(4<<20), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	ends, whole, err := listEnds(ctx, kadm.NewClient(client), topic)
	if err != nil {
		return unread(topic, err)
	}
	// Topics that share a dead-letter topic share its ledger, where one open transaction hides every later entry.
	if !whole && b.replaying && topic == ledgerOf(b.DeadLetter) {
		return fmt.Errorf("another replay has a transaction open in %s, so it is not known what has been replayed; try again in a minute", topic)
	}
	starts := map[int32]kgo.Offset{}
	for partition := range ends {
		starts[partition] = kgo.NewOffset().AtStart()
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts})
	for len(ends) > 0 {
		polling, cancel := context.WithTimeout(ctx, answerTimeout)
		fetches := client.PollFetches(polling)
		cancel()
		if err := fetches.Err(); err != nil {
			return unread(topic, err)
		}
		for record := range fetches.RecordsAll() {
			end := ends[record.Partition]
			if record.Offset >= end-1 {
				delete(ends, record.Partition)
			}
			if record.Offset >= end || record.Attrs.IsControl() {
				continue
			}
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// listEnds leaves out empty partitions. Whole is false if an open transaction hides some of what was written before the call.
func listEnds(ctx context.Context, admin *kadm.Client, topic string) (ends map[int32]int64, whole bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var writtenBefore map[int32]kadm.ListedOffset
	// A commit is answered just before its markers are written.
	for wait := 20; ; wait-- {
		starts, errStarts := admin.ListStartOffsets(ctx, topic)
		written, errWritten := admin.ListEndOffsets(ctx, topic)
		stable, errStable := admin.ListCommittedOffsets(ctx, topic)
		err := cmp.Or(errStarts, errWritten, errStable, starts.Error(), written.Error(), stable.Error())
		if errors.Is(err, kerr.UnknownTopicOrPartition) && starts[topic][-1].Err != nil {
			return nil, true, nil
		}
		if err == nil && writtenBefore == nil {
			writtenBefore = written[topic]
		}
		ends, whole = map[int32]int64{}, err == nil
		for partition, end := range stable[topic] {
			whole = whole && end.Offset >= writtenBefore[partition].Offset
			if end.Offset > starts[topic][partition].Offset {
				ends[partition] = end.Offset
			}
		}
		if whole || wait == 0 || err != nil && !kerr.IsRetriable(err) {
			return ends, whole, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func unread(topic string, err error) error {
	return fmt.Errorf("cannot read %s: %w; try weir check --live, and see that upstream.own_account may read it", topic, err)
}
