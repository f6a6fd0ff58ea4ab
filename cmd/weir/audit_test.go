package main

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/audit"
	"weir/config"
	"weir/internal/audittest"
)

func init() {
	scriptCommands["retriable"] = scriptRetriable
	scriptCommands["flood"] = scriptFlood
}

// scriptFlood is "flood FILE": it writes a log of 2,000 violations.
func scriptFlood(ts *testscript.TestScript, _ bool, args []string) {
	log := audittest.NewWriter(appendTo(ts, args[0]))
	audittest.Flood(log, 2000, 10)
	ts.Check(log.Close())
}

// scriptRetriable is "retriable ADDRESS TOPIC FILE": the record must get errors that a client retries.
func scriptRetriable(ts *testscript.TestScript, _ bool, args []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(args[0]), kgo.DisableIdempotentWrite(), kgo.RecordRetries(1), kgo.MetadataMinAge(10*time.Millisecond))
	ts.Check(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	err = client.ProduceSync(ctx, &kgo.Record{Topic: args[1], Value: []byte(ts.ReadFile(args[2]))}).FirstErr()
	if !kerr.IsRetriable(err) {
		ts.Fatalf("got %v, want a retriable error", err)
	}
}

func TestDocsAuditCommandsRun(t *testing.T) {
	folder := t.TempDir()
	run := func(page string) (ran int) {
		for _, block := range readDocPage(t, page).blocks {
			if block.language != "sh" {
				continue
			}
			shell := exec.Command("sh", "-ec", block.text)
			shell.Dir = folder
			if output, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%s:%d: %v\n%s", page, block.line, err, output)
			}
			ran++
		}
		return ran
	}
	ran := run("docs/audit.md")

	var collected bytes.Buffer
	for _, text := range []string{"audit: {key_file: audit.pem, path: audit.jsonl}", "audit: {key_file: audit.pem}"} {
		settings, err := config.Parse(filepath.Join(folder, "weir.yaml"), text, config.Overrides{NoCluster: true})
		if err != nil {
			t.Fatal(err)
		}
		log, err := audit.Open(audit.Options{Settings: &settings.Audit, Out: &collected, Logger: slog.Default()})
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
	}
	excerpt := bytes.Join(slices.Collect(bytes.Lines(collected.Bytes()))[2:], nil)
	if err := os.WriteFile(filepath.Join(folder, "collected.log"), excerpt, 0o600); err != nil {
		t.Fatal(err)
	}
	if ran += run("docs/audit-review.md"); ran < 5 {
		t.Errorf("found only %d commands", ran)
	}
}
