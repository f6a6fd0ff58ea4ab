package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/validate/payload"
)

// Users keep these files across upgrades: a change that an older weir would misread needs a new number.
const (
	diskFormat = 1
	fileSuffix = ".answer"
)

// file is the JSON that follows a file's first line, which is the SHA-256 of the rest.
type file struct {
	Format   int           `json:"format"`
	Registry string        `json:"registry"`
	Query    string        `json:"query"`
	ID       int32         `json:"id,omitempty"`
	Versions []fileVersion `json:"versions,omitempty"`
	Schema   *fileSchema   `json:"schema,omitempty"`
}

type fileVersion struct {
	Subject string `json:"subject"`
	Number  int    `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`
}

type fileSchema struct {
	Type       Format       `json:"type"`
	Text       string       `json:"text"`
	References []fileSource `json:"references,omitempty"`
	// These are strings, since JSON within JSON would not keep its bytes.
	RuleSet  string `json:"rule_set,omitempty"`
	Metadata string `json:"metadata,omitempty"`
	Flaw     string `json:"flaw,omitempty"`
}

type fileSource struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// registryName tells registries apart. The user name counts, since a hosted service may pick the tenant by it.
func registryName(servers []server) string {
	var lines []string
	for _, s := range servers {
		lines = append(lines, s.base+" "+s.user.Username())
	}
	slices.Sort(lines)
	return digest([]byte(strings.Join(slices.Compact(lines), "\n")))[:32]
}

func queryName(q Query) string {
	kind, name := "id", q.ID.String()
	switch q.Kind {
	case SubjectExists:
		kind, name = "subject", q.Subject
	case Latest:
		kind, name = "latest", q.Subject
	}
	return kind + "/" + escape(string(scopeOf(q.Context))) + "/" + escape(name)
}

func fileName(q Query) string { return digest([]byte(queryName(q)))[:32] + fileSuffix }

func encodeFile(registry string, q Query, f *facts) ([]byte, error) {
	out := file{Format: diskFormat, Registry: registry, Query: queryName(q), ID: f.number}
	for _, v := range f.versions {
		out.Versions = append(out.Versions, fileVersion(v))
	}
	if s := f.schema; s != nil {
		out.Schema = &fileSchema{Type: s.Format, Text: s.Text, RuleSet: string(s.RuleSet), Metadata: string(s.Metadata), Flaw: s.flaw}
		for _, ref := range s.References {
			out.Schema.References = append(out.Schema.References, fileSource(ref))
		}
	}
	body, err := json.Marshal(out)
	body = append(body, '\n')
	return append([]byte(digest(body)+"\n"), body...), err
}

func decodeFile(data []byte, registry string, q Query) (facts, error) {
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	var in file
	switch {
	case string(sum) != digest(body) || json.Unmarshal(body, &in) != nil:
		return facts{}, errors.New("it is damaged")
	case in.Format != diskFormat:
		return facts{}, fmt.Errorf("it has format %d, not %d", in.Format, diskFormat)
	case in.Registry != registry || in.Query != queryName(q) || (in.Schema == nil) != (q.Kind == SubjectExists):
		return facts{}, errors.New("it belongs to another registry or query")
	}
	f := facts{found: true, number: in.ID}
	for _, v := range in.Versions {
		f.versions = append(f.versions, Version(v))
	}
	slices.SortFunc(f.versions, compareVersions)
	if s := in.Schema; s != nil {
		f.schema = &schema{flaw: s.Flaw, Definition: Definition{Format: s.Type, Text: s.Text, RuleSet: rawOrNil(s.RuleSet), Metadata: rawOrNil(s.Metadata)}}
		for _, ref := range s.References {
			f.schema.References = append(f.schema.References, payload.Source(ref))
		}
	}
	return f, nil
}

func rawOrNil(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}
