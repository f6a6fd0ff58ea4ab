package report

import (
	"bytes"
	"crypto/ed25519"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"weir/audit"
	"weir/config"
	"weir/internal/audittest"
)

func build(t testing.TB, path string, filter Filter) *Report {
	t.Helper()
	keys := []ed25519.PublicKey{audittest.Key.Public().(ed25519.PublicKey)}
	r, err := Build([]audit.Source{{Path: path}}, audit.Checks{Keys: keys}, filter, 3)
	if err != nil {
		t.Fatal(err)
	}
	if !r.Proof.Whole {
		t.Fatal(r.Proof.Findings)
	}
	return r
}

func rows(table *Table) string { return fmt.Sprint(table.Rows, " and ", table.Others) }

func charted(r *Report) (sum int64) {
	for _, bucket := range r.Timeline.Buckets {
		for _, count := range bucket.Counts {
			sum += count
		}
	}
	return sum
}

func twoDays(w *audittest.Writer) {
	w.Violation("shop", "web", "orders", "bad_payload", "$.qty", "reject", 5)
	w.Violation("bank", "app", "pay.in", "no_schema_id", "", "tag", 2)
	w.Line("totals", `,"principal":"shop","topic":"orders","checked":100,"fetched":7`)
	w.Line("totals", `,"principal":"bank","topic":"notes","unchecked":30`)
	w.Now = w.Now.Add(24 * time.Hour)
	w.Violation("shop", "web", "orders", "bad_payload", "$.qty", "reject", 11)
	w.Violation("shop", "web", "orders", "bad_payload", "$.qty", "reject", -1)
	w.Line("violation", `,"principal":"reader","topic":"orders","direction":"fetch","action":"drop","code":"rule_failed","rule":"positive","count":40`)
	w.Line("violation", `,"principal":"shop","direction":"produce","action":"reject","code":"bad_payload","count":100,"coarse":4`)
	w.Line("authentication", `,"principal":"root","client_address":"10.0.0.9:1","result":"failure","count":2`)
	w.Line("authentication", `,"principal":"root","client_address":"10.0.0.9","result":"failure","count":3`)
	w.Line("authentication", `,"principal":"shop","result":"success","count":9`)
	w.Line("admin", `,"principal":"ops","api":"DeleteTopics","topic":"pay.in","result":"success","count":1`)
	w.Line("admin", `,"principal":"shop","api":"CreateAcls","resource":"cluster","result":"failure","reason":"denied","count":4`)
	w.Line("admin", `,"api":"AlterConfigs","topic":"notes","reason":"the broker gave no answer","count":2`)
}

func TestAReportAnswersWhoSentWhat(t *testing.T) {
	r := build(t, audittest.File(t, twoDays), Filter{})
	for got, want := range map[string]string{
		rows(r.Tables.Principals):    "[{[shop] 115} {[bank] 2}] and 0",
		rows(r.Tables.ClientIDs):     "[{[(folded)] 100} {[web] 15} {[app] 2}] and 0",
		rows(r.Tables.Topics):        "[{[(folded)] 100} {[orders] 55} {[pay.in] 2}] and 0",
		rows(r.Tables.Codes):         "[{[bad_payload] 115} {[rule_failed] 40} {[no_schema_id] 2}] and 0",
		rows(r.Tables.Fields):        "[{[(folded) (folded)] 100} {[orders positive] 40} {[orders $.qty] 15}] and 0",
		rows(r.Tables.Stored):        "[{[orders rule_failed positive drop] 40}] and 0",
		rows(r.Tables.Unchecked):     "[{[bank notes] 30}] and 0",
		rows(r.Tables.FailedLogins):  "[{[root 10.0.0.9 - -] 5}] and 0",
		rows(r.Tables.FailedChanges): "[{[shop CreateAcls cluster denied] 4}] and 0",

		fmt.Sprint(r.Violations, charted(r), r.Records, r.Logins, r.AllChanges):                            "157 157 {100 30 0 7} 9 3",
		fmt.Sprint(r.Changes[0].Title(), r.Changes[1].Principal, r.Changes[1].Resource, r.Changes[2].What): "AlterConfigs ×2 (outcome unknown)ops pay.in start",
		fmt.Sprint(r.Timeline.Seconds, r.Timeline.Buckets[0].Counts, r.Timeline.Buckets[96].Counts):        "900 map[reject:5 tag:2] map[drop:40 reject:110]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFiltersNarrowIt(t *testing.T) {
	path, midnight := audittest.File(t, twoDays), time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)
	for want, filter := range map[string]Filter{ // violations, unattributed, checked, changes
		"150 0 0 2":    {Since: midnight},
		"7 0 100 1":    {Until: midnight},
		"2 100 0 1":    {Topics: []config.Glob{"pay.*"}},
		"117 0 100 0":  {Principals: []string{"User:shop", "bank"}},
		"15 100 100 0": {Topics: []config.Glob{"orders"}, Principals: []string{"shop"}},
		"0 0 0 0":      {Since: midnight.AddDate(1, 0, 0)},
	} {
		r := build(t, path, filter)
		if got := fmt.Sprint(r.Violations, r.Unattributed, r.Records.Checked, r.AllChanges); got != want {
			t.Errorf("%s: got %s, want %s", filter, got, want)
		}
		if err := r.WriteHTML(new(bytes.Buffer)); err != nil {
			t.Error(err)
		}
	}
}

