package registry

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"weir/internal/registrytest"
)

// withPrimary makes the bed's registry the first of two servers, and returns the second.
func (b *bed) withPrimary() *registrytest.Registry {
	primary := registrytest.New(registrytest.InMemory())
	b.options.URLs = append(b.options.URLs, "http://primary.invalid")
	b.restart()
	b.registry.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		if req.URL.Host == "primary.invalid" {
			primary.ServeHTTP(w, req)
		}
		return req.URL.Host == "primary.invalid"
	})
	return primary
}

func TestPromise4DoubtIsNotAVerdict_AServerThatLags(t *testing.T) {
	for name, q := range map[string]Query{"ID": byID(1), "subject": exists("a"), "latest": latest("a")} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.withPrimary().Register("a", fixed("a"))
				if !b.ask(q).Found {
					b.Error("the first server's no was believed")
				}
			})
		})
	}
	t.Run("a known ID under a new subject", func(t *testing.T) {
		inBed(t, func(b *bed) {
			primary, q := b.withPrimary(), b.add("a")
			primary.Register("a", fixed("a"))
			for _, subject := range []string{"b", "c"} {
				primary.Register(subject, fixed("a"))
				if a := b.ask(q); !live(a, subject) || a.Versions[0] == a.Versions[1] {
					b.Errorf("after %s: %+v", subject, a.Versions)
				}
			}
		})
	})
}

func TestANoStandsWhenNoOtherServerKnowsBetter(t *testing.T) {
	inBed(t, func(b *bed) {
		primary := b.withPrimary()
		if b.ask(byID(7)).Found || primary.Calls() != 1 {
			b.Errorf("the second server got %d calls", primary.Calls())
		}
		primary.Intercept(func(_ http.ResponseWriter, req *http.Request) bool {
			<-req.Context().Done()
			return true
		})
		began := time.Now()
		for id := range 5 {
			if b.ask(byID(10 + id)).Found {
				b.Error("found")
			}
		}
		if waited := time.Since(began); primary.Calls() != 2 || waited > 2*secondOpinionTimeout {
			b.Errorf("a silent server got %d calls, and cost %s", primary.Calls()-1, waited)
		}
	})
}

// hide keeps a subject out of the listing, and answers 403 for it unless it is readable.
func (b *bed) hide(subject string, readable bool) {
	b.registry.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		switch {
		case req.URL.Path == "/subjects":
			_, _ = w.Write([]byte(`["other"]`))
		case strings.Contains(req.URL.Path, subject) && !readable:
			w.WriteHeader(http.StatusForbidden)
		default:
			return false
		}
		return true
	})
}

func absentSubjects(count int) (queries []Query) {
	for i := range count {
		queries = append(queries, exists(topic(i)))
	}
	return queries
}

func TestPromise1NothingUncheckedGetsThrough_ASubjectThatTheListingLeavesOut(t *testing.T) {
	secret := exists("secret")
	for name, test := range map[string]func(*bed, []Query){
		"known before": func(b *bed, queries []Query) {
			b.ask(secret)
			b.hide("secret", false)
			b.askInTurn(queries[:len(queries)-1])
			if b.keepUsing(3*refresh, queries...); !b.Peek(secret).Found {
				b.Error("the subject is taken to be gone")
			}
		},
		"readable by name": func(b *bed, queries []Query) {
			b.hide("secret", true)
			b.askInTurn(queries)
			if b.keepUsing(3*refresh, queries...); !b.Peek(secret).Found {
				b.Error("the subject is still taken to be absent")
			}
		},
		"forbidden": func(b *bed, queries []Query) {
			b.hide("secret", false)
			b.askInTurn(queries)
			if b.keepUsing(3*refresh, queries...); time.Since(b.Peek(secret).AskedAt) < refresh {
				b.Error("the subject's absence is still renewed")
			}
			b.wantDoubt(secret, "read every subject")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.add("secret")
				test(b, append(absentSubjects(40), secret))
			})
		})
	}
}
