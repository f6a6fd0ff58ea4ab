package registrytest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.calls.Add(1)
	if i := r.interceptor.Load(); i != nil && *i != nil && (*i)(w, req) {
		return
	}
	switch {
	case r.down.Load():
		http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
	case r.authorization != "" && req.Header.Get("Authorization") != r.authorization:
		writeError(w, http.StatusUnauthorized, http.StatusUnauthorized)
	default:
		http.StripPrefix(r.dialect.basePath(), http.HandlerFunc(r.routeWithRules)).ServeHTTP(w, req.Clone(req.Context()))
	}
}

// RoundTrip answers a request without the network.
func (r *Registry) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, req)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	reply := recorder.Result()
	reply.Request = req
	return reply, nil
}

func (r *Registry) route(w http.ResponseWriter, req *http.Request) {
	path := req.URL.EscapedPath()
	switch {
	case r.dialect.lacks(path):
		writeError(w, http.StatusNotFound, http.StatusNotFound)
	case path == "/schemas/types":
		writeJSON(w, http.StatusOK, []string{"JSON", "PROTOBUF", "AVRO"})
	case req.Method == http.MethodGet:
		r.read(w, req)
	case req.Method == http.MethodPost && r.dialect == Confluent && strings.HasSuffix(path, "/versions") && !strings.Contains(path, "/compatibility/"):
		r.register(w, req)
	default:
		r.fake.Handler().ServeHTTP(w, req)
	}
}

// register answers with the whole version, as Confluent 8 does: serializers take the GUID for a header from it.
func (r *Registry) register(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body) // a body that is cut short is refused as invalid
	target := req.URL.EscapedPath()
	reply := r.ask(httptest.NewRequest(http.MethodPost, target, bytes.NewReader(body)))
	if reply.Code == http.StatusOK {
		reply = r.ask(httptest.NewRequest(http.MethodPost, strings.TrimSuffix(target, "/versions"), bytes.NewReader(body)))
	}
	writeJSON(w, reply.Code, json.RawMessage(reply.Body.Bytes()))
}

func (r *Registry) ask(req *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.fake.Handler().ServeHTTP(reply, req)
	return reply
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func writeError(w http.ResponseWriter, status, code int) {
	writeJSON(w, status, struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}{code, http.StatusText(status)})
}
