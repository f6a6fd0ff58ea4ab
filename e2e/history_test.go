//go:build interop

package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
)

const badKeyPrefix = "bad-"

func isBad(key string) bool { return strings.HasPrefix(key, badKeyPrefix) }

// attempt is a record, with a key of its own, and what its client said became of it.
type attempt struct {
	drivers.Record
	drivers.Result
	aborted bool
}

// history is attempts in the order in which they were made.
type history []attempt

// leeway is what a scenario's log may show, because Kafka or the policy promises no better there.
type leeway int

const (
	exactly leeway = 0

	repeats      leeway = 1 << iota // retries without idempotence store a record twice, or late
	disorder                        // the client orders concurrent sends as it likes
	failedStored                    // the client reports more failures than there were
	badStored                       // the action lets bad records in
)

// faults lists each way in which a log of committed records differs from what the clients were told.
func (h history) faults(log []*kgo.Record, allowed leeway) []string {
	var faults []string
	fault := func(when bool, format string, args ...any) {
		if when {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}

	offsets := map[string][]int64{}
	latest := map[int32]int{}
	for _, held := range log {
		key := string(held.Key)
		index := slices.IndexFunc(h, func(a attempt) bool { return a.Key == key })
		if index < 0 {
			fault(true, "%s is stored, and was never sent", key)
			continue
		}
		sent := h[index]
		fault(held.Partition != sent.Partition || !bytes.Equal(held.Value, sent.Value), "%s was changed on its way", key)
		fault(isBad(key) && allowed&badStored == 0, "%s is stored, and is damaged", key)
		fault(!isBad(key) && len(held.Headers) > 0, "%s has gained a header", key)
		fault(sent.aborted, "%s is committed, and its transaction was said to be aborted", key)
		fault(sent.Error != "" && allowed&failedStored == 0, "%s is stored, and was said to have failed: %s", key, sent.Error)
		fault(offsets[key] != nil && allowed&repeats == 0, "%s is stored twice", key)
		fault(index < latest[held.Partition] && allowed&(repeats|disorder) == 0, "%s is stored out of order", key)
		offsets[key], latest[held.Partition] = append(offsets[key], held.Offset), index
	}

	for _, sent := range h {
		if sent.Error == "" && !sent.aborted {
			at := offsets[sent.Key]
			fault(at == nil, "%s was acknowledged, and is lost", sent.Key)
			fault(at != nil && sent.Offset >= 0 && !slices.Contains(at, sent.Offset),
				"%s was acknowledged at offset %d, and is at %d", sent.Key, sent.Offset, at)
		}
	}
	return faults
}

func TestTheHistoryCheckFindsEachKindOfFault(t *testing.T) {
	told := history{
		{Record: drivers.Record{Key: "a"}, Result: drivers.Result{Offset: -1}},
		{Record: drivers.Record{Key: "b"}, Result: drivers.Result{Offset: -1}},
		{Record: drivers.Record{Key: "c"}, Result: drivers.Result{Offset: 2}},
		{Record: drivers.Record{Key: "failed"}, Result: drivers.Result{Error: "no"}},
		{Record: drivers.Record{Key: "aborted"}, aborted: true},
		{Record: drivers.Record{Key: "bad-1"}, Result: drivers.Result{Error: "no"}},
		{Record: drivers.Record{Key: "valued", Value: []byte("v")}, Result: drivers.Result{Error: "no"}},
	}
	for keys, want := range map[string]string{
		"a b c":         "",
		"a b":           "c was acknowledged, and is lost",
		"b a c":         "a is stored out of order",
		"a b c c":       "c is stored twice",
		"a b z c":       "c was acknowledged at offset 2, and is at [3]",
		"a b c z":       "z is stored, and was never sent",
		"a b c failed":  "failed is stored, and was said to have failed",
		"a b c aborted": "aborted is committed",
		"a b c bad-1":   "bad-1 is stored, and is damaged",
		"a b c valued":  "valued was changed",
	} {
		var log []*kgo.Record
		for offset, key := range strings.Fields(keys) {
			log = append(log, &kgo.Record{Key: []byte(key), Offset: int64(offset)})
		}
		if got := strings.Join(told.faults(log, exactly), "; "); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("log %q: got %q, want %q", keys, got, want)
		}
	}
}
