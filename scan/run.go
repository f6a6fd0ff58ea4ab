package scan

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"weir/budget"
	"weir/protocol/records"
)

// Run reads the partitions in parallel. What it could not read or judge is in the report, which
// is also what it returns if ctx ends. progress is called from several goroutines.
func (p *Plan) Run(ctx context.Context, progress func(offsets int64)) *Report {
	var reading errgroup.Group
	reading.SetLimit(workers())
	for _, t := range p.topics {
		reading.Go(func() error {
			t.report.Checked = p.newExaminer(ctx, t).asksAnything()
			return nil
		})
	}
	_ = reading.Wait() // none fails

	var merging sync.Mutex
	memory := budget.NewPool(int(p.options.Limits.Memory) / 2)
	for _, piece := range p.pieces {
		if !piece.topic.report.Checked {
			progress(p.size(piece))
			continue
		}
		reading.Go(func() error {
			w := &walker{source: source{p.options.Client, p.options.Patience, piece}, space: memory.Lease(ctx, nil), maxBatch: int(p.options.Limits.BatchBytes)}
			found := p.read(ctx, w, progress)
			merging.Lock()
			defer merging.Unlock()
			piece.topic.report.merge(found)
			return nil
		})
	}
	_ = reading.Wait() // none fails

	report := new(Report)
	for _, t := range p.topics {
		t.report.finish()
		report.Topics = append(report.Topics, t.report)
	}
	return report
}

func (p *Plan) read(ctx context.Context, w *walker, progress func(int64)) *Topic {
	e := p.newExaminer(ctx, w.topic)
	e.partition = w.partition
	from := w.end - p.size(w.piece)
	reported := from
	visit := visitor{record: e.examine, unreadable: e.unreadable, reached: func(offset int64) {
		progress(max(0, offset-reported))
		reported = max(reported, offset)
	}}
	err := w.walk(ctx, from, w.end, visit)
	visit.reached(w.end)
	// Markers, aborted records and compaction leave fewer records than offsets.
	if missing := p.options.Last - e.seen; err == nil && missing > 0 {
		var earlier int64
		if earlier, err = w.countBack(ctx, from, missing); err == nil {
			err = w.walk(ctx, earlier, from, visit)
		}
	}
	if ctx.Err() != nil {
		e.found.problem("the scan was interrupted")
	} else if err != nil {
		e.found.problem(fmt.Sprintf("partition %d was not read %v", w.partition, err))
	}
	return &e.found
}

// countBack returns the offset that has so many records from it up to the given one, or else the start.
// Its steps double, so that it reads at most a few times what it must.
func (w *walker) countBack(ctx context.Context, to, wanted int64) (int64, error) {
	for step := wanted; to > w.start; step *= 2 {
		from := to - min(step, to-w.start)
		held, _, err := w.count(ctx, from, to, -1)
		if err != nil {
			return 0, err
		}
		if held >= wanted {
			_, offset, err := w.count(ctx, from, to, held-wanted)
			return offset, err
		}
		to, wanted = from, wanted-held
	}
	return w.start, nil
}

// count returns how many records lie between two offsets, and the offset of the one with that index.
func (w *walker) count(ctx context.Context, from, to, index int64) (held, offset int64, err error) {
	offset = from
	err = w.walk(ctx, from, to, visitor{unreadable: func(int, error) {}, reached: func(int64) {}, record: func(record *records.Record) {
		if held == index {
			offset = record.Offset
		}
		held++
	}})
	return held, offset, err
}
