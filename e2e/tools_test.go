//go:build interop

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

// tool runs one of Kafka's command-line tools through weir, and returns all that it printed.
func (tr *trial) tool(class string, stdin []byte, args ...string) string {
	tr.Helper()
	name := tr.settings().ClientID
	properties := filepath.Join(workDir, name+".properties")
	must(tr.T, os.WriteFile(properties, []byte("client.id="+name), 0o600))
	cmd := kafkabed.Java(bounded(tr.T), kafkabed.Kafka4, append([]string{
		"org.apache.kafka.tools." + class, "--bootstrap-server", tr.gateway.bootstrap, "--command-config", properties,
	}, args...)...)
	var output strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &output, &output
	if err := kafkabed.Run(cmd); err != nil {
		tr.Fatalf("%s: %v\n%s", class, err, &output)
	}
	return output.String()
}

// adminTool is tool, for one whose output must match and must hold no real address.
func (tr *trial) adminTool(want, class string, args ...string) {
	tr.Helper()
	output := tr.tool(class, nil, args...)
	if !regexp.MustCompile(want).MatchString(output) || strings.Contains(output, kafkabed.BrokerHost) {
		tr.Errorf("%s: want %q and no %s in:\n%s", class, want, kafkabed.BrokerHost, output)
	}
}

func TestTheConsoleProducerAndConsumer(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, mainGateway(t), "default", spread(1))
	// The console producer takes text, so this is a schema whose records can be typed.
	id := tr.gateway.registry.Register(tr.topic+"-value", sr.Schema{Schema: `"string"`})
	typed := string(specimen.Framed(id, []byte("\x50"+strings.Repeat("pear", 10))))
	if strings.ContainsAny(typed, "\r\n") || !utf8.ValidString(typed) {
		t.Fatalf("schema ID %d cannot be typed", id)
	}

	// A batch has a few bytes to spare even so, which no line must fit into.
	const bad = "a line that is longer than a record's overhead"
	output := tr.tool("ConsoleProducer", []byte(typed+"\n"+bad+"\n"+typed+"\n"), "--topic", tr.topic,
		"--command-property", "batch.size=0", "--command-property", "request.timeout.ms=60000")
	if want := "InvalidRecordException: no_schema_id"; !strings.Contains(output, want) {
		t.Errorf("want %q in:\n%s", want, output)
	}
	if held := len(tr.stored()); held != 2 {
		t.Fatalf("the topic holds %d records, want 2:\n%s", held, output)
	}

	group := uniqueName(t)
	output = tr.tool("consumer.ConsoleConsumer", nil, "--topic", tr.topic, "--from-beginning", "--max-messages", "2", "--group", group)
	if !strings.Contains(output, typed+"\n"+typed+"\n") {
		t.Errorf("the consumer printed %q", output)
	}
	tr.adminTool(regexp.QuoteMeta(tr.topic)+` +0 +2 +2 +0`, "consumer.group.ConsumerGroupCommand", "--describe", "--group", group)
}

func TestTheAdminTools(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, mainGateway(t), "default", spread(1))
	created := uniqueName(t)
	tr.adminTool("Created topic", "TopicCommand", "--create", "--topic", created, "--partitions", "3", "--replication-factor", "2")
	tr.adminTool("Completed updating", "ConfigCommand", "--alter", "--topic", tr.topic, "--add-config", "retention.ms=86400001")
	tr.adminTool(`(?s)PartitionCount: 3.*ReplicationFactor: 2`, "TopicCommand", "--describe", "--topic", created)
	tr.adminTool("retention.ms=86400001", "ConfigCommand", "--describe", "--topic", tr.topic)
	tr.adminTool(`(?s)LeaderId:\s+0.*CurrentVoters:.*"id": 0`, "MetadataQuorumCommand", "describe", "--status")
}

func TestAStreamsApplicationWorksUnderTheDefaultPolicy(t *testing.T) {
	t.Parallel()
	g := mainGateway(t)
	input, output := newTrial(t, g, "default", spread(1)), newTrial(t, g, "default", spread(1))
	settings := input.settings()
	input.open(franz, input.settings()).deliver(input.orders(1, "......"), drivers.NoTransaction)

	// Serializers register subjects for the internal topics too, and what Streams writes there
	// need not follow them. These subjects fit none of it.
	internals := []string{"-orders-repartition", "-latest-changelog"}
	for _, internal := range internals {
		g.registry.Register(settings.ClientID+internal+"-value", sr.Schema{Schema: `"long"`})
	}

	log, err := os.Create(filepath.Join(workDir, "streams.log"))
	must(t, err)
	defer log.Close()
	cmd := kafkabed.Java(context.Background(), kafkabed.Kafka4,
		"StreamsApp", g.bootstrap, settings.ClientID, input.topic, output.topic, t.TempDir())
	cmd.Stdout, cmd.Stderr = log, log
	app, err := kafkabed.Start(cmd)
	must(t, err)
	defer app.Stop(syscall.SIGKILL) //nolint:errcheck // which it reports as a failure
	must(t, withLog(app.Await(t.Context(), func(ctx context.Context) error {
		if held, err := g.cluster.Read(ctx, output.topic, true); len(held) < len(input.history) {
			return errors.Join(err, fmt.Errorf("%d records have come out", len(held)))
		}
		return nil
	}), log.Name()))

	for _, sent := range input.history {
		output.history = append(output.history, attempt{Record: sent.Record, Result: drivers.Result{Offset: -1}})
	}
	output.reconcile(exactly)
	for _, internal := range internals {
		ends, err := g.cluster.Admin.ListEndOffsets(bounded(t), settings.ClientID+internal)
		must(t, err)
		if end, _ := ends.Lookup(settings.ClientID+internal, 0); end.Offset <= 0 {
			t.Errorf("nothing was written to the topic that ends in %s", internal)
		}
	}
}
