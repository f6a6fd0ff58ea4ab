package policy

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/config"
	"weir/internal/batchtest"
	"weir/internal/registrytest"
	"weir/internal/specimen"
	"weir/validate/registry"
)

// ruledTopic is the topic "orders" under one contract, with a registry.
type ruledTopic struct {
	testing.TB
	policy   *Policy
	contract *Contract
	registry *registrytest.Registry
	occasion Occasion
	judge    Judge
	space    batchtest.Space
}

func newRuledTopic(t testing.TB, contract string, top ...string) *ruledTopic {
	t.Helper()
	r := &ruledTopic{TB: t, registry: registrytest.New(), occasion: Occasion{Direction: Produce, Principal: "shop"}}
	t.Cleanup(r.registry.Close)
	text := fmt.Sprintf("topics: [{match: orders, %s}]\n", contract)
	for _, line := range top {
		text += line + "\n"
	}
	settings, err := config.Parse("weir.yaml", text, config.Overrides{NoCluster: true, Registry: r.registry.URL()})
	if err != nil {
		t.Fatal(err)
	}
	schemas, err := OpenRegistry(&settings.Registry, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(schemas.Close)
	if r.policy, err = New(settings, schemas, nil); err != nil {
		t.Fatal(err)
	}
	r.contract = r.policy.Contract("orders")
	return r
}

func (r *ruledTopic) pass(batch []byte) Verdict {
	r.space.Reset()
	return r.judge.Batch(r.contract, batch, r.occasion, &r.space)
}

func (r *ruledTopic) settle(batch []byte) Verdict {
	r.Helper()
	patience := Patience{Deadline: time.Now().Add(time.Minute), Asker: registry.NewAsker("")}
	verdict, err := r.policy.SettleBatch(r.Context(), patience, func() Verdict { return r.pass(batch) })
	if err != nil || verdict.Unreadable != nil {
		r.Fatal(err, verdict.Unreadable)
	}
	return verdict
}

// want takes "clean", or words such as "reject rule_failed positive". It returns the reason.
func (r *ruledTopic) want(want string, record batchtest.Record) (reason string) {
	r.Helper()
	got := "clean"
	if verdict := r.settle(batchtest.Batch{Records: []batchtest.Record{record}}.Bytes()); verdict.Violations > 0 {
		finding := verdict.Findings[0]
		if got, reason = fmt.Sprint(finding.Action, " ", finding.Code), finding.String(); finding.Rule != "" {
			got += " " + finding.Rule
		}
	}
	if got != want {
		r.Errorf("got %q, want %q: %s", got, want, reason)
	}
	return reason
}

type orderFormat struct {
	schema sr.Schema
	lines  int // in a kilobyte
	encode func(specimen.Order) []byte
}

var orderFormats = map[string]orderFormat{
	"avro": {sr.Schema{Schema: specimen.AvroSchema}, specimen.AvroLinesPerKB, specimen.Order.Avro},
	"json": {sr.Schema{Type: sr.TypeJSON, Schema: specimen.JSONSchema}, specimen.JSONLinesPerKB, specimen.Order.JSON},
	"protobuf": {
		sr.Schema{Type: sr.TypeProtobuf, Schema: specimen.ProtobufSchema}, specimen.ProtobufLinesPerKB,
		func(o specimen.Order) []byte { return append([]byte{0}, o.Protobuf()...) },
	},
}

// orders registers the format, and returns a maker of records from changes to a good order.
func (r *ruledTopic) orders(f orderFormat) func(changes ...func(*specimen.Order)) batchtest.Record {
	id, seed := r.registry.Register("orders-value", f.schema), uint64(0)
	return func(changes ...func(*specimen.Order)) batchtest.Record {
		seed++
		order := specimen.NewOrder(seed, f.lines)
		for _, change := range changes {
			change(&order)
		}
		return batchtest.Record{Value: specimen.Framed(id, f.encode(order))}
	}
}

func free(o *specimen.Order) { o.Amount = 0 }

func oneRule(cel string) string { return fmt.Sprintf("rules: [{name: it, cel: %q}]", cel) }
