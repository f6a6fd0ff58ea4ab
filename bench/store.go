package main

import "github.com/twmb/franz-go/pkg/kfake"

// store is a bed whose broker keeps its records, for commands that read them.
type store struct {
	*bed
	direct string // the broker's address
}

func (t *trial) storingBed(w work) (*store, error) {
	b, err := t.newBed(w)
	if err != nil {
		return nil, err
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, b.topicList...))
	if err != nil {
		return nil, err
	}
	t.cleanup(func() error { cluster.Close(); return nil })
	s := &store{b, cluster.ListenAddrs()[0]}
	return s, s.configure(s.direct)
}

// fill produces about so many MB.
func (s *store) fill(address string, traffic []*exchange, megabytes int) (load, error) {
	c, err := s.connect(address)
	if err != nil {
		return load{}, err
	}
	return c.pump(traffic, 5, times(megabytes*1e6/traffic[0].bytes))
}
