package cluster

import (
	"context"
	"errors"
	"net"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// NewClient returns a client of weir's own, which goes straight to the brokers as own_account. It does
// not wait for them. Each of its connections takes the credentials that are in force by then.
func (c *Cluster) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	own := []kgo.Opt{
		kgo.SeedBrokers(c.bootstrap...), kgo.ClientID("weir"), kgo.DisableClientMetrics(),
		kgo.Dialer(func(ctx context.Context, _, address string) (net.Conn, error) {
			return c.Accounts().own.connect(ctx, address)
		}),
	}
	if c.Accounts().own.mechanism != nil {
		own = append(own, kgo.SASL(ownMechanism{c}))
	}
	return kgo.NewClient(append(own, options...)...)
}

type ownMechanism struct{ cluster *Cluster }

func (m ownMechanism) Name() string {
	if current := m.cluster.Accounts().own.mechanism; current != nil {
		return current.Name()
	}
	return ""
}

func (m ownMechanism) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	if current := m.cluster.Accounts().own.mechanism; current != nil {
		return current.Authenticate(ctx, host)
	}
	return nil, nil, errors.New("upstream.own_account no longer has a mechanism; restart weir")
}
