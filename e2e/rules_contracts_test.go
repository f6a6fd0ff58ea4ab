//go:build interop

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

const (
	personAvro = `{"type": "record", "name": "Person", "namespace": "hr", "fields": [{"name": "email", "type": "string"},
		{"name": "ssn", "type": "string", "confluent:tags": ["PII"]}, {"name": "age", "type": "int"}, {"name": "pay", "type": "string"},
		{"name": "aliases", "type": {"type": "array", "items": "string"}},
		{"name": "home", "type": {"type": "record", "name": "Home", "fields": [{"name": "city", "type": "string"}]}}]}`
	personJSON = `{"type": "object", "properties": {"email": {"type": "string"}, "ssn": {"type": "string", "confluent:tags": ["PII"]},
		"age": {"type": "integer"}, "pay": {"type": "string"}, "aliases": {"type": "array", "items": {"type": "string"}},
		"home": {"type": "object", "properties": {"city": {"type": "string"}}}}}`
	personProto = `syntax = "proto3"; package hr; message Person { string email = 1; string ssn = 2; int32 age = 3; string pay = 4;
		repeated string aliases = 5; Home home = 6; } message Home { string city = 1; }`

	personConditions = `
		{"name": "email", "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "expr": "message.email.isEmail()"},
		{"name": "paid", "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "expr": "message.age >= 18 ; decimals.gt(decimal(message.pay), decimal('0.10'))"},
		{"name": "ssn", "kind": "CONDITION", "mode": "WRITE", "type": "CEL_FIELD", "tags": ["PII"], "expr": "size(value) == 9"},
		{"name": "filled", "kind": "CONDITION", "mode": "WRITEREAD", "type": "CEL_FIELD", "expr": "typeName == 'STRING' ; value != ''"},
		{"name": "age", "kind": "CONDITION", "mode": "WRITE", "type": "CEL_FIELD", "expr": "name == 'age' && typeName == 'INT' ; value < 150"},
		{"name": "advice", "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "expr": "message.age != 40", "onFailure": "NONE"}`
	encryption = `"kind": "TRANSFORM", "mode": "WRITEREAD", "onFailure": "ERROR,NONE",
		"params": {"encrypt.kek.name": "kek", "encrypt.kms.type": "local-kms", "encrypt.kms.key.id": "test"}`
)

var personRuleSets = map[string]string{
	"conditions": `{"domainRules": [` + personConditions + `]}`,
	"fields":     `{"domainRules": [` + personConditions + `, {"name": "seal", "type": "ENCRYPT", "tags": ["PII"], ` + encryption + `}]}`,
	"payload":    `{"domainRules": [` + personConditions + `], "encodingRules": [{"name": "seal", "type": "ENCRYPT_PAYLOAD", ` + encryption + `}]}`,
}

// personChanges make a datum each from a good one. Confluent's executors refuse the last six.
var personChanges = []string{
	`{}`, `{"age": 40}`, `{"age": 17, "pay": "0"}`, `{"aliases": [""]}`,
	`{"email": "ann"}`, `{"pay": "0.1"}`, `{"ssn": "1"}`, `{"ssn": ""}`, `{"home": {"city": ""}}`, `{"age": 150}`,
}

const acceptedPeople = 4

// contractJob is one topic's work for drivers/python/contracts.py.
type contractJob struct {
	Registry string                       `json:"registry"`
	Topic    string                       `json:"topic"`
	Format   string                       `json:"format"`
	Schema   string                       `json:"schema"`
	Data     []map[string]json.RawMessage `json:"data"`
	ruleSet  string
}

// contractValues has nil for a datum that the serializer refused.
type contractValues struct{ Obeying, Ignoring [][]byte }

