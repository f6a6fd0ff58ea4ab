//go:build interop

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

const moreContracts = `
  - {match: "quarantine.*", on_violation: quarantine}
  - {match: "slots.*", on_violation: quarantine, placeholders: true}
  - {match: "copy.*", dead_letter: "{topic}.dlq"}
  - {match: "drop.*", on_fetch: drop}
  - {match: "mark.*", on_fetch: tag}
  - {match: "lines.*", on_violation: quarantine, on_fetch: drop, value: {format: json, framing: none, schema: none}}
  - {match: "murmur2.*", key: {required: true}, producers: {partitioner: murmur2, acks: all, idempotent: true}}
  - {match: "crc32.*", producers: {partitioner: crc32}}
`

// contractGateway has a prefix for each kind of contract.
func contractGateway(t *testing.T) *gateway { return contractGatewayTo(t, "contracts", kafka4(t)) }

func contractGatewayTo(t *testing.T, name string, cluster *kafkabed.Cluster) *gateway {
	t.Helper()
	return sharedGatewayWith(t, name, cluster, gatewayOptions{more: moreContracts})
}

// command runs weir with the gateway's configuration, and returns all that it printed.
func (g *gateway) command(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var output strings.Builder
	cmd := exec.CommandContext(bounded(t), weirBinary(t), append(args, "--config", g.file(".yaml"))...)
	cmd.Stdout, cmd.Stderr = &output, &output
	must(t, cmd.Start())
	weirProcesses.Store(cmd.Process.Pid, nil)
	err := cmd.Wait()
	return output.String(), err
}

func keysOf(records []*kgo.Record) (keys []string) {
	for _, record := range records {
		keys = append(keys, string(record.Key))
	}
	return keys
}

// sentKeys lists the keys of the good records sent so far, or of the bad ones.
func (tr *trial) sentKeys(bad bool) (keys []string) {
	for _, sent := range tr.history {
		if isBad(sent.Key) == bad && !sent.aborted {
			keys = append(keys, sent.Key)
		}
	}
	return keys
}

func (tr *trial) wantKeys(what string, got, want []string) {
	tr.Helper()
	if !slices.Equal(got, want) {
		tr.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// wantConsumed reads through weir, and expects the good records only.
func (tr *trial) wantConsumed(c client, settings drivers.Settings) {
	tr.Helper()
	want := tr.sentKeys(false)
	records, err := c.driver(tr.T).Consume(bounded(tr.T), settings, tr.topic, len(want))
	must(tr.T, err)
	tr.wantKeys("consumed", keysOfConsumed(records), want)
}

func keysOfConsumed(records []drivers.Record) (keys []string) {
	for _, record := range records {
		keys = append(keys, record.Key)
	}
	return keys
}

func (tr *trial) configure(name, value string) {
	tr.Helper()
	altered, err := tr.gateway.cluster.Admin.AlterTopicConfigs(bounded(tr.T), []kadm.AlterConfig{{Name: name, Value: &value}}, tr.topic)
	must(tr.T, err)
	must(tr.T, altered[0].Err)
	tr.awaitSetting(tr.topic, name, value)
}
