package proxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/cluster"
	"weir/protocol"
)

// change is one item of an administrative request.
type change struct {
	// key finds the item's answer in the response.
	key string
	// topic is empty where the item concerns another resource.
	topic, resource, detail string
	// proposal is nil where contracts have no say.
	*proposal
	refusal *refusal
}

// result is one item of an administrative response.
type result struct {
	key     string
	code    int16
	message *string
	// settings are those of a new topic.
	settings cluster.Settings
}

// adminAPI is how to read and write one kind of administrative request.
type adminAPI[Request kmsg.Request, Response kmsg.Response] struct {
	// changes has one entry for each item, in order.
	changes func(Request) []change
	results func(Response) []result
	// refuse adds the answer to an item.
	refuse func(request Request, item int, response Response, code int16, message *string)

	// The rest is for requests that contracts govern.
	dryRun func(Request) bool
	// only returns a copy of the request with some of its items.
	only func(request Request, items []int, dryRun bool) Request
}

// Admin clients try again on this error.
var adminUnlogged = &refusal{err: kerr.KafkaStorageError, message: "weir cannot write its audit log"}

// serve holds the request to the policy, forwards what is left of it, and logs what came of each item.
func (api adminAPI[Request, Response]) serve(s *session, call protocol.Request) error {
	request := call.Key.Request().(Request)
	if err := call.Decode(request); err != nil {
		return err
	}
	changes, dryRun, watching := api.changes(request), api.dryRun != nil && api.dryRun(request), s.policy.Observing()
	about := audit.Event{Client: s.who(call.ClientID), API: call.Key.Name(), Count: 1}
	if !dryRun && !watching && s.events.Failing() != nil {
		for i := range changes {
			changes[i].refusal = adminUnlogged
		}
	} else if err := s.govern(changes, about, dryRun, func(items []int) ([]result, error) { return api.try(s, request, items) }); err != nil {
		return err
	}

	logResults := func(results []result) {
		if !dryRun {
			s.logChanges(about, changes, results, watching)
		}
	}
	awaiting := slot{call: call.Call, weight: 16 * len(call.Body), abandoned: func() { logResults(nil) }}
	awaiting.answer = func(call protocol.Call, frame []byte) ([]byte, error) {
		response := call.Key.Response().(Response)
		if frame != nil {
			if err := call.DecodeResponse(frame, response); err != nil {
				return nil, err
			}
			logResults(api.results(response))
		}
		for i, c := range changes {
			if c.refusal != nil {
				api.refuse(request, i, response, c.refusal.err.Code, &c.refusal.message)
			}
		}
		return call.EncodeResponse(response), nil
	}
	switch allowed := itemsWhere(changes, func(c *change) bool { return c.refusal == nil }); len(allowed) {
	case len(changes):
		s.forward(awaiting, call.Frame)
	case 0:
		return s.queue.reply(awaiting)
	default:
		s.forward(awaiting, call.With(api.only(request, allowed, dryRun)))
	}
	return nil
}

// try asks the broker what it would make of some items, at a version that tells the most.
func (api adminAPI[Request, Response]) try(s *session, request Request, items []int) ([]result, error) {
	if err := s.knowVersions(); err != nil {
		return nil, err
	}
	trial := api.only(request, items, true)
	trial.SetVersion(s.versions[kmsg.Key(trial.Key())])
	response := trial.ResponseKind().(Response)
	err := s.ask(trial, response)
	return api.results(response), err
}

func itemsWhere(changes []change, holds func(*change) bool) (items []int) {
	for i := range changes {
		if holds(&changes[i]) {
			items = append(items, i)
		}
	}
	return items
}

func pick[T any](all []T, items []int) []T {
	picked := make([]T, len(items))
	for i, item := range items {
		picked[i] = all[item]
	}
	return picked
}

func each[T, U any](all []T, convert func(int, *T) U) []U {
	converted := make([]U, len(all))
	for i := range all {
		converted[i] = convert(i, &all[i])
	}
	return converted
}

// byKey lets a failure stand for a key that has several results.
func byKey(results []result) map[string]result {
	found := map[string]result{}
	for _, r := range slices.Backward(results) {
		if found[r.key].code == 0 {
			found[r.key] = r
		}
	}
	return found
}

func (s *Server) logChanges(about audit.Event, changes []change, results []result, watching bool) {
	answers := byKey(results)
	for _, c := range changes {
		if c.refusal != nil {
			continue
		}
		event := c.event(about, audit.Admin)
		switch answer, answered := answers[c.key]; {
		case !answered:
			event.Reason = "the broker gave no answer"
		case answer.code != 0:
			event.Result, event.Reason = audit.Failure, kerr.TypedErrorForCode(answer.code).Message
		default:
			event.Result = audit.Success
		}
		// The change has been made, so the client hears of it even if the log fails.
		watching = s.logDone(event, watching || results == nil) != nil || watching
	}
}

func (c *change) event(about audit.Event, kind audit.Kind) audit.Event {
	const longest = 1024
	about.Kind, about.Topic = kind, c.topic[:min(len(c.topic), longest)]
	about.Resource, about.Detail = c.resource[:min(len(c.resource), longest)], c.detail[:min(len(c.detail), longest)]
	return about
}