func TestDataContractsHoldForProducersThatIgnoreThem(t *testing.T) {
	t.Parallel()
	g := mainGateway(t)
	var jobs []contractJob
	for name, ruleSet := range personRuleSets {
		// The test's registry tells schemas apart by their text alone.
		named := `{"doc": "` + name + `", `
		for format, text := range map[sr.SchemaType]string{
			sr.TypeAvro: named + personAvro[1:], sr.TypeJSON: named + personJSON[1:], sr.TypeProtobuf: personDescriptor(t, name+".proto"),
		} {
			job := contractJob{g.registry.URL(), newBareTrial(t, g, "reject").topic, format.String(), text, personData(t), name}
			schema := sr.Schema{Type: format, Schema: text, SchemaMetadata: &sr.SchemaMetadata{Tags: map[string][]string{"hr.Person.ssn": {"PII"}}}}
			g.registry.RegisterWithRules(job.Topic+"-value", schema, ruleSet)
			jobs = append(jobs, job)
		}
	}
	for i, values := range serializeContracts(t, jobs) {
		t.Run(jobs[i].Format+","+jobs[i].ruleSet, func(t *testing.T) {
			checkContract(&trial{T: t, gateway: g, topic: jobs[i].Topic}, values, jobs[i].ruleSet != "conditions")
		})
	}
}

func checkContract(tr *trial, values contractValues, encrypts bool) {
	p, stored := tr.open(confluent, tr.settings()), 0
	send := func(change string, value []byte, valid bool) {
		told := p.send([]drivers.Record{{Key: fmt.Sprint(len(tr.history)), Value: value}}, drivers.NoTransaction).Results[0].Error
		if valid && told != "" || !valid && !confluent.isRefusal(told) {
			tr.Errorf("%s: %q got %q", change, value, told)
		}
		if valid {
			stored++
		}
	}
	for i, change := range personChanges {
		accepted := values.Obeying[i] != nil
		if accepted != (i < acceptedPeople) || bytes.Contains(values.Obeying[i], []byte("123456789")) != (accepted && !encrypts) {
			tr.Fatalf("%s: Confluent's serializer made %q", change, values.Obeying[i])
		}
		if accepted {
			send(change, values.Obeying[i], true)
		}
		send(change, values.Ignoring[i], accepted && !encrypts)
	}
	if log := tr.stored(); len(log) != stored {
		tr.Errorf("the topic holds %d records, want %d", len(log), stored)
	}
}

func personData(t *testing.T) (data []map[string]json.RawMessage) {
	t.Helper()
	const good = `{"email": "ann.van.den.berg.from.the.accounts.department@head-office.shop.example", "ssn": "123456789", "age": 30, "pay": "19.90",
		"aliases": ["Annie"], "home": {"city": "Westerhaar-Vriezenveensewijk"}}`
	for _, change := range personChanges {
		var datum map[string]json.RawMessage
		must(t, json.Unmarshal([]byte(good), &datum))
		must(t, json.Unmarshal([]byte(change), &datum))
		data = append(data, datum)
	}
	return data
}

// personDescriptor is the form in which Confluent's Python client asks for a Protobuf schema.
func personDescriptor(t *testing.T, file string) string {
	t.Helper()
	source := protocompile.SourceAccessorFromMap(map[string]string{file: personProto})
	files, err := (&protocompile.Compiler{Resolver: &protocompile.SourceResolver{Accessor: source}}).Compile(t.Context(), file)
	must(t, err)
	encoded, err := proto.Marshal(protodesc.ToFileDescriptorProto(files[0]))
	must(t, err)
	return base64.StdEncoding.EncodeToString(encoded)
}

func serializeContracts(t *testing.T, jobs []contractJob) (values []contractValues) {
	t.Helper()
	input, err := json.Marshal(jobs)
	must(t, err)
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(bounded(t), kafkabed.Tool("WEIR_PYTHON"), "-B", "drivers/python/contracts.py")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	if err := kafkabed.Run(cmd); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	t.Log(&stderr)
	must(t, json.Unmarshal(stdout.Bytes(), &values))
	return values
}
