//go:build interop

package kafkabed

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"syscall"
)

// Interpose puts a relay of the caller's in the place of a listener's tap.
func (b *Broker) Interpose(listener Listener, relay func(address, target string) (io.Closer, error)) error {
	tap := &b.taps[slices.Index(b.cluster.tapped(), listener)]
	(*tap).Close()
	advertised := netip.MustParseAddrPort(b.Address(listener))
	closer, err := relay(advertised.String(), Address(BrokerHost, int(advertised.Port())+1))
	if err == nil {
		*tap = closer
	}
	return err
}

// Crash kills the broker with no warning. Its tapped listeners refuse connections until the next Interpose.
func (b *Broker) Crash() {
	_ = b.process.Stop(syscall.SIGKILL) // which it reports as a failure
	for _, tap := range b.taps {
		tap.Close()
	}
}

// Recover brings a crashed broker back on its old address, and waits until every replica is in sync.
func (b *Broker) Recover(ctx context.Context) error {
	if err := b.run(); err != nil {
		return err
	}
	if err := b.awaitListed(ctx); err != nil {
		return err
	}
	return b.process.Await(ctx, b.cluster.inSync)
}

func (c *Cluster) inSync(ctx context.Context) error {
	topics, err := c.Admin.ListTopicsWithInternal(ctx)
	if err != nil {
		return err
	}
	return c.everyBrokerSees(ctx, topics.Names(), func(metadata view) error {
		for _, topic := range metadata.Topics {
			for _, partition := range topic.Partitions {
				if len(partition.ISR) < len(partition.Replicas) {
					return fmt.Errorf("%s/%d has only %v in sync", *topic.Topic, partition.Partition, partition.ISR)
				}
			}
		}
		return nil
	})
}
