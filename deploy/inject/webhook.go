package inject

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

const (
	// An API server takes objects of 3 MiB at most.
	maxReviewBytes = 4 << 20
	// Nearly every pod's review is smaller.
	usualReviewBytes = 128 << 10
	// A value takes a hundred times more memory than text. A large pod has a few thousand.
	maxPodValues = 50_000
)

// review is the part of an admission.k8s.io/v1 AdmissionReview that weir uses.
type review struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Request    *request  `json:"request,omitempty"`
	Response   *response `json:"response,omitempty"`
}

type request struct {
	UID, Namespace, Operation string
	Kind                      struct{ Group, Kind string }
	Object                    json.RawMessage
}

type response struct {
	UID       string   `json:"uid"`
	Allowed   bool     `json:"allowed"`
	Status    *status  `json:"status,omitempty"`
	PatchType string   `json:"patchType,omitempty"`
	Patch     []byte   `json:"patch,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Webhook is a mutating admission webhook for pods that have an annotation of weir's.
func Webhook(options Options, logger *slog.Logger) http.Handler {
	var oneAtATime sync.Mutex // bounds memory; a pod takes too little time for it to matter
	admit := func(asked *request, answer *response) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		return options.admit(asked, answer)
	}
	// A few large reviews read at once would end the process, and with it every pod that asks for weir.
	oneLarge := make(chan struct{}, 1)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 || r.ContentLength > usualReviewBytes {
			oneLarge <- struct{}{}
			defer func() { <-oneLarge }()
		}
		var asked review
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&asked)
		if errors.As(err, new(*http.MaxBytesError)) {
			http.Error(w, "the review is larger than any pod", http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil || asked.Request == nil || asked.APIVersion != "admission.k8s.io/v1" {
			http.Error(w, "expected an AdmissionReview of admission.k8s.io/v1", http.StatusBadRequest)
			return
		}
		answer := &response{UID: asked.Request.UID, Allowed: true}
		if err := admit(asked.Request, answer); err != nil {
			answer.Allowed, answer.Status = false, &status{http.StatusBadRequest, err.Error()}
			logger.Warn("refused a pod", "namespace", asked.Request.Namespace, "reason", err)
		} else if answer.Patch != nil {
			logger.Info("added the sidecar", "namespace", asked.Request.Namespace)
		}
		w.Header().Set("Content-Type", "application/json")
		// The API server reports an answer that does not arrive.
		_ = json.NewEncoder(w).Encode(review{APIVersion: asked.APIVersion, Kind: "AdmissionReview", Response: answer})
	})
}

// admit passes the pods that the chart's match conditions keep away, for whoever registers it without them.
func (o Options) admit(asked *request, answer *response) error {
	if asked.Operation != "CREATE" || asked.Kind.Group != "" || asked.Kind.Kind != "Pod" {
		return nil
	}
	object := &source{text: string(asked.Object), maxValues: maxPodValues}
	if err := object.readJSON(); err != nil {
		return fmt.Errorf("cannot read the pod: %w", err)
	}
	if len(object.documents) != 1 {
		return errors.New("the review holds no pod")
	}
	pod := place{node: object.documents[0]}
	if annotations := annotationsOf(pod); len(annotations) == 0 || optsOut(annotations) || hasSidecar(pod.at("spec")) {
		return nil
	}
	plan, err := o.plan(pod)
	if err != nil {
		return err
	}
	if plan.warning != "" {
		answer.Warnings = []string{plan.warning}
	}
	answer.PatchType = "JSONPatch"
	answer.Patch, err = json.Marshal(jsonPatch(plan.changes))
	return err
}

type patchOperation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func jsonPatch(changes []change) []patchOperation {
	var patch []patchOperation
	for _, c := range changes {
		path := "/" + strings.Join(c.target.path, "/") // no step needs escaping: they are all the plan's own
		switch {
		case c.operation == prepend:
			for i, item := range c.value.Content {
				patch = append(patch, patchOperation{"add", path + "/" + strconv.Itoa(i), []byte(asJSON(item))})
			}
		case c.operation == remove:
			patch = append(patch, patchOperation{Op: "remove", Path: path})
		case c.target.node == nil:
			patch = append(patch, patchOperation{"add", path, []byte(asJSON(c.value))})
		default:
			patch = append(patch, patchOperation{"replace", path, []byte(asJSON(c.value))})
		}
	}
	return patch
}
