package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// These count as settings of a topic, beside Kafka's own.
const (
	Partitions        = "partitions"
	ReplicationFactor = "replication_factor"
)

// TopicSettings is what a topic may be created with, or changed to.
type TopicSettings struct {
	Partitions        Allowed            `yaml:"partitions"`
	ReplicationFactor Allowed            `yaml:"replication_factor"`
	Configs           map[string]Allowed `yaml:"configs"`

	At Place
}

// Allowed is the values that one setting may have.
type Allowed struct {
	Min   *float64 `yaml:"min"`
	Max   *float64 `yaml:"max"`
	OneOf []string `yaml:"one_of"`

	At Place
}

// Any reports whether every value is allowed.
func (a Allowed) Any() bool { return a.Min == nil && a.Max == nil && a.OneOf == nil }

func (s *TopicSettings) check() error {
	err := cmp.Or(s.Partitions.check(), s.ReplicationFactor.check())
	for name, allowed := range s.Configs {
		switch {
		case allowed.Any():
			return allowed.At.Errorf("says nothing; give min, max or one_of")
		case name != strings.ToLower(name):
			return allowed.At.Errorf("Kafka has no such setting; write it in lower case")
		}
		err = cmp.Or(err, allowed.check())
	}
	return err
}

func (a Allowed) check() error {
	switch {
	case a.Min != nil && a.Max != nil && *a.Min > *a.Max:
		return a.At.Errorf("min is above max, so nothing is allowed; swap them")
	case a.OneOf != nil && len(a.OneOf) == 0:
		return a.At.Key("one_of").Errorf("the list is empty; name a value, or leave the key out")
	}
	return nil
}

// Level is a subject's compatibility level.
type Level string

func (Level) choices() []Level {
	return []Level{"NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Level) UnmarshalText(text []byte) error { return choose(l, text) }

// Pattern is a regular expression that a whole name must match. The zero value matches any.
type Pattern struct {
	Text  string
	whole *regexp.Regexp
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Text = strings.TrimSpace(string(text))
	if _, err = regexp.Compile(p.Text); err == nil {
		p.whole, err = regexp.Compile("^(?:" + p.Text + ")$")
	}
	if err != nil {
		return fmt.Errorf("%w; write RE2's syntax, in single quotes", err)
	}
	return nil
}

// Matches reports whether the name is allowed.
func (p Pattern) Matches(name string) bool { return p.whole == nil || p.whole.MatchString(name) }
