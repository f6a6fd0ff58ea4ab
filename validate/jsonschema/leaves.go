package jsonschema

import "weir/validate/payload"

// Schemas may apply one another in a ring. Past this many on one value, none is followed further.
const maxPartDepth = 32

// Leaves shows the visitor the values of declared properties, at any depth, until it has had enough.
func (p *Program) Leaves(root payload.Value, r *payload.Reader, s *Scratch, visitor payload.Visitor) {
	w := leafWalk{r, s, visitor}
	w.value(p.outline(), payload.Leaf{Value: root})
}

type leafWalk struct {
	reader  *payload.Reader
	scratch *Scratch
	visitor payload.Visitor
}

func (w *leafWalk) value(o *outline, at payload.Leaf) bool {
	value := &at.Value
	switch {
	case value.IsContainer():
		return w.container(o, at, 0)
	case value.Kind == payload.String && o.listed:
		value.Kind = payload.Symbol
	case value.Kind == payload.Int && o.kinds != kindAny && o.kinds&kindFraction != 0:
		value.Kind, value.Number = payload.Double, payload.DoubleValue(float64(int64(value.Number)), false).Number
	case value.Kind == payload.Int:
		value.Narrow = true // Confluent calls JSON's integers INT
	}
	return at.Field == nil || w.visitor.Visit(at)
}

func (w *leafWalk) container(o *outline, at payload.Leaf, partDepth int) bool {
	if w.reader.Left -= payload.EntrySteps; w.reader.Left < 0 {
		return false
	}
	if partDepth > maxPartDepth || o.condition != nil && !w.passes(o.condition, at.Value.Data) {
		return true
	}
	for _, part := range o.parts {
		if !w.container(part, at, partDepth+1) {
			return false
		}
	}
	if at.Value.Kind == payload.Map {
		return w.properties(o, at)
	}
	if o.items != nil {
		for entry := range w.reader.Entries(at.Value) {
			if at.Value, at.Item = entry.Value, true; !w.value(o.items, at) {
				return false
			}
		}
	}
	return true
}

func (w *leafWalk) properties(o *outline, at payload.Leaf) bool {
	chosen, scope := w.visitor.Choose(&o.declared), "$"
	if at.Field != nil && len(chosen) > 0 {
		scope = at.Scope + "." + at.Field.Name
	}
	enter := func(i int, value payload.Value) bool {
		return w.value(o.properties[i], payload.Leaf{Value: value, Field: &o.declared.Fields[i], Scope: scope, Holder: at.Value})
	}
	if len(chosen) > payload.MaxFoundSingly {
		for entry := range w.reader.Entries(at.Value) {
			if i, declared := o.declared.Index(string(entry.Key.Data)); declared && !enter(i, entry.Value) {
				return false
			}
		}
		return true
	}
	for _, i := range chosen {
		if value, found := w.reader.Find(at.Value, o.declared.Fields[i].Name); w.reader.Left < 0 || found && !enter(i, value) {
			return false
		}
	}
	return true
}

func (w *leafWalk) passes(n *node, data []byte) bool {
	data = data[:skipValue(data, 0)]
	passed := (&Program{root: n}).Check(data, depthCeiling, w.scratch) == nil
	w.reader.Left -= 2*len(data) + w.scratch.spent
	return passed
}
