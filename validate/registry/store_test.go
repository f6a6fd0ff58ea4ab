package registry

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

var discard = slog.New(slog.DiscardHandler)

func keepDefinition(d Definition) (Definition, error) { return d, nil }

func remember(c *Cache[Definition], q Query, f facts) {
	f.askedAt = time.Now()
	c.store.put(c.newEntry(q, f, nil), func(*entry[Definition]) {})
}

func schemaFacts(text string, versions []Version) facts {
	return facts{found: true, versions: versions, schema: &schema{Definition: Definition{Format: Avro, Text: text}}}
}

func TestHoldsAHundredThousandSchemasThroughAFloodOfNoes(t *testing.T) {
	inBed(t, func(b *bed) {
		const schemas = 100_000
		f := schemaFacts(strings.Repeat("x", 4<<10), []Version{{Subject: "a", Number: 1}})
		for i := range schemas {
			remember(b.Cache, byID(i), f)
		}
		remember(b.Cache, exists("none"), facts{})
		for i := range 30_000 {
			remember(b.Cache, byID(schemas+i), facts{})
		}
		for i := range schemas {
			if b.Peek(byID(i)) == nil {
				b.Fatalf("schema %d was evicted", i)
			}
		}
		if entries := b.Stats().Entries; entries != schemas+1+10_000 || b.Peek(exists("none")) == nil {
			b.Errorf("%d entries", entries)
		}
	})
}

func TestPromise8Bounded_CacheEvictsWhatIsNotUsed(t *testing.T) {
	for _, bound := range []Options{{MaxEntries: 5}, {MaxBytes: 5 * 11_000}, {Memory: 16 * 5 * 11_000}} {
		inBed(t, func(b *bed) {
			b.options.MaxEntries, b.options.MaxBytes, b.options.Memory = bound.MaxEntries, bound.MaxBytes, bound.Memory
			b.restart()
			used := b.add("used")
			b.ask(used)
			for i := range 14 {
				b.ask(byID(b.registry.Register(topic(i), sr.Schema{Schema: `"` + topic(i) + strings.Repeat("x", 10_000) + `"`})))
				b.keepUsing(10*time.Second, used)
			}
			if s := b.Stats(); s.Entries > 6 || s.Bytes > 5*11_000 || b.Peek(byID(2)) != nil {
				b.Errorf("%+v", s)
			}
		})
	}
}

func TestOlderAnswerDoesNotReplaceANewerOne(t *testing.T) {
	inBed(t, func(b *bed) {
		remember(b.Cache, exists("a"), facts{found: true})
		b.store.put(b.newEntry(exists("a"), facts{askedAt: time.Now().Add(-time.Second)}, nil), func(*entry[Definition]) {})
		if !b.Peek(exists("a")).Found {
			b.Error("it did")
		}
	})
}

func BenchmarkPeekAndFindSubjectAmongTenThousand(b *testing.B) {
	c, err := Open(cannedClient(http.NotFound), keepDefinition)
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	var versions []Version
	for _, subject := range topics(10_000) {
		versions = append(versions, Version{Subject: subject, Number: 1})
	}
	remember(c, byID(1), schemaFacts("x", mergeVersions(versions, nil)))
	subject := topic(4321)
	b.ReportAllocs()
	for b.Loop() {
		if !live(c.Peek(byID(1)), subject) {
			b.Fatal("not found")
		}
	}
}
