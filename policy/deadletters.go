package policy

import (
	"slices"
	"strings"

	"weir/config"
)

// LedgerSuffix makes the name of the topic that records what became of a dead-letter topic's letters.
const LedgerSuffix = ".ledger"

// deadLetterEntry lets anyone read and create a dead-letter topic, and nobody write to it.
func deadLetterEntry() *entry {
	unchecked := config.Part{Schema: config.NoSchema}
	return &entry{holdsDeadLetters: true, Contract: &config.Contract{
		Match: []config.Glob{"(dead letters)"}, OnViolation: config.Reject, OnFetch: config.FetchAction(config.Pass),
		Key: unchecked, Value: unchecked, Deny: true, AnyName: true,
	}}
}

// KeepsDeadLetters reports whether any contract has a dead-letter topic.
func (p *Policy) KeepsDeadLetters() bool {
	return slices.ContainsFunc(p.entries, func(e *entry) bool { return e.DeadLetter != "" })
}

// HoldsDeadLetters reports whether the topic is a dead-letter topic, or the ledger of one.
func (c *Contract) HoldsDeadLetters() bool { return c.entry.holdsDeadLetters }

func (p *Policy) holdsDeadLetters(topic string) bool {
	names := []string{topic, strings.TrimSuffix(topic, LedgerSuffix)}
	return slices.ContainsFunc(p.entries, func(e *entry) bool {
		return e.DeadLetter != "" && slices.ContainsFunc(names, func(name string) bool {
			source, fits := e.DeadLetter.Source(name)
			return fits && (source == "" || e.matches(source) && p.firstMatch(source) == e)
		})
	})
}
