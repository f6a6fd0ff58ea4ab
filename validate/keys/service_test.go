package keys

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// These servers say what the real ones, in e2e, cannot be made to say.

const token = "hvs.very-secret"

func replying(t *testing.T, status int, body string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server
}

func vaultAt(address string) Vault {
	return Vault{Address: address, Token: token, Mount: "transit", TransitKey: "docs", Wrapped: "vault:v1:AAAA"}
}

func kmsAt(t *testing.T, address string) KMS {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_SESSION_TOKEN": token, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	return KMS{Region: "eu-west-1", Endpoint: address, Wrapped: []byte("wrapped")}
}

func wantFailure(t *testing.T, service Service, want string) {
	t.Helper()
	_, err := Wrapped{"docs", service}.Fetch(t.Context())
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q and no token", err, want)
	}
}

func TestPromise7PayloadsStayPrivate_AKeyServicesReplyIsNeverQuoted(t *testing.T) {
	for _, c := range []struct {
		status           int
		body, vault, kms string
	}{
		{403, `{"errors":["` + token + `"],"__type":"AccessDeniedException","message":"` + token + `"}`, "vault.token", "kms:Decrypt"},
		{502, "<html>" + token, "HTTP 502", "AWS KMS"},
		{200, token, "not what that service sends", "not what that service sends"},
		{200, "{}", "holds no key", "has 0 bytes"},
		{200, `{"data":{"plaintext":"AAAA"},"Plaintext":"AAAA"}`, "has 3 bytes", "has 3 bytes"},
	} {
		address := replying(t, c.status, c.body).URL
		wantFailure(t, vaultAt(address), c.vault)
		wantFailure(t, kmsAt(t, address), c.kms)
	}
}

func TestAServiceThatIsNotListeningIsNamed(t *testing.T) {
	server := replying(t, http.StatusOK, "")
	server.Close()
	wantFailure(t, vaultAt(server.URL), "cannot reach Vault: connect: connection refused")
	wantFailure(t, kmsAt(t, server.URL), "cannot reach AWS KMS: connect: connection refused")
}

func TestVaultsCertificateIsVerifiedWhateverTheEnvironmentSays(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/teams/crypt/decrypt/docs" || r.Header.Get("X-Vault-Token") != token || r.Header.Get("X-Vault-Namespace") != "bank" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"data":{"plaintext":%q}}`, base64.StdEncoding.EncodeToString(unhex(vectorKey)))
	}))
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	t.Setenv("VAULT_SKIP_VERIFY", "true")
	t.Setenv("VAULT_AGENT_ADDR", replying(t, http.StatusTeapot, "").URL)
	vault := vaultAt(server.URL)
	vault.Mount, vault.Namespace = "teams/crypt/", "bank"
	wantFailure(t, vault, "unknown authority")

	vault.TLS = &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	if _, err := (Wrapped{"docs", vault}).Fetch(t.Context()); err != nil {
		t.Error(err)
	}
}
