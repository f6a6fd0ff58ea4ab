package specimen

import (
	_ "embed"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/twmb/avro"
)

// AvroSchema describes an Order.
//
//go:embed order.avsc
var AvroSchema string

// AvroLinesPerKB is how many lines bring an order to about 1 KB in Avro.
const AvroLinesPerKB = 14

var avroOrder = avro.MustParse(AvroSchema)

// Avro encodes the order, with no framing. The same order always gives the same bytes.
func (o Order) Avro() []byte {
	// The library writes a map in any order, so the attributes, which come last, are written here.
	attributes := o.Attributes
	o.Attributes = nil
	encoded := must(avroOrder.Encode(&o))
	if len(attributes) == 0 {
		return encoded
	}
	encoded = binary.AppendVarint(encoded[:len(encoded)-1], int64(len(attributes)))
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		for _, text := range []string{key, attributes[key]} {
			encoded = append(binary.AppendVarint(encoded, int64(len(text))), text...)
		}
	}
	return append(encoded, 0)
}

// Framed puts the registry's prefix for a schema ID in front of a payload.
func Framed(id int, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
}

// must is for encodings that fail only if this package is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
