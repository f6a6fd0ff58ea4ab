//go:build interop

package soak

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"weir/internal/kafkabed"
)

// underLoad runs a producer of each mode on each topic for as long as the function does,
// and the consumers until they have caught up.
func (g *gateway) underLoad(t *testing.T, meanwhile func(context.Context)) evidence {
	var consumers []*consumer
	for _, name := range []string{inGroup, alone} {
		c, err := g.consume(name)
		must(t, err)
		defer c.close()
		consumers = append(consumers, c)
	}

	var seen evidence
	for _, producers := range g.produce(t, meanwhile) {
		topic := g.gather(t, producers)
		for _, c := range consumers {
			if err := kafkabed.Await(t.Context(), func(context.Context) error { return c.reached(g.topic(topic.Contract), topic.Committed) }); err != nil {
				t.Error(err)
			}
			c.mutex.Lock()
			topic.Fetched[c.name] = c.fetched[g.topic(topic.Contract)]
			c.mutex.Unlock()
		}
		seen = append(seen, topic)
	}
	file, err := os.Create(filepath.Join(g.dir, g.name+"-evidence.json"))
	must(t, err)
	must(t, errors.Join(json.NewEncoder(file).Encode(seen), file.Close()))
	return seen
}

// produce returns each topic's producers.
func (g *gateway) produce(t *testing.T, meanwhile func(context.Context)) [][]*producer {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	running, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer func() {
		stop()
		defer time.AfterFunc(kafkabed.Patience, giveUp).Stop()
		working.Wait()
	}()

	producers := make([][]*producer, len(contracts))
	for i, c := range contracts {
		for j, m := range modes {
			p := &producer{gateway: g, contract: c, mode: m, turn: i + j, random: rand.New(rand.NewPCG(*seed, uint64(100+10*i+j)))}
			producers[i] = append(producers[i], p)
			working.Go(func() {
				if err := p.run(ctx, running); err != nil {
					t.Error(err)
				}
			})
		}
	}
	meanwhile(ctx)
	return producers
}

// gather reads a topic from the brokers themselves.
func (g *gateway) gather(t *testing.T, producers []*producer) *topicEvidence {
	topic := &topicEvidence{Contract: producers[0].contract, Fetched: map[string]records{}}
	for _, p := range producers {
		topic.Sends = append(topic.Sends, p.sends...)
	}
	name := g.topic(topic.Contract)
	var err error
	topic.Committed, err = g.cluster.Read(t.Context(), name, true)
	must(t, err)
	topic.Written, err = g.cluster.Read(t.Context(), name, false)
	must(t, err)
	existing, err := g.cluster.Admin.ListTopics(t.Context())
	must(t, err)
	if existing.Has(name + ".dlq") {
		topic.Letters, err = g.cluster.Read(t.Context(), name+".dlq", false)
		must(t, err)
	}
	return topic
}
