package registry

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Options say which registry to ask, and how. Only URLs is required.
type Options struct {
	// URLs are servers of one registry. Each may have a path.
	URLs                      []string
	Username, Password, Token string
	TLS                       *tls.Config
	// Refresh is how soon a change in the registry takes effect: a minute by default.
	Refresh time.Duration
	// MaxRPS bounds the HTTP calls in a second: 50 by default.
	MaxRPS float64
	// CacheDir, if set, keeps answers across restarts.
	CacheDir string
	// MaxEntries and MaxBytes bound the positive answers kept, in memory and on disk:
	// by default 250,000 answers, and 512 MiB of schema text and subject names.
	MaxEntries, MaxBytes int
	// Memory is what the process has, if that is limited. The cache's default bounds shrink with it.
	Memory int
	Logger *slog.Logger

	transport http.RoundTripper // in place of the network
}

func (o Options) withDefaults() (Options, error) {
	switch {
	case len(o.URLs) == 0:
		return o, errors.New("the registry has no address: set registry.url")
	case o.Token != "" && o.Username != "":
		return o, errors.New("set registry.username or registry.token, not both")
	case o.Password != "" && o.Username == "":
		return o, errors.New("registry.password needs registry.username")
	case strings.ContainsAny(o.Token, "\r\n"):
		return o, errors.New("registry.token has a line break in it: remove that")
	case o.Refresh < 0:
		return o, errors.New("registry.refresh must be above zero")
	case o.MaxRPS < 0 || math.IsNaN(o.MaxRPS):
		return o, errors.New("registry.max_rps must be above zero")
	case o.MaxEntries < 0 || o.MaxBytes < 0:
		return o, errors.New("the registry cache's bounds must be above zero")
	}
	o.Refresh = cmp.Or(o.Refresh, time.Minute)
	o.MaxRPS = min(cmp.Or(o.MaxRPS, 50), 1e9)
	o.MaxEntries = cmp.Or(o.MaxEntries, 250_000)
	o.Memory = cmp.Or(o.Memory, math.MaxInt)
	// A compiled schema takes up to five times as much again as its text.
	o.MaxBytes = cmp.Or(o.MaxBytes, min(512<<20, o.Memory/16))
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o, nil
}

// server is one of the registry's addresses.
type server struct {
	base string // with no credentials and no closing slash
	user *url.Userinfo
}

func (o Options) servers() ([]server, error) {
	servers := make([]server, len(o.URLs))
	for i, raw := range o.URLs {
		// The URL is not quoted, since it may hold a password.
		u, err := url.Parse(raw)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(raw, "?#") {
			return nil, fmt.Errorf("registry.url number %d is not of the form http(s)://host[:port][/path]", i+1)
		}
		servers[i].user, u.User = u.User, nil
		if o.Username != "" {
			servers[i].user = url.UserPassword(o.Username, o.Password)
		}
		servers[i].base = strings.TrimRight(u.String(), "/")
	}
	return servers, nil
}
