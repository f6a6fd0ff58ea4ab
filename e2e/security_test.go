//go:build interop

package e2e

import (
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

var modes = map[string]int{"pass-through": passThrough, "password": password, "certificate": certificate, "sidecar": sidecar}

// Each client keeps one producer open in each mode for longer than the brokers' sessions and weir's last.
func TestEveryClientWorksInEveryModeAgainstSASLSSL(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		type run struct {
			*producer
			settings   drivers.Settings
			principal  string
			partitions int
		}
		runs := map[string]run{}
		for mode, door := range modes {
			g := sharedSecureGateway(t, kafka4(t))
			if c.name == kcat.name && door == passThrough {
				// librdkafka before 2.6.1 repeats its SCRAM nonce, which Kafka 4 refuses. weir's own SCRAM takes it.
				g = sharedSecureGateway(t, kafka3(t))
			}
			tr, partitions := g.trial(t, kafkabed.Guest)
			settings, principal := g.settings(t, door)
			settings.Idempotent = c.has(idempotence)
			runs[mode] = run{tr.open(c, settings), settings, principal, partitions}
		}
		for start, last := time.Now(), false; !last; time.Sleep(500 * time.Millisecond) {
			last = time.Since(start) > kafkabed.SessionLifetime
			for _, r := range runs {
				r.deliver(r.trial.orders(r.partitions, "......"), drivers.NoTransaction)
			}
		}
		for mode, r := range runs {
			tr := r.trial
			if told := r.send(tr.orders(1, "x"), drivers.NoTransaction).Results[0].Error; !c.isRefusal(told) {
				t.Errorf("%s: got %q, want %q", mode, told, c.refusal)
			}
			r.close()
			tr.gateway.awaitSecurityEvent(t, securityEvent{Event: "violation", Principal: r.principal, Topic: tr.topic})
			tr.reconcile(exactly)
			tr.consume(c, r.settings)
		}
	})
}

func TestWeirChecksPlainAndScramSHA256ForEveryClient(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		g := sharedSecureGateway(t, kafka4(t))
		tr, _ := g.trial(t, kafkabed.Guest)
		for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256"} {
			settings, _ := g.settings(t, password)
			settings.SASL.Mechanism = mechanism
			p := tr.open(c, settings)
			p.deliver(tr.orders(1, ".."), drivers.NoTransaction)
			p.close()
			g.awaitSecurityEvent(t, securityEvent{Event: "authentication", Principal: alice, Mechanism: mechanism, Result: "success"})
		}
		tr.reconcile(exactly)
	})
}

func TestPromise6NoMoreRightsThanTheBrokerGives_AWrongPasswordAtWeir(t *testing.T) {
	t.Parallel()
	g := newSecureGateway(t, kafkabed.SASLSSL, guestAccount)
	tr, _ := g.trial(t, kafkabed.Guest)
	// These clients give up at once. The others try again until their own time runs out.
	for _, c := range []client{java, confluent, kafkajs, franz} {
		settings, _ := g.settings(t, password)
		settings.SASL.Password = "wrong"
		if told := firstError(tr, c, settings); !regexp.MustCompile(`invalid user name or password`).MatchString(told) {
			t.Errorf("%s was told %q", c.name, told)
		}
	}
	g.awaitSecurityEvent(t, securityEvent{Event: "authentication", Principal: alice, Result: "failure"})
	tr.reconcile(exactly)
}

func TestPromise6NoMoreRightsThanTheBrokerGives_ACLsHoldInEveryMode(t *testing.T) {
	t.Parallel()
	g := sharedSecureGateway(t, kafka4(t))
	// With the right to write somewhere, the account gets as far as Produce.
	g.trial(t, kafkabed.Guest)
	tr := newTrial(t, g.gateway, "reject", spread(1))
	must(t, g.cluster.Allow(bounded(t), kafkabed.Guest, tr.topic, kmsg.ACLOperationRead))
	for mode, door := range modes {
		settings, _ := g.settings(t, door)
		p := tr.open(java, settings)
		// A bad record gets the same answer, and so tells nothing of the contract.
		for _, pattern := range []string{".", "x"} {
			if told := p.send(tr.orders(1, pattern), drivers.NoTransaction).Results[0].Error; !regexp.MustCompile(`TopicAuthorizationException`).MatchString(told) {
				t.Errorf("%s: %q met %q", mode, pattern, told)
			}
		}
	}
	if held := len(tr.stored()); held > 0 {
		t.Errorf("%d records were stored", held)
	}
}

func TestAcksZeroOverTLSLosesNothingWhenTheClientLeavesAtOnce(t *testing.T) {
	t.Parallel()
	g := sharedSecureGateway(t, kafka4(t))
	tr, partitions := g.trial(t, kafkabed.Guest)
	settings, _ := g.settings(t, password)
	settings.NoAcks, settings.Pipelined = true, true
	p, records := tr.open(java, settings), tr.orders(partitions, "..............................")
	p.send(records, drivers.NoTransaction)
	p.close()
	tr.awaitStored(len(records))
}
