package main

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/specimen"
)

// shape is a schema, and a maker of its payloads. The same seed gives the same payload.
type shape struct {
	schema  sr.Schema
	payload func(seed uint64) []byte
}

// format is what differs between Avro, Protobuf and JSON Schema.
type format struct {
	name, title string
	kind        sr.SchemaType
	orderSchema string
	linesPerKB  int
	order       func(specimen.Order) []byte
	// schema and message spell a made-up structure.
	schema  func(structure) string
	message func(structure, *values) []byte
}

var (
	avroFormat     = format{"avro", "Avro", sr.TypeAvro, specimen.AvroSchema, specimen.AvroLinesPerKB, specimen.Order.Avro, avroSchema, avroMessage}
	protobufFormat = format{"protobuf", "Protobuf", sr.TypeProtobuf, specimen.ProtobufSchema, specimen.ProtobufLinesPerKB, specimen.Order.Protobuf, protobufSchema, protobufMessage}
	jsonFormat     = format{"json", "JSON Schema", sr.TypeJSON, specimen.JSONSchema, specimen.JSONLinesPerKB, specimen.Order.JSON, jsonSchema, jsonMessage}
)

// orders are nested records of about so many KB.
func (f format) orders(kb int) shape { return f.editedOrders(kb, func(*specimen.Order) {}) }

func (f format) editedOrders(kb int, edit func(*specimen.Order)) shape {
	lines := func(count int) float64 { return float64(len(f.order(specimen.NewOrder(0, count)))) }
	count := f.linesPerKB + int(float64(kb-1)*1000/((lines(1000)-lines(0))/1000))
	return shape{sr.Schema{Schema: f.orderSchema, Type: f.kind}, func(seed uint64) []byte {
		order := specimen.NewOrder(seed, count)
		edit(&order)
		return f.order(order)
	}}
}

// chineseOrders have their free text in Chinese, and about as many bytes as the others.
func (f format) chineseOrders(kb int) shape {
	translate := func(text *string) {
		var chinese strings.Builder
		for i := 0; i+2 < len(*text); i += 3 {
			chinese.WriteRune('一' + rune(binary.BigEndian.Uint16([]byte((*text)[i:])))%20_000)
		}
		*text = chinese.String()
	}
	return f.editedOrders(kb, func(order *specimen.Order) {
		customer := &order.Customer
		for _, text := range []*string{&customer.Name, &customer.Address.Street, &customer.Address.City, order.Note} {
			if text != nil {
				translate(text)
			}
		}
		for i := range order.Lines {
			translate(&order.Lines[i].Title)
		}
	})
}

func (f format) made(s structure) shape {
	return shape{sr.Schema{Schema: f.schema(s), Type: f.kind}, func(seed uint64) []byte { return f.message(s, newValues(seed)) }}
}

// version returns another Avro schema that takes the same payloads.
func (s shape) version(n int) sr.Schema {
	if n > 0 {
		s.schema.Schema = strings.Replace(s.schema.Schema, `"shop"`, fmt.Sprintf(`"shop.v%d"`, n), 1)
	}
	return s.schema
}

func (s shape) framed(id int, payload []byte) []byte {
	if s.schema.Type == sr.TypeProtobuf {
		payload = append([]byte{0}, payload...) // the first message
	}
	return specimen.Framed(id, payload)
}

var smallRecords = avroFormat.made(structure{fields: 8, depth: 1})
