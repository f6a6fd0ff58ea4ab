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

// Java can be given a hosts file of its own. It also holds each broker's name against the certificate.
func TestSNIServesThreeBrokersOnOnePortFromANewReplica(t *testing.T) {
	t.Parallel()
	hosts := filepath.Join(t.TempDir(), "hosts")
	names := " gateway.test broker-0.gateway.test broker-1.gateway.test broker-2.gateway.test broker-3.gateway.test\n"
	must(t, os.WriteFile(hosts, []byte(kafkabed.WeirHost+names), 0o600))
	resolving := java
	resolving.driver = program("java-sni", func() *exec.Cmd {
		cmd := kafkabed.Java(context.Background(), kafkabed.Kafka4, "Driver")
		cmd.Env = append(cmd.Environ(), "JAVA_TOOL_OPTIONS=-Djdk.net.hosts.file="+hosts)
		return cmd
	})
	g := newSecureGateway(t, kafkabed.SASLSSL, guestAccount)
	tr, partitions := g.trial(t, kafkabed.Guest)
	settings, _ := g.settings(t, byName)
	settings.Bootstrap = strings.Replace(settings.Bootstrap, kafkabed.WeirHost, "broker-2.gateway.test", 1)
	settings.Idempotent, settings.TransactionalID = true, uniqueName(t)
	tr.open(resolving, settings).deliver(tr.orders(partitions, "........."), drivers.Commit)
	tr.reconcile(exactly)
	tr.consume(resolving, settings)
}

func TestKafkasOwnToolsUnderstandADeniedAPI(t *testing.T) {
	t.Parallel()
	g := sharedSecureGateway(t, kafka4(t))
	tr, _ := g.trial(t, kafkabed.Guest)
	properties := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(properties, fmt.Appendf(nil, `security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=%q password=%q;
ssl.truststore.type=PEM
ssl.truststore.location=%s
`, alice, alicesPassword, g.cluster.Authority.File), 0o600))
	for api, call := range map[string][]string{
		"DeleteTopics":            {"TopicAuthorizationException", "org.apache.kafka.tools.TopicCommand", "--delete"},
		"IncrementalAlterConfigs": {"ClusterAuthorizationException", "org.apache.kafka.tools.ConfigCommand", "--alter", "--add-config", "retention.ms=1"},
	} {
		arguments := slices.Concat(call[1:], []string{"--topic", tr.topic, "--bootstrap-server", g.addresses[password], "--command-config", properties})
		output, err := kafkabed.Java(bounded(t), kafkabed.Kafka4, arguments...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), call[0]+": weir's listener denies "+api) {
			t.Errorf("%s ended with %v:\n%s", api, err, output)
		}
		g.awaitSecurityEvent(t, securityEvent{Event: "refused", Principal: alice, API: api})
	}
}

func TestCheckLiveTriesEveryAccount(t *testing.T) {
	t.Parallel()
	cluster, file := kafka4(t), filepath.Join(t.TempDir(), "weir.yaml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `upstream:
  bootstrap: %s
  tls: {ca_file: %q}
  own_account: guest
  accounts:
    guest: %s
    mistyped: {mechanism: SCRAM-SHA-512, username: guest, password: not-the-password}
    unoffered: {mechanism: SCRAM-SHA-256, username: guest, password: not-the-password}
    nobody: {}
`, cluster.Bootstrap(kafkabed.SASLSSL), cluster.Authority.File, guestAccount), 0o600))
	var output strings.Builder
	cmd := exec.Command(weirBinary(t), "check", "--live", "--config", file)
	cmd.Stdout = &output
	process, err := kafkabed.Start(cmd)
	must(t, err)
	weirProcesses.Store(process.ID(), nil)
	_ = process.Await(t.Context(), func(context.Context) error { return os.ErrExist }) // it only waits for the end
	for _, want := range []string{`"mistyped" cannot log in`, "SASL_AUTHENTICATION_FAILED", "takes no SCRAM-SHA-256", `account "nobody"`} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("no %q in:\n%s", want, &output)
		}
	}
	if text := output.String(); strings.Contains(text, `"guest"`) || strings.Contains(text, "not-the-password") || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("exit status %d, and:\n%s", cmd.ProcessState.ExitCode(), text)
	}
}
