package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// DefaultContract applies to topics that match no other: they are checked if their subject exists.
func (c *Config) DefaultContract() *Contract {
	contract := &Contract{OnViolation: Reject, OnFetch: FetchAction(Pass), Value: Part{Schema: IfRegistered}}
	if len(c.Registry.URL) == 0 {
		contract.Value.Schema = NoSchema
	}
	contract.Key.fill(NoSchema, &c.Registry)
	contract.Value.fill(Required, &c.Registry)
	return contract
}

func (c *Contract) complete(registry *Registry) error {
	if len(c.Match) == 0 {
		return c.At.Key("match").Errorf(`missing; name a topic, or a glob such as "orders.*"`)
	}
	// Keys are checked only on request, and saying how is a request.
	keyDemand := NoSchema
	if c.Key.describesSchema() {
		keyDemand = Required
	}
	if c.Deny && !c.At.Has("value") {
		c.Value.Schema = NoSchema
	}
	c.Key.fill(keyDemand, registry)
	c.Value.fill(Required, registry)
	quarantines := slices.Contains(c.Actions(), Quarantine)
	if quarantines {
		c.DeadLetter = cmp.Or(c.DeadLetter, defaultDeadLetter)
	}
	c.Producers.Idempotent = c.Producers.Idempotent || c.Ordered
	return cmp.Or(c.checkActions(quarantines), c.checkRules(), c.Key.check(registry), c.Value.check(registry), c.Producers.check(), c.Settings.check())
}

func (c *Contract) checkActions(quarantines bool) error {
	switch {
	case c.Ordered && quarantines:
		return c.At.Key("ordered").Errorf("rules out quarantine, which leaves a gap in the order; use reject or tag")
	case c.Ordered && Action(c.OnFetch) == Drop:
		return c.At.Key("on_fetch").Errorf("drop leaves a gap in the order, which ordered rules out; use tag or audit")
	case c.Deny && c.OnViolation != Reject && c.OnViolation != Audit:
		return c.At.Key("on_violation").Errorf("%s would let a denied topic be written to; use reject, or audit to try the rule out", c.OnViolation)
	case c.Compatibility != nil && len(c.Compatibility) == 0:
		return c.At.Key("compatibility").Errorf("the list is empty; name a level, or leave the key out")
	case c.Compatibility != nil && !c.Key.UsesRegistry() && !c.Value.UsesRegistry():
		return c.At.Key("compatibility").Errorf("has no effect where no schema comes from the registry; remove it")
	case c.Key.At.Has("tombstones"):
		return c.Key.At.Key("tombstones").Errorf("is for the value; to forbid null keys, write required: true")
	case c.Value.At.Has("required"):
		return c.Value.At.Key("required").Errorf("is for the key; to forbid null values, write tombstones: false")
	}
	return nil
}

func (p *Part) describesSchema() bool {
	return p.Format != "" || p.Framing != "" || p.File != "" || p.At.Has("subjects") || p.Context != ""
}

var formatsByExtension = map[string]Format{".avsc": Avro, ".avro": Avro, ".proto": Protobuf, ".json": JSON}

func (p *Part) fill(demand Demand, registry *Registry) {
	if p.Framing == NoFraming && p.Format == JSON && p.File == "" {
		// Bare JSON can be checked with no schema at all.
		demand = IfRegistered
		if len(registry.URL) == 0 {
			demand = NoSchema
		}
	}
	p.Schema = cmp.Or(p.Schema, demand)
	if p.File != "" || p.Schema == NoSchema {
		p.Framing = cmp.Or(p.Framing, NoFraming)
	}
	p.Framing = cmp.Or(p.Framing, RegistryFraming)
	p.Format = cmp.Or(p.Format, formatsByExtension[strings.ToLower(filepath.Ext(string(p.File)))])
	p.UnknownFields = cmp.Or(p.UnknownFields, RejectUnknown)
	if !p.At.Has("context") {
		p.Context = registry.Context
	}
	if p.Subjects.List == nil {
		p.Subjects.Strategy = cmp.Or(p.Subjects.Strategy, ByTopic)
	}
}

// UsesRegistry reports whether the part's schema comes from the registry.
func (p *Part) UsesRegistry() bool { return p.Schema != NoSchema && p.File == "" }

func (p *Part) check(registry *Registry) error {
	byName := p.Subjects.Strategy == ByRecord || p.Subjects.Strategy == ByTopicRecord
	bare := p.Framing == NoFraming
	switch {
	case p.UsesRegistry() && len(registry.URL) == 0:
		return p.At.Errorf("needs a registry; set registry.url, give a schema with file, or write schema: none")
	case p.File != "" && !bare:
		return p.At.Key("file").Errorf("is for records with no schema ID; write framing: none, or remove it")
	case p.File != "" && p.Schema != Required:
		return p.At.Key("schema").Errorf("%s contradicts file; remove one of them", p.Schema)
	case p.File != "" && (p.Format == "" || p.Format == AnyFormat):
		return p.At.Key("format").Errorf("the file's name does not tell its format; write avro, protobuf or json")
	case p.File == "" && len(p.References) > 0:
		return p.At.Key("references").Errorf("needs file; the registry's schemas bring their own references")
	case p.Schema == NoSchema && (p.Format == Avro || p.Format == Protobuf):
		return p.At.Key("format").Errorf("%s cannot be checked without a schema; remove it, or remove schema: none", p.Format)
	case !p.UsesRegistry() && p.At.Has("subjects"):
		return p.At.Key("subjects").Errorf("has no effect with file or schema: none; remove it")
	case byName && p.Schema == IfRegistered:
		return p.At.Key("subjects").Errorf("%s names no subject until a record comes; write schema: required", p.Subjects.Strategy)
	case bare && (byName || len(p.Subjects.List) > 1):
		return p.At.Key("subjects").Errorf("a record with no schema ID needs exactly one subject; write topic, or a list of one")
	case p.Message != "" && (!bare || p.Format == Avro || p.Format == JSON):
		return p.At.Key("message").Errorf("is for Protobuf with framing: none; remove it")
	}
	return nil
}
