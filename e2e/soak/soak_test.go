//go:build interop

// Package soak runs real clients through weir to Apache Kafka while things break, and then
// holds what the clients were told against what the brokers hold. See docs/reliability.md.
package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"
)

var (
	length = flag.Duration("length", 15*time.Second, "how long faults go on; each kind comes at least once")
	seed   = flag.Uint64("seed", 0, "picks the faults and the records; default: at random")
	keep   = flag.Bool("keep", false, "keep the logs and the evidence of a run that passes")
)

// A run of this length is held to the number of faults, and to flat resources.
const (
	longRun     = 10 * time.Minute
	faultsEvery = 9 * time.Second
)

func TestSoak(t *testing.T) {
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	t.Logf("length %s, seed %d", *length, *seed)
	bed := newBed(t)
	t.Run("NothingIsLostUnderFaults", func(t *testing.T) { soak(t, bed) })
	t.Run("TheCheckerFailsABrokenWeir", func(t *testing.T) { catchSabotage(t, bed) })
}

func soak(t *testing.T, bed *bed) {
	gateway := bed.newGateway(t, "sound", bed.build(t, "weir"))
	idle, err := gateway.veteran.sample()
	must(t, err)

	faults := newFaults(gateway)
	var samples []sample
	seen := gateway.underLoad(t, func(ctx context.Context) {
		stopSampling := gateway.veteran.sampleInto(t, &samples)
		defer stopSampling()
		must(t, faults.run(ctx, *length))
	})

	t.Logf("faults:\n%s", faults)
	t.Logf("records:\n%s", seen.summary())
	for _, finding := range abridge(seen.findings()) {
		t.Error(finding)
	}
	for _, gap := range seen.gaps() {
		t.Error(gap)
	}
	gateway.veteran.comesToRest(t, idle)
	if *length >= longRun {
		t.Logf("the replica that is never killed:\n%s", trend(samples))
		for _, growth := range growths(samples) {
			t.Error(growth)
		}
		if want := int(*length / faultsEvery); faults.total() < want {
			t.Errorf("%d faults, want at least %d", faults.total(), want)
		}
	}
	gateway.stopAndVerify(t)
}

// beat scales every pause, so that a short round has all that a long run has.
func beat(times float64) time.Duration {
	return time.Duration(times * float64(min(max(*length/120, 250*time.Millisecond), time.Second)))
}

// pause returns false if the context ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// workFolder is kept when the test fails.
func workFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "weir-soak-") //nolint:usetesting // it may outlive the test
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() || *keep {
			fmt.Println("The logs and the evidence are in", dir)
		} else {
			os.RemoveAll(dir)
		}
	})
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
