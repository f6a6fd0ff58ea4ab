package cluster

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

const offerBelievedFor, failedOfferBelievedFor = 10 * time.Second, 250 * time.Millisecond

// A broker tells each version of ApiVersions other things about its features.
type offerKey struct {
	node    int32
	version int16
}

// offer is what a broker last answered to ApiVersions.
type offer struct {
	mu    sync.Mutex
	frame []byte
	err   error
	until time.Time
}

// Offer returns a broker's answer to ApiVersions, for a client whose account is not known yet.
// It is kept for a while, so that strangers cost the brokers nothing.
func (c *Cluster) Offer(ctx context.Context, node int32, version int16) ([]byte, error) {
	if _, known := c.Address(node); !known {
		node = protocol.AnyBroker
	}
	key := offerKey{node, version}
	entry, _ := c.offers.LoadOrStore(key, new(offer))
	o := entry.(*offer)
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Now().After(o.until) {
		o.frame, o.err = c.askOffer(ctx, key)
		if o.until = time.Now().Add(offerBelievedFor); o.err != nil {
			o.until = time.Now().Add(failedOfferBelievedFor)
		}
	}
	return bytes.Clone(o.frame), o.err
}

func (c *Cluster) askOffer(ctx context.Context, key offerKey) (frame []byte, err error) {
	link, err := c.dialNode(ctx, key.node, c.Accounts().scout)
	if err != nil {
		return nil, err
	}
	defer link.Close()
	_, request := protocol.NewRequest(&kmsg.ApiVersionsRequest{Version: key.version, ClientSoftwareName: "weir", ClientSoftwareVersion: "1"})
	err = link.while(ctx, func() error {
		frame, err = link.roundTrip(request)
		return err
	})
	return frame, notKafka(link, err)
}
