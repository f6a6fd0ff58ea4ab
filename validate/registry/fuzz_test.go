package registry

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func FuzzReplies(f *testing.F) {
	const version = `{"subject":"a","version":1,"id":1,"guid":"01000000-0000-0000-0000-000000000000","schema":"x","references":[{"name":"n","subject":":.eu:b","version":-1}]}`
	f.Add(version, `[{"subject":"a","version":1}]`, `{"schema":"y","schemaType":"JSON"}`)
	f.Add(`{"schema":"x","ruleSet":null}`, `[`+version+`]`, version)
	f.Add(`null`, `["a",":.eu:b",null]`, `[1]`)
	f.Add(version, `[{"context":".","id":1}]`, `{"error_code":40403}`)
	f.Fuzz(func(t *testing.T, single, list, reference string) {
		c, err := Open(cannedClient(func(w http.ResponseWriter, req *http.Request) {
			body := single
			if req.URL.Query().Has("limit") || strings.HasSuffix(req.URL.Path, "/ids") {
				body = list
			} else if strings.Contains(req.URL.Path, "/subjects/b") {
				body = reference
			}
			if strings.Contains(body, "error_code") {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(body))
		}), keepDefinition)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		e := errand{client: c.client, ctx: t.Context()}
		for _, q := range []Query{byID(1), {ID: ID{GUID: [16]byte{1}}}, exists("a"), latest("a")} {
			for _, from := range []*catalog{nil, c.shelf(shelfOf(q)).list(&e, true)} {
				old := c.store.get(q)
				if from != nil && !from.answers(q, old.known()) || c.learn(e, q, old, from) != nil {
					continue
				}
				a := c.Peek(q)
				if !slices.IsSortedFunc(a.Versions, compareVersions) || a.Found && q.Kind != SubjectExists && a.Unusable == nil && a.Program.Format != a.Format {
					t.Errorf("%+v: %+v", q, a)
				}
			}
		}
	})
}

func FuzzRefusal(f *testing.F) {
	f.Add(404, "", []byte(`{"error_code":40403}`))
	f.Add(429, "99999999999999999999", []byte(nil))
	f.Add(503, "Fri, 31 Dec 9999 23:59:59 GMT", []byte("<html>"))
	f.Fuzz(func(t *testing.T, status int, retryAfter string, body []byte) {
		err := refused(status, retryAfter, body)
		if no, ok := errors.AsType[*refusal](err); ok && (no.retryAfter < 0 || no.retryAfter > maxRetryAfter) || !ok && status != http.StatusNotFound {
			t.Errorf("got %#v", err)
		}
	})
}

func FuzzSubjectIsOnePathSegment(f *testing.F) {
	f.Add("..", "a/b c+%")
	f.Add(":.eu:", "..")
	f.Fuzz(func(t *testing.T, context, subject string) {
		u, err := url.Parse("http://registry.invalid" + scopeOf(context).versionsPath(subject))
		if err != nil {
			t.Fatal(err)
		}
		segments := strings.Split(u.EscapedPath(), "/")
		got, _ := url.PathUnescape(segments[len(segments)-2])
		if got != subject || len(segments) != 4 && len(segments) != 6 || slices.Contains(segments, "..") {
			t.Errorf("the path is %s", u.EscapedPath())
		}
	})
}

func FuzzCacheFile(f *testing.F) {
	f.Add(`{"format":1,"registry":"r","query":"id//1","id":1,"versions":[{"subject":"b","version":1},{"subject":"a","version":2,"deleted":true}],"schema":{"type":"avro","text":"x","rule_set":"{}","references":[{"name":"n","text":"y"}]}}`)
	f.Add(`{"format":2}`)
	f.Fuzz(func(t *testing.T, body string) {
		read, err := decodeFile([]byte(digest([]byte(body))+"\n"+body), "r", byID(1))
		if err != nil {
			return
		}
		data, err := encodeFile("r", byID(1), &read)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := decodeFile(data, "r", byID(1)); err != nil || !again.saySameAs(&read) {
			t.Errorf("%+v came back as %+v, %v", read, again, err)
		}
	})
}
