package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"weir/config"
)

var withBroker = config.Overrides{Upstream: "kafka:9092"}

func mustParse(t *testing.T, text string) *config.Config {
	t.Helper()
	settings, err := config.Parse("weir.yaml", text, withBroker)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func writeFiles(t *testing.T, namesAndTexts ...string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func expect[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %+v, want %+v", name, got, want)
	}
}

func TestDefaultsAreTheDocumentedOnes(t *testing.T) {
	c := mustParse(t, "registry: {url: 'http://r'}\ntopics: [{match: a}]")
	expect(t, "mode", c.Mode, config.Enforce)
	expect(t, "addresses", c.Listen[0].Address.String()+" "+c.Admin.Address.String(), "127.0.0.1:19092 127.0.0.1:19080")
	expect(t, "refresh", c.Registry.Refresh, config.Duration(time.Minute))
	expect(t, "max_rps", c.Registry.MaxRPS, 50)
	expect(t, "sizes", []config.Size{c.Limits.RequestBytes, c.Limits.BatchBytes, c.Limits.Memory}, []config.Size{100 << 20, 256 << 20, 1 << 30})
	expect(t, "counts", []int{c.Limits.Depth, c.Limits.Connections, c.Listen[0].BrokerCount}, []int{200, 10_000, 6})
	contract := c.Topics[0]
	expect(t, "on_violation", contract.OnViolation, config.Reject)
	expect(t, "demands", []config.Demand{contract.Key.Schema, contract.Value.Schema}, []config.Demand{config.NoSchema, config.Required})
	expect(t, "subjects", contract.Value.Subjects, config.Subjects{Strategy: config.ByTopic})

	small := mustParse(t, "limits: {memory: 64MiB}").Limits
	expect(t, "sizes in little memory", []config.Size{small.RequestBytes, small.BatchBytes}, []config.Size{8 << 20, 16 << 20})
}

func TestFlagsOutrankTheFile(t *testing.T) {
	c, err := config.Parse("weir.yaml", "mode: enforce\nupstream: {bootstrap: 'a:1'}\nregistry: {url: 'http://a', token: t}",
		config.Overrides{Upstream: "b:2, [::1]:3", Registry: "https://b/path/", Mode: "OBSERVE"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "bootstrap", c.Upstream.Bootstrap, config.Addresses{{Host: "b", Port: 2}, {Host: "::1", Port: 3}})
	expect(t, "the rest", []string{string(c.Registry.URL[0]), c.Registry.Token, string(c.Mode)}, []string{"https://b/path", "t", "observe"})
}

func TestSubstitutionsAndPathsStartAtTheFilesFolder(t *testing.T) {
	t.Setenv("WEIR_TEST_USER", "${file:secret}")
	folder := writeFiles(t, "secret", "\ufeffs3cret\r\n", "weir.yaml", `
registry: {url: "http://r", username: "${env:WEIR_TEST_USER}", password: "<${file:secret}> $${env:HOME}", cache_dir: cache}`)
	c, err := config.Load(filepath.Join(folder, "weir.yaml"), withBroker)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "a variable, which is not filled in again", c.Registry.Username, "${file:secret}")
	expect(t, "password", c.Registry.Password, "<s3cret> ${env:HOME}")
	expect(t, "cache_dir", string(c.Registry.CacheDir), filepath.Join(folder, "cache"))
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "registry:\n  url: http://r\ntopics:\n  - match: Orders\n    on_violation: tag\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":     clean,
		"BOM":       "\ufeff" + clean,
		"CRLF":      strings.ReplaceAll(clean, "\n", " \r\n\r\n"),
		"UTF-16":    utf16,
		"documents": "---\n" + clean + "---\n",
		"case":      strings.NewReplacer("topics", "Topics", "tag", "TAG").Replace(clean),
		"lone item": strings.Replace(clean, "- ", "  ", 1),
		"merge":     "registry: {url: 'http://r'}\ntopics:\n  - {<<: {on_violation: tag, match: other}, match: [Orders]}",
	} {
		c, err := config.Load(filepath.Join(writeFiles(t, "weir.yaml", text), "weir.yaml"), withBroker)
		if err != nil || len(c.Topics) != 1 || c.Topics[0].Name() != "Orders" || c.Topics[0].OnViolation != config.Tag {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

const withRegistry = "registry: {url: 'http://r'}\n"

var wrongFiles = map[string]string{
	"mode: enforce\nregistri: {}":                     `weir.yaml:2: unknown key "registri"; the nearest is "registry"`,
	"mode: watch":                                     `weir.yaml:1: mode: "watch" is not one of enforce, observe`,
	"mode: enforce\nMode: observe":                    `weir.yaml:2: mode: written twice, first on line 1`,
	"mode: enforce\n---\nmode: observe":               `a second YAML document starts here`,
	"limits:\n\tdepth: 3":                             `weir.yaml:2: not valid YAML`,
	"- a":                                             `expected keys here`,
	"mode: [a, b]":                                    `expected one value here`,
	"mode: '${env:WEIR_TEST_UNSET}'":                  `WEIR_TEST_UNSET is not set`,
	"mode: '${file:absent}'":                          `open absent`,
	"listen: []":                                      `the list is empty`,
	"listen: {address: 19092}":                        `listen.address: "19092" is not an address`,
	"listen: {address: 'kafka:9092'}":                 `weir's own address`,
	"listen: {advertise: 'weir:19092'}":               `leave out the port`,
	"limits: {depth: deep}":                           `limits.depth: "deep" is not a whole number`,
	"limits: {depth: 0}":                              `must be from 1 to 10000`,
	"limits: {memory: 1MiB}":                          `must be at least 16MiB`,
	"limits: {request_bytes: 1GiB}":                   `raise limits.memory to 4.0GiB`,
	"limits: &a {<<: *a}":                             `nested at most`,
	"registry: {username: weir}":                      `registry.url: missing`,
	"registry: {url: 'r:8081'}":                       `write it with http://`,
	"registry: {url: 'http://a:s3cret@r'}":            `move them to username and password`,
	"registry: {url: 'http://r', max_rps: 0}":         `must be more than 0`,
	"registry: {url: 'http://r', tls: {}}":            `has no effect on an http:// URL`,
	"registry: {url: 'http://r', password: s3cret}":   `registry.username: missing`,
	"registry: {url: 'http://r', password: [s3cret]}": `expected one value here`,
	"topics: [{match: a}]":                            `topics[0].value: needs a registry`,
	withRegistry + "topics: [{key: {}}]":              `topics[0].match: missing`,
	withRegistry + "topics: [{match: '^a.*$'}]":       `not a regular expression`,

	withRegistry + "topics: [{match: a, value: {subjects: orders-value}}]":                `write [orders-value]`,
	withRegistry + "topics: [{match: a, value: {file: a.txt}}]":                           `does not tell its format`,
	withRegistry + "topics: [{match: a, value: {file: a.avsc, framing: registry}}]":       `write framing: none`,
	withRegistry + "topics: [{match: a, value: {schema: none, format: avro}}]":            `cannot be checked without a schema`,
	withRegistry + "topics: [{match: a, value: {framing: none, subjects: [a, b]}}]":       `exactly one subject`,
	withRegistry + "topics: [{match: a, value: {message: a.B}}]":                          `is for Protobuf with framing: none`,
	withRegistry + "topics: [{match: a, key: {schema: if_registered, subjects: record}}]": `write schema: required`,
}

func TestAWrongFileGetsOneLineWithThePlaceAndTheFix(t *testing.T) {
	for text, want := range wrongFiles {
		_, err := config.Parse("weir.yaml", text, withBroker)
		if !errors.As(err, new(*config.Error)) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "weir.yaml") ||
			strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range wrongFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Files and variables are the machine's, and not the fuzzer's to name.
		text = strings.NewReplacer("$", "", `\`, "", "!", "").Replace(text)
		if strings.Contains(strings.ToLower(text), "include") {
			return
		}
		settings, err := config.Parse("weir.yaml", text, withBroker)
		if err == nil {
			settings.Unreachable()
		} else if !errors.As(err, new(*config.Error)) || strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("not one line about the file: %q", err)
		}
	})
}
