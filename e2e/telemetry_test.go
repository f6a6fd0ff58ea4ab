//go:build interop

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	logs "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"

	"weir/e2e/drivers"
	"weir/internal/certtest"
	"weir/internal/kafkabed"
)

const chartFiles = "../deploy/helm/weir/files"

func prometheusTool(name string) string { return filepath.Join(kafkabed.Tool("WEIR_PROMETHEUS"), name) }

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	if output, err := exec.Command(prometheusTool("promtool"), "test", "rules", "../telemetry/testdata/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// prometheus is the address of a running server.
type prometheus string

func startPrometheus(t *testing.T, target string) prometheus {
	port, err := kafkabed.Ports(1)
	must(t, err)
	alerts, err := filepath.Abs(chartFiles + "/alerts.yaml")
	must(t, err)
	dir, address := t.TempDir(), kafkabed.Address("127.0.0.1", port)
	must(t, os.WriteFile(dir+"/prometheus.yaml", fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: weir, static_configs: [{targets: [%q]}]}]
`, alerts, target), 0o600))
	log, err := os.Create(filepath.Join(workDir, "prometheus.log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(prometheusTool("prometheus"), "--config.file", dir+"/prometheus.yaml", "--storage.tsdb.path", dir, "--web.listen-address", address)
	cmd.Stdout, cmd.Stderr = log, log
	server, err := kafkabed.Start(cmd)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop(syscall.SIGTERM)) })
	p := prometheus(address)
	must(t, withLog(server.Await(t.Context(), func(ctx context.Context) error { return p.hasData(ctx, "up == 1") }), log.Name()))
	return p
}

// hasData fails unless the query gives a series whose value is a number.
func (p prometheus) hasData(ctx context.Context, query string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+string(p)+"/api/v1/query?query="+url.QueryEscape(query), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	type series struct{ Value [2]json.RawMessage }
	var answer struct {
		Error string
		Data  struct{ Result []series }
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	if !slices.ContainsFunc(answer.Data.Result, func(s series) bool { return string(s.Value[1]) != `"NaN"` }) {
		return errors.Join(err, fmt.Errorf("no data for %s %s", query, answer.Error))
	}
	return nil
}

// dashboardQueries are as Grafana sends them, with All picked for each variable.
func dashboardQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile(chartFiles + "/dashboard.json")
	must(t, err)
	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query, AllValue string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal(text, &dashboard))
	values := []string{"$__rate_interval", "5m"}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			values = append(values, "$"+variable.Name, variable.AllValue)
			series, label, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(variable.Query, "label_values("), ")"), ", ")
			queries = append(queries, fmt.Sprintf(`count by (%[2]s) (%[1]s) unless on (%[2]s) vector(1)`, series, label))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) < 20 {
		t.Fatalf("only %d queries were found in the dashboard", len(queries))
	}
	for i := range queries {
		queries[i] = strings.NewReplacer(values...).Replace(queries[i])
	}
	return queries
}

// reloadWithACertificate makes weir show one to its registry.
func (g *gateway) reloadWithACertificate(t *testing.T) {
	authority := certtest.New(t.TempDir())
	identity := authority.Issue("weir", "127.0.0.1")
	front := httptest.NewUnstartedServer(g.registry)
	front.TLS = certtest.Peer(authority.File, identity)
	front.StartTLS()
	t.Cleanup(front.Close)
	file := strings.TrimSuffix(g.events, ".events") + ".yaml"
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file+".new", bytes.Replace(text, fmt.Appendf(nil, "%q", g.registry.URL()),
		fmt.Appendf(nil, "%q, tls: {ca_file: %q, cert_file: %[3]q, key_file: %[3]q}", front.URL, authority.File, identity), 1), 0o600))
	must(t, os.Rename(file+".new", file))
}

func TestPrometheusScrapesWeirAndEveryDashboardQueryHasData(t *testing.T) {
	t.Parallel()
	sealedVault := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(sealedVault.Close)
	g := newGateway(t, gatewayOptions{listener: kafkabed.SASL, more: fmt.Sprintf(`
  - {match: "watched.*", on_violation: tag, on_fetch: audit}
  - {match: "unchecked.*", value: {schema: none}}
  - {match: "sealed.*", value: {schema: none, envelope: {keys: [docs]}}}
keys: [{name: docs, vault: {address: %q, token: t, transit_key: docs, wrapped: "vault:v1:AAAA"}}]
`, sealedVault.URL)})
	g.reloadWithACertificate(t)
	server := startPrometheus(t, kafkabed.Address(kafkabed.WeirHost, g.port-1))

	watched, unchecked := newTrial(t, g, "watched", spread(1)), newTrial(t, g, "unchecked", spread(1))
	withLogin := func(tr *trial) drivers.Settings {
		settings := tr.settings()
		settings.SASL = &drivers.SASL{Mechanism: "SCRAM-SHA-512", User: kafkabed.User, Password: kafkabed.Password}
		return settings
	}
	series := func(name, labels string, value int) string {
		return fmt.Sprintf("weir_%s_total{topic=%q, %s} == %d", name, watched.topic, labels, value)
	}
	awaitData := func(queries ...string) {
		for _, query := range queries {
			await(t, func(ctx context.Context) error { return server.hasData(ctx, query) })
		}
	}
	// A rate takes two scrapes with traffic between them.
	for round := 1; round <= 2; round++ {
		unchecked.open(franz, withLogin(unchecked)).deliver(unchecked.orders(1, "x"), drivers.NoTransaction)
		watched.open(franz, withLogin(watched)).deliver(watched.orders(1, "..x."), drivers.NoTransaction)
		awaitData(series("records", `direction="produce", outcome="clean"`, 3*round), series("records", `direction="produce", outcome="tagged"`, round),
			series("violations", `code="bad_payload"`, round))
	}
	watched.consume(franz, withLogin(watched))
	awaitData(series("records", `direction="fetch", outcome="audited"`, 2), `weir_authentications_total{mechanism="SCRAM-SHA-512", result="success"} > 0`,
		`weir_reloads_total{result="success"} == 1`, `ALERTS{alertname="WeirKeyServiceDown"}`, `weir_certificate_expiry_timestamp_seconds{certificate="registry.tls"} > time()`)
	awaitData(dashboardQueries(t)...)
}

func TestAViolationsSpanAndAuditLineReachACollector(t *testing.T) {
	t.Parallel()
	const traceID, secret = "sixteen bytes ID", "SECRET"
	var got struct {
		sync.Mutex
		all   []byte
		lines string
	}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the test
		got.Lock()
		defer got.Unlock()
		got.all = append(got.all, body...)
		var request logs.ExportLogsServiceRequest
		if r.URL.Path == "/v1/logs" && proto.Unmarshal(body, &request) == nil {
			for _, record := range request.ResourceLogs[0].ScopeLogs[0].LogRecords {
				got.lines += record.Body.GetStringValue() + "\n"
			}
		}
	}))
	defer collector.Close()

	var events string
	t.Run("serving", func(t *testing.T) {
		g := newGateway(t, gatewayOptions{env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_BSP_SCHEDULE_DELAY=100", "OTEL_METRIC_EXPORT_INTERVAL=500"}})
		tr := newTrial(t, g, "tag", spread(1))
		client, err := kgo.NewClient(kgo.SeedBrokers(g.bootstrap), kgo.DisableClientMetrics())
		must(t, err)
		defer client.Close()
		must(t, client.ProduceSync(bounded(t), &kgo.Record{Topic: tr.topic, Key: []byte(secret), Value: []byte(secret), Headers: []kgo.RecordHeader{
			{Key: "traceparent", Value: fmt.Appendf(nil, "00-%x-00f067aa0ba902b7-01", traceID)}, {Key: "tracestate", Value: []byte("a=" + secret)},
		}}).FirstErr())
		for _, want := range []string{traceID, "weir.violation", "weir.produce", "weir_violations_total"} {
			await(t, func(context.Context) error {
				got.Lock()
				defer got.Unlock()
				if !bytes.Contains(got.all, []byte(want)) {
					return fmt.Errorf("the collector has not seen %q", want)
				}
				return nil
			})
		}
		events = g.events
	})

	written, err := os.ReadFile(events)
	must(t, err)
	got.Lock()
	defer got.Unlock()
	if got.lines != string(written) || !strings.Contains(got.lines, `"event":"stop"`) {
		t.Errorf("the collector has\n%s\nand the log\n%s", got.lines, written)
	}
	if bytes.Contains(got.all, []byte(secret)) {
		t.Error("a record's content has reached the collector")
	}
}
