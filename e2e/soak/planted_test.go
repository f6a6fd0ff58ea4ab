//go:build interop

package soak

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
)

// logOf stores the keys in turn, each as its own value. A dash is a placeholder.
func logOf(keys string) (log records) {
	for offset, key := range strings.Fields(keys) {
		record := &kgo.Record{Key: []byte(key), Value: []byte(key), Offset: int64(offset)}
		if key == "-" {
			record.Key, record.Value, record.Headers = nil, nil, []kgo.RecordHeader{{Key: "weir-quarantined"}}
		}
		log = append(log, record)
	}
	return log
}

func sendOf(m mode, keys, told string) send {
	s := send{Mode: m, Outcome: drivers.Outcome{Committed: told == ""}}
	for key := range strings.FieldsSeq(keys) {
		s.Records = append(s.Records, drivers.Record{Key: key, Value: []byte(key)})
		s.Results = append(s.Results, drivers.Result{Offset: -1, Error: told})
	}
	return s
}

func TestTheCheckerFindsEachPlantedBreach(t *testing.T) {
	pair, damaged := sendOf(idempotent, "a b", ""), sendOf(idempotent, "a bad-b", "")
	atOffset := sendOf(idempotent, "a", "")
	atOffset.Results[0].Offset = 7
	undecided := sendOf(transactional, "a b", "timed out")
	undecided.EndError = "timed out"

	for _, planted := range []struct {
		contract              contract
		sent                  send
		log, letters, fetched string
		want                  []breach
	}{
		{contract: reject, sent: pair, log: "a b", fetched: "a b"},
		{contract: reject, sent: sendOf(plain, "a b", ""), log: "b a b", fetched: "b a b"},
		{contract: reject, sent: undecided},
		{contract: placeholders, sent: damaged, log: "a -", letters: "bad-b bad-b", fetched: "a"},

		{reject, pair, "a", "", "a", []breach{lost}},
		{placeholders, damaged, "a -", "", "a", []breach{lost}},
		{reject, atOffset, "a", "", "a", []breach{misplaced}},
		{reject, pair, "a b b", "", "a b b", []breach{repeated}},
		{reject, pair, "b a", "", "b a", []breach{reordered}},
		{reject, sendOf(plain, "a bad-b", "INVALID_RECORD"), "a", "", "a", []breach{refusedStored}},
		{reject, sendOf(transactional, "a", "any"), "a", "", "a", []breach{abortedStored}},
		{reject, undecided, "a", "", "a", []breach{tornApart}},
		{quarantine, damaged, "a bad-b", "", "a bad-b", []breach{badStored}},
		{tag, damaged, "a bad-b", "", "a bad-b", []breach{untagged}},
		{reject, sendOf(plain, "a", "INVALID_RECORD"), "", "", "", []breach{condemned}},
		{quarantine, pair, "a", "b", "a", []breach{condemned}},
		{reject, pair, "a b c", "", "a b c", []breach{invented}},
		{quarantine, damaged, "a -", "bad-b", "a", []breach{strayHolder}},
		{reject, pair, "a b", "", "a", []breach{unconsumed}},
		{audit, damaged, "a bad-b", "", "a bad-b", []breach{wronglyServed}},
		{placeholders, damaged, "a -", "bad-b", "a -", []breach{wronglyServed}},
	} {
		seen := evidence{{
			Contract: planted.contract, Sends: []send{planted.sent}, Written: logOf(planted.log), Committed: logOf(planted.log),
			Letters: logOf(planted.letters), Fetched: map[string]records{alone: logOf(planted.fetched)},
		}}
		if got := breaches(seen); !slices.Equal(got, planted.want) {
			t.Errorf("%s with the log %q: got %q, want %q", planted.contract, planted.log, got, planted.want)
		}
	}
}

func TestOnlyAGroupMayBeServedARecordAgain(t *testing.T) {
	log := logOf("a")
	for name, want := range map[string][]breach{inGroup: nil, alone: {servedAgain}} {
		seen := evidence{{Sends: []send{sendOf(plain, "a", "")}, Written: log, Committed: log, Fetched: map[string]records{name: {log[0], log[0]}}}}
		if got := breaches(seen); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func breaches(seen evidence) (kinds []breach) {
	for _, f := range seen.findings() {
		kinds = append(kinds, f.breach)
	}
	return kinds
}

func TestASteadyLeakIsNotFlat(t *testing.T) {
	var flat, leaking []sample
	for i := range 60 {
		flat = append(flat, sample{"goroutines": float64(100 + i%7*10)})
		leaking = append(leaking, sample{"goroutines": float64(100 + 2*i)})
	}
	if len(growths(flat)) != 0 || len(growths(leaking)) != 1 {
		t.Errorf("flat: %q; leaking: %q", growths(flat), growths(leaking))
	}
}

func TestAnIdleRunDoesNotPass(t *testing.T) {
	if gaps := (evidence{{Contract: quarantine}}).gaps(); len(gaps) != 2*len(modes)+1 {
		t.Errorf("got %q", gaps)
	}
}
