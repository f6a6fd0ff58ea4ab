package main

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/specimen"
	"weir/validate"
	"weir/validate/keys"
)

var plantedKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat(secret, 4)))

// offendedContracts are by name. Each is in force on a topic for every action.
var offendedContracts = map[string]string{
	"framed": `key: {schema: required, subjects: [text]}, value: {subjects: [avro, protobuf, json, broken]}`,
	"avro":   `value: {format: avro, subjects: [avro, json]}`,
	"ruled": `value: {subjects: [json]}, rules: [{name: short, cel: "size(message.name) < 3 || size(message.name) > 20"},` +
		` {name: fails, cel: "message.tags[message.name] > 0"}]`,
	"shaped":   `key: {required: true}, value: {schema: none, tombstones: false, max_bytes: 20}, headers: {required: [trace-id]}`,
	"sealed":   `value: {subjects: [json], envelope: {keys: [docs]}}`,
	"private":  `value: {schema: none}, producers: {principals: [nobody]}`,
	"reliable": `value: {schema: none}, producers: {transactional: true}`,
	"placed":   `value: {schema: none}, producers: {partitioner: crc32}`,
}

var offendedSchemas = map[string]sr.Schema{
	"text":     {Schema: `"string"`},
	"other":    {Schema: `"bytes"`},
	"broken":   {Schema: `{"type": "record", "name": "R", "fields": [{"name": "f", "type": "Nowhere"}]}`},
	"avro":     {Schema: `{"type": "record", "name": "R", "fields": [{"name": "tags", "type": {"type": "map", "values": "string"}}]}`},
	"protobuf": {Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message R { map<string, string> tags = 1; }`},
	"json": {Type: sr.TypeJSON, Schema: `{"type": "object", "additionalProperties": false, "properties": {"name": {"type": "string"},
		"n": {"maximum": 9}, "kind": {"enum": ["a"]}, "code": {"pattern": "^a$"}, "set": {"uniqueItems": true},
		"names": {"propertyNames": {"maxLength": 2}}, "patterned": {"patternProperties": {"^x": {"type": "null"}}},
		"tags": {"type": "object", "additionalProperties": {"type": "integer"}}}}`},
}

// offence is a record with secrets all over it, and the one thing that is wrong with it.
type offence struct {
	contract string
	code     validate.Code
	record   kgo.Record
}

// ofProducer tells whether only Produce can find the offence.
func (o offence) ofProducer() bool {
	return slices.Contains([]validate.Code{validate.ReservedHeader, validate.WrongPartition, validate.ProducerNotAllowed, validate.WeakDelivery}, o.code)
}

func offences(ids map[string]int) []offence {
	avro := func(text string) string { return string(binary.AppendVarint(nil, int64(len(text)))) + text }
	field := func(number protowire.Number, text string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), text))
	}
	framed := func(subject, payload string) []byte {
		return specimen.Framed(ids[subject], []byte(strings.NewReplacer("SECRET", secret, "NUMBER", secretNumber).Replace(payload)))
	}
	plain, key, bad := []byte(secret), framed("text", avro(secret)), secret+"\xff"
	aes, _ := keys.Parse(plantedKey) // it is well formed
	label, traced := "key-fingerprint="+aes.Fingerprint().String(), "trace-id="+secret
	of := func(contract string, code validate.Code, key, value []byte, headers ...string) offence {
		o := offence{contract, code, kgo.Record{Key: key, Value: value}}
		for _, header := range append(headers, secret+"="+secret, "traceparent="+secret, "tracestate=a="+secret, "baggage=a="+secret) {
			name, content, _ := strings.Cut(header, "=")
			o.record.Headers = append(o.record.Headers, kgo.RecordHeader{Key: name, Value: []byte(content)})
		}
		return o
	}
	all := []offence{
		of("framed", validate.NoSchemaID, key, plain),
		of("framed", validate.NoSchemaID, plain, nil),
		of("framed", validate.NoSchemaID, key, plain, "__value_schema_id="+secret),
		of("framed", validate.UnknownSchema, key, specimen.Framed(999, plain)),
		of("framed", validate.WrongSubject, key, framed("other", avro(secret))),
		of("framed", validate.UnusableSchema, key, framed("broken", secret)),
		of("framed", validate.BadPayload, framed("text", avro(bad)), nil),
		of("framed", validate.BadPayload, key, framed("avro", "\x02"+avro(secret)+avro(bad)+"\x00")),
		of("framed", validate.BadPayload, key, framed("protobuf", "\x00"+field(1, field(1, secret)+field(2, bad)))),
		of("avro", validate.WrongFormat, key, framed("json", `{"name": "SECRET"}`)),
		of("ruled", validate.RuleFailed, key, framed("json", `{"name": "SECRET"}`)),
		of("ruled", validate.RuleFailed, key, framed("json", `{"name": "SECRETSECRETSECRET", "tags": {"SECRET": NUMBER}}`)),
		of("shaped", validate.MissingKey, nil, plain, traced),
		of("shaped", validate.MissingHeader, key, plain),
		of("shaped", validate.ReservedHeader, key, plain, traced, "weir-quarantined=mine"),
		of("shaped", validate.Tombstone, key, nil, traced),
		of("shaped", validate.TooLarge, key, slices.Repeat(plain, 3), traced),
		of("sealed", validate.NotEncrypted, key, plain),
		of("sealed", validate.UnknownKey, key, aes.Seal(plain), "key-fingerprint="+secret),
		// A producer's slip: the key itself, where its fingerprint belongs.
		of("sealed", validate.UnknownKey, key, aes.Seal(plain), "key-fingerprint="+hex.EncodeToString(slices.Repeat(plain, 4))),
		of("sealed", validate.BadEnvelope, key, append(aes.Seal(plain), plain...), label),
		of("sealed", validate.BadPayload, key, aes.Seal(framed("json", `{"SECRET": "SECRET"}`)), label),
		of("private", validate.ProducerNotAllowed, key, plain),
		of("reliable", validate.WeakDelivery, key, plain),
		of("placed", validate.WrongPartition, plain, plain),
	}
	all[len(all)-1].record.Partition = int32(1 - crc32.ChecksumIEEE(plain)%2)
	for _, text := range []string{
		`SECRET`, `{"SECRET": 1}`, `{"name": "SECRET`, `{"n": NUMBER}`, `{"kind": "SECRET"}`, `{"code": "SECRET"}`, `{"set": ["SECRET", "SECRET"]}`,
		`{"names": {"SECRET": 1}}`, `{"patterned": {"SECRET": 1}}`, `{"tags": {"SECRET": "SECRET"}}`,
	} {
		all = append(all, of("framed", validate.BadPayload, key, framed("json", text)))
	}
	return all
}
