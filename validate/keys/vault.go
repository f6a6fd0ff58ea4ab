package keys

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path"

	"github.com/hashicorp/vault/api"
)

// Vault is a key that Vault's transit engine has wrapped.
type Vault struct {
	Address, Token, Namespace string
	TLS                       *tls.Config
	Mount, TransitKey         string
	Wrapped                   string
}

func (v Vault) identity() string {
	return fmt.Sprintf("vault %q", []string{v.Namespace, v.Mount, v.TransitKey, v.Wrapped})
}

func (v Vault) unwrap(ctx context.Context) ([]byte, error) {
	// With a client of our own, VAULT_SKIP_VERIFY and VAULT_AGENT_ADDR cannot overrule the settings.
	client, err := api.NewClient(&api.Config{Address: v.Address, HttpClient: oneCall(v.TLS)})
	if err != nil {
		return nil, errors.New("a VAULT_ variable in weir's environment is malformed; mend it or unset it")
	}
	client.SetToken(v.Token)
	client.SetNamespace(v.Namespace)
	reply, err := client.Logical().WriteWithContext(ctx, v.path(), map[string]any{"ciphertext": v.Wrapped})
	if err != nil {
		return nil, v.explain(err)
	}
	if reply != nil {
		if text, found := reply.Data["plaintext"].(string); found {
			return base64.StdEncoding.DecodeString(text)
		}
	}
	return nil, errors.New("the reply from Vault holds no key; check vault.address and vault.mount")
}

func (v Vault) path() string { return path.Join(v.Mount, "decrypt", v.TransitKey) }

// explain never quotes a reply, which may echo the token.
func (v Vault) explain(err error) error {
	refusal, answered := errors.AsType[*api.ResponseError](err)
	if !answered {
		return unreachable("Vault", "vault.address, and the CA in vault.tls", err)
	}
	advice := "check that Vault is unsealed and healthy"
	switch refusal.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = "check that vault.token has not expired, and that its policy may update " + v.path()
	case http.StatusBadRequest:
		advice = "check that vault.transit_key is the key that made vault.wrapped, and that its version may still decrypt"
	case http.StatusNotFound:
		advice = "check vault.mount and vault.namespace"
	}
	return fmt.Errorf("HTTP %d from Vault; %s", refusal.StatusCode, advice)
}
