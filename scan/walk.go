package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"weir/budget"
	"weir/policy"
	"weir/protocol/records"
)

// walker goes through a partition's committed records.
type walker struct {
	source
	space    *budget.Lease
	maxBatch int
	reader   records.Reader
}

// visitor is told of each record, of each batch that cannot be read, and of how far the walk has come.
type visitor struct {
	record     func(*records.Record)
	unreadable func(count int, why error)
	reached    func(offset int64)
}

func (w *walker) walk(ctx context.Context, from, to int64, visit visitor) error {
	for from < to {
		got, err := w.fetch(ctx, from)
		if err != nil {
			return fmt.Errorf("from offset %d: %w", from, err)
		}
		if len(got.RecordBatches) == 0 {
			return nil
		}
		next, err := w.batches(ctx, got, from, to, visit)
		if next <= from || err != nil && !errors.Is(err, records.ErrCut) {
			return fmt.Errorf("from offset %d: %w", max(from, next), cmp.Or(err, errEmptyAnswer))
		}
		from = next
		visit.reached(min(from, to))
	}
	return nil
}

// batches returns the offset after the last batch that it has dealt with.
func (w *walker) batches(ctx context.Context, got *fetched, from, to int64, visit visitor) (next int64, err error) {
	aborted := records.NewAborted(got.AbortedTransactions)
	for data := got.RecordBatches; len(data) > 0 && next < to && ctx.Err() == nil; {
		batch, err := records.Stored(data)
		if err != nil {
			return next, err
		}
		data, next = data[len(batch.Raw):], batch.NextOffset()
		if !aborted.Covers(batch) && !batch.Control && next > from && batch.BaseOffset < to {
			w.records(batch, from, to, visit)
		}
	}
	return next, ctx.Err()
}

func (w *walker) records(batch records.Batch, from, to int64, visit visitor) {
	defer w.space.Release()
	defer w.reader.Close()
	read := 0
	_ = w.reader.Open(batch, w.space, w.maxBatch) // Err has it too
	for ; w.reader.Next(); read++ {
		if record := &w.reader.Record; from <= record.Offset && record.Offset < to {
			visit.record(record)
		}
	}
	// Where two walks share the batch, the one that has its end counts it.
	if err := w.reader.Err(); err != nil && batch.NextOffset() <= to {
		visit.unreadable(max(1, policy.Count(batch)-read), fmt.Errorf("the batch before offset %d cannot be read: %w", batch.NextOffset(), err))
	}
}
