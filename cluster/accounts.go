package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/config"
	"weir/tls"
)

// Account is an identity at the brokers.
type Account struct {
	// Name is empty for a client's connection on which weir does not log in.
	Name string
	// Principal is the brokers' name for the account where weir can know that, and otherwise Name.
	Principal string

	tls       *tls.Config
	mechanism sasl.Mechanism
	// clientID is what an OAuth issuer knows the account by.
	clientID string
}

// SameAs reports whether another account, which may be nil, is the same identity, whatever its secrets are.
func (a *Account) SameAs(other *Account) bool {
	return other != nil && other.Principal == a.Principal && other.clientID == a.clientID
}

// Accounts are all the credentials for the brokers. They never change, and a reload replaces them whole.
type Accounts struct {
	// Certificates are those that weir shows to brokers.
	Certificates []tls.Validity

	byName map[string]*Account
	nobody *Account
	// own does weir's own work, and scout finds the brokers. They differ only where there is no own_account.
	own, scout *Account
}

// LoadAccounts reads the certificates and stores. It makes no connection.
func LoadAccounts(upstream config.Upstream) (*Accounts, error) {
	common, err := tls.Upstream(upstream.TLS)
	if err != nil {
		return nil, err
	}
	nobody := &Account{tls: common}
	a := &Accounts{Certificates: tls.ValidityOf("upstream.tls", common), byName: map[string]*Account{}, nobody: nobody, own: nobody, scout: nobody}
	for _, name := range slices.Sorted(maps.Keys(upstream.Accounts)) {
		settings := upstream.Accounts[name]
		account, err := loadAccount(name, &settings, common)
		if err != nil {
			return nil, err
		}
		a.byName[name] = account
		if settings.TLS == nil {
			continue
		}
		a.Certificates = append(a.Certificates, tls.ValidityOf("upstream.accounts."+name+".tls", account.tls)...)
		// Brokers that demand a certificate say nothing at all without one.
		if a.scout == nobody && !upstream.TLS.HasCertificate() {
			a.scout = &Account{tls: account.tls}
		}
	}
	if own := a.byName[upstream.OwnAccount]; own != nil {
		a.own, a.scout = own, own
	}
	return a, nil
}

// Named returns an account, or nil if there is none of that name. The empty name is nobody's.
func (a *Accounts) Named(name string) *Account {
	if name == "" {
		return a.nobody
	}
	return a.byName[name]
}

func loadAccount(name string, settings *config.Account, common *tls.Config) (account *Account, err error) {
	account = &Account{Name: name, Principal: name, tls: common, clientID: settings.ClientID}
	if settings.TLS != nil {
		if account.tls, err = tls.As(common, settings.TLS); err != nil {
			return nil, err
		}
	}
	switch {
	case settings.Username != "":
		account.Principal = settings.Username
	case settings.Mechanism == "" && account.tls != nil && len(account.tls.Certificates) > 0:
		account.Principal = tls.Subject(account.tls.Certificates[0].Leaf)
	}
	account.mechanism, err = mechanismOf(settings)
	return account, err
}

func mechanismOf(settings *config.Account) (sasl.Mechanism, error) {
	switch settings.Mechanism {
	case config.Plain:
		return plain.Auth{User: settings.Username, Pass: settings.Password}.AsMechanism(), nil
	case config.ScramSHA256:
		return scram.Auth{User: settings.Username, Pass: settings.Password}.AsSha256Mechanism(), nil
	case config.ScramSHA512:
		return scram.Auth{User: settings.Username, Pass: settings.Password}.AsSha512Mechanism(), nil
	case config.OAuthBearer:
		return oauthMechanism(settings)
	case config.AWSMSKIAM:
		return iamMechanism(settings)
	}
	return nil, nil
}

func iamMechanism(settings *config.Account) (sasl.Mechanism, error) {
	if settings.AccessKeyID != "" {
		return aws.Auth{AccessKey: settings.AccessKeyID, SecretKey: settings.SecretAccessKey, SessionToken: settings.SessionToken, UserAgent: "weir"}.AsManagedStreamingIAMMechanism(), nil
	}
	chain, err := awsconfig.LoadDefaultConfig(context.Background())
	if err != nil {
		return nil, settings.At.Errorf("%v; correct AWS's settings, or give access_key_id and secret_access_key", err)
	}
	return aws.ManagedStreamingIAM(func(ctx context.Context) (aws.Auth, error) {
		found, err := chain.Credentials.Retrieve(ctx)
		if err != nil {
			return aws.Auth{}, fmt.Errorf("no AWS credentials: %w", err)
		}
		return aws.Auth{AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken, UserAgent: "weir"}, nil
	}), nil
}
