//go:build suite

package jsonschema

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"weir/validate/payload"
)

var suiteDrafts = map[string]string{
	"draft4": draft4, "draft6": draft6, "draft7": draft7, "draft2019-09": draft2019, "draft2020-12": draft2020,
}

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

func TestSuiteRequiredCases(t *testing.T) {
	for folder := range suiteDrafts {
		t.Run(folder, func(t *testing.T) {
			for _, miss := range runSuite(t, folder, "*.json") {
				t.Error(miss)
			}
		})
	}
}

// The optional files that weir departs from on purpose; docs/json-schema.md says how.
var suiteDifferences = []string{
	"zeroTerminatedFloats.json", "content.json", "format-assertion.json: schema that uses custom metaschema with format-assertion: false",
	"idn-email.json", "idn-hostname.json", "hostname.json: validation of A-label", "format/ecmascript-regex.json",
}

func TestSuiteOptionalCases(t *testing.T) {
	for folder := range suiteDrafts {
		t.Run(folder, func(t *testing.T) {
			misses := runSuite(t, folder, "optional/*.json")
			if !strings.HasPrefix(folder, "draft20") { // where formats are asserted
				misses = append(misses, runSuite(t, folder, "optional/format/*.json")...)
			}
		misses:
			for _, miss := range misses {
				for _, known := range suiteDifferences {
					if strings.Contains(miss, known) {
						continue misses
					}
				}
				t.Error(miss)
			}
		})
	}
}

func runSuite(t *testing.T, folder, glob string) (misses []string) {
	root := os.Getenv("WEIR_JSON_SCHEMA_SUITE")
	if root == "" {
		t.Fatal("set WEIR_JSON_SCHEMA_SUITE to a checkout of the JSON Schema Test Suite")
	}
	suite := os.DirFS(root)
	refs, cases := remotes(t, suite), 0
	for _, file := range must(fs.Glob(suite, path.Join("tests", folder, glob))) {
		var groups []suiteGroup
		if err := json.Unmarshal(must(fs.ReadFile(suite, file)), &groups); err != nil {
			t.Fatal(err)
		}
		for _, group := range groups {
			program, err := Compile(withDraft(group.Schema, suiteDrafts[folder]), refs)
			for _, test := range group.Tests {
				cases++
				name := file + ": " + group.Description + ": " + test.Description
				if err != nil {
					misses = append(misses, name+": "+err.Error())
				} else if got := judge(program, string(test.Data)); (got == "") != test.Valid {
					misses = append(misses, name+": "+got)
				}
			}
		}
	}
	if cases == 0 {
		t.Fatalf("%s has no cases in %s/%s", root, folder, glob)
	}
	t.Logf("%s: %d of %d cases pass", glob, cases-len(misses), cases)
	return misses
}

// withDraft names the draft that the suite implies by its folder.
func withDraft(schema json.RawMessage, draft string) string {
	var keywords map[string]json.RawMessage
	if json.Unmarshal(schema, &keywords) != nil || keywords["$schema"] != nil {
		return string(schema)
	}
	keywords["$schema"] = must(json.Marshal(draft))
	return string(must(json.Marshal(keywords)))
}

func remotes(t *testing.T, suite fs.FS) (refs []payload.Source) {
	err := fs.WalkDir(suite, "remotes", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := "http://localhost:1234" + strings.TrimPrefix(file, "remotes")
			refs = append(refs, payload.Source{Name: name, Text: string(must(fs.ReadFile(suite, file)))})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return refs
}
