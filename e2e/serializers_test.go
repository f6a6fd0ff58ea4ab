//go:build interop

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"weir/internal/kafkabed"
)

const (
	serializerSchemas = "testdata/serializers/"
	serializerDatum   = `{"customer": {"city": "Zurich"}, "lines": [{"sku": "A-1", "qty": 1}, {"sku": "B-2", "qty": 7}],
		"placed": "2026-05-01T12:00:00Z"}`
)

// serializerJob is one topic's work for drivers/*/serialize.*, which sends the datum and then each damaged twin.
type serializerJob struct {
	Bootstrap   string          `json:"bootstrap"`
	ClientID    string          `json:"client_id"`
	Registry    string          `json:"registry"`
	Topic       string          `json:"topic"`
	Format      string          `json:"format"`
	HeaderID    bool            `json:"header_id"`
	Descriptors []byte          `json:"descriptors"`
	Datum       json.RawMessage `json:"datum"`
	Damage      []twinDamage    `json:"damage"`
}

// twinDamage replaces bytes in a serializer's output.
type twinDamage struct {
	From []byte `json:"from"`
	To   []byte `json:"to"`
	path string
}

// Each format's twins: one damaged within the referenced schema, and one within a list.
var twinDamages = map[sr.SchemaType][]twinDamage{
	sr.TypeAvro: {
		{[]byte("Zurich"), []byte("Z\xfcrich"), "$.customer.city"},
		{[]byte("B-2\x0e"), []byte("B-2\xfe\xff\xff\xff\x7f"), "$.lines[1].qty"},
	},
	sr.TypeProtobuf: {
		{[]byte("Zurich"), []byte("Z\xfcrich"), "$.customer.city"},
		{[]byte("B-2\x10\x07"), []byte("B-2\x12\x00"), "$.lines[1].qty"},
	},
	sr.TypeJSON: {
		{[]byte("Zurich"), []byte("zurich"), "$.customer.city"},
		{[]byte("7}]"), []byte("0}]"), "$.lines[1].qty"},
	},
}

// serializers are Confluent's own, each with the client that sends what it makes.
var serializers = map[string]func() []string{
	"python": func() []string { return []string{kafkabed.Tool("WEIR_PYTHON"), "-B", "drivers/python/serialize.py"} },
	"node":   func() []string { return []string{"node", "drivers/node/serialize.js"} },
}

func TestConfluentsSerializersPassAndTheirDamagedTwinsDoNot(t *testing.T) {
	t.Parallel()
	for language := range serializers {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			g := mainGateway(t)
			var jobs []serializerJob
			for format := range twinDamages {
				for _, headerID := range []bool{false, true} {
					job := newSerializerJob(t, g, g.registry.URL(), format)
					job.HeaderID = headerID
					jobs = append(jobs, job)
				}
			}
			runSerializer(t, g, language, jobs)
		})
	}
}

// newSerializerJob makes a topic, and its subject. The Protobuf serializers register theirs, and its imports, themselves.
func newSerializerJob(t *testing.T, g *gateway, registry string, format sr.SchemaType) serializerJob {
	t.Helper()
	tr := &trial{T: t, gateway: g, topic: "reject." + uniqueName(t)}
	_, err := g.cluster.CreateTopic(bounded(t), tr.topic, spread(1)...)
	must(t, err)
	job := serializerJob{
		Bootstrap: g.bootstrap, ClientID: tr.settings().ClientID, Registry: registry, Topic: tr.topic,
		Format: format.String(), Datum: json.RawMessage(serializerDatum), Damage: twinDamages[format],
	}
	switch format {
	case sr.TypeAvro:
		registerOrder(t, job, format, ".avsc", "shop.Customer")
	case sr.TypeJSON:
		registerOrder(t, job, format, ".json", "customer.json")
	default:
		job.Descriptors = orderDescriptors(t)
	}
	return job
}

func registerOrder(t *testing.T, job serializerJob, format sr.SchemaType, extension, referenceName string) {
	t.Helper()
	client, err := sr.NewClient(sr.URLs(job.Registry))
	must(t, err)
	register := func(subject, name string, references ...sr.SchemaReference) {
		text, err := os.ReadFile(serializerSchemas + name + extension)
		must(t, err)
		_, err = client.RegisterSchema(bounded(t), subject, sr.Schema{Schema: string(text), Type: format, References: references}, -1, -1)
		must(t, err)
	}
	register(job.Topic+"-customer", "customer")
	register(job.Topic+"-value", "order", sr.SchemaReference{Name: referenceName, Subject: job.Topic + "-customer", Version: 1})
}

// orderDescriptors stands in for protoc.
func orderDescriptors(t *testing.T) []byte {
	t.Helper()
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{serializerSchemas}})}
	files, err := compiler.Compile(t.Context(), "google/protobuf/timestamp.proto", "customer.proto", "order.proto")
	must(t, err)
	var set descriptorpb.FileDescriptorSet
	for _, file := range files {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	}
	encoded, err := proto.Marshal(&set)
	must(t, err)
	return encoded
}

// serialized is a value that was sent, and what the client said of it.
type serialized struct {
	Value []byte
	Error string
}

func runSerializer(t *testing.T, g *gateway, language string, jobs []serializerJob) {
	t.Helper()
	input, err := json.Marshal(jobs)
	must(t, err)
	var stdout, stderr bytes.Buffer
	words := serializers[language]()
	cmd := exec.CommandContext(bounded(t), words[0], words[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	if err := kafkabed.Run(cmd); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var results [][]serialized
	must(t, json.Unmarshal(stdout.Bytes(), &results))
	for i, job := range jobs {
		t.Run(fmt.Sprintf("%s,header=%t", job.Format, job.HeaderID), func(t *testing.T) {
			checkSerialized(t, g, job, results[i][0])
			for n, damage := range job.Damage {
				if told := results[i][1+n].Error; !confluent.isRefusal(told) && !kafkajs.isRefusal(told) {
					t.Fatalf("the twin damaged at %s got %q", damage.path, told)
				}
				g.awaitRejection(t, job.Topic, damageCode, damage.path)
			}
		})
	}
}

func checkSerialized(t *testing.T, g *gateway, job serializerJob, good serialized) {
	t.Helper()
	log, err := g.cluster.Read(bounded(t), job.Topic, true)
	must(t, err)
	if good.Error != "" || len(log) != 1 || !bytes.Equal(log[0].Value, good.Value) {
		t.Fatalf("the serializer's record got %q, and the topic holds %d", good.Error, len(log))
	}
	inHeader := len(log[0].Headers) == 1 && log[0].Headers[0].Key == "__value_schema_id"
	if inPrefix := good.Value[0] == 0; inHeader != job.HeaderID || inPrefix == job.HeaderID {
		t.Errorf("ID in a header: %t; in a prefix: %t", inHeader, inPrefix)
	}
}
