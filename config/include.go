package config

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// include puts the contracts of the included files before the file's own.
func (c *Config) include(watch *Watch) error {
	var files []string
	for _, name := range c.Include {
		pattern := patternAt(filepath.Dir(c.At.file), name)
		watch.addPattern(pattern)
		found, err := pattern.expand()
		if err != nil {
			return c.At.Key("include").Errorf("%q is not a path or a glob such as teams/*.yaml", name)
		}
		if found == nil {
			c.emptyIncludes = append(c.emptyIncludes, c.At.Key("include").Errorf("%q matches no file, so it adds no contract; check the folder and the extension", name))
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

// filePattern is a glob within a folder. The folder's own name may hold any character.
type filePattern struct{ dir, glob string }

func patternAt(dir, name string) filePattern {
	if filepath.IsAbs(name) {
		dir = ""
	}
	fixed := name[:strings.IndexAny(name+"*", "*?[")]
	if fixed != name {
		fixed, _ = filepath.Split(fixed)
	}
	return filePattern{filepath.Join(dir, fixed), name[len(fixed):]}
}

// expand leaves out hidden files and folders, as a shell does: editors and Kubernetes keep their own there.
func (p filePattern) expand() (files []string, err error) {
	if p.glob == "" {
		return []string{p.dir}, nil
	}
	names, err := fs.Glob(os.DirFS(p.dir), filepath.ToSlash(p.glob))
	for _, name := range names {
		if !strings.Contains("/"+name, "/.") {
			files = append(files, filepath.Join(p.dir, name))
		}
	}
	return files, err
}

// parseIncluded takes a topics key, or just its list.
func parseIncluded(file, text string, watch *Watch) ([]Contract, error) {
	at, d := Place{file: file}, &decoder{dir: filepath.Dir(file), watch: watch}
	root, err := parseYAML(text, at)
	if err := cmp.Or(checkNotEmpty(file, text), err); err != nil {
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

// checkClaims keeps the order of files from deciding whose contract a topic gets, and
// one team's dead letters out of another's topic.
func checkClaims(earlier, contracts []Contract) error {
	for i := range contracts {
		for j := range earlier {
			this, other := &contracts[i], &earlier[j]
			for _, glob := range this.Match {
				if slices.ContainsFunc(other.Match, glob.overlaps) {
					return this.At.Key("match").Errorf("%q claims a topic that %q at %s claims too; narrow one of them", glob, other.Name(), other.At.Position())
				}
			}
			if err := cmp.Or(this.checkDeadLetterIsNot(other), other.checkDeadLetterIsNot(this)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Contract) checkDeadLetterIsNot(others *Contract) error {
	for _, glob := range c.Match {
		if c.DeadLetter != "" && slices.ContainsFunc(others.Match, Glob(c.DeadLetter.For(string(glob))).overlaps) {
			return c.At.Key("dead_letter").Errorf("%q names a topic that %q at %s claims, and would close it to producers; choose another name",
				c.DeadLetter, others.Name(), others.At.Position())
		}
	}
	return nil
}
