package registry

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"weir/internal/registrytest"
)

func TestPromise4DoubtIsNotAVerdict_WhateverTheReply(t *testing.T) {
	for _, c := range []struct {
		status       int
		body, saying string
	}{
		{401, `{"error_code":40101}`, "registry.username"},
		{403, `{"error_code":40403}`, "read every subject"},
		{429, ``, "registry.max_rps"},
		{500, `{"error_code":40403}`, "500"},
		{404, `{"error_code":404,"message":"HTTP 404 Not Found"}`, "path"},
		{404, `<html>Not Found</html>`, "path"},
		{404, `{"error_code":40403`, "path"},
		{204, ``, "204"},
		{200, `<html>Sign in</html>`, "not a Schema Registry's"},
		{200, `{"error_code":40403}`, "not a Schema Registry's"},
		{200, `{"schema":"\"in`, "not a Schema Registry's"},
		{200, `null`, "not a Schema Registry's"},
		{200, `[{}]`, "not a Schema Registry's"},
		{200, ``, "not a Schema Registry's"},
	} {
		inBed(t, func(b *bed) {
			b.reply("", c.status, c.body)
			for _, q := range []Query{byID(1), {ID: ID{GUID: [16]byte{1}}}, exists("a"), latest("a")} {
				if b.wantDoubt(q, c.saying); b.Peek(q) != nil {
					b.Errorf("%d %s was cached", c.status, c.body)
				}
			}
		})
	}
}

func TestPromise4DoubtIsNotAVerdict_AboutMembership(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.reply("/versions", http.StatusOK, `null`)
		b.wantDoubt(q, "not a Schema Registry's")
		b.registry.Intercept(nil)
		b.ask(q)
		b.registry.Down()
		b.wantDoubt(q, "503")
	})
}

func TestPromise8Bounded_OversizedReply(t *testing.T) {
	inBed(t, func(b *bed) {
		b.reply("/ids/1", http.StatusOK, `{"schema":"`+strings.Repeat("x", maxSmallReply)+`"}`)
		if _, err := b.try(byID(1), nil, 10*time.Millisecond); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
			b.Errorf("got %v", err)
		}
	})
}

func TestKnownSchemasOutlastAnOutageWhichIsLoggedOnce(t *testing.T) {
	inBed(t, func(b *bed) {
		queries := []Query{b.add("a"), exists("a"), latest("a")}
		for _, q := range queries {
			b.ask(q)
		}
		b.registry.Down()
		b.keepUsing(30*refresh, queries...)
		b.wantDoubt(byID(2), "503")
		if !b.Stats().Down {
			b.Error("not seen to be down")
		}
		b.registry.DeleteSubject("a")
		b.registry.Up()
		b.keepUsing(refresh/2, queries...)
		if live(b.Peek(queries[0]), "a") || b.Peek(queries[1]).Found || b.Peek(queries[2]).Found {
			b.Error("a deletion during the outage was missed")
		}
		if log := b.logged.String(); strings.Count(log, "\n") != 2 || !strings.Contains(log, "is down") || !strings.Contains(log, "is back") {
			b.Errorf("log:\n%s", log)
		}
	})
}

func TestWaiterOutlastsAShortOutage(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.registry.Down()
		time.AfterFunc(10*time.Second, b.registry.Up)
		if !b.ask(q).Found || b.registry.Calls() > 40 {
			b.Errorf("not found, or %d calls are no back-off", b.registry.Calls())
		}
	})
}

func TestIdleAnswerIsCheckedBeforeItPassesAgain(t *testing.T) {
	inBed(t, func(b *bed) {
		b.options.MaxRPS = 0.5 // a long attempt is not an outage
		b.restart()
		q := b.add("a")
		b.ask(q)
		time.Sleep(10 * refresh)
		if calls := b.callsOf(func() { time.Sleep(10 * refresh) }); calls != 0 {
			b.Errorf("%d calls for an answer that nobody uses", calls)
		}
		b.registry.DeleteSubject("a")
		for range 2 {
			if b.Peek(q) != nil {
				b.Fatal("Peek shows an answer that is out of date")
			}
		}
		if a, err := b.Resolve(b.Context(), q, time.Time{}, nil); err != nil || live(a, "a") {
			b.Errorf("got %+v, %v", a, err)
		}
	})
}

