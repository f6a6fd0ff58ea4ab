package specimen

import (
	"bytes"
	"reflect"
	"testing"
)

func TestAnOrderAlwaysHasTheSameAvro(t *testing.T) {
	order := NewOrder(1, 3)
	first := order.Avro()
	for range 100 {
		if !bytes.Equal(order.Avro(), first) {
			t.Fatal("two encodings differ")
		}
	}
	var decoded Order
	if rest, err := avroOrder.Decode(first, &decoded); err != nil || len(rest) > 0 || !reflect.DeepEqual(decoded, order) {
		t.Errorf("got %+v, %d bytes left, %v", decoded, len(rest), err)
	}
}
