//go:build interop

package e2e

import (
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

func TestAClientsOwnSASLExchangePassesThrough(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		// After a handshake v0 the tokens travel bare, with no request around them.
		handshake := int16(1)
		if c.name == kafkaPython2.name {
			handshake = 0
		}
		cluster := kafka4(t)
		if c.name == kcat.name {
			// librdkafka before 2.6.1 repeats its SCRAM nonce, which Kafka 4 refuses with or without weir.
			cluster = kafka3(t)
		}
		g := newGatewayTo(t, cluster, gatewayOptions{listener: kafkabed.SASL, tapFront: true})
		partitions := len(g.cluster.Founders())
		tr := newTrial(t, g, "reject", spread(partitions))
		var settings drivers.Settings
		for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
			settings = tr.settings()
			settings.SASL = &drivers.SASL{Mechanism: mechanism, User: kafkabed.User, Password: kafkabed.Password}
			watch := g.front.Watch(settings.ClientID)
			p := tr.open(c, settings)
			p.deliver(tr.orders(partitions, "......"), drivers.NoTransaction)
			if told := p.send(tr.orders(1, "x"), drivers.NoTransaction).Results[0].Error; !c.isRefusal(told) {
				t.Errorf("%s: got %q, want %q", mechanism, told, c.refusal)
			}
			p.close()
			if seen := watch.Exchanges(kmsg.SASLHandshake); len(seen) == 0 || seen[len(seen)-1].Version != handshake {
				t.Errorf("%s: the client sent the handshakes %+v, want v%d", mechanism, seen, handshake)
			}
		}
		tr.reconcile(exactly)
		tr.consume(c, settings)
	})
}

func TestPromise6NoMoreRightsThanTheBrokerGives_AWrongPassword(t *testing.T) {
	t.Parallel()
	// These clients give up at once. The others try again until their own time runs out.
	for _, c := range []client{java, confluent, kafkajs, franz} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, saslGateway(t), "reject", spread(1))
			settings := tr.settings()
			settings.SASL = &drivers.SASL{Mechanism: "SCRAM-SHA-512", User: kafkabed.User, Password: "wrong"}
			told := firstError(tr, c, settings)
			if !regexp.MustCompile(`Authentication failed .* invalid credentials`).MatchString(told) {
				t.Errorf("got %q, want the broker's own words", told)
			}
			tr.reconcile(exactly)
		})
	}
}

// firstError tries to send a valid order. Clients differ in the step at which they fail.
func firstError(tr *trial, c client, settings drivers.Settings) string {
	ctx := bounded(tr.T)
	p, err := c.driver(tr.T).Open(ctx, settings)
	if err != nil {
		return err.Error()
	}
	defer p.Close(ctx)
	outcome, err := p.Send(ctx, tr.topic, tr.orders(1, "."), drivers.NoTransaction)
	if err != nil {
		return err.Error()
	}
	return outcome.Results[0].Error
}
