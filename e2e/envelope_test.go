//go:build interop

package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/kafkabed"
)

// sealedJSON is the start of a contract's value, up to the names of its keys.
const sealedJSON = "value: {format: json, framing: none, schema: none, envelope: {keys: "

func TestTheDocsProducersSealEnvelopes(t *testing.T) {
	t.Parallel()
	f := newKeyFolder(t)
	if output := f.shell(envelopeExample(t, "sh", "weir envelope keygen")); !strings.Contains(output, "Dear customer") {
		t.Errorf("the docs' first commands printed %q", output)
	}
	f.newKey("other.key")
	g := f.sealedGateway(sealedJSON+"docs}}", "{name: docs, file: "+f.file("docs.key")+"}")
	f.shell(fmt.Sprintf("javac -Xlint:all,-path -Werror -proc:none -cp '%s' %s",
		kafkabed.Tool(kafkabed.Kafka4), f.write("Seal.java", envelopeExample(t, "java", ""))))
	f.write("seal.py", envelopeExample(t, "python", ""))

	for name, program := range map[string][]string{
		"Java":   {"java", "-XX:TieredStopAtLevel=1", "-cp", kafkabed.Tool(kafkabed.Kafka4) + ":.", "Seal"},
		"Python": {kafkabed.Tool("WEIR_PYTHON"), "seal.py"},
	} {
		tr := newTrial(t, g, "sealed", spread(1))
		produce := func(key string) (string, error) {
			return f.try(exec.CommandContext(bounded(t), program[0], append(program[1:], g.bootstrap, tr.topic, key, letter)...))
		}
		if output, err := produce("docs.key"); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		if output, err := produce("other.key"); err == nil {
			t.Errorf("%s sent under a key that is not allowed:\n%s", name, output)
		}
		g.awaitRejection(t, tr.topic, "unknown_key", "")
		stored := tr.stored()
		if len(stored) != 1 {
			t.Fatalf("%s stored %d records, want 1", name, len(stored))
		}
		if opened := f.shell("weir envelope open --key docs.key " + f.write("stored", string(stored[0].Value))); opened != letter {
			t.Errorf("%s's envelope holds %q", name, opened)
		}
	}
}

func sameValues(got, want []*kgo.Record) bool {
	return slices.EqualFunc(got, want, func(a, b *kgo.Record) bool { return bytes.Equal(a.Value, b.Value) })
}
