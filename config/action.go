package config

import "slices"

// Action is what happens to a record that breaks its contract.
type Action string

// The actions. Pass and Drop are for Fetch only.
const (
	Pass       Action = "pass"
	Audit      Action = "audit"
	Tag        Action = "tag"
	Drop       Action = "drop"
	Quarantine Action = "quarantine"
	Reject     Action = "reject"
)

var weakestFirst = []Action{Pass, Audit, Tag, Drop, Quarantine, Reject}

// Outranks reports whether the action is the stronger of the two. Any outranks the empty one.
func (a Action) Outranks(other Action) bool {
	return slices.Index(weakestFirst, a) > slices.Index(weakestFirst, other)
}

func (Action) choices() []Action { return []Action{Reject, Tag, Quarantine, Audit} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Action) UnmarshalText(text []byte) error { return choose(a, text) }

// FetchAction is an Action as on_fetch takes it.
type FetchAction Action

func (FetchAction) choices() []FetchAction {
	return []FetchAction{FetchAction(Pass), FetchAction(Audit), FetchAction(Tag), FetchAction(Drop)}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *FetchAction) UnmarshalText(text []byte) error { return choose(a, text) }
