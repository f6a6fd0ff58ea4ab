package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxRedirects  = 3
	maxSmallReply = 16 << 20
)

// request is a GET, with the limits on its reply.
type request struct {
	path     string // escaped, with its query
	maxBytes int
	timeout  time.Duration
	// decode reports whether a 200's body is what a registry would send.
	decode func(body []byte) bool
}

func smallRequest(path string, decode func([]byte) bool) request {
	return request{path: path, maxBytes: maxSmallReply, timeout: 5 * time.Second, decode: decode}
}

// client makes HTTP calls. It does not use sr.Client, which reads bodies of any size,
// hides Retry-After, fails over only on transport errors, and drops fields of rule sets.
type client struct {
	servers      []server
	token        string
	http         *http.Client
	gate         *gate
	health       *health
	preferred    atomic.Int32                // the server that answered last
	answeredPath atomic.Pointer[string]      // of the last small request that was answered
	failedAt     []atomic.Pointer[time.Time] // for each server
	unpaged      sync.Map                    // the names of listings that ignore offset

	calls, failures atomic.Int64
}

func newClient(o Options, h *health) (*client, error) {
	servers, err := o.servers()
	if err != nil {
		return nil, err
	}
	transport := o.transport
	if transport == nil {
		transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     o.TLS.Clone(),
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: maxCallsAtOnce,
			IdleConnTimeout:     time.Minute,
		}
	}
	// Redirects are followed in callServer, so that each counts against the rate.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{
		servers: servers, token: o.Token, gate: newGate(o.MaxRPS), health: h,
		failedAt: make([]atomic.Pointer[time.Time], len(servers)),
		http:     &http.Client{Transport: transport, CheckRedirect: noRedirects},
	}, nil
}

// errand is a run of calls, made one after another for one purpose.
type errand struct {
	*client
	ctx     context.Context
	lane    lane
	prepaid *ticket      // for the first call
	heard   *atomic.Bool // if not nil, is set once the registry answers

	only       *int // if not nil, the one server to ask
	answeredBy int
}

// get tries each server until one gives an answer, which may be errNo.
func (e *errand) get(r request) (err error) {
	if e.only != nil {
		return e.getFrom(*e.only, r)
	}
	first := int(e.preferred.Load())
	var pause time.Duration
	for i := range e.servers {
		n := (first + i) % len(e.servers)
		if err = e.callServer(e.servers[n], r); err == nil || errors.Is(err, errNo) {
			e.noteAnswer(n, r)
			if err != nil && e.secondOpinion(r) {
				return nil
			}
			return err
		}
		if e.ctx.Err() != nil {
			return err
		}
		e.noteFailure(n)
		if no, ok := errors.AsType[*refusal](err); ok {
			pause = max(pause, no.retryAfter)
			if no.status == http.StatusTooManyRequests {
				break // the quota is the registry's, not one server's
			}
		}
	}
	if pause > 0 {
		e.gate.pause(pause)
		e.health.failed(err)
	}
	e.health.suspect()
	return err
}

func (e *errand) noteAnswer(server int, r request) {
	e.answeredBy = server
	e.preferred.Store(int32(server))
	if r.maxBytes == maxSmallReply {
		e.answeredPath.Store(&r.path)
	}
	if e.heard != nil {
		e.heard.Store(true)
	}
	e.health.answered()
}

func (e *errand) callServer(s server, r request) error {
	target, err := e.call(s, s.base+r.path, r)
	for hops := 0; target != "" && hops < maxRedirects; hops++ {
		target, err = e.call(s, target, r)
	}
	if err != nil {
		return fmt.Errorf("registry %s: %w", s.base, err)
	}
	return nil
}

// call makes one HTTP call. If that is redirected within the server, it also returns where to.
func (e *errand) call(s server, target string, r request) (redirect string, err error) {
	t := e.prepaid
	if e.prepaid = nil; t == nil {
		if t, err = e.gate.wait(e.ctx, e.lane); err != nil {
			return "", err
		}
	}
	defer e.gate.release(t)
	ctx, cancel := context.WithTimeout(e.ctx, r.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return "", unreachable(err)
	}
	e.setHeaders(req, s)
	e.calls.Add(1)
	reply, err := e.http.Do(req)
	if err != nil {
		return "", unreachable(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, int64(r.maxBytes)+1))
	if reply.StatusCode != http.StatusOK {
		if err != nil {
			body = nil
		}
		if to, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 && to.Scheme == req.URL.Scheme && to.Host == req.URL.Host {
			redirect = to.String()
		}
		return redirect, refused(reply.StatusCode, reply.Header.Get("Retry-After"), body)
	}
	switch {
	case err != nil:
		return "", errors.New("the reply was cut short: check the registry's health, and any proxy in front of it")
	case len(body) > r.maxBytes:
		return "", fmt.Errorf("the reply is over the limit of %d MiB", r.maxBytes>>20)
	case !r.decode(body):
		return "", errors.New("the reply is not a Schema Registry's: " + adviseURL)
	}
	return "", nil
}

func (c *client) setHeaders(req *http.Request, s server) {
	req.Header.Set("Accept", "application/vnd.schemaregistry.v1+json, application/json")
	req.Header.Set("Confluent-Accept-Unknown-Properties", "true")
	req.Header.Set("User-Agent", "weir")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	} else if s.user != nil {
		password, _ := s.user.Password()
		req.SetBasicAuth(s.user.Username(), password)
	}
}
