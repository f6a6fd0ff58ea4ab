package scan

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// bounds are where each partition starts, where its open transactions do, and where it ends.
type bounds struct{ starts, stable, ends kadm.ListedOffsets }

func listBounds(ctx context.Context, admin *kadm.Client, topics []string, since time.Time) (*bounds, error) {
	var b bounds
	var failures [3]error
	if since.UnixMilli() > 0 {
		b.starts, failures[0] = admin.ListOffsetsAfterMilli(ctx, since.UnixMilli(), topics...)
	} else {
		b.starts, failures[0] = admin.ListStartOffsets(ctx, topics...)
	}
	// In this order, records that arrive in between are not taken for an open transaction's.
	b.ends, failures[1] = admin.ListEndOffsets(ctx, topics...)
	b.stable, failures[2] = admin.ListCommittedOffsets(ctx, topics...)
	for _, err := range failures {
		// One broker that is down leaves the other partitions to be read.
		if shards, partly := errors.AsType[*kadm.ShardErrors](err); err != nil && (!partly || shards.AllFailed) {
			return nil, err
		}
	}
	return &b, nil
}

// of returns a partition's committed offsets, and how many more an open transaction hides.
func (b *bounds) of(topic string, partition int32) (start, end, hidden int64, err error) {
	var offsets [3]int64
	for i, listed := range []kadm.ListedOffsets{b.starts, b.stable, b.ends} {
		found, answered := listed.Lookup(topic, partition)
		if !answered {
			return 0, 0, 0, errors.New("its leader did not answer")
		} else if found.Err != nil {
			return 0, 0, 0, found.Err
		}
		offsets[i] = found.Offset
	}
	start, end = offsets[0], offsets[1]
	return start, end, max(0, offsets[2]-max(start, end)), nil
}
