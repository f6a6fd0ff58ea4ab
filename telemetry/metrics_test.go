package telemetry

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/audit"
	"weir/budget"
	"weir/validate"
)

// useEverything gives every metric a series.
func (b *bed) useEverything() {
	b.Watch(Sources{State: func() State {
		return State{
			Ready: true, Connections: 3, MaxConnections: 10, Memory: map[string]*budget.Pool{"requests": budget.NewPool(50)},
			Registry: &Service{Calls: 7, FailedCalls: 2}, Keys: &Service{Calls: 1, FailedCalls: 1, Down: true},
			Certificates: map[string]time.Time{"upstream": time.Unix(2000, 0)},
		}
	}})
	b.sink.Add(audit.Traffic{Topic: "orders", Direction: "produce", Outcome: audit.Clean, Records: 5, Bytes: 500, Checking: time.Millisecond, Delay: time.Second})
	b.sink.Add(audit.Traffic{Topic: "orders", Direction: "produce", Outcome: audit.Tagged, Records: 2})
	b.sink.Add(audit.Traffic{Topic: "orders", Direction: "produce", Outcome: audit.Clean, Bytes: 200}) // a batch with no clean record
	b.sink.Add(audit.Traffic{Topic: "orders", Direction: "fetch", Outcome: audit.Dropped, Records: 1, Bytes: 9})
	for _, event := range []audit.Event{
		{Kind: audit.Violation, Topic: "orders", Code: validate.BadPayload, Count: 2},
		{Kind: audit.Authentication, Mechanism: "PLAIN", Result: audit.Success},
		{Kind: audit.Refused, API: "DeleteTopics"},
		{Kind: audit.Refused, Direction: "fetch", Count: 9},
		{Kind: audit.DeadLetter, Result: audit.Failure, Count: 4},
		{Kind: audit.Reload, Result: audit.Failure},
	} {
		b.sink.Note(event)
	}
}

func TestEventsAndStateBecomeMetrics(t *testing.T) {
	b := start(t)
	b.useEverything()
	b.wantSeries(t,
		`weir_records_total{direction="produce",outcome="clean",topic="orders"} 5`,
		`weir_records_total{direction="produce",outcome="tagged",topic="orders"} 2`,
		`weir_records_total{direction="produce",outcome="rejected",topic="orders"} 0`,
		`weir_records_total{direction="fetch",outcome="dropped",topic="orders"} 1`,
		`weir_bytes_total{direction="produce",topic="orders"} 700`,
		`weir_violations_total{code="bad_payload",topic="orders"} 2`,
		`weir_check_duration_seconds_sum{direction="produce"} 0.001`,
		`weir_added_latency_seconds_sum{direction="produce"} 1`,
		`weir_added_latency_seconds_count{direction="produce"} 1`,
		`weir_authentications_total{mechanism="PLAIN",result="success"} 1`,
		`weir_authentications_total{mechanism="PLAIN",result="failure"} 0`,
		`weir_refusals_total{api="DeleteTopics"} 1`, `weir_refusals_total{api="Fetch"} 1`,
		`weir_dead_letters_total{result="failure"} 4`,
		`weir_reloads_total{result="failure"} 1`, `weir_reload_failing 1`,
		`weir_ready 1`, `weir_observing 0`, `weir_audit_failing 0`, `weir_build_info{version="v1.2.3"} 1`,
		`weir_connections 3`, `weir_connections_limit 10`, `weir_memory_used_bytes{pool="requests"} 0`, `weir_memory_budget_bytes{pool="requests"} 50`,
		`weir_registry_up 1`, `weir_registry_lookups_total 7`, `weir_registry_failures_total 2`, `weir_key_service_up 0`,
		`weir_certificate_expiry_timestamp_seconds{certificate="upstream"} 2000`,
	)
	b.sink.Note(audit.Event{Kind: audit.Reload, Result: audit.Success})
	b.wantSeries(t, `weir_reload_failing 0`)
}

func TestTheSeriesThatAlertsNeedStartAtZero(t *testing.T) {
	start(t).wantSeries(t, `weir_dead_letters_total{result="failure"} 0`, `weir_audit_failures_total 0`, `weir_reload_failing 0`)
}

func TestTheLogGetsEverythingAndItsFailureReachesTheCaller(t *testing.T) {
	b := start(t)
	b.log.failure = errors.New("disk full")
	b.sink.Add(clean("orders"))
	b.sink.Note(audit.Event{Kind: audit.Unchecked})
	if err := b.sink.Record(audit.Event{Kind: audit.Admin}); !errors.Is(err, b.log.failure) || !errors.Is(b.sink.Failing(), b.log.failure) {
		t.Errorf("Record gave %v, and Failing %v", err, b.sink.Failing())
	}
	if b.log.added != 1 || b.log.noted != 1 || b.log.recorded != 1 {
		t.Errorf("the log got %+v", b.log)
	}
	b.wantSeries(t, `weir_audit_failures_total 1`)
}

func TestEveryViolationCodeHasItsLabel(t *testing.T) {
	declared := regexp.MustCompile(`\sCode = "(\w+)"`).FindAllStringSubmatch(readFile(t, "../validate/violation.go"), -1)
	if len(declared) != len(codes)-1 {
		t.Errorf("%d codes are declared, and %d have labels", len(declared), len(codes)-1)
	}
	for _, match := range declared {
		if !slices.Contains(codes[:], validate.Code(match[1])) {
			t.Errorf("add %s to codes", match[1])
		}
	}
}

func TestTheDocsDashboardAndAlertsNameTheMetricsThatExist(t *testing.T) {
	b := start(t)
	b.useEverything()
	names := func(text string) []string {
		text = regexp.MustCompile(`_seconds_(bucket|sum|count)`).ReplaceAllString(text, "_seconds")
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bweir_\w+`).FindAllString(text, -1))))
	}
	served, docs, alerts := names(b.scrape(t)), readFile(t, "../docs/telemetry.md"), readFile(t, "../deploy/helm/weir/files/alerts.yaml")
	if documented := names(docs); !slices.Equal(served, documented) {
		t.Errorf("served:     %s\ndocumented: %s", served, documented)
	}
	for _, name := range names(alerts + readFile(t, "../deploy/helm/weir/files/dashboard.json")) {
		if !slices.Contains(served, name) {
			t.Errorf("%s is queried, and not served", name)
		}
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1) {
		if !strings.Contains(docs, "`"+alert[1]+"`") || !strings.Contains(readFile(t, "testdata/alerts_test.yaml"), "alertname: "+alert[1]+"\n") {
			t.Errorf("%s needs a row in the docs, and a test", alert[1])
		}
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
