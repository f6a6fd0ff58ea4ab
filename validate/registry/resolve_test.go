package registry

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/registrytest"
)

func TestEveryKindOfQuery(t *testing.T) {
	inEveryDialect(t, func(b *bed, _ registrytest.Dialect) {
		first := b.add("orders-value")
		second := b.registry.Register("orders-value", sr.Schema{Schema: "message A {}", Type: sr.TypeProtobuf})
		if b.Peek(first) != nil {
			b.Error("Peek knows what nobody asked for")
		}
		a := b.ask(first)
		if !a.Found || a.Format != Avro || a.ID != first.ID || a.Program.Text != fixed("orders-value").Schema || !live(a, "orders-value") || live(a, "orders") || b.Peek(first) != a {
			b.Errorf("by ID: %+v", a)
		}
		a = b.ask(latest("orders-value"))
		if a.Format != Protobuf || a.ID != byID(second).ID || !slices.Equal(a.Versions, []Version{{Subject: "orders-value", Number: 2}}) {
			b.Errorf("latest: %+v", a)
		}
		if !b.ask(exists("orders-value")).Found {
			b.Error("the subject is not found")
		}
		for _, q := range []Query{byID(99), byID(0), byID(-7), exists("other"), exists(""), latest("other")} {
			if a := b.ask(q); a.Found || b.Peek(q) != a {
				b.Errorf("%+v: %+v", q, a)
			}
		}
	})
}

func TestSchemaRegisteredAMomentAgoIsFound(t *testing.T) {
	inEveryDialect(t, func(b *bed, _ registrytest.Dialect) {
		if b.ask(byID(1)).Found || !b.ask(b.add("a")).Found {
			b.Fatal("a cached no was taken for the answer")
		}
		b.registry.Register("b", fixed("a"))
		calls := b.callsOf(func() {
			if !live(b.ask(byID(1)), "b") {
				b.Error("the new subject is missing")
			}
		})
		if calls != 1 || b.compiles.Load() != 1 {
			b.Errorf("asking again took %d calls, with %d compilations in all; want 1 and 1", calls, b.compiles.Load())
		}
	})
}

func TestDeletedVersionsAreMarked(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.registry.DeleteSubject("a")
		b.add("a")
		b.registry.Register("b", fixed("a"))
		b.registry.DeleteSubject("b")
		want := []Version{{"a", 2, false}, {"a", 1, true}, {"b", 1, true}}
		for range 2 {
			if a := b.ask(q); !slices.Equal(a.Versions, want) || !live(a, "a") {
				b.Errorf("versions are %v, want %v", a.Versions, want)
			}
		}
	})
}

func TestPurgedSchemaIsNotFound(t *testing.T) {
	inEveryDialect(t, func(b *bed, _ registrytest.Dialect) {
		q := b.add("a")
		b.ask(q)
		b.registry.PurgeSubject("a")
		if a := b.ask(q); a.Found {
			b.Errorf("got %+v", a)
		}
	})
}

func TestOddSubjects(t *testing.T) {
	inBed(t, func(b *bed) {
		for _, subject := range []string{"google/type/date.proto", "a b+c", "50%", "%2F", "a?b#c", "ü", "a:b", "../config", ".", ".."} {
			q := b.add(subject)
			user := b.registry.Register("user", fixed("user", sr.SchemaReference{Name: "n", Subject: subject, Version: 1}))
			if !live(b.ask(q), subject) || !b.ask(exists(subject)).Found || b.ask(latest(subject)).ID != q.ID || len(b.ask(byID(user)).Program.References) != 1 {
				b.Errorf("subject %q was not read", subject)
			}
		}
	})
}

