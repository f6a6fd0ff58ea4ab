package jsonschema

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/validate/payload"
)

// The library wants a URL for every document, and a reference name need not be one.
const (
	baseURL = "registry:///"
	rootURL = baseURL + "(schema)"
)

var drafts = map[string]*library.Draft{
	"draft-04": library.Draft4, "draft-06": library.Draft6, "draft-07": library.Draft7,
	"draft/2019-09": library.Draft2019, "draft/2020-12": library.Draft2020,
}

// sources is the library's only way to a document, so nothing comes from disk or the network.
type sources struct {
	refs      []payload.Source
	texts     map[string]string // by URL
	draft     *library.Draft    // for a document that names none
	rootID    string
	sealed    payload.Sealed
	documents map[string]any    // by URL, as the library has them
	aliases   map[string]string // texts by the other URLs that they are known by
	schemas   int               // objects and booleans, since a $ref can make a schema of any
}

func newSources(refs []payload.Source, sealed payload.Sealed) *sources {
	s := &sources{refs: refs, texts: map[string]string{}, draft: library.Draft7, sealed: sealed, documents: map[string]any{}}
	for _, ref := range slices.Backward(refs) { // the first of a name wins
		s.texts[resolve(baseURL, ref.Name)] = ref.Text
	}
	return s
}

// resolve returns a name's URL, without a fragment.
func resolve(base, name string) string {
	name, _, _ = strings.Cut(name, "#")
	relative, err := url.Parse(name)
	if err != nil {
		relative = &url.URL{Path: name}
	}
	parent, err := url.Parse(base)
	if err != nil {
		return name
	}
	return parent.ResolveReference(relative).String()
}

func (s *sources) has(name string) bool {
	_, ok := s.texts[resolve(baseURL, name)]
	return ok
}

func parse(text string) (any, error) {
	document, err := library.UnmarshalJSON(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	if err != nil {
		return nil, errors.New("it is not JSON: " + err.Error())
	}
	return document, nil
}

func idOf(document any) string {
	keywords, _ := document.(map[string]any)
	if id, ok := keywords["$id"].(string); ok {
		return id
	}
	id, _ := keywords["id"].(string)
	return id
}

func (s *sources) readRoot(text string) (any, error) {
	document, err := parse(text)
	if err != nil {
		return nil, err
	}
	s.rootID = idOf(document)
	s.draft, err = s.tidy(document)
	s.keep(rootURL, document)
	return document, err
}

// Load finds a reference by its name, by that name beside the root's $id, or by its own $id.
func (s *sources) Load(address string) (any, error) {
	text, ok := s.texts[address]
	if !ok {
		if text, ok = s.alias(address); !ok {
			return nil, errors.New("the schema has no reference of that name")
		}
	}
	document, err := parse(text)
	if err != nil {
		return nil, err
	}
	_, err = s.tidy(document)
	s.keep(address, document)
	return document, err
}

func (s *sources) keep(address string, document any) {
	if s.documents[address] = document; s.sealed != nil {
		s.admitCiphertext(document, "$")
	}
}

func (s *sources) alias(address string) (text string, ok bool) {
	if s.aliases == nil {
		s.aliases = map[string]string{}
		for _, ref := range slices.Backward(s.refs) {
			s.aliases[resolve(resolve(baseURL, s.rootID), ref.Name)] = ref.Text
			if document, err := parse(ref.Text); err == nil && idOf(document) != "" {
				s.aliases[resolve(baseURL, idOf(document))] = ref.Text
			}
		}
	}
	text, ok = s.aliases[address]
	return text, ok
}
