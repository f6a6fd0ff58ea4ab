package main

import (
	"errors"
	"fmt"
	"time"
)

// memory is resident, in MiB. What is not anonymous is mostly the binary's pages, which processes share and the kernel can drop.
type memory struct{ now, anonymous, peak float64 }

type footprint struct {
	readyMillis  float64
	idle, loaded memory
}

// sidecar starts a new weir in each round.
func sidecar(t *trial) ([]figure, error) {
	b, err := t.discardingBed(work{shape: avroFormat.orders(1)})
	if err != nil {
		return nil, err
	}
	traffic := b.traffic()
	taken, err := interleave(t.rounds, func() (footprint, error) { return b.lifetime(traffic) })
	if err != nil {
		return nil, err
	}
	of := func(detail, unit string, most float64, pick func(footprint) float64) figure {
		return figure{detail: detail, unit: unit, weir: each(taken[0], pick), target: atMost(most)}
	}
	return []figure{
		of(", from start to ready", "ms", 100, func(f footprint) float64 { return f.readyMillis }),
		of(", idle", "MiB", 30, func(f footprint) float64 { return f.idle.now }),
		of(", idle, without the binary's own pages", "MiB", 0, func(f footprint) float64 { return f.idle.anonymous }),
		of(", peak under the load of `avro`", "MiB", 48, func(f footprint) float64 { return f.loaded.peak }),
	}, nil
}

func (b *bed) lifetime(traffic []*exchange) (f footprint, err error) {
	start := time.Now()
	weir, err := b.serve(b.weir, true, b.configFile())
	if err != nil {
		return f, err
	}
	f.readyMillis = time.Since(start).Seconds() * 1e3
	time.Sleep(b.slice) // for what it starts in the background
	if f.idle, err = memoryOf(weir.pid); err != nil {
		return f, err
	}
	l, err := b.provenLane(weir, traffic)
	if err != nil {
		return f, err
	}
	// The heap takes some collections to reach its size.
	if _, err := l.carry(l.inFlight(), during(5*b.slice)); err != nil {
		return f, err
	}
	f.loaded, err = memoryOf(weir.pid)
	return f, errors.Join(err, weir.stop())
}

// idleConnections have each produced a record, so that each has its connection to the broker.
func idleConnections(wanted int) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		limit, err := openFileLimit()
		if err != nil {
			return nil, err
		}
		const otherFiles = 200 // as many as weir keeps spare
		f, count := figure{unit: "MiB", target: atMost(500)}, min(wanted, (limit-otherFiles)/2)
		if count < wanted {
			f.detail, f.target = fmt.Sprintf(" (only %d: the limit on open files is %d)", count, limit), atMost(500*float64(count)/float64(wanted))
		}
		l, err := t.laneOf(work{shape: avroFormat.orders(1), batchBytes: oneRecord}, t.weir, true)
		if err != nil {
			return nil, err
		}
		clients := []*client{l.client}
		for len(clients) < count {
			if l.client, err = l.connect(l.server.address); err != nil {
				return nil, err
			}
			if _, err := l.carry(1, times(1)); err != nil {
				return nil, err
			}
			clients = append(clients, l.client)
		}
		time.Sleep(t.slice)
		resident, err := memoryOf(l.server.pid)
		f.weir = []float64{resident.now}
		// They must all have been open.
		for i := 0; i < count && err == nil; i++ {
			l.client = clients[i]
			_, err = l.carry(1, times(1))
		}
		return []figure{f}, err
	}
}
