package config

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// include puts the contracts of the included files before the file's own.
func (c *Config) include(watch *Watch) error {
	var files []string
	for _, pattern := range c.Include {
		watch.add(pattern)
		found, err := expand(pattern)
		if err != nil {
			return c.At.Key("include").Errorf("%q is not a path or a glob such as teams/*.yaml", pattern)
		}
		files = append(files, found...)
	}
	var included []Contract
	for i, file := range files {
		if slices.Contains(files[:i], file) || file == filepath.Clean(c.At.file) {
			continue
		}
		text, err := ReadText(Path(file))
		if err != nil {
			return c.At.Key("include").Errorf("%v", err)
		}
		contracts, err := parseIncluded(file, text, watch)
		if err == nil {
			err = checkClaims(included, contracts)
		}
		if err != nil {
			return err
		}
		included = append(included, contracts...)
	}
	c.Topics = append(included, c.Topics...)
	return nil
}

// expand leaves out hidden files, as a shell does: editors and Kubernetes keep their own there.
func expand(pattern Path) ([]string, error) {
	if !strings.ContainsAny(string(pattern), "*?[") {
		return []string{string(pattern)}, nil
	}
	files, err := filepath.Glob(string(pattern))
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(filepath.Base(file), ".") }), err
}

// parseIncluded takes a topics key, or just its list.
func parseIncluded(file, text string, watch *Watch) ([]Contract, error) {
	at, d := Place{file: file}, &decoder{dir: filepath.Dir(file), watch: watch}
	root, err := parseYAML(text, at)
	if err != nil {
		return nil, err
	}
	var included struct {
		Topics []Contract `yaml:"topics"`
	}
	if root.Kind == yaml.SequenceNode {
		err = decodeInto(d, root, &included.Topics, at.under("topics", root.Line))
	} else {
		err = decodeInto(d, root, &included, at)
	}
	return included.Topics, err
}

// checkClaims keeps the order of files from deciding whose contract a topic gets.
func checkClaims(earlier, contracts []Contract) error {
	for _, contract := range contracts {
		for _, glob := range contract.Match {
			for i := range earlier {
				if other := &earlier[i]; slices.ContainsFunc(other.Match, glob.overlaps) {
					return contract.At.Key("match").Errorf("%q claims a topic that %q at %s claims too; narrow one of them", glob, other.Name(), other.At.Position())
				}
			}
		}
	}
	return nil
}
