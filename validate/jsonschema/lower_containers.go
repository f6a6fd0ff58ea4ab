package jsonschema

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"
)

const noLimit = math.MaxInt

func limit(given *int, otherwise int) int {
	if given == nil {
		return otherwise
	}
	return *given
}

// objectRules returns nil if the schema has none, as do its siblings.
func (l *lowering) objectRules(p placed) *objectRules {
	s := p.schema
	rules := &objectRules{
		additional: l.either(s.AdditionalProperties, p.scope), keys: l.node(s.PropertyNames, p.scope),
		minCount: limit(s.MinProperties, 0), maxCount: limit(s.MaxProperties, noLimit),
	}
	bySource := func(a, b library.Regexp) int { return cmp.Compare(a.String(), b.String()) }
	for _, re := range slices.SortedFunc(maps.Keys(s.PatternProperties), bySource) {
		rules.patterns = append(rules.patterns, patternProperty{l.patterns.get(re), l.node(s.PatternProperties[re], p.scope)})
	}
	dependents := valuesOfType[[]string](s.Dependencies)
	for name, required := range s.DependentRequired {
		dependents[name] = slices.Concat(dependents[name], required)
	}
	names := slices.AppendSeq(slices.Clone(s.Required), maps.Keys(s.Properties))
	for name, required := range dependents {
		names = append(append(names, name), required...)
	}
	if len(names) == 0 && rules.patterns == nil && cmp.Or(rules.additional, rules.keys) == nil && cmp.Or(s.MinProperties, s.MaxProperties) == nil {
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	rules.names, rules.properties, rules.required = newNameTable(names), make([]*node, len(names)), make([]uint64, (len(names)+63)/64)
	if !slices.ContainsFunc(names, needsEscapes) {
		rules.guessable = len(names)
	}
	rules.salt = l.salt + 1
	l.salt += uint16(len(names) + 1)
	for i, name := range names {
		rules.properties[i] = l.node(s.Properties[name], p.scope)
		for _, required := range dependents[name] {
			reason := "is required where " + shorten(strconv.Quote(name)) + " is present"
			rules.dependencies = append(rules.dependencies, dependency{i, rules.names.find([]byte(required)), reason})
		}
	}
	for _, name := range s.Required {
		i := rules.names.find([]byte(name))
		rules.required[i>>6] |= 1 << (i & 63)
	}
	return rules
}

func needsEscapes(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
}

func (l *lowering) arrayRules(p placed) *arrayRules {
	s := p.schema
	tuple, _ := s.Items.([]*library.Schema)
	rules := &arrayRules{
		prefix:   l.list(slices.Concat(tuple, s.PrefixItems), p.scope),
		rest:     cmp.Or(l.either(s.Items, p.scope), l.either(s.AdditionalItems, p.scope), l.node(s.Items2020, p.scope)),
		minCount: limit(s.MinItems, 0), maxCount: limit(s.MaxItems, noLimit), unique: s.UniqueItems,
	}
	if s.Contains != nil {
		rules.contains = &contains{l.node(s.Contains, p.scope), limit(s.MinContains, 1), limit(s.MaxContains, noLimit), s.DraftVersion >= 2020}
	}
	if rules.prefix == nil && rules.rest == nil && rules.contains == nil && !rules.unique && cmp.Or(s.MinItems, s.MaxItems) == nil {
		return nil
	}
	return rules
}
