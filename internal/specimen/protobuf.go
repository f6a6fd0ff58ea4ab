package specimen

import (
	_ "embed"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// ProtobufSchema describes an Order, as its first message.
//
//go:embed order.proto
var ProtobufSchema string

// ProtobufLinesPerKB is how many lines bring an order to about 1 KB in Protobuf.
const ProtobufLinesPerKB = 13

// Protobuf encodes the order, with no framing and no message indexes.
func (o Order) Protobuf() []byte {
	a := o.Customer.Address
	address := wire{}.text(1, a.Street).text(2, a.City).text(3, a.Postcode).text(4, a.Country)
	customer := wire{}.integer(1, o.Customer.ID).text(2, o.Customer.Name).text(3, o.Customer.Email).bytes(4, address)
	order := wire{}.text(1, o.ID).integer(2, o.PlacedAt).integer(3, int64(slices.Index(Statuses, o.Status))).bytes(4, customer)
	for _, l := range o.Lines {
		order = order.bytes(5, wire{}.text(1, l.SKU).text(2, l.Title).integer(3, int64(l.Qty)).double(4, l.Price).optionalDouble(5, l.Discount))
	}
	order = order.double(6, o.Amount)
	if o.Gift {
		order = order.integer(7, 1)
	}
	if o.Note != nil {
		order = order.bytes(8, []byte(*o.Note))
	}
	for _, key := range slices.Sorted(maps.Keys(o.Attributes)) {
		order = order.bytes(9, wire{}.bytes(1, []byte(key)).bytes(2, []byte(o.Attributes[key])))
	}
	return order
}

// wire is a message being written. Like any proto3 writer, it leaves out plain fields that are zero.
type wire []byte

func (w wire) bytes(number protowire.Number, value []byte) wire {
	return protowire.AppendBytes(protowire.AppendTag(w, number, protowire.BytesType), value)
}

func (w wire) text(number protowire.Number, value string) wire {
	if value == "" {
		return w
	}
	return w.bytes(number, []byte(value))
}

func (w wire) integer(number protowire.Number, value int64) wire {
	if value == 0 {
		return w
	}
	return protowire.AppendVarint(protowire.AppendTag(w, number, protowire.VarintType), uint64(value))
}

func (w wire) double(number protowire.Number, value float64) wire {
	if value == 0 {
		return w
	}
	return w.optionalDouble(number, &value)
}

func (w wire) optionalDouble(number protowire.Number, value *float64) wire {
	if value == nil {
		return w
	}
	return protowire.AppendFixed64(protowire.AppendTag(w, number, protowire.Fixed64Type), math.Float64bits(*value))
}
