// Package cluster is what weir knows of the cluster: its brokers and its topics.
package cluster

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
	"weir/protocol"
)

// Cluster learns from weir's own questions, and from the answers that clients get.
type Cluster struct {
	bootstrap []string
	accounts  atomic.Pointer[Accounts]
	offers    sync.Map // offerKey -> *offer

	// brokers is read for every request, so it is replaced whole and never changed.
	brokers     atomic.Pointer[map[int32]string]
	openToAll   atomic.Bool
	demandsSASL atomic.Bool

	mu        sync.Mutex
	listedAt  time.Time
	failedAt  map[string]time.Time
	nextStart int

	topics topicFacts
}

// New returns a cluster of which only the bootstrap addresses are known.
func New(upstream config.Upstream) (*Cluster, error) {
	accounts, err := LoadAccounts(upstream)
	if err != nil {
		return nil, err
	}
	c := &Cluster{failedAt: map[string]time.Time{}}
	c.Use(accounts)
	for _, address := range upstream.Bootstrap {
		c.bootstrap = append(c.bootstrap, address.String())
	}
	c.brokers.Store(&map[int32]string{})
	return c, nil
}

// OpenToAll reports whether the brokers were last seen to serve clients without SASL.
func (c *Cluster) OpenToAll() bool { return c.openToAll.Load() }

// DemandsSASL reports whether the brokers were seen to serve only clients that authenticate.
func (c *Cluster) DemandsSASL() bool { return c.demandsSASL.Load() }

// Brokers lists the IDs of the brokers.
func (c *Cluster) Brokers() []int32 { return slices.Sorted(maps.Keys(*c.brokers.Load())) }

// Address returns where a broker was last said to be.
func (c *Cluster) Address(node int32) (address string, known bool) {
	address, known = (*c.brokers.Load())[node]
	return address, known
}

// LearnBroker notes one broker's address.
func (c *Cluster) LearnBroker(node int32, address protocol.Address) {
	if known, _ := c.Address(node); known == address.String() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	brokers := maps.Clone(*c.brokers.Load())
	brokers[node] = address.String()
	c.brokers.Store(&brokers)
}

// Learn takes in a Metadata response, before its addresses are rewritten.
func (c *Cluster) Learn(metadata *kmsg.MetadataResponse) {
	c.topics.learn(metadata.Topics)
	// A broker that has only just started may list none.
	if len(metadata.Brokers) == 0 {
		return
	}
	brokers := make(map[int32]string, len(metadata.Brokers))
	for _, broker := range metadata.Brokers {
		brokers[broker.NodeID] = protocol.Address{Host: broker.Host, Port: broker.Port}.String()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.brokers.Store(&brokers)
	c.listedAt = time.Now()
}
