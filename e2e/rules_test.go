//go:build interop

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

const rulesConfig = `
  - match: "ruled.*"
    rules:
      - {name: priced, cel: message.amount > 0.0}
      - {name: keyed, cel: 'key == message.id && topic.startsWith("ruled.")', on_violation: tag}
      - {name: no-cards, cel: "!message.containsCardNumber()", on_violation: quarantine}
      - {name: no-addresses, cel: "!message.lines.containsEmail() && !headers.containsEmail()"}
      - {name: discreet, cel: '!message.customer.containsWord(["top secret"])', on_violation: audit}
`

func TestRulesHoldInEveryFormatEachWithItsOwnAction(t *testing.T) {
	t.Parallel()
	g := newGateway(t, gatewayOptions{more: rulesConfig})
	for format, of := range map[sr.SchemaType]struct {
		schema string
		encode func(specimen.Order) []byte
	}{
		sr.TypeAvro:     {specimen.AvroSchema, specimen.Order.Avro},
		sr.TypeJSON:     {specimen.JSONSchema, specimen.Order.JSON},
		sr.TypeProtobuf: {specimen.ProtobufSchema, func(o specimen.Order) []byte { return append([]byte{0}, o.Protobuf()...) }},
	} {
		t.Run(format.String(), func(t *testing.T) {
			tr := newBareTrial(t, g, "ruled")
			id := g.registry.Register(tr.topic+"-value", sr.Schema{Type: format, Schema: of.schema})
			p := tr.open(confluent, tr.settings())
			send := func(refused bool, change func(*specimen.Order)) string {
				tr.made++
				order := specimen.NewOrder(uint64(tr.made), 3)
				key := order.ID
				change(&order)
				told := p.send([]drivers.Record{{Key: key, Value: specimen.Framed(id, of.encode(order))}}, drivers.NoTransaction).Results[0].Error
				if confluent.isRefusal(told) != refused || !refused && told != "" {
					t.Errorf("order %d got %q", tr.made, told)
				}
				return key
			}
			good := send(false, func(*specimen.Order) {})
			send(true, func(o *specimen.Order) { o.Amount = 0 })
			send(true, func(o *specimen.Order) { o.Lines[2].Title = "for SECRET@shop.example" })
			tagged := send(false, func(o *specimen.Order) { o.ID = good })
			quarantined := send(false, func(o *specimen.Order) { o.Attributes["paid"] = "SECRET 4111-1111-1111-1111" })
			audited := send(false, func(o *specimen.Order) { o.Customer.Name = "Top SECRET" })

			expectRules(t, tr.stored(), []string{good, tagged + " keyed", audited})
			dead, err := g.cluster.Read(bounded(t), tr.topic+".dlq", true)
			must(t, err)
			expectRules(t, dead, []string{quarantined + " no-cards"})
			g.awaitRule(t, tr.topic, "discreet", "audit")
			g.awaitRule(t, tr.topic, "no-addresses", "reject")
		})
	}
	if events, _ := os.ReadFile(g.events); strings.Contains(string(events), "SECRET") {
		t.Errorf("%s holds a record's content", g.events)
	}
}

func TestARuleReadsThePrincipalThatTheBrokerAuthenticated(t *testing.T) {
	t.Parallel()
	g := newGateway(t, gatewayOptions{listener: kafkabed.SASL, more: `
  - {match: "owned.*", value: {schema: none}, rules: [{name: own-key, cel: 'key == principal && headers["kind"] == message'}]}`})
	tr := newBareTrial(t, g, "owned")
	client, err := kgo.NewClient(kgo.SeedBrokers(g.bootstrap), kgo.ClientID(tr.settings().ClientID), kgo.DefaultProduceTopic(tr.topic), kgo.DisableIdempotentWrite(),
		kgo.SASL(plain.Auth{User: kafkabed.User, Pass: kafkabed.Password}.AsMechanism()))
	must(t, err)
	defer client.Close()
	for _, c := range []struct {
		key, kind string
		want      error
	}{{kafkabed.User, "a", nil}, {"another", "a", kerr.InvalidRecord}, {kafkabed.User, "b", kerr.InvalidRecord}} {
		record := &kgo.Record{Key: []byte(c.key), Value: []byte("a"), Headers: []kgo.RecordHeader{{Key: "kind", Value: []byte(c.kind)}}}
		if err := client.ProduceSync(bounded(t), record).FirstErr(); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	expectRules(t, tr.stored(), []string{kafkabed.User})
}

// newBareTrial creates a topic of one partition, and registers nothing.
func newBareTrial(t *testing.T, g *gateway, prefix string) *trial {
	t.Helper()
	tr := &trial{T: t, gateway: g, topic: prefix + "." + uniqueName(t)}
	_, err := g.cluster.CreateTopic(bounded(t), tr.topic, spread(1)...)
	must(t, err)
	return tr
}

// expectRules takes each record's key, followed by the rule that its weir-violation header names.
func expectRules(t *testing.T, log []*kgo.Record, want []string) {
	t.Helper()
	var got []string
	for _, record := range log {
		line := string(record.Key)
		for _, header := range record.Headers {
			var report struct{ Reason string }
			if header.Key == "weir-violation" && json.Unmarshal(header.Value, &report) == nil {
				_, rest, _ := strings.Cut(report.Reason, `"`)
				rule, _, _ := strings.Cut(rest, `"`)
				line += " " + rule
			}
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the topic holds %q, want %q", got, want)
	}
}

func (g *gateway) awaitRule(t *testing.T, topic, rule, action string) {
	t.Helper()
	type event struct{ Topic, Code, Rule, Action string }
	await(t, func(context.Context) error {
		lines, _ := os.ReadFile(g.events)
		for line := range strings.Lines(string(lines)) {
			var got event
			if json.Unmarshal([]byte(line), &got) == nil && got == (event{topic, "rule_failed", rule, action}) {
				return nil
			}
		}
		return fmt.Errorf("%s has no %s by %s on %s", g.events, action, rule, topic)
	})
}
