//go:build interop

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

const workerProperties = `
bootstrap.servers=%[1]s
group.id=%[2]s
listeners=http://%[3]s
config.storage.topic=connect-configs-%[2]s
offset.storage.topic=connect-offsets-%[2]s
status.storage.topic=connect-status-%[2]s
config.storage.replication.factor=1
offset.storage.replication.factor=1
status.storage.replication.factor=1
offset.storage.partitions=1
status.storage.partitions=1
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
plugin.discovery=service_load
offset.flush.interval.ms=500
`

func TestADistributedConnectWorkerCopiesAFileThroughWeir(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "lines", spread(1))
	tr.open(franz, tr.aroundWeir()).deliver([]drivers.Record{{Key: "old", Value: []byte("stored around weir")}}, drivers.NoTransaction)
	port, err := kafkabed.Ports(1)
	must(t, err)
	dir, rest := t.TempDir(), kafkabed.Address(kafkabed.WeirHost, port)
	properties, in, out := filepath.Join(dir, "worker.properties"), filepath.Join(dir, "in"), filepath.Join(dir, "out")
	must(t, os.WriteFile(properties, fmt.Appendf(nil, workerProperties, tr.gateway.bootstrap, uniqueName(t), rest), 0o600))
	must(t, os.WriteFile(in, []byte("{\"n\":1}\nnot JSON\n{\"n\":2}\n"), 0o600))

	log, err := os.Create(filepath.Join(workDir, "connect.log"))
	must(t, err)
	defer log.Close()
	// With manifests, the worker need not scan its whole class path for connectors.
	services := filepath.Join(dir, "META-INF", "services")
	must(t, os.MkdirAll(services, 0o700))
	must(t, os.WriteFile(filepath.Join(services, "org.apache.kafka.connect.source.SourceConnector"), []byte("Lines$Source"), 0o600))
	must(t, os.WriteFile(filepath.Join(services, "org.apache.kafka.connect.sink.SinkConnector"), []byte("Lines$Sink"), 0o600))
	classPath := strings.Join([]string{kafkabed.Tool(kafkabed.Kafka4), kafkabed.Tool("WEIR_JAVA_DRIVERS"), dir}, ":")
	cmd := kafkabed.Java(context.Background(), kafkabed.Kafka4, "-cp", classPath, "org.apache.kafka.connect.cli.ConnectDistributed", properties)
	cmd.Stdout, cmd.Stderr = log, log
	worker, err := kafkabed.Start(cmd)
	must(t, err)
	defer worker.Stop(syscall.SIGKILL) //nolint:errcheck // which it reports as a failure
	for kind, config := range map[string]string{
		"Source": fmt.Sprintf(`"file": %q, "topic": %q`, in, tr.topic),
		"Sink":   fmt.Sprintf(`"file": %q, "topics": %q`, out, tr.topic),
	} {
		must(t, withLog(worker.Await(t.Context(), func(ctx context.Context) error {
			return putJSON(ctx, "http://"+rest+"/connectors/"+kind+"/config", `{"connector.class": "Lines$`+kind+`", `+config+"}")
		}), log.Name()))
	}
	must(t, withLog(worker.Await(t.Context(), func(context.Context) error {
		if copied, err := os.ReadFile(out); string(copied) != "{\"n\":1}\n{\"n\":2}\n" {
			return errors.Join(err, fmt.Errorf("the sink has written %q", copied))
		}
		return nil
	}), log.Name()))
	if letters := tr.deadLetters(); len(letters) != 1 || string(letters[0].Value) != "not JSON" {
		t.Errorf("the dead letters are %+v", letters)
	}
}

func putJSON(ctx context.Context, url, body string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New(url + ": " + response.Status)
	}
	return nil
}
