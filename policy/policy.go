// Package policy holds topics' contracts: a batch goes in, and a verdict comes out.
package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"weir/config"
	"weir/validate"
	"weir/validate/envelope"
	"weir/validate/keys"
)

// Contracts are remembered for this many topics; clients choose the names.
const maxRemembered = 100_000

// Policy is every contract. It never changes, and goroutines may share it.
type Policy struct {
	settings *config.Config
	schemas  *validate.Schemas
	ring     *keys.Ring
	entries  []*entry
	fallback *entry
	// deadLetters applies to the topics that weir alone writes to.
	deadLetters  *entry
	filtersFetch bool
	governs      bool
	digest       string
	anyJSON      *validate.Schema

	mu         sync.RWMutex
	remembered map[string]*Contract
}

// entry is a contract as the file gives it, before it is applied to a topic.
type entry struct {
	*config.Contract
	keyFile, valueFile *validate.Schema
	shape              *shape
	envelope           *envelope.Checker
	rules              []*rule
	allowed            map[string]config.Allowed
	holdsDeadLetters   bool
}

// New compiles the policy, with the schema and key files that it names. Schemas is nil where
// there is no registry. The ring may be nil where no key comes from a service.
func New(settings *config.Config, schemas *validate.Schemas, ring *keys.Ring) (*Policy, error) {
	p := &Policy{
		settings:    settings,
		schemas:     schemas,
		ring:        ring,
		fallback:    &entry{Contract: settings.DefaultContract()},
		governs:     governs(settings),
		deadLetters: deadLetterEntry(),
		digest:      digestOf(settings),
		remembered:  map[string]*Contract{},
	}
	var err error
	if p.anyJSON, err = compileAnyJSON(); err != nil {
		return nil, err
	}
	for i := range settings.Topics {
		e := &entry{Contract: &settings.Topics[i], shape: shapeOf(&settings.Topics[i]), allowed: allowedBy(&settings.Topics[i].Settings)}
		p.filtersFetch = p.filtersFetch || config.Action(e.OnFetch) != config.Pass || e.Placeholders
		if e.rules, err = compileRules(e.Contract); err != nil {
			return nil, err
		}
		if err = e.checkRulesCanRead(settings); err != nil {
			return nil, err
		}
		if e.keyFile, err = compileFile(&e.Key); err != nil {
			return nil, err
		}
		if e.valueFile, err = compileFile(&e.Value); err != nil {
			return nil, err
		}
		p.entries = append(p.entries, e)
	}
	// This comes last, since the ring forgets the keys of the policy before.
	slots, err := holdKeys(settings.Keys, ring)
	if err != nil {
		return nil, err
	}
	for _, e := range p.entries {
		e.envelope = envelopeOf(settings, e.Value.Envelope, slots)
	}
	return p, nil
}

// Observing reports whether weir only watches, whatever the contracts say.
func (p *Policy) Observing() bool { return p.settings.Mode == config.Observe }

// FiltersFetch reports whether any contract does.
func (p *Policy) FiltersFetch() bool { return p.filtersFetch }

// Known returns the contract of a topic that has been asked for before, or nil. It does not allocate.
func (p *Policy) Known(topic []byte) *Contract {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.remembered[string(topic)]
}

// Contract returns what applies to a topic.
func (p *Policy) Contract(topic string) *Contract {
	if contract := p.Known([]byte(topic)); contract != nil {
		return contract
	}
	contract := p.apply(p.entryFor(topic), topic)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.remembered) == maxRemembered {
		clear(p.remembered)
	}
	p.remembered[topic] = contract
	return contract
}

func (p *Policy) entryFor(topic string) *entry {
	if p.holdsDeadLetters(topic) {
		return p.deadLetters
	}
	return p.firstMatch(topic)
}

func (p *Policy) firstMatch(topic string) *entry {
	for _, e := range p.entries {
		if e.matches(topic) {
			return e
		}
	}
	return p.fallback
}

func (e *entry) matches(topic string) bool {
	return slices.ContainsFunc(e.Match, func(glob config.Glob) bool { return glob.Matches(topic) })
}

var streamsTopic = regexp.MustCompile(`-(changelog|repartition|(?i:subscription-(registration|response))(-\d+)?-topic)$`)

// leftOutOfDefault is true of the registry's own topic, which must never wait on the
// registry, and of Kafka Streams' topics, which wrap their keys and values.
func leftOutOfDefault(topic string) bool {
	return strings.HasPrefix(topic, "_") || streamsTopic.MatchString(topic)
}
