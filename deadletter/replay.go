package deadletter

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cluster"
	"weir/config"
	"weir/policy"
	"weir/validate"
)

// Outcome counts letters by what a replay did with them.
type Outcome struct {
	// Sent would have been sent, in a dry run.
	Sent int `json:"sent"`
	// StillBad break the contract, and TurnedAway were refused by the broker. Both stay waiting.
	StillBad   map[validate.Code]int `json:"still_bad"`
	TurnedAway map[string]int        `json:"turned_away"`
	LeftOut    map[State]int         `json:"left_out"`
}

// Replay judges the waiting letters again, and sends those that pass to the box's source, whatever their headers say.
// Each goes in one transaction with its entry in the ledger, so none is sent twice. A second replay ends the first.
func (b *Box) Replay(ctx context.Context, p *policy.Policy, dryRun bool) (*Outcome, error) {
	outcome := &Outcome{StillBad: map[validate.Code]int{}, TurnedAway: map[string]int{}, LeftOut: map[State]int{}}
	client, err := b.Cluster.NewClient(append(anySize(),
		kgo.TransactionalID("weir-replay-"+b.Source), kgo.RecordPartitioner(bySourcePartition), kgo.MetadataMinAge(100*time.Millisecond))...)
	if err != nil {
		return outcome, err
	}
	defer client.Close()
	sender := &sender{client: client, box: b, outcome: outcome, topics: &topics{admin: kadm.NewClient(client)}}
	partitions, err := sender.prepare(ctx, dryRun)
	if err != nil {
		return outcome, err
	}

	var judge policy.Judge
	var placer policy.Placer
	contract, started := p.Contract(b.Source).AsRejecting(), time.Now()
	b.replaying = !dryRun
	err = b.Read(ctx, func(letter *Letter, state State) error {
		if state != Waiting {
			outcome.LeftOut[state]++
			return nil
		}
		record := letter.original()
		verdict, err := p.JudgeRecord(ctx, &judge, contract, record, policy.Occasion{Direction: policy.Produce, Arrived: started, Principal: letter.Origin.Principal})
		switch {
		case err != nil:
			return fmt.Errorf("no verdict on offset %d of %s: %w", letter.Stored.Offset, b.DeadLetter, err)
		// A rule that is only on trial keeps nothing out.
		case verdict.Action.Outranks(config.Audit):
			outcome.StillBad[verdict.Findings[0].Code]++
			return nil
		case dryRun:
			outcome.Sent++
			return nil
		}
		if partition, fixed := placer.Place(contract, record.Key, partitions); fixed {
			record.Partition = partition
		}
		return sender.add(ctx, letter.ID, record)
	})
	if err != nil {
		return outcome, err
	}
	return outcome, sender.flush(ctx)
}

// prepare comes before the ledger is read, since it ends any transaction of an earlier replay.
func (s *sender) prepare(ctx context.Context, dryRun bool) (partitions int32, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	settings, err := cluster.DescribeTopic(ctx, s.topics.admin, s.box.Source)
	if err != nil {
		return 0, err
	}
	s.source, s.batchBytes = settings, smallBatch
	if largest, err := strconv.Atoi(settings["max.message.bytes"]); err == nil {
		s.batchBytes = min(smallBatch, largest/2)
	}
	count, _ := strconv.Atoi(settings[config.Partitions]) // DescribeTopic has counted them
	if !dryRun {
		if _, _, err := s.client.ProducerID(ctx); err != nil {
			return 0, fmt.Errorf("cannot start a transaction: %w; let upstream.own_account write with the transactional ID weir-replay-%s", err, s.box.Source)
		}
	}
	return int32(count), nil
}
