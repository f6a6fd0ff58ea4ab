package deadletter

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func headers(pairs ...string) (all []kgo.RecordHeader) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, kgo.RecordHeader{Key: pair[0], Value: []byte(pair[1])})
	}
	return all
}

const (
	stampV1  = `{"v":1,"id":"D-0","delivery":"D","headers":2,"refused":true}`
	reportV1 = `{"code":"bad_payload","part":"value","path":"$.n","reason":"cut","schema_id":12}`
)

// Every later release must read this letter, and this ledger.
func TestFormat1(t *testing.T) {
	letter, err := open(&kgo.Record{Headers: headers("own", "1", "weir-topic", "forged", "weir-violation", reportV1, "weir-topic", "orders",
		"weir-partition", "3", "weir-principal", "p", "weir-client-id", "c", "weir-transactional-id", "t", "weir-letter", stampV1)})
	if err != nil {
		t.Fatal(err)
	}
	if letter.Origin != (Origin{"orders", 3, "p", "c", "t"}) || letter.stamp != (stamp{1, "D-0", "D", 2, true}) || letter.Violation.SchemaID != "12" || len(letter.original().Headers) != 2 {
		t.Errorf("got %+v", letter)
	}
	if got := string(entry{Failed: "D", Replayed: []string{"D-0"}}.record("ledger").Value); got != `{"v":1,"failed":"D","replayed":["D-0"]}` {
		t.Errorf("the ledger has %s", got)
	}
}

func TestALaterFormatIsNotTakenForAStrangersRecord(t *testing.T) {
	if _, err := open(&kgo.Record{Headers: headers("weir-letter", `{"v":2}`)}); err == nil || errors.Is(err, errNoLetter) {
		t.Errorf("got %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(reportV1, "3", "c\n\x1b[2J", strings.Replace(stampV1, `"headers":2`, `"headers":0`, 1))
	f.Fuzz(func(t *testing.T, report, partition, client, stamp string) {
		letter, err := open(&kgo.Record{Headers: headers("weir-violation", report, "weir-partition", partition, "weir-client-id", client, "weir-letter", stamp)})
		if err != nil {
			return
		}
		if line := letter.Listing(Waiting).String(); letter.original().Partition < 0 || strings.ContainsAny(line, "\n\r\x1b") {
			t.Errorf("got %q", line)
		}
	})
}
