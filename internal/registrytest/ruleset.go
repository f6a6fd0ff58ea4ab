package registrytest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"
)

// ruleSets are served as they were given. srfake would drop encodingRules and enableAt, so it holds a stand-in for each.
type ruleSets struct {
	mu        sync.Mutex
	byStandIn map[string]string
}

// RegisterWithRules is Register for a schema whose ruleSet is given as JSON.
func (r *Registry) RegisterWithRules(subject string, s sr.Schema, ruleSet string) int {
	s.SchemaRuleSet = &sr.SchemaRuleSet{DomainRules: []sr.SchemaRule{{Name: "stand-in", Doc: ruleSet}}}
	standIn, _ := json.Marshal(s.SchemaRuleSet) // strings always encode
	r.ruleSets.mu.Lock()
	if r.ruleSets.byStandIn == nil {
		r.ruleSets.byStandIn = map[string]string{}
	}
	r.ruleSets.byStandIn[string(standIn)] = ruleSet
	r.ruleSets.mu.Unlock()
	return r.Register(subject, s)
}

func (r *Registry) routeWithRules(w http.ResponseWriter, req *http.Request) {
	reply := httptest.NewRecorder()
	r.route(reply, req)
	body := reply.Body.Bytes()
	r.ruleSets.mu.Lock()
	for standIn, ruleSet := range r.ruleSets.byStandIn {
		body = bytes.ReplaceAll(body, []byte(standIn), []byte(ruleSet))
	}
	r.ruleSets.mu.Unlock()
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = w.Write(body) // the client has gone
}
