package policy

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"time"

	"weir/config"
	"weir/validate"
	"weir/validate/registry"
)

// Contract is what applies to one topic.
type Contract struct {
	Topic string
	// Name is the entry's match, or "default".
	Name            string
	Action, OnFetch config.Action
	// DeadLetter is the dead-letter topic, or empty.
	DeadLetter            string
	Placeholders, Ordered bool

	entry                    *entry
	key, value               part
	produceRules, fetchRules rulings
	watches                  bool
	refresh                  time.Duration
	maxBytes                 int
}

// part is how a key or a value is checked.
type part struct {
	checker *validate.Checker // nil where nothing is asked
	// With ifRegistered, the checker applies only while its subject exists, and otherwise applies instead.
	ifRegistered bool
	otherwise    *validate.Checker
}

// Checks reports whether the contract could find fault with a produced record.
func (c *Contract) Checks() bool {
	return c.key.checker != nil || c.value.checker != nil || c.asksBeyondSchemas(Produce)
}

func (c *Contract) asksBeyondSchemas(direction Direction) bool {
	return c.entry.shape != nil || len(c.rulings(direction).list) > 0 || c.DemandsEnvelope() || direction == Produce && (c.asksOfProducers() || c.Placeholders)
}

// Watches reports whether the contract never delays or refuses a producer.
func (c *Contract) Watches() bool { return c.watches }

// FiltersFetch reports whether consumers' batches must be opened.
func (c *Contract) FiltersFetch() bool { return c.OnFetch != config.Pass || c.Placeholders }

// DemandsEnvelope reports whether a record that was not judged may be forbidden plaintext.
func (c *Contract) DemandsEnvelope() bool { return c.entry.Value.Envelope != nil }

// AsPassed is the contract with stored records unchecked.
func (c Contract) AsPassed() *Contract {
	c.OnFetch = config.Pass
	return &c
}

func (c *Contract) actionOn(direction Direction) config.Action {
	if direction == Fetch {
		return c.OnFetch
	}
	return c.Action
}

func (p *Policy) apply(e *entry, topic string) *Contract {
	contract := &Contract{
		Topic:        topic,
		Name:         cmp.Or(e.Name(), "default"),
		Action:       e.OnViolation,
		OnFetch:      config.Action(e.OnFetch),
		DeadLetter:   e.DeadLetter.For(topic),
		Placeholders: e.Placeholders,
		Ordered:      e.Ordered,
		entry:        e,
		watches:      p.Observing() || !slices.ContainsFunc(e.Actions(), func(a config.Action) bool { return a != config.Audit }),
		refresh:      time.Duration(p.settings.Registry.Refresh),
		maxBytes:     int(p.settings.Limits.BatchBytes),
	}
	if p.Observing() {
		contract.Action = config.Audit
		if contract.OnFetch != config.Pass {
			contract.OnFetch = config.Audit
		}
	}
	contract.produceRules, contract.fetchRules = contract.rulingsOn(Produce, p.Observing()), contract.rulingsOn(Fetch, p.Observing())
	if e != p.fallback || !leftOutOfDefault(topic) {
		contract.key = p.part(topic, validate.Key, &e.Key, e.keyFile)
		contract.value = p.part(topic, validate.Value, &e.Value, e.valueFile)
	}
	for _, checker := range []*validate.Checker{contract.key.checker, contract.value.checker} {
		for i := 0; checker != nil && i < len(e.Compatibility); i++ {
			checker.Levels = append(checker.Levels, registry.Level(e.Compatibility[i]))
		}
	}
	return contract
}

var namings = map[config.Strategy]validate.Naming{config.ByRecord: validate.ByRecord, config.ByTopicRecord: validate.ByTopicRecord}

func (p *Policy) part(topic string, which validate.Part, settings *config.Part, file *validate.Schema) part {
	var justJSON *validate.Checker
	if settings.Format == config.JSON && settings.Framing == config.NoFraming {
		justJSON = &validate.Checker{Part: which, Unframed: true, Local: p.anyJSON, MaxDepth: p.settings.Limits.Depth}
	}
	if settings.Schema == config.NoSchema {
		return part{checker: justJSON}
	}
	checker := &validate.Checker{
		Part:               which,
		Topic:              topic,
		Format:             formatOf(topic, which, settings.Format),
		Schemas:            p.schemas,
		Context:            settings.Context,
		Naming:             namings[settings.Subjects.Strategy],
		Subjects:           settings.Subjects.List,
		Unframed:           settings.Framing == config.NoFraming,
		Message:            settings.Message,
		MaxDepth:           p.settings.Limits.Depth,
		AllowUnknownFields: settings.UnknownFields == config.AllowUnknown,
	}
	if file != nil {
		checker.Local, checker.File = file, filepath.Base(string(settings.File))
	} else if settings.Subjects.Strategy == config.ByTopic {
		checker.Subjects = []string{topic + "-" + string(which)}
	}
	return part{checker: checker, ifRegistered: settings.Schema == config.IfRegistered, otherwise: justJSON}
}

var formatsBySuffix = map[string]registry.Format{".avro": registry.Avro, ".protobuf": registry.Protobuf, ".json": registry.JSON}

// formatOf returns the empty format for any. A topic's suffix speaks of its values only.
func formatOf(topic string, which validate.Part, format config.Format) registry.Format {
	switch {
	case format == "" && which == validate.Value:
		return formatsBySuffix[path.Ext(topic)]
	case format == config.AnyFormat:
		return ""
	}
	return registry.Format(format)
}
