package specimen

import (
	_ "embed"
	"encoding/binary"

	"github.com/twmb/avro"
)

// AvroSchema describes an Order.
//
//go:embed order.avsc
var AvroSchema string

// AvroLinesPerKB is how many lines bring an order to about 1 KB in Avro.
const AvroLinesPerKB = 14

var avroOrder = avro.MustParse(AvroSchema)

// Avro encodes the order, with no framing.
func (o Order) Avro() []byte { return must(avroOrder.Encode(&o)) }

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
