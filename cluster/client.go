package cluster

import "github.com/twmb/franz-go/pkg/kgo"

// NewClient returns a client of weir's own, which goes straight to the brokers. It does not wait for them.
func (c *Cluster) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(c.bootstrap...), kgo.ClientID("weir"), kgo.DisableClientMetrics()}, options...)...)
}
