package registry

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"weir/internal/registrytest"
)

// selfSigned serves as CA, server and client.
func selfSigned(t *testing.T) ([]tls.Certificate, *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	pool := x509.NewCertPool()
	pool.AddCert(leaf)
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, pool
}

func TestPingSaysWhatToChange(t *testing.T) {
	certificate, pool := selfSigned(t)
	start := func(options ...registrytest.Option) *registrytest.Registry {
		r := registrytest.New(options...)
		t.Cleanup(r.Close)
		r.Register("a", fixed("a"))
		return r
	}
	basic := start(registrytest.WithAuthorization("Basic d2VpcjpzM2NyZXQ=")).URL()
	bearer := start(registrytest.WithAuthorization("Bearer s3cret")).URL()
	mutual := start(registrytest.WithTLS(&tls.Config{Certificates: certificate, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, MaxVersion: tls.VersionTLS12})).URL()
	apicurio := start(registrytest.WithDialect(registrytest.Apicurio)).URL()
	truncating := start()
	truncating.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("[]"))
		return true
	})
	hangingUp := start()
	hangingUp.Intercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	for _, c := range []struct {
		url     string
		options Options
		saying  string
	}{
		{basic, Options{Username: "weir", Password: "s3cret"}, ""},
		{strings.Replace(basic, "//", "//weir:s3cret@", 1), Options{}, ""},
		{bearer, Options{Token: "s3cret"}, ""},
		{mutual, Options{TLS: &tls.Config{RootCAs: pool, Certificates: certificate}}, ""},
		{apicurio + "/", Options{}, ""},
		{basic, Options{Username: "weir", Password: "wrong"}, "registry.password"},
		{mutual, Options{}, "the registry's CA"},
		{mutual, Options{TLS: &tls.Config{RootCAs: pool}}, "client certificate"},
		{strings.Replace(basic, "http", "https", 1), Options{}, "with http://"},
		{strings.TrimSuffix(apicurio, "/apis/ccompat/v7"), Options{}, "/apis/ccompat/v7"},
		{truncating.URL(), Options{}, "cut short"},
		{hangingUp.URL(), Options{}, "is running"},
	} {
		c.options.URLs = []string{c.url}
		cache, err := Open(c.options, keepDefinition)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		err = cache.Ping(ctx)
		if text := fmt.Sprint(err); (err == nil) != (c.saying == "") || !strings.Contains(text, c.saying) || strings.Contains(text, "\n") {
			t.Errorf("%s: got %v, want %q", c.url, err, c.saying)
		} else if err == nil {
			if a, err := cache.Resolve(ctx, byID(1), time.Now(), nil); err != nil || !live(a, "a") {
				t.Errorf("%s: got %+v, %v", c.url, a, err)
			}
		}
		cancel()
		cache.Close()
	}
}

func TestPromise7PayloadsStayPrivate_RegistrySecrets(t *testing.T) {
	for _, o := range []Options{
		{URLs: []string{"http://weir:s3cret@registry.invalid"}},
		{URLs: []string{"http://registry.invalid"}, Username: "weir", Password: "s3cret"},
		{URLs: []string{"http://registry.invalid"}, Token: "s3cret"},
	} {
		inBed(t, func(b *bed) {
			o.transport, o.Logger = b.registry, slog.New(slog.NewTextHandler(&b.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
			b.options = o
			b.restart()
			b.reply("", http.StatusUnauthorized, `{"error_code":401,"message":"s3cret is wrong"}`)
			_, err := b.try(byID(1), nil, time.Second)
			if text := fmt.Sprint(err, b.Ping(b.Context()), &b.logged); strings.Contains(text, "s3cret") || strings.Count(text, "HTTP 401") != 3 {
				b.Error(text)
			}
		})
	}
}

func TestBadOptionsNameTheSetting(t *testing.T) {
	good := []string{"http://registry.invalid"}
	for _, c := range []struct {
		options Options
		saying  string
	}{
		{Options{}, "registry.url"},
		{Options{URLs: []string{"registry.invalid:8081"}}, "registry.url number 1"},
		{Options{URLs: []string{good[0], "http://weir:s3cret%@registry.invalid"}}, "registry.url number 2"},
		{Options{URLs: []string{good[0] + "?key=s3cret"}}, "registry.url"},
		{Options{URLs: good, Username: "weir", Token: "s3cret"}, "not both"},
		{Options{URLs: good, Password: "s3cret"}, "registry.username"},
		{Options{URLs: good, Token: "s3cret\n"}, "line break"},
		{Options{URLs: good, Refresh: -1}, "registry.refresh"},
		{Options{URLs: good, MaxRPS: -1}, "registry.max_rps"},
	} {
		if _, err := Open(c.options, keepDefinition); !strings.Contains(fmt.Sprint(err), c.saying) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("got %v, want %q", err, c.saying)
		}
	}
}
