package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	becomeRelayIfAsked()
	m.Run()
}

func TestTheHarness(t *testing.T) {
	weir, err := build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	quick := options{weir: weir, rounds: 1, slice: 20 * time.Millisecond}

	// One row of each way to measure and to prove.
	for _, name := range []string{"avro-snappy", "checked-fetch", "quarantine", "tls", "latency", "sidecar", "large-record", "scan"} {
		t.Run(name, func(t *testing.T) {
			o := quick
			o.rows = name
			var table bytes.Buffer
			if err := run(o, &table); err != nil {
				t.Fatal(err)
			}
			if !regexp.MustCompile("(?m)^\\| `" + name + "` \\|[^|]+\\|[^|]+\\| [0-9.]+ \\|").Match(table.Bytes()) {
				t.Errorf("no figure in:\n%s", &table)
			}
		})
	}

	t.Run("a profile, beside another binary", func(t *testing.T) {
		o := quick
		o.rows, o.versus, o.profiles = "rule-json", weir, filepath.Join(t.TempDir(), "profiles")
		var table strings.Builder
		if err := run(o, &table); err != nil || !strings.Contains(table.String(), "other binary") {
			t.Fatalf("%v\n%s", err, &table)
		}
		if profile, err := os.ReadFile(filepath.Join(o.profiles, "rule-json.prof")); !bytes.HasPrefix(profile, []byte("\x1f\x8b")) {
			t.Errorf("the profile is %.20q, which is not gzip: %v", profile, err)
		}
	})

	// Under this mode, weir lets every record through.
	t.Setenv("WEIR_MODE", "observe")
	for name, want := range map[string]string{"avro": errNotCaught.Error(), "tag": "should have received"} {
		t.Run("a weir that enforces nothing fails "+name, func(t *testing.T) {
			o := quick
			o.rows = name
			if err := run(o, new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestRecordsHaveTheSizesThatRowsName(t *testing.T) {
	check := func(name string, s shape, least, most int) {
		var size int
		for seed := range uint64(50) {
			size += len(s.framed(1, s.payload(seed)))
		}
		if size /= 50; size < least || size > most {
			t.Errorf("%s: %d bytes, want %d to %d", name, size, least, most)
		}
	}
	check("small", smallRecords, 60, 99)
	for _, f := range []format{avroFormat, protobufFormat, jsonFormat} {
		check(f.name, f.orders(1), 900, 1150)
		check(f.name+" x10", f.orders(10), 9500, 10_500)
		check(f.name+" in Chinese", f.chineseOrders(1), 900, 1150)
	}
}

func TestAFigureIsJudgedByTheMedianOfItsRatios(t *testing.T) {
	var line strings.Builder
	f := figure{unit: "u", weir: []float64{10, 300, 40}, beside: "relay", other: []float64{100, 1000, 50}, target: atLeast(0.35)}
	f.print(&line, row{name: "r", title: "T"})
	if want := "| `r` | T | u | 40.0 (10.0–300) | relay 100 | 0.300 (0.100–0.800) | ≥ 0.35, **missed** |\n"; line.String() != want {
		t.Errorf("got  %swant %s", &line, want)
	}
}

func TestCPUTimeIsThatOfTheNamedProcess(t *testing.T) {
	if used, err := cpuTime(os.Getpid()); err != nil || used <= 0 {
		t.Errorf("this process has used %v: %v", used, err)
	}
	const neverAProcess = 1<<22 + 1
	if _, err := cpuTime(neverAProcess); err == nil {
		t.Error("a process that does not exist has used time")
	}
}
