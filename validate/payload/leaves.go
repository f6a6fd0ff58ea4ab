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

// Visitor chooses leaves, and is shown them.
type Visitor interface {
	// Choose returns the indexes, in order, of the fields that may be, or may hold, leaves that it wants.
	Choose(*Declaration) []int
	// Visit returns false to end the walk.
	Visit(Leaf) bool
}

// MaxFoundSingly is how many fields are found one by one. More take one pass over all that is stored.
const MaxFoundSingly = 16

// Leaves shows the visitor the leaves of Records and Messages, at any depth, until it has had enough.
func (r *Reader) Leaves(root Value, visitor Visitor) { r.leaves(Leaf{Value: root}, visitor) }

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
	chosen, source := visitor.Choose(declared), holder
	var stored []bool
	if len(chosen) > MaxFoundSingly {
		stored, source.Data = make([]bool, len(declared.Fields)), nil
		r.Left -= len(stored)
		for entry := range r.Entries(holder) {
			if entry.Key.Kind == Null {
				continue
			}
			stored[entry.Key.Number] = true
			if !r.leaves(Leaf{Value: entry.Value, Field: &declared.Fields[entry.Key.Number], Scope: declared.Name, Holder: holder}, visitor) {
				return false
			}
		}
	}
	for _, i := range chosen {
		if r.Left < 0 {
			return false
		}
		if stored != nil && stored[i] {
			continue
		}
		field := &declared.Fields[i]
		value, _ := r.Find(source, field.Name)
		if (!value.Unset || field.Implicit) && !r.leaves(Leaf{Value: value, Field: field, Scope: declared.Name, Holder: holder}, visitor) {
			return false
		}
	}
	return true
}
