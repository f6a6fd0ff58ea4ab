//go:build interop

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// The listeners of a secure gateway, in the order of their ports.
const (
	passThrough = iota
	password
	certificate
	sidecar
	byName
	doors
)

// alice is weir's own user, and billing the name in a client certificate. Both are lent the guest's account.
const (
	alice, alicesPassword = "alice", "alice-secret"
	billing               = "billing"
)

const secureListeners = `
  - {address: %[1]q, broker_count: 3, tls: &tls {cert_file: %[6]q, key_file: %[6]q}, auth: {oauth_principal_claim: sub}}
  - {address: %[2]q, broker_count: 3, tls: *tls, auth: {users_file: %[8]q, session_lifetime: %[9]s}, deny_apis: [DeleteTopics, CreateAcls, AlterConfigs, DeleteGroups]}
  - {address: %[3]q, broker_count: 3, tls: {<<: *tls, client_ca_file: %[7]q}, auth: {certificates: [{subject: CN=billing, account: guest}]}}
  - {address: %[4]q, broker_count: 3, auth: {anonymous: guest}}
  - {address: %[5]q, tls: *tls, routing: sni, advertise: gateway.test, auth: {users_file: %[8]q}}`

// secureGateway has a listener for each way in, and reaches the brokers over TLS.
type secureGateway struct {
	*gateway
	addresses [doors]string
	users     string
}

var guestAccount = fmt.Sprintf("{mechanism: SCRAM-SHA-512, username: %s, password: %s}", kafkabed.Guest, kafkabed.GuestPassword)

var secureGateways sync.Map // *kafkabed.Cluster -> func(*testing.T) *secureGateway

func sharedSecureGateway(t *testing.T, cluster *kafkabed.Cluster) *secureGateway {
	t.Helper()
	binary := weirBinary(t)
	get, _ := secureGateways.LoadOrStore(cluster, shared(func() (*secureGateway, error) {
		return startSecureGateway(binary, "secure-"+uniqueName(t), cluster, kafkabed.SASLSSL, guestAccount, onExit)
	}))
	return get.(func(*testing.T) *secureGateway)(t)
}

// newSecureGateway knows nothing of the cluster yet. account is what it lends.
func newSecureGateway(t *testing.T, listener kafkabed.Listener, account string) *secureGateway {
	t.Helper()
	g, err := startSecureGateway(weirBinary(t), uniqueName(t), kafka4(t), listener, account, func(stop func() error) {
		t.Cleanup(func() { must(t, stop()) })
	})
	must(t, err)
	return g
}

func startSecureGateway(binary, name string, cluster *kafkabed.Cluster, listener kafkabed.Listener, account string, cleanUp func(func() error)) (*secureGateway, error) {
	first, err := kafkabed.Ports(doors * (1 + brokerPorts))
	if err != nil {
		return nil, err
	}
	g := &secureGateway{users: filepath.Join(workDir, name+".users")}
	var values []any
	for door := range doors {
		g.addresses[door] = kafkabed.Address(kafkabed.WeirHost, first+door*(1+brokerPorts))
		values = append(values, g.addresses[door])
	}
	add := exec.Command(binary, "user", "add", "--file", g.users, "--account", "guest", alice)
	add.Stdin = strings.NewReader(alicesPassword + "\n")
	if output, err := add.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("weir user add: %w: %s", err, output)
	}
	authority := cluster.Authority
	identity := authority.Issue("gateway", kafkabed.WeirHost, "gateway.test", "*.gateway.test")
	g.gateway, err = startGateway(binary, name, cluster, gatewayOptions{
		listener: listener,
		listen:   fmt.Sprintf(secureListeners, append(values, identity, authority.File, g.users, kafkabed.SessionLifetime)...),
		upstream: fmt.Sprintf("tls: {ca_file: %q}, accounts: {guest: %s}", authority.File, account),
	}, cleanUp)
	return g, err
}

// trial makes a topic that the principal may write and read.
func (g *secureGateway) trial(t *testing.T, principal string) (tr *trial, partitions int) {
	t.Helper()
	partitions = len(g.cluster.Founders())
	tr = newTrial(t, g.gateway, "reject", spread(partitions))
	must(t, g.cluster.Allow(bounded(t), principal, tr.topic, kmsg.ACLOperationWrite, kmsg.ACLOperationRead))
	return tr, partitions
}

// settings are right for a listener. The taps cannot read a client ID in TLS, so the route is checked only at the end of the run.
func (g *secureGateway) settings(t *testing.T, door int) (settings drivers.Settings, principal string) {
	name := uniqueName(t)
	settings = drivers.Settings{
		Bootstrap: g.addresses[door], ClientID: name, Group: name, GroupType: drivers.Classic,
		TLS: &drivers.TLS{Authority: g.cluster.Authority.File},
	}
	switch door {
	case passThrough:
		settings.SASL = &drivers.SASL{Mechanism: "SCRAM-SHA-512", User: kafkabed.Guest, Password: kafkabed.GuestPassword}
	case password, byName:
		settings.SASL = &drivers.SASL{Mechanism: "SCRAM-SHA-512", User: alice, Password: alicesPassword}
		return settings, alice
	case certificate:
		settings.TLS.Identity = g.cluster.Authority.Issue(billing)
		return settings, "CN=" + billing
	case sidecar:
		settings.TLS = nil
	}
	return settings, kafkabed.Guest
}

// securityEvent is the part of an audit line that these tests look for. An empty field matches any.
type securityEvent struct{ Event, Principal, Topic, Mechanism, Result, API string }

func (g *gateway) awaitSecurityEvent(t *testing.T, want securityEvent) {
	t.Helper()
	await(t, func(context.Context) error {
		lines, err := os.ReadFile(g.events)
		must(t, err)
		for line := range bytes.Lines(lines) {
			var got securityEvent
			_ = json.Unmarshal(line, &got) // the last line may be half written
			for field, wanted := range map[*string]string{&got.Principal: want.Principal, &got.Topic: want.Topic, &got.Mechanism: want.Mechanism, &got.Result: want.Result, &got.API: want.API} {
				if wanted == "" {
					*field = ""
				}
			}
			if got == want {
				return nil
			}
		}
		return fmt.Errorf("%s has no %+v", g.events, want)
	})
}
