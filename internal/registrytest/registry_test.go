package registrytest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

func call(t *testing.T, r *Registry, method, path, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, r.URL()+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, strings.TrimSpace(string(text))
}

func TestRegisteringOverHTTPGivesTheGUID(t *testing.T) {
	r := New()
	defer r.Close()
	status, body := call(t, r, http.MethodPost, "/subjects/a%2Fb/versions?normalize=false", `{"schema":"\"int\""}`)
	var got sr.SubjectSchema
	if err := json.Unmarshal([]byte(body), &got); err != nil || status != http.StatusOK {
		t.Fatalf("%d %s", status, body)
	}
	if got.ID != 1 || got.Version != 1 || got.Subject != "a/b" || len(got.GUID) != 36 {
		t.Errorf("reply is %s", body)
	}
	if status, _ := call(t, r, http.MethodPost, "/subjects/a/versions", `{"schema":"{"}`); status != http.StatusUnprocessableEntity {
		t.Errorf("an invalid schema got %d", status)
	}
}

func TestDialects(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		path    string
		status  int
		body    string
	}{
		{Confluent, "/subjects?limit=1", 200, `["a"]`},
		{Confluent, "/schemas/ids/9/versions", 404, `40403`},
		{Confluent, "/schemas/ids/2/versions?deleted=true", 200, `[{"subject":"gone","version":1}]`},
		{Karapace, "/subjects?limit=1", 200, `["a","b"]`},
		{Karapace, "/schemas/ids/9/versions", 200, `[]`},
		{Karapace, "/schemas?offset=1", 200, `[{"id":1,"schema":"\"int\"","subject":"a"`},
		{Karapace, "/contexts/.eu/subjects", 404, `404,`},
		{Redpanda, "/schemas", 404, `404,`},
		{Redpanda, "/schemas/ids/2/versions?deleted=true", 200, `[]`},
		{Apicurio, "/schemas", 200, `[{"schema":"\"int\""},{"schema":"\"int\""}]`},
		{Apicurio, "/schemas/guids/x/ids", 404, `404,`},
	} {
		r := New(WithDialect(c.dialect))
		r.Register("a", sr.Schema{Schema: `"int"`})
		r.Register("b", sr.Schema{Schema: `"int"`})
		r.Register("gone", sr.Schema{Schema: `"long"`})
		r.DeleteSubject("gone")
		if status, body := call(t, r, http.MethodGet, c.path, ""); status != c.status || !strings.Contains(body, c.body) {
			t.Errorf("%v %s: %d %s, want %d %s", c.dialect, c.path, status, body, c.status, c.body)
		}
		r.Close()
	}
}

func TestOutageFailsCallsAndCountsThem(t *testing.T) {
	r := New()
	defer r.Close()
	r.Down()
	during, _ := call(t, r, http.MethodGet, "/subjects", "")
	r.Up()
	after, _ := call(t, r, http.MethodGet, "/subjects", "")
	if during != http.StatusServiceUnavailable || after != http.StatusOK || r.Calls() != 2 {
		t.Errorf("got %d, then %d, in %d calls", during, after, r.Calls())
	}
}
