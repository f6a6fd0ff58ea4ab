// Package demo is an embedded cluster and registry, and the records that `weir demo` sends.
package demo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/registrytest"
	"weir/internal/specimen"
)

const (
	enforcedTopic = "orders"
	taggedTopic   = "orders.trial"
	brokers       = 3
)

// Stage is what stands behind weir in the demo.
type Stage struct {
	// Events is where weir's log must go.
	Events Events

	cluster           *kfake.Cluster
	registry          *registrytest.Registry
	orderID, refundID int
	files             string
}

// NewStage starts the cluster and the registry on free loopback ports.
func NewStage() (*Stage, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(1, enforcedTopic, taggedTopic))
	if err != nil {
		return nil, err
	}
	s := &Stage{cluster: cluster, registry: registrytest.New()}
	for _, topic := range []string{enforcedTopic, taggedTopic} {
		s.orderID = s.registry.Register(topic+"-value", sr.Schema{Schema: specimen.AvroSchema})
	}
	s.refundID = s.registry.Register("refunds-value", sr.Schema{Schema: `{"type":"record","name":"Refund","fields":[{"name":"cents","type":"long"}]}`})
	return s, nil
}

// Config is weir's configuration for the stage.
func (s *Stage) Config() string {
	return fmt.Sprintf(`
listen: {address: "127.0.0.1:0"}
admin: {address: "127.0.0.1:0"}
upstream: {bootstrap: %q}
registry: {url: %q}
topics:
  - {match: %s, on_violation: tag}
`, s.cluster.ListenAddrs()[0], s.registry.URL(), taggedTopic)
}

// Invite prints commands to try against weir.
func (s *Stage) Invite(out io.Writer, weir string) (err error) {
	if s.files, err = os.MkdirTemp("", "weir-demo-"); err != nil {
		return err
	}
	order := filepath.Join(s.files, "order.bin")
	if err := os.WriteFile(order, s.framed(specimen.NewOrder(9, 1)), 0o600); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, `
weir is still up. Send a good order, send a bad one, and read what is stored:

  kcat -P -b %[1]s -t %[2]s %[3]s
  echo 'not an order' | kcat -P -b %[1]s -t %[2]s
  kcat -C -b %[1]s -t %[2]s -e -f 'offset %%o: %%S bytes\n'

Ctrl-C ends the demo.
`, weir, enforcedTopic, order)
	return err
}

// Close stops the stage, and removes its files.
func (s *Stage) Close() {
	s.cluster.Close()
	s.registry.Close()
	if s.files != "" {
		os.RemoveAll(s.files)
	}
}
