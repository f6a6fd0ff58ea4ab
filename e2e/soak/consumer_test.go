//go:build interop

package soak

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// consumer reads every topic's committed records through weir.
type consumer struct {
	name   string
	client *kgo.Client
	ended  chan struct{}

	mutex   sync.Mutex
	fetched map[string][]*kgo.Record // by topic, as they came
}

// A consumer in a group may be given records again. One on its own may not.
const (
	inGroup = "group"
	alone   = "alone"
)

func (g *gateway) consume(name string) (*consumer, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(g.bootstrap), kgo.ClientID("consumer-" + name), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.MetadataMinAge(250 * time.Millisecond), kgo.FetchMinBytes(1 << 20), kgo.FetchMaxWait(beat(1)),
	}
	if name == inGroup {
		options = append(options, kgo.ConsumerGroup(g.name))
	}
	var topics []string
	for _, c := range contracts {
		topics = append(topics, g.topic(c))
	}
	client, err := kgo.NewClient(append(options, kgo.ConsumeTopics(topics...))...)
	if err != nil {
		return nil, err
	}
	c := &consumer{name: name, client: client, ended: make(chan struct{}), fetched: map[string][]*kgo.Record{}}
	go c.poll()
	return c, nil
}

func (c *consumer) poll() {
	defer close(c.ended)
	for {
		fetches := c.client.PollFetches(context.Background())
		if fetches.IsClientClosed() {
			return
		}
		c.mutex.Lock()
		for record := range fetches.RecordsAll() {
			c.fetched[record.Topic] = append(c.fetched[record.Topic], record)
		}
		c.mutex.Unlock()
	}
}

// reached returns nil once the consumer has had the last good record of each of the log's partitions.
func (c *consumer) reached(topic string, log []*kgo.Record) error {
	var want, got [partitions]int64
	for _, record := range log {
		if !isPlaceholder(record) && !isBad(string(record.Key)) {
			want[record.Partition] = record.Offset
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, record := range c.fetched[topic] {
		got[record.Partition] = max(got[record.Partition], record.Offset)
	}
	for partition := range want {
		if got[partition] < want[partition] {
			return fmt.Errorf("consumer %q is at %v of %s, which ends at %v", c.name, got, topic, want)
		}
	}
	return nil
}

func (c *consumer) close() {
	c.client.Close()
	<-c.ended
}
