//go:build interop

package soak

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

const (
	brokers    = 3
	partitions = 3
)

// Nothing may be lost with one broker, and a dead one must be noticed soon.
var brokerProperties = []string{
	"default.replication.factor=3", "min.insync.replicas=2",
	"offsets.topic.replication.factor=3", "transaction.state.log.replication.factor=3", "transaction.state.log.min.isr=2",
	"broker.session.timeout.ms=4000", "replica.fetch.wait.max.ms=500",
}

// bed is a cluster of the soak's own, and the clients.
type bed struct {
	dir      string
	cluster  *kafkabed.Cluster
	upstream []*wires // to each broker
	clients  []client
}

// client is a library that produces.
type client struct {
	name   string
	driver drivers.Driver
}

func newBed(t *testing.T) *bed {
	b := &bed{dir: workFolder(t)}
	b.clients = []client{
		b.program(t, "java", kafkabed.Java(context.Background(), kafkabed.Kafka4, "Driver")),
		b.program(t, "librdkafka", exec.Command(kafkabed.Tool("WEIR_PYTHON"), "-B", "../drivers/python/confluent_driver.py")),
		{franz, drivers.Franz{}},
	}
	var err error
	b.cluster, err = kafkabed.StartCluster(t.Context(), kafkabed.Options{
		ClassPathVariable: kafkabed.Kafka4, Brokers: brokers, Dir: filepath.Join(b.dir, "kafka"), Properties: brokerProperties,
	})
	must(t, err)
	t.Cleanup(b.cluster.Close)
	for _, broker := range b.cluster.Brokers {
		b.upstream = append(b.upstream, new(wires))
		must(t, b.wire(broker))
	}
	return b
}

func (b *bed) wire(broker *kafkabed.Broker) error {
	return broker.Interpose(kafkabed.Plain, func(address, target string) (io.Closer, error) { return b.upstream[broker.ID].listen(address, target) })
}

func (b *bed) program(t *testing.T, name string, cmd *exec.Cmd) client {
	program, err := drivers.StartProgram(cmd, filepath.Join(b.dir, name+".log"))
	must(t, err)
	t.Cleanup(program.Close)
	return client{name, program}
}

func (b *bed) build(t *testing.T, name string, flags ...string) string {
	binary := filepath.Join(b.dir, name)
	if output, err := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{"weir/cmd/weir"})...).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, output)
	}
	return binary
}

// replicasLedBy lists every broker, with that one first.
func replicasLedBy(leader int32) []int32 {
	return []int32{leader, (leader + 1) % brokers, (leader + 2) % brokers}
}
