package cluster

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

const (
	// Topics that are deleted and made again pile up, so all are forgotten past this many.
	maxTopics = 250_000
	// Clients refresh their Metadata every 5 minutes by default, and sarama every 10.
	oldCountLasts = 15 * time.Minute
	maxOldCounts  = 16
)

// topicFacts is what Metadata has shown. A name never goes stale: an ID is not used twice.
type topicFacts struct {
	mu     sync.RWMutex
	names  map[protocol.TopicID]string
	counts map[string]partitionCounts
}

// partitionCounts has the newest first. Its slices are replaced, and never changed.
type partitionCounts struct {
	counts    []int32
	oldSince  []time.Time // of each but the first
	confirmed time.Time
}

// TopicName returns the name behind an ID, if any Metadata has shown it.
func (c *Cluster) TopicName(id protocol.TopicID) (name string, known bool) {
	c.topics.mu.RLock()
	defer c.topics.mu.RUnlock()
	name, known = c.topics.names[id]
	return name, known
}

// PartitionCounts returns how many partitions a topic has, then the counts that producers
// may still believe in, and when a broker last said so. An unseen topic has none.
func (c *Cluster) PartitionCounts(topic string) (counts []int32, confirmed time.Time) {
	c.topics.mu.RLock()
	known := c.topics.counts[topic]
	c.topics.mu.RUnlock()
	for i, since := range known.oldSince {
		if time.Since(since) > oldCountLasts {
			return known.counts[:i+1], known.confirmed
		}
	}
	return known.counts, known.confirmed
}

// HasTopic tells a topic that exists, or did, from a name that a client has made up.
func (c *Cluster) HasTopic(name string) bool {
	c.topics.mu.RLock()
	defer c.topics.mu.RUnlock()
	_, exists := c.topics.counts[name]
	return exists
}

// LearnTopic notes that a broker has answered for the topic without an error.
func (c *Cluster) LearnTopic(name string) {
	if !c.HasTopic(name) {
		c.topics.learn([]kmsg.MetadataResponseTopic{{Topic: &name}})
	}
}

func (t *topicFacts) learn(topics []kmsg.MetadataResponseTopic) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names == nil || max(len(t.names), len(t.counts)) > maxTopics {
		t.names, t.counts = map[protocol.TopicID]string{}, map[string]partitionCounts{}
	}
	for _, topic := range topics {
		if topic.Topic == nil || *topic.Topic == "" {
			continue
		}
		if topic.TopicID != (protocol.TopicID{}) {
			t.names[topic.TopicID] = *topic.Topic
		}
		if topic.ErrorCode == 0 {
			t.counts[*topic.Topic] = t.counts[*topic.Topic].with(int32(len(topic.Partitions)), now)
		}
	}
}

func (p partitionCounts) with(count int32, now time.Time) partitionCounts {
	if count == 0 {
		return p
	}
	if len(p.counts) == 0 {
		p.counts = []int32{count}
	} else if p.counts[0] != count {
		kept := min(len(p.counts), maxOldCounts)
		p.counts, p.oldSince = slices.Concat([]int32{count}, p.counts[:kept]), slices.Concat([]time.Time{now}, p.oldSince[:kept-1])
	}
	p.confirmed = now
	return p
}
