package records

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Aborted tells which batches of one partition's Fetch response belong to aborted transactions.
type Aborted struct {
	ahead []kmsg.FetchResponseTopicPartitionAbortedTransaction // by first offset
	open  map[int64]bool                                       // by producer ID
}

// NewAborted takes the response's list, and leaves it as it is.
func NewAborted(listed []kmsg.FetchResponseTopicPartitionAbortedTransaction) Aborted {
	if len(listed) == 0 {
		return Aborted{}
	}
	ahead := slices.Clone(listed)
	slices.SortFunc(ahead, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return Aborted{ahead: ahead, open: map[int64]bool{}}
}

// Covers must be given every batch in order, control batches too, for which it is false.
func (a *Aborted) Covers(batch Batch) bool {
	if !batch.Transactional {
		return false
	}
	for len(a.ahead) > 0 && a.ahead[0].FirstOffset < batch.NextOffset() {
		a.open[a.ahead[0].ProducerID], a.ahead = true, a.ahead[1:]
	}
	if batch.Control {
		delete(a.open, batch.ProducerID)
	}
	return a.open[batch.ProducerID]
}

// NextOffset is the offset after a stored batch. Before magic 2, a message has the offset of its last record.
func (b *Batch) NextOffset() int64 { return int64(be.Uint64(b.Raw)) + int64(b.LastOffsetDelta) + 1 }
