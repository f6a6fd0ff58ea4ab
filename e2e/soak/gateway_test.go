//go:build interop

package soak

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/kafkabed"
	"weir/internal/registrytest"
	"weir/internal/specimen"
)

// contract names a topic's entry in the policy, and ends its name.
type contract string

const (
	reject       contract = "reject"
	tag          contract = "tag"
	audit        contract = "audit"
	quarantine   contract = "quarantine"
	placeholders contract = "placeholders"
)

var contracts = []contract{reject, tag, audit, quarantine, placeholders}

const policy = `
topics:
  - {match: "*.reject", on_violation: reject}
  - {match: "*.tag", on_violation: tag}
  - {match: "*.audit", on_violation: audit, on_fetch: drop}
  - {match: "*.quarantine", on_violation: quarantine}
  - {match: "*.placeholders", on_violation: quarantine, placeholders: true}
`

func (c contract) quarantines() bool { return c == quarantine || c == placeholders }
func (c contract) protects() bool    { return c == reject || c.quarantines() }

// gateway is two replicas of weir behind one address, with a registry and topics of their own.
type gateway struct {
	*bed
	name      string
	bootstrap string
	front     wires
	registry  *registrytest.Registry
	schemaID  atomic.Int64 // the newest, which producers use
	// The veteran is never killed, so that whatever it leaks adds up.
	veteran, victim *replica
}

func (b *bed) newGateway(t *testing.T, name, binary string) *gateway {
	g := &gateway{bed: b, name: name, registry: registrytest.New()}
	t.Cleanup(g.registry.Close)
	g.evolveSchema()
	for _, c := range contracts {
		_, err := b.cluster.CreateTopic(t.Context(), g.topic(c), replicasLedBy(0), replicasLedBy(1), replicasLedBy(2))
		must(t, err)
	}

	// Both listen on the same ports of their own hosts, and tell clients of a third.
	first, err := kafkabed.Ports(2 + brokers)
	must(t, err)
	g.bootstrap = kafkabed.Address(kafkabed.FrontHost, first+1)
	g.veteran = g.newReplica(t, binary, filepath.Join(b.dir, name+"-veteran"), kafkabed.WeirHost, first)
	g.victim = g.newReplica(t, binary, filepath.Join(b.dir, name+"-victim"), kafkabed.BrokerHost, first)
	for port := first + 1; port <= first+1+brokers; port++ {
		listener, err := g.front.listen(kafkabed.Address(kafkabed.FrontHost, port),
			kafkabed.Address(g.veteran.host, port), kafkabed.Address(g.victim.host, port))
		must(t, err)
		t.Cleanup(func() { listener.Close() })
	}
	return g
}

func (g *gateway) topic(c contract) string { return g.name + "." + string(c) }

func (g *gateway) replicas() []*replica { return []*replica{g.veteran, g.victim} }

// evolveSchema moves the producers to a version that weir cannot have seen.
func (g *gateway) evolveSchema() {
	schema := strings.Replace(specimen.AvroSchema, "{", fmt.Sprintf(`{"revision": %d,`, g.schemaID.Load()), 1)
	var id int
	for _, c := range contracts {
		id = g.registry.Register(g.topic(c)+"-value", sr.Schema{Schema: schema})
	}
	g.schemaID.Store(int64(id))
}

func (g *gateway) stopAndVerify(t *testing.T) {
	for _, r := range g.replicas() {
		if err := r.process.Stop(syscall.SIGTERM); err != nil {
			t.Errorf("%s ended with %v", r.dir, err)
		}
		r.verifyLogs(t)
	}
}
