//go:build interop

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/kafkabed"
	"weir/validate/keys"
)

const letter = `{"to": "Dear customer", "text": "The balance of your account DE02 1203 0000 0000 2020 51 is 1,250.00 EUR."}`

// keyFolder is where a user keeps keys, and types commands.
type keyFolder struct {
	*testing.T
	path string
	env  []string
}

func newKeyFolder(t *testing.T) *keyFolder {
	path := t.TempDir()
	tools := []string{filepath.Dir(weirBinary(t)), kafkabed.Tool("WEIR_VAULT"), os.Getenv("PATH")}
	return &keyFolder{t, path, []string{"HOME=" + path, "PATH=" + strings.Join(tools, ":")}}
}

func (f *keyFolder) file(name string) string { return filepath.Join(f.path, name) }

func (f *keyFolder) write(name, content string) string {
	must(f.T, os.WriteFile(f.file(name), []byte(content), 0o600))
	return f.file(name)
}

// try returns all that a command printed.
func (f *keyFolder) try(cmd *exec.Cmd) (string, error) {
	var output strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = f.path, f.env, &output, &output
	err := kafkabed.Run(cmd)
	return output.String(), err
}

func (f *keyFolder) shell(script string) string {
	f.Helper()
	output, err := f.try(exec.CommandContext(bounded(f.T), "bash", "-euo", "pipefail", "-c", script))
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// serve runs a server until the test ends, and returns once it is ready.
func (f *keyFolder) serve(ready func(context.Context) error, program string, args ...string) {
	f.Helper()
	log, err := os.Create(f.file(filepath.Base(program) + ".log"))
	must(f.T, err)
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = f.path, f.env, log, log
	server, err := kafkabed.Start(cmd)
	must(f.T, err)
	f.Cleanup(func() { _ = server.Stop(syscall.SIGKILL) }) // which it reports as a failure
	must(f.T, withLog(server.Await(f.Context(), ready), log.Name()))
}

func (f *keyFolder) newKey(name string) *keys.Secret {
	text := keys.Generate()
	f.write(name, text)
	return parseKey(f.T, text)
}

func parseKey(t *testing.T, text string) *keys.Secret {
	t.Helper()
	secret, err := keys.Parse(text)
	must(t, err)
	return secret
}

// envelopeExample is the first block of docs/envelopes.md in that language which starts so.
func envelopeExample(t *testing.T, language, start string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/envelopes.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```" + language + "\n(" + start + ".*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("no %s block starts with %q", language, start)
	}
	return string(block[1])
}

// sealedGateway has a contract for the topics that start with "sealed.".
func (f *keyFolder) sealedGateway(contract, keyList string) *gateway {
	more := fmt.Sprintf("  - {match: \"sealed.*\", %s}\nkeys: [%s]\n", contract, keyList)
	return newGateway(f.T, gatewayOptions{more: more, env: f.env})
}

// sealedTrial is a topic of a sealedGateway's, with a producer that can send headers.
type sealedTrial struct {
	*trial
	client *kgo.Client
}

func newSealedTrial(t *testing.T, g *gateway) sealedTrial {
	return sealedTrial{trial: newTrial(t, g, "sealed", spread(1))}.with()
}

func (tr sealedTrial) with(options ...kgo.Opt) sealedTrial {
	var err error
	options = append(options, kgo.SeedBrokers(tr.gateway.bootstrap), kgo.DefaultProduceTopic(tr.topic), kgo.MetadataMinAge(50*time.Millisecond))
	tr.client, err = kgo.NewClient(options...)
	must(tr.T, err)
	tr.Cleanup(tr.client.Close)
	return tr
}

func labelled(key *keys.Secret, value []byte) *kgo.Record {
	return &kgo.Record{Value: value, Headers: []kgo.RecordHeader{{Key: "key-fingerprint", Value: []byte(key.Fingerprint().String())}}}
}

func sealedLetter(key *keys.Secret) *kgo.Record { return labelled(key, key.Seal([]byte(letter))) }

func (tr sealedTrial) send(records ...*kgo.Record) error {
	return tr.client.ProduceSync(bounded(tr.T), records...).FirstErr()
}

func (g *gateway) file(extension string) string {
	return strings.TrimSuffix(g.events, ".events") + extension
}

// awaitText waits for a text to stand in one of a gateway's files.
func (g *gateway) awaitText(t *testing.T, extension, text string) {
	t.Helper()
	await(t, func(context.Context) error {
		if content, _ := os.ReadFile(g.file(extension)); !strings.Contains(string(content), text) {
			return fmt.Errorf("no %q in:\n%s", text, content)
		}
		return nil
	})
}

// reloadWith changes the configuration, once in a gateway's life.
func (g *gateway) reloadWith(t *testing.T, before, after string) {
	t.Helper()
	text, err := os.ReadFile(g.file(".yaml"))
	must(t, err)
	must(t, os.WriteFile(g.file(".next"), []byte(strings.Replace(string(text), before, after, 1)), 0o600))
	must(t, os.Rename(g.file(".next"), g.file(".yaml")))
	g.awaitText(t, ".log", "reloaded")
}

// keepsQuietOf checks that a gateway has logged none of the texts.
func (g *gateway) keepsQuietOf(t *testing.T, texts ...string) {
	t.Helper()
	for _, extension := range []string{".log", ".events"} {
		content, err := os.ReadFile(g.file(extension))
		must(t, err)
		for _, text := range texts {
			if strings.Contains(string(content), strings.TrimSpace(text)) {
				t.Errorf("%s holds %q", g.file(extension), text)
			}
		}
	}
}
