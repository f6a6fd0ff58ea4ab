//go:build interop

// Package browser opens the audit report in Chromium.
package browser

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"flag"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/audit"
	"weir/audit/report"
	"weir/internal/audittest"
)

var picture = flag.String("picture", "", "also save a picture of the report in this file, as for docs/audit-report.png")

// view is what the browser made of a page, at one width.
type view struct {
	Title, Verdict, Text string
	Elements, Figures    []string
	Bars                 []struct{ Title string }
	// Spill is how far the page scrolls sideways, and Scrollers how many of its tables do.
	Spill, Scrollers, BarsOutside, TallestRow int
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pageOf(t *testing.T, log string) []byte {
	t.Helper()
	keys := []ed25519.PublicKey{audittest.Key.Public().(ed25519.PublicKey)}
	summary, err := report.Build([]audit.Source{{Path: log}}, audit.Checks{Keys: keys}, report.Filter{}, 10)
	must(t, err)
	var page bytes.Buffer
	must(t, summary.WriteHTML(&page))
	return page.Bytes()
}

func chromium(t *testing.T, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, "chromium", args...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	return output
}

// look shows each page in a wide and a narrow frame. Whatever else the browser asks for fails the test.
func look(t *testing.T, pages map[string][]byte) (views map[string]struct{ Wide, Narrow view }) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, known := pages[r.URL.Path[1:]]; known {
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write(page) // a page that is cut short fails below
		} else if strings.HasPrefix(r.URL.Path, "/look.") {
			http.ServeFile(w, r, filepath.Join("testdata", r.URL.Path))
		} else {
			t.Errorf("the page is not self-contained: it asked for %s", r.URL)
		}
	}))
	defer server.Close()
	address := server.URL + "/look.html?"
	for name := range pages {
		address += name + "&"
	}
	dom := chromium(t, "--dump-dom", address)
	found := regexp.MustCompile(`(?s)<output>(.+)</output>`).FindSubmatch(dom)
	if found == nil {
		t.Fatalf("no result in %s", dom)
	}
	must(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &views))
	if *picture != "" {
		chromium(t, "--screenshot="+*picture, "--window-size=1200,1275", server.URL+"/week")
	}
	return views
}

func TestTheReportInABrowser(t *testing.T) {
	week := audittest.File(t, audittest.Week)
	texts := slices.Concat(audittest.Hostile, []string{strings.Repeat("W", 256), "Z" + strings.Repeat("\u0352", 120)})
	hostile := pageOf(t, audittest.File(t, func(w *audittest.Writer) { audittest.Harassed(w, texts) }))
	pages := map[string][]byte{
		"week":    pageOf(t, week),
		"quiet":   pageOf(t, audittest.File(t, func(*audittest.Writer) {})),
		"hostile": hostile,
		// Escaping must be enough by itself.
		"unguarded": bytes.Replace(hostile, []byte("Content-Security-Policy"), nil, 1),
	}
	text, err := os.ReadFile(week)
	must(t, err)
	must(t, os.WriteFile(week, bytes.Replace(text, []byte("checkout-7.3.0"), []byte("somebody-else"), 1), 0o600))
	pages["edited"] = pageOf(t, week)
	views := look(t, pages)

	for name := range pages {
		wide, narrow := views[name].Wide, views[name].Narrow
		if !strings.HasPrefix(wide.Title, "weir audit report") || wide.Spill > 0 || narrow.Spill > 0 || wide.Scrollers > 0 || wide.BarsOutside > 0 || wide.TallestRow > 500 {
			wide.Text, narrow.Text, wide.Bars, narrow.Bars = "", "", nil, nil
			t.Errorf("%s:\n%+v\n%+v", name, wide, narrow)
		}
		if slices.ContainsFunc(wide.Elements, func(e string) bool { return e == "script" || e == "img" || e == "planted" }) {
			t.Errorf("%s has the elements %v", name, wide.Elements)
		}
		if (name == "edited") != (wide.Verdict == "The log does not verify") {
			t.Errorf("%s has the verdict %q", name, wide.Verdict)
		}
	}
	for name, wanted := range map[string][]string{
		"week":      {"The chain is whole and signed", "checkout-7.3.0", "$.lines[0].qty", "not_encrypted", "scratch.exports", "10.9.0.44", "CreateTopics"},
		"edited":    {"audit.jsonl:", "does not match its hash"},
		"unguarded": {audittest.Hostile[0], audittest.Hostile[2], `{{.}} &amp; \x1b[2J\u009b\u202egnp.exe`},
	} {
		for _, text := range wanted {
			if !strings.Contains(views[name].Wide.Text, text) {
				t.Errorf("%s does not show %q", name, text)
			}
		}
	}
	if bars := views["week"].Wide.Bars; len(bars) != 84 || !strings.Contains(bars[42].Title, "reject: ") {
		t.Errorf("a week in steps of two hours gave the bars %v", bars)
	}
	if got := views["hostile"].Wide.Figures; !slices.Equal(got, []string{"3,500", "14", "14", "14", "7", "36"}) {
		t.Errorf("the figures are %v", got)
	}
}
