package config

import (
	"errors"
	"strings"

	"weir/protocol"
)

// Headers is what a record's headers must be.
type Headers struct {
	Required []string `yaml:"required"`

	At Place
}

// Producers is who may write, and how.
type Producers struct {
	// Principals is nil for anyone. An empty list allows nobody.
	Principals    []string    `yaml:"principals" blank:"refused"`
	Acks          Acks        `yaml:"acks"`
	Idempotent    bool        `yaml:"idempotent"`
	Transactional bool        `yaml:"transactional"`
	Partitioner   Partitioner `yaml:"partitioner"`

	At Place
}

// Acks is the acknowledgement that producers must wait for.
type Acks string

// AllAcks is the only demand that there is.
const AllAcks Acks = "all"

func (Acks) choices() []Acks { return []Acks{AllAcks} }

// UnmarshalText implements encoding.TextUnmarshaler. Kafka's clients also write all as -1.
func (a *Acks) UnmarshalText(text []byte) error {
	if string(text) == "-1" {
		text = []byte(AllAcks)
	}
	return choose(a, text)
}

// Partitioner is how a key picks its partition.
type Partitioner string

// The partitioners: Java's default, and librdkafka's.
const (
	Murmur2 Partitioner = "murmur2"
	CRC32   Partitioner = "crc32"
)

func (Partitioner) choices() []Partitioner { return []Partitioner{Murmur2, CRC32} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Partitioner) UnmarshalText(text []byte) error { return choose(p, text) }

// DeadLetter names a dead-letter topic, with {topic} for its source.
type DeadLetter string

const (
	sourceMark        = "{topic}"
	defaultDeadLetter = sourceMark + ".dlq"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *DeadLetter) UnmarshalText(text []byte) error {
	*d = DeadLetter(strings.TrimSpace(string(text)))
	if *d == sourceMark || !protocol.LegalTopic(d.For("t")) {
		return errors.New(`not a name for a dead-letter topic; write one like "{topic}.dlq" or "dead-letters"`)
	}
	return nil
}

// For returns a topic's dead-letter topic.
func (d DeadLetter) For(topic string) string { return strings.Replace(string(d), sourceMark, topic, 1) }

// Source undoes For. It is empty where every topic of the contract has the same dead-letter topic.
func (d DeadLetter) Source(name string) (source string, fits bool) {
	prefix, suffix, perTopic := strings.Cut(string(d), sourceMark)
	if !perTopic {
		return "", name == prefix
	}
	source, hasPrefix := strings.CutPrefix(name, prefix)
	source, hasSuffix := strings.CutSuffix(source, suffix)
	return source, hasPrefix && hasSuffix && source != ""
}

func (p *Producers) check() error {
	for _, principal := range p.Principals {
		if principal == "" || strings.HasPrefix(principal, "User:") {
			return p.At.Key("principals").Errorf("%q can match nobody; write the name alone, without User:", principal)
		}
	}
	return nil
}