func TestAHeavySenderStandsOutAmongMoreThanFit(t *testing.T) {
	const noise = 60_000
	r := build(t, audittest.File(t, func(w *audittest.Writer) {
		audittest.Flood(w, noise, noise)
		for i := range 2500 {
			w.Violation("late", "late", "orders", "bad_payload", "$", "reject", 1)
			w.Line("admin", `,"api":"CreateTopics","topic":"t%d","result":"success","count":1`, i)
		}
	}), Filter{})
	senders := r.Tables.Senders
	if senders.Rows[0].Count != 2500 || senders.Total != noise+2500 || charted(r) != senders.Total || !senders.AtLeast || len(senders.counter.counts) > noise/2 {
		t.Errorf("got %s of %d, holding %d", rows(senders), senders.Total, len(senders.counter.counts))
	}
	if len(r.Changes) != maxChanges || r.AllChanges != 2501 || r.Changes[0].Resource.Text != "t2499" {
		t.Errorf("%d of %d changes, the first %v", len(r.Changes), r.AllChanges, r.Changes[0])
	}
}

func TestClientsTextStaysTextInATerminal(t *testing.T) {
	var out bytes.Buffer
	r := build(t, audittest.File(t, func(w *audittest.Writer) { audittest.Harassed(w, audittest.Hostile[4:]) }), Filter{})
	if err := r.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) ||
		!strings.Contains(text, `\x1b[2J\u009b\u202egnp.exe\r\n\t\x00`) {
		t.Errorf("got %q", text)
	}
}

func TestTheChartFitsAnySpan(t *testing.T) {
	for _, span := range []time.Duration{0, time.Minute, 5 * time.Hour, 400 * 24 * time.Hour, 200 * 365 * 24 * time.Hour} {
		r := build(t, audittest.File(t, func(w *audittest.Writer) {
			w.Violation("a", "a", "a", "bad_payload", "", "reject", 1)
			w.Now = w.Now.Add(span)
			w.Violation("a", "a", "a", "bad_payload", "", "tag", 1e12)
		}), Filter{})
		c := newChart(&r.Timeline)
		outside := func(b bar) bool { return b.X+b.Width > plotRight || b.Pieces[len(b.Pieces)-1].Y < plotTop }
		if charted(r) != 1e12+1 || len(c.Bars) == 0 || slices.ContainsFunc(c.Bars, outside) || len(c.Times) == 0 || len(c.Times) > maxTimeLabels {
			t.Errorf("%s: %+v", span, c)
		}
	}
}

func TestWhatTheBrokerRefusedIsNotShownAsStored(t *testing.T) {
	r := build(t, audittest.File(t, func(w *audittest.Writer) {
		w.Violation("shop", "web", "orders", "bad_payload", "", "tag", 2)
		w.Line("violation", `,"direction":"produce","action":"tag","result":"failure","detail":"the broker answered TOPIC_AUTHORIZATION_FAILED","count":5`)
	}), Filter{})
	if got := rows(r.Tables.Actions); got != "[{[produce tag, broker error] 5} {[produce tag] 2}] and 0" {
		t.Error(got)
	}
}

var benchmarkEvents = flag.Int("events", 200_000, "the size of BenchmarkBuild's log, at about 500 bytes of disk each")

func BenchmarkBuild(b *testing.B) {
	events := *benchmarkEvents
	for _, distinct := range []int{100, events} {
		b.Run(fmt.Sprint(distinct, " senders"), func(b *testing.B) {
			path := audittest.File(b, func(w *audittest.Writer) { audittest.Flood(w, events, distinct) })
			for b.Loop() {
				build(b, path, Filter{})
			}
			b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