func TestContextsAreKeptApart(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("plain")
		b.registry.Register(":.eu:orders", fixed("eu"))
		for _, context := range []string{"eu", ".eu", ":.eu:"} {
			if a := b.ask(Query{Context: context, ID: ID{Number: 1}}); a.Program.Text != fixed("eu").Schema || !live(a, "orders") {
				b.Errorf("context %q: %+v", context, a)
			}
			if !b.ask(Query{Kind: Latest, Context: context, Subject: "orders"}).Found || b.ask(Query{Kind: SubjectExists, Context: context, Subject: "plain"}).Found {
				b.Errorf("context %q has the wrong subjects", context)
			}
		}
		if live(b.ask(byID(1)), "orders") || b.ask(exists("orders")).Found || b.ask(latest("orders")).Found {
			b.Error("the default context has another's subject")
		}
	})
}

func TestGUID(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("other")
		b.add("a")
		q := Query{ID: ID{GUID: b.registry.GUID("a", 1)}}
		if a := b.ask(q); !live(a, "a") || a.ID != q.ID || a.Program.Text != fixed("a").Schema {
			b.Errorf("got %+v", a)
		}
		if calls := b.callsOf(func() { b.ask(q) }); calls != 1 {
			b.Errorf("asking again took %d calls", calls)
		}
		if b.ask(Query{ID: q.ID, Context: "eu"}).Found || b.ask(Query{ID: ID{GUID: [16]byte{1}}}).Found {
			b.Error("found a GUID that the context lacks")
		}
		b.registry.PurgeSubject("a")
		b.registry.Register("b", fixed("a"))
		if !live(b.ask(q), "b") {
			b.Error("the GUID's new ID was not followed")
		}
	})
}

func TestWaitersShareALookUpThatBeganLateEnough(t *testing.T) {
	inBed(t, func(b *bed) {
		b.delay(100 * time.Millisecond)
		var waiters sync.WaitGroup
		calls := b.callsOf(func() {
			for i := range 10 {
				waiters.Go(func() {
					time.Sleep(time.Duration(i) * 5 * time.Millisecond)
					arrival := time.Now()
					if a := b.ask(byID(7)); a.AskedAt.Before(arrival) {
						b.Errorf("waiter %d got an answer from before it came", i)
					}
				})
			}
			waiters.Wait()
		})
		if calls != 2 {
			b.Errorf("%d calls, want the first waiter's and one for the rest", calls)
		}
	})
}

func TestOneWaiterGivingUpLeavesTheOthers(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.delay(time.Second)
		since := time.Now()
		if _, err := b.try(q, nil, time.Millisecond); err == nil {
			b.Fatal("the first waiter did not give up")
		}
		if a, err := b.Resolve(b.Context(), q, since, nil); err != nil || !a.Found || b.registry.Calls() != 3 {
			b.Errorf("got %+v, %v, in %d calls", a, err, b.registry.Calls())
		}
	})
}

func TestCloseEndsWaiters(t *testing.T) {
	inBed(t, func(b *bed) {
		b.delay(time.Hour)
		time.AfterFunc(time.Second, b.Close)
		for range 2 {
			if _, err := b.try(byID(1), nil, time.Hour); !errors.Is(err, errClosed) {
				b.Errorf("got %v", err)
			}
		}
	})
}

func TestUnusableSchemas(t *testing.T) {
	for body, want := range map[string]string{
		`{"schema":"broken"}`:               "no such type",
		`{"schema":"panics"}`:               "index out of range",
		`{"schema":"x","schemaType":"XSD"}`: `schemaType is "XSD"`,
		`{"schema":"x","references":[{"name":"n","subject":"gone","version":3}]}`: `"gone" version 3, which the registry lacks`,
	} {
		inBed(t, func(b *bed) {
			q := b.add("a")
			b.reply("/ids/1", http.StatusOK, body)
			if a := b.ask(q); !a.Found || !live(a, "a") || !strings.Contains(fmt.Sprint(a.Unusable), want) {
				b.Errorf("%s: got %+v, want %q", body, a, want)
			}
		})
	}
}

func TestPeekAllocatesNothing(t *testing.T) {
	inBed(t, func(b *bed) {
		q, unknown := b.add("a"), exists(topic(1))
		b.ask(q)
		if n := testing.AllocsPerRun(1000, func() { _, _ = live(b.Peek(q), "a"), b.Peek(unknown) }); n != 0 {
			b.Errorf("%v allocations", n)
		}
	})
}
