package policy

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"weir/config"
	"weir/internal/batchtest"
	"weir/internal/registrytest"
	"weir/internal/specimen"
	"weir/validate/keys"
	"weir/validate/registry"
)

// sealedTopic is one contract that may name the keys "current", "old" and "theirs".
type sealedTopic struct {
	testing.TB
	policy   *Policy
	contract *Contract
	registry *registrytest.Registry
	secrets  map[string]*keys.Secret
	judge    Judge
	space    batchtest.Space
}

func newSealedTopic(t testing.TB, contract string) *sealedTopic {
	t.Helper()
	s := &sealedTopic{TB: t, registry: registrytest.New(), secrets: map[string]*keys.Secret{}}
	t.Cleanup(s.registry.Close)
	folder := t.TempDir()
	for _, name := range []string{"current", "old", "theirs"} {
		text := keys.Generate()
		s.secrets[name], _ = keys.Parse(text)
		s.must(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	settings, err := config.Parse(filepath.Join(folder, "weir.yaml"), fmt.Sprintf(`
keys: [{name: current, file: current}, {name: old, file: old}, {name: theirs, fingerprint: %q}]
topics: [{match: letters, %s}]`, s.secrets["theirs"].Fingerprint(), contract), config.Overrides{NoCluster: true, Registry: s.registry.URL()})
	s.must(err)
	schemas, err := OpenRegistry(&settings.Registry, slog.New(slog.DiscardHandler))
	s.must(err)
	t.Cleanup(schemas.Close)
	s.policy, err = New(settings, schemas, nil)
	s.must(err)
	s.contract = s.policy.Contract("letters")
	return s
}

func (s *sealedTopic) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// labelled is a record whose header names a key, whatever its value.
func (s *sealedTopic) labelled(key string, value []byte) batchtest.Record {
	fingerprint := []byte(s.secrets[key].Fingerprint().String())
	return batchtest.Record{Value: value, Headers: []batchtest.Header{{Key: "key-fingerprint", Value: fingerprint}}}
}

func (s *sealedTopic) sealed(key string, plaintext []byte) batchtest.Record {
	return s.labelled(key, s.secrets[key].Seal(plaintext))
}

// pass makes no look-up.
func (s *sealedTopic) pass(direction Direction, batch []byte) Verdict {
	s.space.Reset()
	return s.judge.Batch(s.contract, batch, Occasion{Direction: direction}, &s.space)
}

func (s *sealedTopic) settle(direction Direction, records ...batchtest.Record) Verdict {
	s.Helper()
	batch := batchtest.Batch{Records: records}.Bytes()
	patience := Patience{Deadline: time.Now().Add(time.Minute), Asker: registry.NewAsker("")}
	verdict, err := s.policy.SettleBatch(s.Context(), patience, func() Verdict { return s.pass(direction, batch) })
	s.must(err)
	s.must(verdict.Unreadable)
	return verdict
}

// want takes words such as "clean", or "unknown_key reject exposed".
func (s *sealedTopic) want(want string, verdict Verdict) {
	s.Helper()
	got := "clean"
	if verdict.Violations > 0 {
		got = fmt.Sprint(verdict.Findings[0].Code, " ", verdict.Action)
	}
	if verdict.Exposed {
		got += " exposed"
	}
	if got != want || !verdict.Checked {
		s.Errorf("got %q, want %q: %v", got, want, verdict.Findings)
	}
}

// letterFormat is a schema with a field doc.body, and the way to put bytes there.
type letterFormat struct {
	schema sr.Schema
	encode func(body []byte) []byte
}

func avroLetter(bodyType string) sr.Schema {
	return sr.Schema{Schema: `{"type": "record", "name": "Letter", "fields": [{"name": "doc", "type":
		{"type": "record", "name": "Doc", "fields": [{"name": "body", "type": ["null", "` + bodyType + `"]}]}}]}`}
}

func avroBody(body []byte) []byte {
	return append(protowire.AppendVarint([]byte{2}, 2*uint64(len(body))), body...)
}

func protobufField(content []byte) []byte { return protowire.AppendBytes([]byte{1<<3 | 2}, content) }

var letterFormats = map[string]letterFormat{
	"Avro bytes":  {avroLetter("bytes"), avroBody},
	"Avro string": {avroLetter("string"), func(body []byte) []byte { return avroBody(base64.URLEncoding.AppendEncode(nil, body)) }},
	"Protobuf": {
		sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Letter { Doc doc = 1; } message Doc { bytes body = 1; }`},
		func(body []byte) []byte { return append([]byte{0}, protobufField(protobufField(body))...) },
	},
	"JSON": {
		sr.Schema{Type: sr.TypeJSON, Schema: `{"type": "object"}`},
		func(body []byte) []byte {
			return fmt.Appendf(nil, `{"doc": {"body": "%s"}}`, base64.StdEncoding.EncodeToString(body))
		},
	},
}

// framer registers a schema, and returns what puts its ID before a payload.
func (s *sealedTopic) framer(schema sr.Schema) func([]byte) []byte {
	id := s.registry.Register("letters-value", schema)
	return func(payload []byte) []byte { return specimen.Framed(id, payload) }
}
