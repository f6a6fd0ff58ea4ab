package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Contract is a topic's entry in the policy.
type Contract struct {
	Match         []Glob        `yaml:"match"`
	OnViolation   Action        `yaml:"on_violation"`
	OnFetch       FetchAction   `yaml:"on_fetch"`
	DeadLetter    DeadLetter    `yaml:"dead_letter"`
	Placeholders  bool          `yaml:"placeholders"`
	Ordered       bool          `yaml:"ordered"`
	Key           Part          `yaml:"key"`
	Value         Part          `yaml:"value"`
	Headers       Headers       `yaml:"headers"`
	Rules         []Rule        `yaml:"rules"`
	SchemaRules   SchemaRules   `yaml:"schema_rules"`
	Producers     Producers     `yaml:"producers"`
	Settings      TopicSettings `yaml:"settings"`
	Compatibility []Level       `yaml:"compatibility"`
	AnyName       bool          `yaml:"any_name"`
	Deny          bool          `yaml:"deny"`

	At Place
}

// Part is what a record's key, or its value, must be.
type Part struct {
	Schema        Demand        `yaml:"schema"`
	Format        Format        `yaml:"format"`
	Subjects      Subjects      `yaml:"subjects"`
	Context       string        `yaml:"context"`
	Framing       Framing       `yaml:"framing"`
	File          Path          `yaml:"file"`
	References    []Path        `yaml:"references"`
	Message       string        `yaml:"message"`
	UnknownFields UnknownFields `yaml:"unknown_fields"`
	Envelope      *Envelope     `yaml:"envelope"`
	MaxBytes      Size          `yaml:"max_bytes"`
	Required      bool          `yaml:"required"`
	Tombstones    *bool         `yaml:"tombstones"`

	At Place
}

func (c *Contract) setDefaults() { c.OnViolation, c.OnFetch = Reject, FetchAction(Pass) }

// Name is how events and messages refer to the contract.
func (c *Contract) Name() string { return join(c.Match, ",") }

// AllowsTombstones reports whether the value may be null.
func (p *Part) AllowsTombstones() bool { return p.Tombstones == nil || *p.Tombstones }

// Demand says when a key or value must follow a schema.
type Demand string

// The demands.
const (
	Required     Demand = "required"
	IfRegistered Demand = "if_registered"
	NoSchema     Demand = "none"
)

func (Demand) choices() []Demand { return []Demand{Required, IfRegistered, NoSchema} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Demand) UnmarshalText(text []byte) error { return choose(d, text) }

// Format is a kind of schema. Unset, it follows the topic's suffix.
type Format string

// The formats.
const (
	Avro      Format = "avro"
	Protobuf  Format = "protobuf"
	JSON      Format = "json"
	AnyFormat Format = "any"
)

func (Format) choices() []Format { return []Format{Avro, Protobuf, JSON, AnyFormat} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Format) UnmarshalText(text []byte) error { return choose(f, text) }

// Framing says whether a record names its schema.
type Framing string

// The framings.
const (
	RegistryFraming Framing = "registry"
	NoFraming       Framing = "none"
)

func (Framing) choices() []Framing { return []Framing{RegistryFraming, NoFraming} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Framing) UnmarshalText(text []byte) error { return choose(f, text) }

// UnknownFields says what becomes of Protobuf fields that the schema lacks.
type UnknownFields string

// The ways with unknown fields.
const (
	RejectUnknown UnknownFields = "reject"
	AllowUnknown  UnknownFields = "allow"
)

func (UnknownFields) choices() []UnknownFields { return []UnknownFields{RejectUnknown, AllowUnknown} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (u *UnknownFields) UnmarshalText(text []byte) error { return choose(u, text) }

// Strategy is how a serializer names a schema's subject.
type Strategy string

// The strategies.
const (
	ByTopic       Strategy = "topic"
	ByRecord      Strategy = "record"
	ByTopicRecord Strategy = "topic_record"
)

func (Strategy) choices() []Strategy { return []Strategy{ByTopic, ByRecord, ByTopicRecord} }

// Subjects is where a schema must be registered: by a strategy, or under one of a list.
type Subjects struct {
	Strategy Strategy
	List     []string
}

func (s *Subjects) decode(d *decoder, node *yaml.Node, at Place) error {
	if node.Kind != yaml.ScalarNode {
		if err := decodeInto(d, node, &s.List, at); err != nil || len(s.List) > 0 {
			return err
		}
		return at.Errorf("the list is empty; name a subject, or leave the key out")
	}
	text, err := d.text(node, at)
	if err == nil && choose(&s.Strategy, []byte(text)) != nil {
		return at.Errorf("%q is not one of %s; to name a subject, write [%s]", text, join(s.Strategy.choices(), ", "), text)
	}
	return err
}

type choice[T any] interface {
	~string
	choices() []T
}

func choose[T choice[T]](into *T, text []byte) error {
	for _, option := range (*into).choices() {
		if strings.EqualFold(string(option), strings.TrimSpace(string(text))) {
			*into = option
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %s", text, join((*into).choices(), ", "))
}

func join[T ~string](words []T, separator string) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, separator)
}
