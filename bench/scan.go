package main

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
)

// storingBed has the embedded cluster as its broker, for commands that read what was written.
func (t *trial) storingBed(w work) (b *bed, broker *server, err error) {
	if b, err = t.newBed(w); err != nil {
		return nil, nil, err
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, b.topicList...))
	if err != nil {
		return nil, nil, err
	}
	t.cleanup(func() error { cluster.Close(); return nil })
	broker = &server{address: cluster.ListenAddrs()[0]}
	return b, broker, b.configure(broker.address)
}

// fill produces about so many MB.
func (b *bed) fill(to *server, traffic []*exchange, megabytes int) (load, error) {
	c, err := b.connect(to)
	if err != nil {
		return load{}, err
	}
	return c.pump(traffic, 5, times(megabytes*1e6/traffic[0].bytes))
}

// scan reads a topic in which one record in a thousand is bad, and must count each.
func scan(megabytes int) func(*trial) ([]figure, error) {
	type report struct {
		Topics [1]struct{ Judged, Refused int }
	}
	return func(t *trial) ([]figure, error) {
		b, broker, err := t.storingBed(work{shape: avroFormat.orders(1), badEvery: 1000})
		if err != nil {
			return nil, err
		}
		stored, err := b.fill(broker, b.traffic(), megabytes)
		if err != nil {
			return nil, err
		}
		return t.timeCommand(func() (usage, error) {
			said, used, err := command[report](t, true, 1, "scan", "--config", b.configFile(), topicName(0))
			if got := said.Topics[0]; err == nil && (got.Judged != stored.records || got.Refused != stored.bad) {
				err = fmt.Errorf("scan refused %d of %d records, and %d of %d are bad", got.Refused, got.Judged, stored.bad, stored.records)
			}
			used.bytes = stored.bytes
			return used, err
		})
	}
}
