//go:build interop

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/scan"
)

const scanConfig = `
upstream:
  bootstrap: %q
  accounts: {weir: {mechanism: SCRAM-SHA-512, username: %q, password: %q}}
  own_account: weir
registry: {url: %q}
`

// scan runs weir scan on the trial's topic, and checks that its exit status goes with its report.
func (tr *trial) scan(flags ...string) *scan.Topic {
	tr.Helper()
	file := filepath.Join(tr.TempDir(), "weir.yaml")
	must(tr.T, os.WriteFile(file, fmt.Appendf(nil, scanConfig,
		tr.gateway.cluster.Bootstrap(kafkabed.SASL), kafkabed.User, kafkabed.Password, tr.gateway.registry.URL()), 0o600))
	cmd := exec.CommandContext(bounded(tr.T), weirBinary(tr.T), append([]string{"scan", "--config", file, "--json", "--timeout", "2m", tr.topic}, flags...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(tr.T, cmd.Start())
	weirProcesses.Store(cmd.Process.Pid, nil)
	failure := cmd.Wait()
	var report scan.Report
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil || !report.Topics[0].Complete || report.Clean() != (failure == nil) {
		tr.Fatalf("weir scan %s: %v\n%s%s", flags, errors.Join(err, failure), &stdout, &stderr)
	}
	return report.Topics[0]
}

// scanFinds holds a scan against records that a consumer has read, whose keys say which are bad.
func (tr *trial) scanFinds(log []*kgo.Record, flags ...string) *scan.Topic {
	tr.Helper()
	var bad []scan.Place
	for _, record := range log {
		if isBad(string(record.Key)) && record.Value != nil {
			bad = append(bad, scan.Place{Partition: record.Partition, Offset: record.Offset})
		}
	}
	got := tr.scan(flags...)
	if got.Judged != int64(len(log)) || got.Refused != int64(len(bad)) {
		tr.Fatalf("weir scan %s: %d of %d refused, want %d of %d", flags, got.Refused, got.Judged, len(bad), len(log))
	}
	if len(bad) > 0 {
		if v := got.Violations[0]; v.Code != damageCode || v.Path != damagePath || !slices.Equal(v.Examples, bad[:min(len(bad), 3)]) {
			tr.Errorf("weir scan %s: got %+v, want the first of %v", flags, v, bad)
		}
	}
	return got
}

// aroundWeir is for records that were there before weir was.
func (tr *trial) aroundWeir() drivers.Settings {
	return drivers.Settings{Bootstrap: tr.gateway.cluster.Bootstrap(kafkabed.Plain), ClientID: directPrefix + uniqueName(tr.T)}
}

func TestScanReadsWhatEachClientHasWritten(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "default", spread(3))
		tr.scanFinds(nil)
		for _, codec := range c.codecs {
			settings := tr.aroundWeir()
			settings.Codec = codec
			p := tr.open(c, settings)
			p.deliver(tr.orders(2, "...x....x."), drivers.NoTransaction) // the third partition stays empty
			p.close()
		}
		tr.scanFinds(tr.stored())
		tr.scanFinds(tr.stored(), "--since", "1h")
		tr.scanFinds(nil, "--until", "1h")
	})
}

func TestScanReadsOnlyCommittedRecordsAndEnds(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, mainGateway(t), "default", spread(1))
	settings := tr.aroundWeir()
	settings.TransactionalID, settings.Idempotent = uniqueName(t), true
	p := tr.open(java, settings)
	p.deliver(tr.orders(1, ".x."), drivers.Commit)
	p.deliver(tr.orders(1, "xxxx"), drivers.Abort)
	p.deliver(tr.orders(1, "x."), drivers.Commit)
	p.deliver(tr.orders(1, "xxxxx"), drivers.Abort)
	log := tr.stored()
	tr.scanFinds(log)
	tr.scanFinds(log[len(log)-3:], "--last", "3")

	// The last offset that can be read is now an aborted record, whose marker lies behind an open transaction.
	begin := func() *kgo.Client {
		client, err := kgo.NewClient(kgo.SeedBrokers(tr.gateway.cluster.Bootstrap(kafkabed.Direct)), kgo.DisableClientMetrics(),
			kgo.TransactionalID(uniqueName(t)), kgo.TransactionTimeout(kafkabed.Patience))
		must(t, err)
		t.Cleanup(client.Close)
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(bounded(t), &kgo.Record{Topic: tr.topic, Value: []byte("junk")}).FirstErr())
		return client
	}
	aborted, open := begin(), begin()
	must(t, aborted.EndTransaction(bounded(t), kgo.TryAbort))
	await(t, func(context.Context) error {
		if hidden := tr.scanFinds(log).BehindOpenTransactions; hidden != 2 {
			return fmt.Errorf("%d offsets are hidden, want the open record and the marker", hidden)
		}
		return nil
	})
	must(t, open.EndTransaction(bounded(t), kgo.TryAbort))
}

func TestScanEndsOnACompactedTopic(t *testing.T) {
	t.Parallel()
	for name, gateway := range map[string]func(*testing.T) *gateway{"kafka4": mainGateway, "kafka3": oldGateway} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, gateway(t), "default", spread(1))
			p := tr.open(franz, tr.aroundWeir())
			kept, replaced := tr.orders(1, ".x.x"), tr.orders(1, "x")
			p.deliver(kept, drivers.NoTransaction)
			for range 10 {
				p.deliver(replaced, drivers.NoTransaction)
			}
			var changes []kadm.AlterConfig
			for name, value := range map[string]string{"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"} {
				changes = append(changes, kadm.AlterConfig{Name: name, Value: &value})
			}
			altered, err := tr.gateway.cluster.Admin.AlterTopicConfigs(bounded(t), changes, tr.topic)
			must(t, err)
			must(t, altered[0].Err)
			// A write closes the segment, which the cleaner may then take.
			await(t, func(context.Context) error {
				p.deliver(tr.orders(1, "."), drivers.NoTransaction)
				if log := tr.stored(); log[len(kept)].Offset == int64(len(kept)) {
					return errors.New("nothing has been compacted")
				}
				return nil
			})
			log := tr.stored()
			tr.scanFinds(log)
			tr.scanFinds(log[2:], "--last", fmt.Sprint(len(log)-2))
		})
	}
}
