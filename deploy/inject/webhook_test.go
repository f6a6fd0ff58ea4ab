package inject

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
)

// The interop tests have a real API server apply the patch, and compare the pod with weir inject's.

func post(body string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	webhook := Webhook(Options{Image: testOptions.Image}, slog.New(slog.DiscardHandler))
	webhook.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(body)))
	return recorder
}

func reviewOf(operation, annotations, spec string) string {
	return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "request": {"uid": "u", "operation": %q, "kind": {"kind": "Pod"},
		"object": {"metadata": {"annotations": {%s}}, "spec": {%s}}}}`, operation, annotations, spec)
}

const (
	asksForWeir = `"weir/config-map": "policy", "weir/bootstrap-env": "BROKERS"`
	appInJSON   = `"containers": [{"name": "app"}]`
)

func TestWebhookAnswers(t *testing.T) {
	for body, want := range map[string]string{
		reviewOf("CREATE", asksForWeir, appInJSON): "add /spec/containers/0/env; add /spec/initContainers; add /spec/volumes",
		reviewOf("CREATE", asksForWeir+`, "weir/secrets": "a"`, `"containers": [{"name": "a", "env": [{"name": "BROKERS", "value": "b"}]}], "volumes": [{"name": "v"}]`): "replace /spec/containers/0/env/0/value; add /spec/initContainers; add /spec/volumes/0; add /spec/volumes/1",
		reviewOf("CREATE", `"weir/config-map": "a"`, appInJSON):                                                                   "add /spec/initContainers; add /spec/volumes; warning",
		reviewOf("CREATE", `"weir/inject": "true"`, appInJSON):                                                                    "refused: no policy",
		reviewOf("CREATE", `"other/inject": "true"`, appInJSON):                                                                   "",
		reviewOf("CREATE", asksForWeir+`, "weir/inject": "false"`, appInJSON):                                                     "",
		reviewOf("UPDATE", asksForWeir, appInJSON):                                                                                "",
		reviewOf("CREATE", asksForWeir, appInJSON+`, "initContainers": [{"name": "weir"}], "volumes": [{"name": "weir-config"}]`): "",
	} {
		var answer review
		must(t, json.Unmarshal(post(body).Body.Bytes(), &answer))
		var got []string
		if answer.Response.Patch != nil {
			var patch []patchOperation
			must(t, json.Unmarshal(answer.Response.Patch, &patch))
			for _, operation := range patch {
				got = append(got, operation.Op+" "+operation.Path)
			}
		}
		if len(answer.Response.Warnings) > 0 {
			got = append(got, "warning")
		}
		if !answer.Response.Allowed {
			got = append(got, "refused: "+strings.Split(answer.Response.Status.Message, ";")[0])
		}
		if strings.Join(got, "; ") != want || answer.Response.UID != "u" {
			t.Errorf("%s: got %q, want %s", body, got, want)
		}
	}
}

func TestWebhookRefusesWhatIsNoReview(t *testing.T) {
	for body, want := range map[string]int{
		"":                                      http.StatusBadRequest,
		`{"apiVersion": "admission.k8s.io/v1"}`: http.StatusBadRequest,
		`"` + strings.Repeat("a", maxReviewBytes): http.StatusRequestEntityTooLarge,
	} {
		if got := post(body).Code; got != want {
			t.Errorf("%.50s: got %d, want %d", body, got, want)
		}
	}
}

func TestPromise8Bounded_TheWebhookRefusesAHugePod(t *testing.T) {
	body := reviewOf("CREATE", asksForWeir, appInJSON+`, "more": [`+strings.Repeat("0,", maxPodValues)+`0]`)
	if got := post(body).Body.String(); !strings.Contains(got, `"allowed":false`) || !strings.Contains(got, "more than 50000") {
		t.Errorf("got %s", got)
	}
}

func TestPromise8Bounded_ASmallPodCannotAskForAHugeAnswer(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	for want, body := range map[string]string{
		"is not a variable's name": reviewOf("CREATE", `"weir/config-map": "a", "weir/bootstrap-env": "`+long+`"`, appInJSON),
		"unknown annotation":       reviewOf("CREATE", `"weir/`+long+`": "a"`, appInJSON),
		"is not a port":            reviewOf("CREATE", `"weir/port": "`+long+`"`, appInJSON),
		"more than 200 containers": reviewOf("CREATE", asksForWeir, `"containers": [`+strings.Repeat(`{"name": "a"},`, maxContainers)+`{"name": "a"}]`),
	} {
		if got := post(body).Body.String(); !strings.Contains(got, want) || len(got) > 1000 {
			t.Errorf("got %d bytes, %.200s; want %s", len(got), got, want)
		}
	}
}

func TestPromise8Bounded_LargeReviewsAreReadInTurnAndHoldUpNoUsualOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		webhook := Webhook(testOptions, slog.New(slog.DiscardHandler))
		usual := reviewOf("CREATE", asksForWeir, appInJSON)
		answered := make(chan int, 3)
		ask := func(body io.Reader) {
			go func() {
				recorder := httptest.NewRecorder()
				webhook.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/mutate", body))
				answered <- recorder.Code
			}()
			synctest.Wait()
		}
		endless, sender := io.Pipe()
		ask(endless)
		ask(strings.NewReader(strings.Repeat(" ", usualReviewBytes) + usual))
		ask(strings.NewReader(usual))
		if len(answered) != 1 || <-answered != http.StatusOK {
			t.Error("the usual review is not the only one that was answered")
		}
		sender.Close()
		if synctest.Wait(); len(answered) != 2 {
			t.Error("the large review never got its turn")
		}
	})
}

func FuzzWebhook(f *testing.F) {
	f.Add(reviewOf("CREATE", asksForWeir, appInJSON))
	f.Fuzz(func(t *testing.T, body string) {
		if got := post(body); got.Code == http.StatusOK && !json.Valid(got.Body.Bytes()) {
			t.Errorf("got %s", got.Body)
		}
	})
}
