//go:build interop

package e2e

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"weir/e2e/drivers"
	"weir/internal/specimen"
)

func TestConfluentsAvroSerializerRegistersASchemaAndUsesItAtOnce(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, mainGateway(t), "default", spread(1))
	// weir has seen the subject, without the version that is to come.
	tr.open(confluent, tr.settings()).deliver(tr.orders(1, "."), drivers.NoTransaction)

	settings := tr.settings()
	settings.Avro = &drivers.Avro{
		Registry: tr.gateway.registry.URL(),
		Schema:   strings.Replace(specimen.AvroSchema, `"shop"`, `"shop.python"`, 1),
	}
	records := tr.orders(1, strings.Repeat(".", 20))
	var orders []specimen.Order
	for i := range records {
		orders = append(orders, specimen.NewOrder(uint64(i), i))
		datum, err := json.Marshal(orders[i])
		must(t, err)
		records[i].Datum = string(datum)
	}
	p := tr.open(confluent, settings)
	p.deliver(records, drivers.NoTransaction)

	consumed := tr.consume(confluent, settings)[1:]
	if len(consumed) != len(orders) {
		t.Fatalf("got %d orders, want %d", len(consumed), len(orders))
	}
	for i, record := range consumed {
		var got specimen.Order
		must(t, json.Unmarshal([]byte(record.Datum), &got))
		if !reflect.DeepEqual(got, orders[i]) {
			t.Errorf("got %+v, want %+v", got, orders[i])
		}
	}

	whole := consumed[0].Value
	cut := []drivers.Record{{Key: "bad-cut", Value: whole[:len(whole)-1]}}
	if told := p.send(cut, drivers.NoTransaction).Results[0].Error; !confluent.isRefusal(told) {
		t.Errorf("the serializer's record, less its last byte, got %q", told)
	}
	tr.gateway.awaitRejection(t, tr.topic, damageCode, "$.attributes")
}
