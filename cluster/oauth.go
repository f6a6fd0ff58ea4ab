package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"weir/config"
	"weir/tls"
)

const (
	// A token whose issuer does not say how long it lasts is used this long.
	undatedTokenLasts = time.Minute
	askIssuerAgainIn  = time.Second
)

// tokens shares one token among an account's connections. The library's own cache keeps an
// undated token for ever, and a dated one until it is too short to be worth a login.
type tokens struct {
	grant  clientcredentials.Config
	client *http.Client

	mu      sync.Mutex
	token   *oauth2.Token
	failure error
	renewAt time.Time
}

func oauthMechanism(settings *config.Account) (sasl.Mechanism, error) {
	secure, err := tls.Client(settings.TokenTLS)
	if err != nil {
		return nil, err
	}
	source := &tokens{
		grant: clientcredentials.Config{ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, TokenURL: string(settings.TokenURL), Scopes: settings.Scope},
		client: &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true},
			Timeout:   askTimeout,
			// A redirect would take the secret along.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := source.current(ctx)
		return oauth.Auth{Token: token, Extensions: settings.Extensions}, err
	}), nil
}

// current renews a token halfway through its life, and goes on with it while the issuer is down.
func (t *tokens) current(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().After(t.renewAt) {
		t.renew(context.WithoutCancel(ctx))
	}
	if t.token == nil || t.failure != nil && time.Now().After(t.token.Expiry) {
		return "", t.failure
	}
	return t.token.AccessToken, nil
}

func (t *tokens) renew(ctx context.Context) {
	token, err := t.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
	// The library's error quotes the issuer's answer, which may quote the secret.
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		err = fmt.Errorf("HTTP status %d", refusal.Response.StatusCode)
	}
	if err != nil {
		t.failure, t.renewAt = fmt.Errorf("token_url gives no token: %w", err), time.Now().Add(askIssuerAgainIn)
		return
	}
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(undatedTokenLasts)
	}
	t.token, t.failure, t.renewAt = token, nil, time.Now().Add(time.Until(token.Expiry)/2)
}