func TestIdleAnswerServesWhenTheRegistryFails(t *testing.T) {
	for name, fail := range map[string]func(*bed){
		"down":      func(b *bed) { b.registry.Down() },
		"silent":    func(b *bed) { b.delay(time.Hour) },
		"throttled": func(b *bed) { b.reply("", http.StatusTooManyRequests, "", "Retry-After", "300") },
		"one call":  func(b *bed) { b.reply("/versions", http.StatusInternalServerError, "") },
	} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				q := b.add("a")
				b.ask(q)
				time.Sleep(10 * refresh)
				fail(b)
				asker, arrival := NewAsker("h"), time.Now()
				if a, err := b.Resolve(b.Context(), q, arrival, asker); err != nil || !live(a, "a") || b.Peek(q) != a || time.Since(arrival) > silenceToFallBack {
					b.Fatalf("got %+v, %v, after %v", a, err, time.Since(arrival))
				}
				if _, err := b.Resolve(b.Context(), q, arrival, NewAsker("h")); err != nil {
					b.Errorf("a connection whose Peek came just too early got %v", err)
				}
				ctx, cancel := context.WithTimeout(b.Context(), 20*time.Second)
				defer cancel()
				if a, err := b.Resolve(ctx, q, arrival, asker); err == nil {
					b.Errorf("an asker that needs a newer answer got %+v again", a)
				}
			})
		})
	}
}

func TestNoSuchSubjectIsNoFallBack(t *testing.T) {
	inBed(t, func(b *bed) {
		b.ask(exists("a"))
		b.registry.Down()
		time.Sleep(2 * refresh)
		b.wantDoubt(exists("a"), "503")
	})
}

func TestProducerCannotMakeTheRegistrySeemDown(t *testing.T) {
	inBed(t, func(b *bed) {
		b.ask(b.add("a"))
		b.reply("/subjects", http.StatusForbidden, "")
		b.wantDoubt(Query{ID: ID{GUID: [16]byte{1}}}, "may not support GUIDs")
		b.wantDoubt(Query{ID: ID{Number: 1}, Context: "eu"}, "404")
		if log := b.logged.String(); log != "" {
			b.Errorf("log:\n%s", log)
		}
	}, registrytest.WithDialect(registrytest.Karapace))
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for _, asDate := range []bool{false, true} {
			inBed(t, func(b *bed) {
				q, began, value := b.add("a"), time.Now(), "17"
				if asDate {
					value = began.Add(17 * time.Second).UTC().Format(http.TimeFormat)
				}
				b.reply("", status, "", "Retry-After", value)
				time.AfterFunc(16*time.Second, func() {
					if calls := b.registry.Calls(); calls != 1 {
						b.Errorf("%d calls during Retry-After: %s", calls, value)
					}
					b.registry.Intercept(nil)
				})
				if b.ask(q); time.Since(began) > 18*time.Second {
					b.Errorf("waited %v", time.Since(began))
				}
			})
		}
	}
}

func TestFailoverStaysWithTheServerThatAnswers(t *testing.T) {
	inBed(t, func(b *bed) {
		b.options.URLs = []string{"http://silent.invalid", "http://failing.invalid", b.registry.URL()}
		b.restart()
		b.registry.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
			switch req.URL.Host {
			case "silent.invalid":
				<-req.Context().Done()
			case "failing.invalid":
				w.WriteHeader(http.StatusBadGateway)
			}
			return req.URL.Host != "registry.invalid"
		})
		if !b.ask(b.add("a")).Found || b.registry.Calls() != 2+3 || b.logged.String() != "" {
			b.Errorf("%d calls; log: %s", b.registry.Calls(), &b.logged)
		}
		if err := b.Ping(b.Context()); err == nil || !strings.Contains(err.Error(), "silent.invalid: no reply in time") {
			b.Errorf("Ping: %v", err)
		}
	})
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	inBed(t, func(b *bed) {
		b.add("a")
		b.reply("/ids/7", http.StatusTemporaryRedirect, "", "Location", "/schemas/ids/1")
		if !b.ask(byID(7)).Found {
			b.Error("a redirect within the server was not followed")
		}
		for _, to := range []string{"http://other.invalid/schemas/ids/1", "https://registry.invalid/schemas/ids/1", "/schemas/ids/8"} {
			b.reply("/ids/8", http.StatusFound, "", "Location", to)
			b.wantDoubt(byID(8), "redirects")
		}
	})
}
