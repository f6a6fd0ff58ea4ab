package registry

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"weir/internal/registrytest"
)

func TestEveryPageOfAnIDsVersionsIsRead(t *testing.T) {
	for _, d := range registrytest.Dialects {
		for _, subjects := range []int{9, 10, 11, 19, 20, 75} {
			inBed(t, func(b *bed) {
				for i := range subjects {
					b.registry.Register(topic(i), fixed("shared"))
				}
				a := b.ask(byID(1))
				for i := range subjects {
					if !live(a, topic(i)) || len(a.Versions) != subjects {
						b.Fatalf("%v: %d of %d versions", d, len(a.Versions), subjects)
					}
				}
			}, registrytest.WithDialect(d), registrytest.WithPageLimit(smallestPageCap))
		}
	}
}

// cannedClient is answered by a function, with no limit on its rate.
func cannedClient(answer func(http.ResponseWriter, *http.Request)) Options {
	r := registrytest.New(registrytest.InMemory())
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		answer(w, req)
		return true
	})
	return Options{URLs: []string{r.URL()}, transport: r, MaxRPS: 1e9, Logger: discard}
}

func listSubjectsOf(t *testing.T, answer func(offset int) []string) (*catalog, error) {
	c, err := Open(cannedClient(func(w http.ResponseWriter, req *http.Request) {
		offset, _ := strconv.Atoi(req.URL.Query().Get("offset"))
		_ = json.NewEncoder(w).Encode(append([]string{}, answer(offset)...))
	}), keepDefinition)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	return (&errand{client: c.client, ctx: t.Context()}).listSubjects("")
}

func topics(n int) (names []string) {
	for i := range n {
		names = append(names, topic(i))
	}
	return names
}

func TestPromise1NothingUncheckedGetsThrough_ListingMissesNoSubjectWhileOthersComeAndGo(t *testing.T) {
	property := rapid.Custom(func(r *rapid.T) error {
		lasting := topics(rapid.IntRange(1, 200).Draw(r, "subjects"))
		all := slices.Clone(lasting)
		pageCap := rapid.IntRange(smallestPageCap, 60).Draw(r, "cap")
		changes := 0
		c, err := listSubjectsOf(t, func(offset int) []string {
			for range rapid.IntRange(0, 3).Draw(r, "changes") {
				changes++
				if i := rapid.IntRange(0, len(all)).Draw(r, "at"); i < len(all) && rapid.Bool().Draw(r, "delete") {
					lasting = slices.DeleteFunc(lasting, func(s string) bool { return s == all[i] })
					all = slices.Delete(all, i, i+1)
				} else {
					all = slices.Insert(all, i, topic(-changes))
				}
			}
			return all[min(offset, len(all)):min(offset+pageCap, len(all))]
		})
		if err == nil && slices.ContainsFunc(lasting, func(s string) bool { return !c.subjects[s] }) {
			return errors.New("a subject that was there throughout is missing")
		}
		return err
	})
	whole := 0
	for seed := range 300 {
		if err := property.Example(seed); err == nil {
			whole++
		} else if !errors.Is(err, errListingShifted) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if whole < 100 {
		t.Errorf("only %d listings were read to the end", whole)
	}
}

func TestListingCutOffAtAThousandIsNotBelieved(t *testing.T) {
	for n, believed := range map[int]bool{999: true, 1000: false, 1001: true} {
		if _, err := listSubjectsOf(t, func(int) []string { return topics(n) }); (err == nil) != believed {
			t.Errorf("%d subjects: %v", n, err)
		}
	}
}
