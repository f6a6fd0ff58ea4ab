package policy

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/validate/registry"
)

// JudgeRecord judges one record as if a producer had just sent it. An error is no verdict.
func (p *Policy) JudgeRecord(ctx context.Context, contract *Contract, record kmsg.Record, patience Patience) (Verdict, error) {
	var judge Judge
	batch := batchOf(record)
	// An uncompressed batch is read in place, and needs no space.
	return p.SettleBatch(ctx, patience, func() Verdict {
		return judge.Batch(contract, batch, Occasion{Direction: Produce, Arrived: patience.Arrived}, nil)
	})
}

// ToolPatience is for a command that judges records which were there when it started.
func ToolPatience(started time.Time) Patience {
	const wait = 5 * time.Second
	return Patience{Arrived: started, Deadline: time.Now().Add(wait), Asker: registry.NewAsker("")}
}

func batchOf(record kmsg.Record) []byte {
	const lengthEnd, crcAt, crcEnd = 12, 17, 21
	record.Length, record.OffsetDelta = 0, 0
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	batch := kmsg.RecordBatch{Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: record.AppendTo(nil)}
	batch.Length = int32(len(batch.AppendTo(nil)) - lengthEnd)
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[crcAt:], crc32.Checksum(raw[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}
