package registry

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

// errNo is the registry's own word that a subject, version or schema does not exist.
// Every other failure is doubt.
var errNo = errors.New("the registry answered 404")

const (
	adviseURL     = "check registry.url, and its path (Apicurio's is /apis/ccompat/v7)"
	maxRetryAfter = 10 * time.Minute
)

// refusal is a reply that is not 200. It never quotes the body, which may echo credentials.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	advice := adviseURL
	switch {
	case r.status == http.StatusUnauthorized:
		advice = "check registry.username and registry.password, or registry.token"
	case r.status == http.StatusForbidden:
		advice = "check weir's credentials, and let its account read every subject"
	case r.status == http.StatusTooManyRequests:
		advice = "lower registry.max_rps"
	case r.status >= http.StatusInternalServerError:
		advice = "check the registry's health"
	case r.status/100 == 3:
		advice = "set registry.url to the address that it redirects to"
	}
	return fmt.Sprintf("HTTP %s: %s", strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status))), advice)
}

// refused reads a reply that is not 200.
func refused(status int, retryAfter string, body []byte) error {
	var reply sr.ResponseError
	if status == http.StatusNotFound && json.Unmarshal(body, &reply) == nil && reply.ErrorCode > 40400 && reply.ErrorCode < 40500 {
		return errNo
	}
	r := &refusal{status: status}
	if status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
		return r
	}
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		r.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		r.retryAfter = max(0, time.Until(date))
	}
	if r.retryAfter == 0 && status == http.StatusTooManyRequests {
		r.retryAfter = time.Second
	}
	r.retryAfter = min(r.retryAfter, maxRetryAfter)
	return r
}

// unreachable words a call that got no reply.
func unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case untrusted:
		return fmt.Errorf("%w: give the registry's CA in registry.tls, and a host name that its certificate has in registry.url", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not speak TLS: begin registry.url with http://")
	case strings.Contains(text, "remote error: tls"): // the alert has no exported type
		return fmt.Errorf("%w: check the client certificate in registry.tls", err)
	case strings.Contains(text, "malformed"): // net/http would quote what it read
		return errors.New("the reply is not HTTP: check registry.url")
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no reply in time: check registry.url, and the registry's health")
	}
	return fmt.Errorf("%w: check registry.url, and that the registry is running", err)
}
