package policy_test

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/config"
	"weir/internal/batchtest"
	"weir/internal/registrytest"
	"weir/policy"
	"weir/validate/keys"
	"weir/validate/registry"
)

// schemaBed is a policy, and a registry behind it.
type schemaBed struct {
	testing.TB
	*policy.Policy
	registry *registrytest.Registry
	judge    policy.Judge
	space    batchtest.Space
}

// newSchemaBed takes the list of topics, and the names and texts of files that it refers to.
func newSchemaBed(t testing.TB, topics string, files ...string) *schemaBed {
	t.Helper()
	b, folder := &schemaBed{TB: t, registry: registrytest.New()}, t.TempDir()
	t.Cleanup(b.registry.Close)
	for file := range slices.Chunk(files, 2) {
		b.must(os.WriteFile(filepath.Join(folder, file[0]), []byte(file[1]), 0o600))
	}
	text := fmt.Sprintf("registry: {url: %q, max_rps: 100000}\ntopics: [%s]", b.registry.URL(), topics)
	settings, err := config.Parse(filepath.Join(folder, "weir.yaml"), text, config.Overrides{NoCluster: true})
	b.must(err)
	logger := slog.New(slog.DiscardHandler)
	schemas, err := policy.OpenRegistry(&settings.Registry, logger)
	b.must(err)
	t.Cleanup(schemas.Close)
	ring := keys.NewRing(logger)
	t.Cleanup(ring.Close)
	b.Policy, err = policy.New(settings, schemas, ring)
	b.must(err)
	return b
}

func (b *schemaBed) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// register returns the prefix of the schema's records.
func (b *schemaBed) register(subject string, kind sr.SchemaType, text string, references ...sr.SchemaReference) string {
	id := b.registry.Register(subject, sr.Schema{Type: kind, Schema: text, References: references})
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)))
}

func (b *schemaBed) guidPrefix(subject string) string {
	guid := b.registry.GUID(subject, 1)
	return "\x01" + string(guid[:])
}

func (b *schemaBed) settle(topic string, direction policy.Direction, patience time.Duration, records ...batchtest.Record) (policy.Verdict, error) {
	batch, occasion := batchtest.Batch{Records: records}.Bytes(), policy.Occasion{Direction: direction, Arrived: time.Now()}
	waiting := policy.Patience{Arrived: occasion.Arrived, Deadline: occasion.Arrived.Add(patience), Asker: registry.NewAsker("")}
	return b.SettleBatch(b.Context(), waiting, func() policy.Verdict { return b.judge.Batch(b.Contract(topic), batch, occasion, &b.space) })
}

// outcomes gives "ok" or the violation of each record in a produced batch, or "unchecked" for all.
func (b *schemaBed) outcomes(topic string, records ...batchtest.Record) []string {
	b.Helper()
	verdict, err := b.settle(topic, policy.Produce, time.Minute, records...)
	b.must(err)
	b.must(verdict.Unreadable)
	if !verdict.Checked {
		return slices.Repeat([]string{"unchecked"}, len(records))
	}
	outcomes := slices.Repeat([]string{"ok"}, len(records))
	for _, finding := range verdict.Findings {
		outcomes[finding.Index] = finding.String()
	}
	return outcomes
}

// expect holds a record's outcome to how it must begin.
func (b *schemaBed) expect(topic string, record batchtest.Record, want string) {
	b.Helper()
	if got := b.outcomes(topic, record)[0]; !strings.HasPrefix(got, want) {
		b.Errorf("%s, key %q, value %.60q, headers %q:\n got %s\nwant %s", topic, record.Key, record.Value, record.Headers, got, want)
	}
}

// valued makes a record, with an ID header for each further argument.
func valued(value string, idHeaders ...string) batchtest.Record {
	record := batchtest.Record{Value: []byte(value)}
	for _, id := range idHeaders {
		record.Headers = append(record.Headers, batchtest.Header{Key: "__value_schema_id", Value: []byte(id)})
	}
	return record
}

func avroRecord(name, fields string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, fields)
}

const (
	avroCount  = `{"type":"record","name":"shop.Count","fields":[{"name":"n","type":"int"}]}`
	jsonCount  = `{"title":"Count","properties":{"n":{"type":"integer"}}}`
	protoCount = `syntax = "proto3"; package shop; message Count { int32 n = 1; message Note { string text = 1; } } message Other { bool b = 2; }`
)
