//go:build interop

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// feature is something that only some clients have or do.
type feature int

const (
	idempotence feature = 1 << iota // and transactions
	kip848                          // groups of type consumer
	shareGroups
	magic0
	magic1
	manyPartitions // puts several partitions in one request
	pipelinesPlain // has several requests in flight, without idempotence
	pipelinesIdempotent
	// commandLine runs once for each partition of a Send, and cannot be told to abort.
	commandLine
	// racesItself has sends under way at once that take their turns, and their sequences, as they like.
	racesItself
	// These report a failure for records beyond the refused batch, which may be stored.
	failsBroadlyPlain
	failsBroadlyIdempotent
	// abortsTwice keeps its sequences after a refusal, so that the broker fails the next transaction too.
	abortsTwice
	// diesOfRefusal is an idempotent producer that is of no use after a refusal.
	diesOfRefusal

	pipelines    = pipelinesPlain | pipelinesIdempotent
	failsBroadly = failsBroadlyPlain | failsBroadlyIdempotent
)

// client is a row of docs/clients.md.
type client struct {
	name     string
	driver   func(*testing.T) drivers.Driver
	codecs   []string
	features feature
	refusal  string // what its user reads about a bad record
}

func (c client) has(f feature) bool { return c.features&f == f }

func (c client) isRefusal(told string) bool { return strings.Contains(told, c.refusal) }

var (
	allCodecs = []string{"", "gzip", "snappy", "lz4", "zstd"}

	java = client{
		"java", program("java", func() *exec.Cmd { return kafkabed.Java(context.Background(), kafkabed.Kafka4, "Driver") }),
		allCodecs, idempotence | kip848 | shareGroups | manyPartitions | pipelines,
		"InvalidRecordException: bad_payload: value $.status",
	}
	kcat = client{
		"kcat", inProcess(drivers.Kcat{}),
		allCodecs, idempotence | magic0 | pipelines | commandLine,
		"Delivery failed for message: Broker: Broker failed to validate record",
	}
	confluent = client{
		"confluent-kafka", python("confluent-kafka", "WEIR_PYTHON", "confluent_driver.py"),
		allCodecs, idempotence | kip848 | pipelines | abortsTwice,
		`KafkaError{code=INVALID_RECORD,val=87,str="Broker: Broker failed to validate record"}`,
	}
	kafkaPython2 = client{
		"kafka-python-2", python("kafka-python-2", "WEIR_LEGACY_PYTHON", "kafka_python_driver.py"),
		allCodecs, magic0 | magic1 | manyPartitions | pipelinesPlain,
		"[Error -1] UnknownError",
	}
	kafkaPython3 = client{
		"kafka-python-3", python("kafka-python-3", "WEIR_PYTHON", "kafka_python_driver.py"),
		allCodecs, idempotence | magic0 | magic1 | manyPartitions | pipelinesPlain | failsBroadlyIdempotent | diesOfRefusal,
		"[Error 87] InvalidRecordError: bad_payload: value $.status",
	}
	kafkajs = client{
		"kafkajs", program("kafkajs", func() *exec.Cmd { return exec.Command("node", "drivers/node/kafkajs-driver.js") }),
		[]string{"", "gzip"}, idempotence | manyPartitions | pipelinesPlain | failsBroadly | racesItself,
		"KafkaJSProtocolError: This record has failed the validation on broker and hence be rejected",
	}
	sarama = client{
		"sarama", inProcess(drivers.Sarama{}),
		allCodecs, idempotence | magic0 | magic1 | manyPartitions | pipelinesPlain,
		"kafka server: This record has failed the validation on broker and hence will be rejected",
	}
	franz = client{
		"franz-go", inProcess(drivers.Franz{}),
		allCodecs, idempotence | kip848 | shareGroups | magic0 | magic1 | manyPartitions | pipelines | failsBroadlyPlain,
		"INVALID_RECORD: This record has failed the validation on the broker and hence been rejected.",
	}

	clients = []client{java, kcat, confluent, kafkaPython2, kafkaPython3, kafkajs, sarama, franz}
)

func inProcess(driver drivers.Driver) func(*testing.T) drivers.Driver {
	return func(*testing.T) drivers.Driver { return driver }
}

func python(name, interpreterVariable, script string) func(*testing.T) drivers.Driver {
	return program(name, func() *exec.Cmd {
		return exec.Command(kafkabed.Tool(interpreterVariable), "-B", "drivers/python/"+script)
	})
}

func program(name string, command func() *exec.Cmd) func(*testing.T) drivers.Driver {
	return shared(func() (drivers.Driver, error) {
		driver, err := drivers.StartProgram(command(), filepath.Join(workDir, name+".log"))
		if err == nil {
			onExit(func() error { driver.Close(); return nil })
		}
		return driver, err
	})
}

// forClients runs a scenario, in parallel, for each client that has the features.
func forClients(t *testing.T, needs feature, scenario func(*testing.T, client)) {
	t.Parallel()
	for _, c := range clients {
		if c.has(needs) {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				scenario(t, c)
			})
		}
	}
}

// forIdempotence is forClients with idempotence off, and then on for those that have it.
func forIdempotence(t *testing.T, scenario func(t *testing.T, c client, idempotent bool)) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { forClients(t, 0, func(t *testing.T, c client) { scenario(t, c, false) }) })
	t.Run("idempotent", func(t *testing.T) { forClients(t, idempotence, func(t *testing.T, c client) { scenario(t, c, true) }) })
}

func TestTheDocsGiveEachClientsVersionAndError(t *testing.T) {
	page, err := os.ReadFile("../docs/clients.md")
	must(t, err)
	forClients(t, 0, func(t *testing.T, c client) {
		version, err := c.driver(t).Version(bounded(t))
		must(t, err)
		// kcat comes from the system, so its version is not ours to pin.
		if c.has(commandLine) {
			version = "kcat"
		}
		if !slices.ContainsFunc(strings.Split(string(page), "\n"), func(row string) bool {
			return strings.Contains(row, " "+version+" ") && strings.Contains(row, fmt.Sprint("`", c.refusal))
		}) {
			t.Errorf("docs/clients.md has no row with %q and %q", version, c.refusal)
		}
	})
}
