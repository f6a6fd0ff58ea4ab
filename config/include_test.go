package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGlobsOverlapExactlyIfSomeNameMatchesBoth(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 8; i++ {
		names = append(names, names[i]+"a", names[i]+"b")
	}
	glob := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "?", "[ab]", "[^a]"}), 1, 4), func(steps []string) Glob {
		return Glob(strings.Join(steps, ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, shared := glob.Draw(t, "a"), glob.Draw(t, "b"), false
		for _, name := range names {
			shared = shared || a.Matches(name) && b.Matches(name)
		}
		if a.overlaps(b) != shared {
			t.Fatalf("some name matches both: %t", shared)
		}
	})
}

func TestAWatchWaitsForAFileToSettle(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, changed := range []string{"weir.yaml", "token", "new.team", "order.json"} {
		write("weir.yaml", "registry: {url: 'http://r', token: '${file:token}', cache_dir: cache}\ninclude: '*.team'\ntopics: [{match: a, value: {file: order.json}}]")
		write("token", "one")
		watch := new(Watch)
		if _, err := Load(filepath.Join(dir, "weir.yaml"), Overrides{NoCluster: true, Watch: watch}); err != nil {
			t.Fatal(err)
		}
		write("cache", changed)
		if watch.Changed(); watch.Changed() {
			t.Fatal("nothing that weir reads has changed")
		}
		write(changed, "# half")
		half := watch.Changed()
		write(changed, "# whole")
		if whole, settled := watch.Changed(), watch.Changed(); half || whole || !settled {
			t.Errorf("%s: got %t, %t and %t", changed, half, whole, settled)
		}
	}
}

// loadTree loads weir.yaml from a folder whose name could be taken for a glob.
func loadTree(t *testing.T, files map[string]string) (*Config, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "[prod]")
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "weir.yaml"), Overrides{NoCluster: true, Registry: "http://r"})
}

func TestIncludeFindsItsFilesOrSaysSo(t *testing.T) {
	settings, err := loadTree(t, map[string]string{
		"weir.yaml": "include: [one.yaml, teams/*/*.yaml, team/*.yaml]", "one.yaml": "- match: one",
		"teams/pay/topics.yaml": "- match: pay", "teams/..data/topics.yaml": "- match: pay",
	})
	if err != nil || len(settings.Topics) != 2 {
		t.Fatalf("got %+v, %v", settings, err)
	}
	if findings := settings.Unreachable(); len(findings) != 1 || !strings.Contains(findings[0].Error(), `"team/*.yaml" matches no file`) {
		t.Errorf("got %v", findings)
	}
}

func TestAnEmptyFileIsNoPolicy(t *testing.T) {
	for _, empty := range []string{"weir.yaml", "pay.team"} {
		files := map[string]string{"weir.yaml": "include: '*.team'", "pay.team": "topics: []"}
		if _, err := loadTree(t, files); err != nil {
			t.Fatal(err)
		}
		files[empty] = "\ufeff\r\n"
		if _, err := loadTree(t, files); err == nil || !strings.Contains(err.Error(), empty+": the file is empty") {
			t.Errorf("%s: got %v", empty, err)
		}
	}
}

func TestATeamsDeadLettersStayOutOfAnothersTopics(t *testing.T) {
	for deadLetter, refused := range map[string]bool{"pay.in": true, "pay.{topic}": true, "{topic}.dlq": false, "dead-letters": false} {
		for _, file := range []string{"a.team", "z.team"} {
			_, err := loadTree(t, map[string]string{
				"weir.yaml": "include: '*.team'", "m.team": "- {match: pay.*, dead_letter: dead-letters}",
				file: "- {match: ship.*, dead_letter: '" + deadLetter + "'}",
			})
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), file+":1: topics[0].dead_letter") {
				t.Errorf("%s in %s: got %v", deadLetter, file, err)
			}
		}
	}
}

func TestContractsThatContradictThemselves(t *testing.T) {
	for contract, want := range map[string]string{
		"ordered: true, on_violation: quarantine":             "rules out quarantine",
		"ordered: true, on_fetch: drop":                       "ordered rules out",
		"on_fetch: reject":                                    "is not one of pass, audit, tag, drop",
		"on_violation: drop":                                  "is not one of reject, tag, quarantine, audit",
		"deny: true, on_violation: tag":                       "would let a denied topic be written to",
		`dead_letter: "{topic}"`:                              "not a name for a dead-letter topic",
		`dead_letter: "{Topic}.dlq"`:                          "not a name for a dead-letter topic",
		"key: {tombstones: false}":                            "write required: true",
		"value: {required: true}":                             "write tombstones: false",
		"producers: {principals: ['User:a']}":                 "without User:",
		"producers: {acks: 1}":                                "is not one of all",
		"settings: {partitions: {min: 3, max: 2}}":            "min is above max",
		"settings: {configs: {Retention.ms: {max: 1}}}":       "lower case",
		"settings: {configs: {retention.ms: {max: 7d}}}":      "is not a number",
		"settings: {configs: {retention.ms: {}}}":             "says nothing",
		"compatibility: [BACKWARDS]":                          "is not one of NONE, BACKWARD",
		"compatibility: [FULL], value: {schema: none}":        "has no effect",
		"settings: {configs: {cleanup.policy: {one_of: []}}}": "the list is empty",
	} {
		_, err := Parse("weir.yaml", "topics: [{match: a, "+contract+"}]", Overrides{NoCluster: true, Registry: "http://r"})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "weir.yaml:1: topics[0]") {
			t.Errorf("%s: got %v, want %q", contract, err, want)
		}
	}
}
