package policy

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/protocol/records"
	"weir/validate/registry"
)

// Record judges one record that a client library has read, or that a command has made, as a batch of one.
func (j *Judge) Record(contract *Contract, record *kgo.Record, occasion Occasion) Verdict {
	occasion.AnyDelivery = true
	j.single = records.AppendSingle(j.single[:0], record)
	// An uncompressed batch is read in place, and needs no space.
	return j.Batch(contract, j.single, occasion, nil)
}

// JudgeRecord is Judge.Record, with its look-ups made. An error is no verdict.
func (p *Policy) JudgeRecord(ctx context.Context, judge *Judge, contract *Contract, record *kgo.Record, occasion Occasion) (Verdict, error) {
	verdict := judge.Record(contract, record, occasion)
	if len(verdict.Missing) == 0 {
		return verdict, verdict.Unreadable
	}
	patience := Patience{Arrived: occasion.Arrived, Deadline: time.Now().Add(toolPatience), Asker: registry.NewAsker("")}
	return p.SettleBatch(ctx, patience, func() Verdict { return judge.Record(contract, record, occasion) })
}

// A command waits this long for each answer.
const toolPatience = 5 * time.Second
