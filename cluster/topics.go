package cluster

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// Topics that are deleted and made again pile up, so the names are forgotten past this many.
const maxTopicNames = 250_000

// topicNames never goes stale: an ID is not used twice.
type topicNames struct {
	mu   sync.RWMutex
	byID map[protocol.TopicID]string
}

// TopicName returns the name behind an ID, if any Metadata has shown it.
func (c *Cluster) TopicName(id protocol.TopicID) (name string, known bool) {
	c.topics.mu.RLock()
	defer c.topics.mu.RUnlock()
	name, known = c.topics.byID[id]
	return name, known
}

func (t *topicNames) learn(topics []kmsg.MetadataResponseTopic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil || len(t.byID) > maxTopicNames {
		t.byID = map[protocol.TopicID]string{}
	}
	for _, topic := range topics {
		if topic.Topic != nil && *topic.Topic != "" && topic.TopicID != (protocol.TopicID{}) {
			t.byID[topic.TopicID] = *topic.Topic
		}
	}
}
