package keys

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// oneCall returns a client that leaves no connection open, since a key is fetched once.
func oneCall(security *tls.Config) *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security, DisableKeepAlives: true},
		// Vault's library follows a standby's redirect by itself, and refuses one that leaves TLS.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// unreachable words a call that got no usable reply. It passes on only errors that cannot quote one.
func unreachable(service, settings string, err error) error {
	cause := errors.New("the reply is not what that service sends")
	if untrusted, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		cause = untrusted
	} else if network, found := errors.AsType[*net.OpError](err); found {
		cause = network.Err
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = errors.New("no reply in time")
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		cause = errors.New("it does not speak TLS")
	}
	return fmt.Errorf("cannot reach %s: %w; check %s", service, cause, settings)
}
