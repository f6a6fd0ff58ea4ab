package rules

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"weir/validate/payload"
)

// A purpose is what a walk does with each field that its rule takes.
type purpose uint8

const (
	testField purpose = iota
	hideCiphertext
	hideTransformed
)

// fieldWalk takes one rule over the fields of one payload.
type fieldWalk struct {
	machine *Machine
	set     *RuleSet
	rule    *schemaRule
	purpose purpose
	in      Input
	failure *Failure
	hidden  []payload.Value // ciphertext that is yet to be hidden, or transformed fields that are yet to be restored

	leaf  payload.Leaf
	facts *fieldFacts
	// While choosing, only what a schema says of a field is known.
	choosing bool

	known  map[fieldKey]*fieldFacts
	chosen map[choiceKey][]int
}

// What is remembered of fields is forgotten at this size, since schemas come and go, and JSON paths have no end.
const maxRemembered = 1 << 14

type fieldKey struct {
	field *payload.Field
	scope string
}

type fieldFacts struct {
	tags                   []string
	name, fullName, tagged ref.Val
}

func (m *Machine) walk(set *RuleSet, rule *schemaRule, purpose purpose, source Payload) *Failure {
	w := &m.fields
	w.machine, w.set, w.rule, w.purpose, w.in, w.failure = m, set, rule, purpose, m.Message, nil
	if purpose != testField {
		w.in.Reader.KeepPlaces()
	}
	source.Leaves(w.in.Value, w)
	if m.Message = w.in; !m.spend(0) {
		return rule.failure("%s", TooCostly)
	}
	return w.failure
}

func (w *fieldWalk) factsOf(field *payload.Field, scope string) *fieldFacts {
	key := fieldKey{field, scope}
	if w.known[key] == nil {
		if w.known == nil || len(w.known) == maxRemembered {
			w.known = map[fieldKey]*fieldFacts{}
		}
		fullName := scope + "." + field.Name
		tags := w.set.tagsOf(fullName, field.Tags)
		w.known[key] = &fieldFacts{tags, types.String(field.Name), types.String(fullName), types.NewStringList(types.DefaultTypeAdapter, tags)}
	}
	return w.known[key]
}

// Visit implements payload.Visitor. As in Confluent's serializers, a condition does not apply to the items of a list or a map.
func (w *fieldWalk) Visit(leaf payload.Leaf) bool {
	m := w.machine
	if w.leaf, w.facts = leaf, w.factsOf(leaf.Field, leaf.Scope); typeName(&leaf.Value) == nil || !w.rule.takes(w.facts.tags) {
		return true
	}
	m.Message.Value = leaf.Holder
	switch {
	case w.purpose == hideCiphertext:
		w.hideCiphertext()
	case w.purpose == hideTransformed:
		if guard := w.rule.guard; guard == nil || guard.Reads.Has(fieldValue) || guard.Reads.Has(Message) || m.run(guard) != Broken {
			w.in.Reader.Substitute(leaf.Value, Opaque.Value)
			w.hidden = append(w.hidden, leaf.Value)
		}
	case !leaf.Item:
		if outcome := m.runGuarded(w.rule); outcome.IsViolation() {
			w.failure = w.rule.failure("%s for %.200s", outcome, w.facts.fullName)
			return false
		}
	}
	return m.spend(stepsPerBuiltItem)
}

func (w *fieldWalk) hideCiphertext() {
	switch value := &w.leaf.Value; {
	case value.Kind != payload.String && value.Kind != payload.Bytes || len(value.Data) == 0:
	case w.machine.holdsCiphertext(value):
		// It is hidden later, since that hides all the items of its list.
		w.hidden = append(w.hidden, *value)
	case w.failure == nil:
		w.failure = w.rule.failure("encrypts %.200s, which is not ciphertext", w.facts.fullName)
	}
}

func (w *fieldWalk) forgetHidden() {
	clear(w.hidden)
	if w.hidden = w.hidden[:0]; cap(w.hidden) > maxRemembered {
		w.hidden = nil
	}
}

func (w *fieldWalk) variable(v Variable) ref.Val {
	switch {
	case v == fieldName:
		return w.facts.name
	case v == fieldFullName:
		return w.facts.fullName
	case v == fieldTags:
		return w.facts.tagged
	case w.choosing:
		return unknown
	}
	return typeName(&w.leaf.Value)
}

// typeName is nil for what Confluent does not count as primitive, and for null.
func typeName(value *payload.Value) ref.Val {
	switch whole := value.Kind == payload.Int || value.Kind == payload.Uint || value.Kind == payload.Instant; {
	case whole && value.Narrow:
		return types.String("INT")
	case whole:
		return types.String("LONG")
	case value.Kind == payload.Double && value.Narrow:
		return types.String("FLOAT")
	case value.Kind == payload.Double:
		return types.String("DOUBLE")
	case value.Kind == payload.String:
		return types.String("STRING")
	case value.Kind == payload.Bytes, value.Kind == payload.Decimal:
		return types.String("BYTES")
	case value.Kind == payload.Bool:
		return types.String("BOOLEAN")
	}
	return nil
}
