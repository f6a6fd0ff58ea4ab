package policy

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/batchtest"
	"weir/internal/specimen"
)

func TestOneRuleReadsEveryFormatAlike(t *testing.T) {
	good := func(o *specimen.Order) { o.Status, o.Gift, o.Customer.Email = "PAID", false, "nobody@localhost" }
	for cel, spoil := range map[string]func(*specimen.Order){
		`message.amount > 0.0`:                                    free,
		`message.amount > 0`:                                      free,
		`0.0 < message.amount`:                                    free,
		`message.status != "CANCELLED"`:                           func(o *specimen.Order) { o.Status = "CANCELLED" },
		`message.status in ["PAID", "SHIPPED"]`:                   func(o *specimen.Order) { o.Status = "PLACED" },
		`!message.gift`:                                           func(o *specimen.Order) { o.Gift = true },
		`message.customer.address.country == "NL"`:                func(o *specimen.Order) { o.Customer.Address.Country = "BE" },
		`message.lines.all(l, l.qty < 100)`:                       func(o *specimen.Order) { o.Lines[4].Qty = 100 },
		`message.lines[2].title.size() > 3`:                       func(o *specimen.Order) { o.Lines[2].Title = "\u00e9\u00e9\u00e9" },
		`size(message.lines) > 1`:                                 func(o *specimen.Order) { o.Lines = o.Lines[:1] },
		`"channel" in message.attributes`:                         func(o *specimen.Order) { delete(o.Attributes, "channel") },
		`message.attributes.all(k, message.attributes[k] != "x")`: func(o *specimen.Order) { o.Attributes["more"] = "x" },
		`message.customer.name.matches("^[a-z ]+$")`:              func(o *specimen.Order) { o.Customer.Name = "R2" },
		`!message.containsEmail()`:                                func(o *specimen.Order) { o.Attributes["to ann@shop.example"] = "x" },
		`!message.lines.containsCardNumber()`:                     func(o *specimen.Order) { o.Lines[5].Title = "pay 4111 1111 1111 1111" },
		`!message.customer.name.containsWord(["Top Secret"])`:     func(o *specimen.Order) { o.Customer.Name = "top\nsecret" },
	} {
		for name, format := range orderFormats {
			t.Run(name+" "+cel, func(t *testing.T) {
				topic := newRuledTopic(t, oneRule(cel))
				order := topic.orders(format)
				topic.want("clean", order(good))
				topic.want("reject rule_failed it", order(good, spoil))
			})
		}
	}
}

func TestRulesReadKeyHeadersTopicAndPrincipal(t *testing.T) {
	topic := newRuledTopic(t, `rules: [{name: key, cel: key == message.id}, {name: region, cel: 'headers["region"] == "eu"'},
		{name: owner, cel: 'principal + ".orders" == "shop." + topic'}]`)
	record := topic.orders(orderFormats["avro"])(func(o *specimen.Order) { o.ID = specimen.NewOrder(0, 0).ID })
	topic.want("reject rule_failed key", record)
	record.Key = []byte(specimen.NewOrder(0, 0).ID)
	topic.want("reject rule_failed region", record)
	record.Headers = []batchtest.Header{{Key: "region", Value: []byte("eu")}}
	topic.want("clean", record)
	topic.occasion.Principal = "other"
	topic.want("reject rule_failed owner", record)
	topic.occasion.AnyPrincipal = true
	topic.want("clean", record)
	record.Headers = append(record.Headers, batchtest.Header{Key: "region", Value: []byte("us")})
	topic.want("reject rule_failed region", record)
}

func TestRulesReadADecodedKey(t *testing.T) {
	topic := newRuledTopic(t, `key: {schema: required}, `+oneRule(`key.n == message.customer.id`))
	id := topic.registry.Register("orders-key", sr.Schema{Type: sr.TypeJSON, Schema: `{}`})
	record := topic.orders(orderFormats["json"])(func(o *specimen.Order) { o.Customer.ID = 7 })
	topic.want("reject rule_failed it", record)
	record.Key = specimen.Framed(id, []byte(`{"n": 8}`))
	topic.want("reject rule_failed it", record)
	record.Key = specimen.Framed(id, []byte(` {"m": [1], "n": 7}`))
	topic.want("clean", record)
}

