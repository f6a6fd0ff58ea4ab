package config

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Overrides are the settings that the command line can give. They outrank the file.
type Overrides struct {
	Upstream, Registry, Listen, Advertise, Admin, Mode string
	// NoCluster is for a command that talks to no broker.
	NoCluster bool
	// Watch, if set, is told of every file that the settings name, also where they turn out wrong.
	Watch *Watch
}

// Load reads and checks a file. With no file, the overrides are all there is.
func Load(file string, overrides Overrides) (*Config, error) {
	if file == "" {
		return Parse("", "", overrides)
	}
	overrides.Watch.add(Path(file))
	text, err := ReadText(Path(file))
	if err != nil {
		return nil, Place{}.Errorf("%v; give --config the path of weir's YAML file", err)
	}
	if err := checkNotEmpty(file, text); err != nil {
		return nil, err
	}
	return Parse(file, text, overrides)
}

// checkNotEmpty keeps a write that failed from passing for a policy with no contracts.
func checkNotEmpty(file, text string) error {
	if strings.TrimSpace(text) == "" {
		return Place{file: file}.Errorf("the file is empty; restore it, or write topics: [] if it is to hold no contract")
	}
	return nil
}

// Parse is Load for text that has been read already.
func Parse(file, text string, overrides Overrides) (*Config, error) {
	at := Place{file: file}
	root, err := parseYAML(text, at)
	if err != nil {
		return nil, err
	}
	config, d := new(Config), &decoder{dir: filepath.Dir(file), watch: overrides.Watch}
	if err := decodeInto(d, root, config, at); err != nil {
		return nil, err
	}
	if len(config.Listen) == 0 {
		return nil, config.At.Key("listen").Errorf("the list is empty; give an address, or leave the key out")
	}
	if err := overrides.apply(d, config); err != nil {
		return nil, err
	}
	if !overrides.NoCluster {
		if err := config.Upstream.check(config.Listen); err != nil {
			return nil, err
		}
	}
	if err := config.include(overrides.Watch); err != nil {
		return nil, err
	}
	return config, config.complete()
}

// ReadText reads a file that a person wrote, whatever byte order mark their editor gave it.
func ReadText(file Path) (string, error) {
	content, err := os.ReadFile(string(file))
	if err != nil {
		return "", err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(content), err
}

var yamlProblem = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func parseYAML(text string, at Place) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			problem := err.Error()
			if parts := yamlProblem.FindStringSubmatch(problem); parts != nil {
				at.line, _ = strconv.Atoi(parts[1]) // 0 where the library names no line
				problem = parts[2]
			}
			return nil, at.Errorf("not valid YAML: %s; indent with spaces, and quote values that start with * or hold ${...}", problem)
		}
		if isNull(document.Content[0]) {
			continue
		}
		if root.Line != 0 {
			at.line = document.Line
			return nil, at.Errorf("a second YAML document starts here; remove the --- line")
		}
		root = document.Content[0]
		if err := refuseTags(root, text, at); err != nil {
			return nil, err
		}
	}
}

func (o Overrides) apply(d *decoder, c *Config) error {
	for _, err := range []error{
		override(d, "--upstream", o.Upstream, &c.Upstream.Bootstrap),
		override(d, "--registry", o.Registry, &c.Registry.URL),
		override(d, "--listen", o.Listen, &c.Listen[0].Address),
		override(d, "--advertise", o.Advertise, &c.Listen[0].Advertise),
		override(d, "--admin", o.Admin, &c.Admin.Address),
		override(d, "--mode", o.Mode, &c.Mode),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func override[T any](d *decoder, flag, text string, into *T) error {
	if text == "" {
		return nil
	}
	return decodeInto(d, &yaml.Node{Kind: yaml.ScalarNode, Value: text}, into, Place{path: flag})
}
