package deadletter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cluster"
)

// One transaction's IDs must fit one record of the ledger.
const maxTransactionLetters, maxTransactionBytes = 10_000, 16 << 20

// sender gathers records into transactions.
type sender struct {
	client     *kgo.Client
	box        *Box
	topics     *topics
	outcome    *Outcome
	source     cluster.Settings
	batchBytes int

	ids     []string
	records []*kgo.Record
	bytes   int
}

// add gives a record that may be refused a transaction of its own. Most consumers read
// uncommitted records, and would get its neighbours once more for each abort.
func (s *sender) add(ctx context.Context, id string, record *kgo.Record) error {
	alone := s.mayBeRefused(record)
	if alone {
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	s.ids, s.records, s.bytes = append(s.ids, id), append(s.records, record), s.bytes+sizeOf(record)
	if !alone && len(s.ids) < maxTransactionLetters && s.bytes < maxTransactionBytes {
		return nil
	}
	return s.flush(ctx)
}

func (s *sender) mayBeRefused(record *kgo.Record) bool {
	// Half of a limit leaves room for the broker's clock.
	nears := func(limit string, distance time.Duration) bool {
		millis, err := strconv.ParseInt(s.source[limit], 10, 64)
		return err == nil && distance.Milliseconds() > millis/2
	}
	age := time.Since(record.Timestamp)
	return sizeOf(record) > s.batchBytes || record.Key == nil && compacted(s.source) ||
		nears(pastLimit, age) || nears(futureLimit, -age) || nears(eitherLimit, age.Abs())
}

func (s *sender) flush(ctx context.Context) error {
	ids, records := s.ids, s.records
	if s.ids, s.records, s.bytes = nil, nil, 0; ids == nil {
		return nil
	}
	if err := s.topics.ensure(ctx, ledgerOf(s.box.DeadLetter), s.box.Source); err != nil {
		return err
	}
	return s.send(ctx, ids, records)
}

// send halves what the broker refuses, so that one record does not hold up the rest for ever.
func (s *sender) send(ctx context.Context, ids []string, records []*kgo.Record) error {
	err := s.transact(ctx, ids, records)
	switch {
	case err == nil:
		s.outcome.Sent += len(ids)
		return nil
	case !Hopeless(err) && !errors.Is(err, kerr.InvalidRecord):
		return fmt.Errorf("cannot write to %s: %w; nothing is lost, and another replay goes on from here", s.box.Source, err)
	case len(ids) == 1:
		refusal, _ := errors.AsType[*kerr.Error](err)
		s.outcome.TurnedAway[refusal.Message]++
		return nil
	}
	half := len(ids) / 2
	if err := s.send(ctx, ids[:half], records[:half]); err != nil {
		return err
	}
	return s.send(ctx, ids[half:], records[half:])
}

func (s *sender) transact(ctx context.Context, ids []string, records []*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, 2*answerTimeout)
	defer cancel()
	// A write that is under way outlasts its context, but not its client.
	defer context.AfterFunc(ctx, s.client.Close)()
	if err := s.client.BeginTransaction(); err != nil {
		return err
	}
	err := s.write(ctx, records)
	if err == nil {
		err = s.client.ProduceSync(ctx, entry{Replayed: ids}.record(ledgerOf(s.box.DeadLetter))).FirstErr()
	}
	if failure := s.client.EndTransaction(ctx, kgo.TransactionEndTry(err == nil)); failure != nil {
		return failure
	}
	return err
}

// write keeps each batch within the topic's limit, but for a record that is larger alone.
func (s *sender) write(ctx context.Context, records []*kgo.Record) error {
	for len(records) > 0 {
		var batch []*kgo.Record
		for size := 0; len(records) > 0 && (batch == nil || size+sizeOf(records[0]) <= s.batchBytes); records = records[1:] {
			// The client keeps state in a record that it has been given.
			batch, size = append(batch, new(*records[0])), size+sizeOf(records[0])
		}
		if err := s.client.ProduceSync(ctx, batch...).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}
