//go:build interop

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

// apicurio is a real registry server, with its data in memory.
type apicurio struct {
	*sr.Client
	url     string
	process *kafkabed.Process
}

func startApicurio(t *testing.T) apicurio {
	t.Helper()
	port, err := kafkabed.Ports(1)
	must(t, err)
	log, err := os.Create(filepath.Join(workDir, "apicurio.log"))
	must(t, err)
	defer log.Close()
	cmd := kafkabed.Java(context.Background(), "WEIR_APICURIO_CLASSPATH", "-Dquarkus.http.host="+kafkabed.WeirHost,
		fmt.Sprint("-Dquarkus.http.port=", port), "-jar", kafkabed.Tool("WEIR_APICURIO_CLASSPATH"))
	cmd.Stdout, cmd.Stderr = log, log
	server := apicurio{url: "http://" + kafkabed.Address(kafkabed.WeirHost, port) + "/apis/ccompat/v6"}
	server.process, err = kafkabed.Start(cmd)
	must(t, err)
	t.Cleanup(server.stop)
	server.Client, err = sr.NewClient(sr.URLs(server.url))
	must(t, err)
	must(t, withLog(server.process.Await(t.Context(), func(ctx context.Context) error {
		_, err := server.Subjects(ctx)
		return err
	}), log.Name()))
	return server
}

func (a apicurio) stop() { _ = a.process.Stop(syscall.SIGKILL) } // which it reports as a failure

func (a apicurio) register(t *testing.T, subject, namespace string) int {
	t.Helper()
	id, err := a.RegisterSchema(bounded(t), subject, sr.Schema{Schema: strings.Replace(specimen.AvroSchema, "shop", namespace, 1)}, -1, -1)
	must(t, err)
	return id
}

func TestApicurioIsWeirsRegistry(t *testing.T) {
	t.Parallel()
	registry := startApicurio(t)
	g := newGateway(t, gatewayOptions{registry: registry.url})
	if output, err := exec.Command(weirBinary(t), "check", "--live", "--upstream", g.cluster.Bootstrap(kafkabed.Direct), "--registry", registry.url).CombinedOutput(); err != nil {
		t.Errorf("weir check --live: %v: %s", err, output)
	}

	var jobs []serializerJob
	for format := range twinDamages {
		jobs = append(jobs, newSerializerJob(t, g, registry.url, format))
	}
	runSerializer(t, g, "python", jobs)

	tr := newTrial(t, g, "default", spread(1))
	subject := tr.topic + "-value"
	live, deleted := registry.register(t, subject, "live"), registry.register(t, subject, "deleted")
	must(t, registry.DeleteSchema(bounded(t), subject, 2, sr.SoftDelete))
	p := tr.open(java, tr.settings())
	for _, refused := range []struct {
		id   int
		code string
	}{
		{deleted, "unknown_schema"}, // this release deletes for good
		{registry.register(t, "other-value", "other"), "wrong_subject"},
		{4711, "unknown_schema"},
	} {
		tr.schemaID = refused.id
		if told := p.send(tr.orders(1, "."), drivers.NoTransaction).Results[0].Error; !strings.Contains(told, refused.code) {
			t.Errorf("schema %d got %q, want %s", refused.id, told, refused.code)
		}
	}

	tr.schemaID = live
	p.deliver(tr.orders(1, "..."), drivers.NoTransaction)
	registry.stop()
	p.deliver(tr.orders(1, "..."), drivers.NoTransaction)
	if held := len(tr.stored()); held != 6 {
		t.Errorf("the topic holds %d records, want 6", held)
	}
}
