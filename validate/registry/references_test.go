package registry

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/registrytest"
)

func ref(subject string) sr.SchemaReference {
	return sr.SchemaReference{Name: "ns." + subject, Subject: subject, Version: 1}
}

func referenceNames(a *Answer[Definition]) (names []string) {
	for _, source := range a.Program.References {
		names = append(names, source.Name)
	}
	return names
}

func TestSharedReferenceComesOnceAndFirst(t *testing.T) {
	inEveryDialect(t, func(b *bed, _ registrytest.Dialect) {
		b.add("base")
		b.registry.Register("left", fixed("left", ref("base")))
		b.registry.Register("right", fixed("right", ref("base")))
		top := b.registry.Register("top", fixed("top", ref("left"), ref("right")))
		twin := b.registry.Register("twin", fixed("twin", ref("left"), ref("right")))
		for _, subject := range []string{"top", "twin", "left"} {
			b.registry.DeleteSubject(subject)
		}
		a := b.ask(byID(top))
		if got := referenceNames(a); !slices.Equal(got, []string{"ns.base", "ns.left", "ns.right"}) || a.Program.References[0].Text != fixed("base").Schema {
			b.Errorf("got %+v", a)
		}
		if calls := b.callsOf(func() { b.ask(byID(twin)) }); calls != 3 {
			b.Errorf("a schema with the same references took %d calls, want its own 3", calls)
		}
	})
}

func TestDeepReferences(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add(topic(0))
		for i := 1; i <= 300; i++ {
			q = byID(b.registry.Register(topic(i), fixed(topic(i), ref(topic(i-1)))))
		}
		if got := referenceNames(b.ask(q)); len(got) != 300 || got[0] != "ns."+topic(0) {
			b.Errorf("got %d references", len(got))
		}
	})
}

func TestOneVersionUnderTwoNames(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("base")
		s := fixed("top", ref("base"), sr.SchemaReference{Name: "alias", Subject: "base", Version: 1})
		for kind, want := range map[sr.SchemaType]int{sr.TypeAvro: 1, sr.TypeJSON: 2} {
			s.Type = kind
			if got := referenceNames(b.ask(byID(b.registry.Register("top", s)))); len(got) != want {
				b.Errorf("%v: got %v", kind, got)
			}
		}
	})
}

func TestReferencesStayInTheirParentsContext(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("base")
		b.registry.Register(":.eu:base", fixed("eu"))
		b.registry.Register(":.eu:middle", fixed("middle", ref("base")))
		a := b.ask(byID(b.registry.Register("top", fixed("top", ref(":.eu:middle")))))
		if refs := a.Program.References; len(refs) != 2 || refs[0].Text != fixed("eu").Schema {
			b.Errorf("got %+v", a)
		}
	})
}

func TestCyclicReferencesAreUnusable(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("loop")
		q := byID(b.registry.Register("top", fixed("top", ref("loop"))))
		b.reply("/loop/versions/1", http.StatusOK, `{"schema":"x","references":[{"name":"ns.loop","subject":"loop","version":1}]}`)
		if a := b.ask(q); !strings.Contains(fmt.Sprint(a.Unusable), "cycle") {
			b.Errorf("got %+v", a)
		}
	})
}

func TestPromise4DoubtIsNotAVerdict_AboutAReference(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("base")
		q := byID(b.registry.Register("top", fixed("top", ref("base"))))
		b.reply("/base/versions/1", http.StatusForbidden, `{"error_code":40301}`)
		b.wantDoubt(q, "403")
	})
}

func TestMissingReferenceIsLookedForAgain(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("base")
		q := byID(b.registry.Register("top", fixed("top", ref("base"))))
		b.reply("/base/versions/1", http.StatusNotFound, `{"error_code":40401}`)
		if b.ask(q).Unusable == nil {
			b.Fatal("usable without its reference")
		}
		b.registry.Intercept(nil)
		b.keepUsing(refresh, q)
		if err := b.Peek(q).Unusable; err != nil {
			b.Error(err)
		}
	})
}
