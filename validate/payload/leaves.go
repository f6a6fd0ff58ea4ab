package payload

// Leaf is a value with no other inside it, and the declared field that holds it.
type Leaf struct {
	Value Value
	Field *Field
	// Scope, a dot and the field's name make its full name.
	Scope string
	// Holder is the record, message or object that has the field.
	Holder Value
	// Item is true of a value in the field's list or map.
	Item bool
}

// Visitor is shown leaves until it returns false.
type Visitor interface {
	Visit(Leaf) bool
}

// Leaves shows the visitor each leaf that a Record or a Message declares, at any depth, and reports whether it saw them all.
func (r *Reader) Leaves(root Value, visitor Visitor) bool {
	return r.leaves(Leaf{Value: root}, visitor)
}

func (r *Reader) leaves(at Leaf, visitor Visitor) bool {
	switch at.Value.Kind {
	case Record, Message:
		return r.fieldLeaves(at.Value, visitor)
	case List, Map:
		for entry := range r.Entries(at.Value) {
			if at.Value, at.Item = entry.Value, true; !r.leaves(at, visitor) {
				return false
			}
		}
		return true
	}
	return at.Field == nil || visitor.Visit(at)
}

func (r *Reader) fieldLeaves(holder Value, visitor Visitor) bool {
	declared := holder.Shape.Declared()
	stored := make([]bool, 0, 256)
	stored = append(stored, make([]bool, len(declared.Fields))...)
	r.Left -= len(stored)
	for entry := range r.Entries(holder) {
		if entry.Key.Kind == Null {
			continue
		}
		field := &declared.Fields[entry.Key.Number]
		stored[entry.Key.Number] = true
		if !r.leaves(Leaf{entry.Value, field, declared.Name, holder, field.Repeated}, visitor) {
			return false
		}
	}
	for i := range declared.Fields {
		if field := &declared.Fields[i]; field.Implicit && !stored[i] {
			value, _ := r.Find(Value{Shape: holder.Shape}, field.Name)
			r.settle(&value, placeOf(holder, field.Name))
			if !visitor.Visit(Leaf{Value: value, Field: field, Scope: declared.Name, Holder: holder}) {
				return false
			}
		}
	}
	return true
}
