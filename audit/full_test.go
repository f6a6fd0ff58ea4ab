//go:build linux

package audit

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// The kernel's limit on a file's size cuts writes short as a full disk does. It holds
// for a whole process, so the test runs in one of its own.
func TestCountsOutlastAFullDisk(t *testing.T) {
	const inChild = "WEIR_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t).signed()
		log := b.open(Options{})
		for range 10 {
			must(t, log.Record(violation("before")))
		}
		info, err := os.Stat(b.path)
		must(t, err)
		var roomy syscall.Rlimit
		must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(info.Size()) + 500, Max: roomy.Max}))
		for range 5 {
			if err := log.Record(violation("refused")); !errors.Is(err, syscall.EFBIG) || log.Failing() == nil {
				t.Errorf("Record gave %v", err)
			}
			log.Note(violation("noted"))
			log.Add(Traffic{Topic: "orders", Outcome: Clean, Records: 100})
			time.Sleep(time.Minute)
		}
		wantFindings(t, b.verify())
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
		time.Sleep(2 * retryPeriod)
		must(t, log.Record(violation("after")))
		must(t, log.Close())

		wantFindings(t, b.verify())
		wantNotes(t, b.verify(), Interrupted)
		violations, refused, totals := sum(decode(t, b.lines(), Violation)), sum(decode(t, b.lines(), Outage)), decode(t, b.lines(), Totals)
		if violations != 16 || refused != 5 || len(totals) != 1 || totals[0].Checked != 500 {
			t.Errorf("%d violations, %d refusals, totals %+v", violations, refused, totals)
		}
	})
}
