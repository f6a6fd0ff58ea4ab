package cluster

import (
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// existingTopics are those that a broker has answered for without an error. Deleted ones stay.
type existingTopics struct {
	mu    sync.RWMutex
	names map[string]bool
}

// HasTopic tells a topic that exists, or did, from a name that a client has made up.
func (c *Cluster) HasTopic(name string) bool {
	c.existing.mu.RLock()
	defer c.existing.mu.RUnlock()
	return c.existing.names[name]
}

// LearnTopic notes that a broker has answered for the topic.
func (c *Cluster) LearnTopic(name string) {
	if c.HasTopic(name) {
		return
	}
	c.existing.mu.Lock()
	defer c.existing.mu.Unlock()
	if c.existing.names == nil || len(c.existing.names) > maxTopicNames {
		c.existing.names = map[string]bool{}
	}
	c.existing.names[strings.Clone(name)] = true
}

func (c *Cluster) learnExisting(topics []kmsg.MetadataResponseTopic) {
	for _, topic := range topics {
		if topic.Topic != nil && topic.ErrorCode == 0 {
			c.LearnTopic(*topic.Topic)
		}
	}
}