func TestTheStrongestActionWins(t *testing.T) {
	const contract = `on_violation: tag, on_fetch: tag, headers: {required: [trace]}, rules: [
		{name: trial, cel: "!message.gift", on_violation: audit},
		{name: named, cel: 'message.customer.name != "x"'},
		{name: priced, cel: message.amount > 0, on_violation: reject},
		{name: ours, cel: 'principal == "shop"', on_violation: quarantine}]`
	topic := newRuledTopic(t, contract)
	order := topic.orders(orderFormats["avro"])
	traced := func(r batchtest.Record) batchtest.Record {
		r.Headers = []batchtest.Header{{Key: "trace", Value: []byte("1")}}
		return r
	}
	gift := func(o *specimen.Order) { o.Gift = true }
	nameless := func(o *specimen.Order) { o.Customer.Name = "x" }
	topic.want("audit rule_failed trial", traced(order(gift)))
	topic.want("tag rule_failed named", traced(order(gift, nameless)))
	topic.want("tag missing_header", order(gift, nameless))
	topic.want("reject rule_failed priced", order(gift, nameless, free))
	topic.want("reject no_schema_id priced", batchtest.Record{Value: []byte("plain")})
	topic.want("reject bad_payload priced", traced(batchtest.Record{Value: order().Value[:40]}))
	topic.occasion.Principal = "other"
	topic.want("quarantine rule_failed ours", order())

	topic.occasion.Direction = Fetch
	topic.want("audit rule_failed trial", traced(order(gift)))
	topic.want("tag rule_failed priced", traced(order(gift, free)))

	observed := newRuledTopic(t, contract, "mode: observe")
	observed.want("audit rule_failed priced", traced(observed.orders(orderFormats["avro"])(free, func(o *specimen.Order) { o.Gift = false })))
}

func TestPromise4DoubtIsNotAVerdict_AStrongerRuleWaitsForTheRegistry(t *testing.T) {
	topic := newRuledTopic(t, `on_violation: audit, key: {required: true}, rules: [{name: it, cel: message.amount > 0, on_violation: reject}]`)
	record := topic.orders(orderFormats["avro"])(free)
	if verdict := topic.pass(batchtest.Batch{Records: []batchtest.Record{record}}.Bytes()); verdict.Violations > 0 || len(verdict.Missing) == 0 {
		t.Errorf("before the look-up: %+v", verdict)
	}
	if topic.want("reject rule_failed it", record); topic.contract.Watches() {
		t.Error("a contract with a rule that rejects only watches")
	}
}

func TestATombstoneBreaksOnlyWhatNoValueCouldMend(t *testing.T) {
	topic := newRuledTopic(t, oneRule(`message.amount > 0 && !message.containsEmail() && !key.containsEmail()`))
	topic.want("clean", batchtest.Record{Key: []byte("7")})
	topic.want("reject rule_failed it", batchtest.Record{Key: []byte("ann@shop.example")})
}

func TestRulesWithoutASchemaSeeTextOrJSON(t *testing.T) {
	text := newRuledTopic(t, `value: {schema: none}, `+oneRule(`!message.containsEmail()`))
	text.want("clean", batchtest.Record{Value: []byte("hello")})
	text.want("reject rule_failed it", batchtest.Record{Value: []byte("\xff to ann@shop.example")})
	json := newRuledTopic(t, `value: {schema: none, format: json}, `+oneRule(`message.n < 3 && !message.containsEmail()`))
	json.want("clean", batchtest.Record{Value: []byte(`{"\u006e": 2}`)})
	json.want("reject rule_failed it", batchtest.Record{Value: []byte(`{"n": 2, "to": ["a\u0040b.example"]}`)})
}

func TestPromise7PayloadsStayPrivate_ARulesErrorQuotesNothing(t *testing.T) {
	for cel, want := range map[string]string{
		`message[message.s] == 1`:         "reads a field, key or item that is not there",
		`[1][message.n] == 1`:             "reads a field, key or item that is not there",
		`message.s > 1`:                   "meets a value of a type that it cannot work with",
		`message.s`:                       "meets a value of a type that it cannot work with",
		`timestamp(message.s) > now`:      "cannot be worked out",
		`"a".matches(message.s + "(")`:    "cannot be worked out",
		`"a".substring(message.n) == "a"`: "that is not there",
		`message.l.all(a, message.l.all(b, message.l.all(c, message.l.all(d, a + b + c + d > 0))))`: "is over the cost limit",
	} {
		topic := newRuledTopic(t, `value: {schema: none, format: json}, `+oneRule(cel))
		reason := topic.want("reject rule_failed it", batchtest.Record{Value: []byte(`{"s": "SECRET", "n": 31337, "l": [` + strings.Repeat("1,", 99) + `1]}`)})
		if strings.Contains(reason, "SECRET") || strings.Contains(reason, "31337") || !strings.HasSuffix(reason, want) {
			t.Errorf("%s: %s", cel, reason)
		}
	}
}

func TestRulesSeeThePlaintextOfAnEnvelope(t *testing.T) {
	whole := newSealedTopic(t, `value: {schema: none, format: json, envelope: {keys: [current]}}, `+oneRule(`message.n > 0`))
	whole.want("clean", whole.settle(Produce, whole.sealed("current", []byte(`{"n": 1}`))))
	whole.want("rule_failed reject", whole.settle(Produce, whole.sealed("current", []byte(`{"n": 0}`))))
}
