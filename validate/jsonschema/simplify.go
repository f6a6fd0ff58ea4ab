package jsonschema

import (
	"cmp"
	"slices"
)

// simplifier turns combinations into plain rules where it can, so that the value is read once.
// A $ref, a nullable field and a oneOf of constants all cost nothing afterwards.
type simplifier struct {
	finished map[*combination]bool // false while under way
	unions   []*union
}

func simplify(nodes []*node) {
	s := simplifier{finished: map[*combination]bool{}}
	for _, n := range nodes {
		s.node(n)
	}
	for _, u := range s.unions {
		u.tag = findTag(u.branches)
	}
}

func (s *simplifier) node(n *node) {
	c := n.combination
	if c == nil {
		return
	}
	if finished, begun := s.finished[c]; begun {
		c.cyclic = c.cyclic || !finished
		return
	}
	s.finished[c] = false
	for _, part := range c.parts() {
		s.node(part)
	}
	s.finished[c] = true

	c.unions = slices.DeleteFunc(c.unions, func(u union) bool {
		var possible kinds
		for _, branch := range u.branches {
			possible |= branch.kinds
		}
		n.kinds &= possible
		merged := mergeBranches(u)
		if merged != nil {
			c.all = append(c.all, merged)
		}
		return merged != nil
	})
	for i := range c.unions {
		s.unions = append(s.unions, &c.unions[i])
	}
	own := &node{kinds: kindAny}
	c.all = slices.DeleteFunc(c.all, func(part *node) bool {
		n.kinds &= part.kinds
		return own.absorb(part)
	})
	// The first byte tells every kind but an integer, and value looks at that.
	if own.hasRules() || own.kinds&kindNumber == kindInteger {
		c.all = slices.Insert(c.all, 0, own)
	}
	if c.cyclic || len(c.all) > 1 || len(c.parts()) > len(c.all) || c.unevaluatedItems != nil || c.unevaluatedProperties != nil {
		return
	}
	possible := n.kinds
	if *n = *own; len(c.all) == 1 {
		*n = *c.all[0]
	}
	n.kinds = possible
}

func (n *node) hasRules() bool { return *n != node{kinds: n.kinds} }

// absorb takes on another schema's rules, unless both have rules for one kind.
func (n *node) absorb(other *node) bool {
	if other.combination != nil || n.text != nil && other.text != nil || n.number != nil && other.number != nil ||
		n.object != nil && other.object != nil || n.array != nil && other.array != nil {
		return false
	}
	*n = node{
		kinds: n.kinds & other.kinds,
		text:  cmp.Or(n.text, other.text), number: cmp.Or(n.number, other.number),
		object: cmp.Or(n.object, other.object), array: cmp.Or(n.array, other.array),
	}
	return true
}

// mergeBranches returns one node for branches that take different kinds or list different values, and else nil.
func mergeBranches(u union) *node {
	if slices.ContainsFunc(u.branches, func(n *node) bool { return n.combination != nil }) {
		return nil
	}
	merged := new(node)
	for _, kind := range []kinds{kindObject, kindArray, kindString, kindNumber, kindTrue, kindFalse, kindNull} {
		takers := slices.DeleteFunc(slices.Clone(u.branches), func(n *node) bool { return n.kinds&kind == 0 })
		if len(takers) == 0 {
			continue
		}
		taker := takers[0]
		if len(takers) > 1 {
			if taker = mergeEnums(takers, kind, u.exclusive); taker == nil {
				return nil
			}
		}
		merged.kinds |= taker.kinds & kind
		switch kind {
		case kindObject:
			merged.object = taker.object
		case kindArray:
			merged.array = taker.array
		case kindString:
			merged.text = taker.text
		case kindNumber:
			merged.number = taker.number
		}
	}
	return merged
}

func mergeEnums(branches []*node, kind kinds, exclusive bool) *node {
	var enums []*enum
	listed := 0
	for _, branch := range branches {
		e := branch.onlyEnum(kind)
		if e == nil || (branch.kinds^branches[0].kinds)&kind != 0 {
			return nil
		}
		enums, listed = append(enums, e), listed+len(e.values.names)
	}
	joined := joinEnums(enums)
	if exclusive && len(joined.values.names) < listed {
		return nil
	}
	merged := &node{kinds: branches[0].kinds & kind}
	merged.setEnum(kind, joined)
	return merged
}

// onlyEnum returns the values of a kind that pass, if there is no other rule for it.
func (n *node) onlyEnum(kind kinds) *enum {
	if r := n.text; kind == kindString && r != nil &&
		r.minLength == 0 && r.maxLength == noLimit && r.pattern == nil && r.format == nil {
		return r.enum
	}
	if r := n.number; kind == kindNumber && r != nil && r.bounds == nil && r.multipleOf == nil {
		return r.enum
	}
	return nil
}
