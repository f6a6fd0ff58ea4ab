package payload

import "math"

// Kind is what a Value is.
type Kind uint8

// The kinds.
const (
	Null    Kind = iota
	Bool         // Number is 0 or 1
	Int          // Number, as an int64
	Uint         // Number
	Double       // Number holds the bits
	String       // Data
	Bytes        // Data
	Fixed        // Data; Avro's
	Symbol       // Data; of an Avro enum
	Enum         // Protobuf's: Number, and in Data its name if it has one
	Decimal      // Data is the unscaled value, and Number the scale
	Instant      // an Avro timestamp: Number counts from the epoch, in seconds with Digits places
	Hidden       // ciphertext, or whatever else stands in for the real value
	List
	Map
	Record  // Avro's
	Message // Protobuf's
)

// Value is a view of part of a checked payload, in any format. What lies
// inside it is decoded only on request. It lasts as long as the payload's bytes.
type Value struct {
	Kind Kind
	// Narrow numbers are declared with 32 bits.
	Narrow bool
	// Unset is a Protobuf field that has its default.
	Unset  bool
	Digits uint8
	// In a container, Number and Data mean what its Shape wants them to.
	Number uint64
	Data   []byte
	Shape  Shape
	place  uint64
}

// IsContainer reports whether the value has others inside it.
func (v *Value) IsContainer() bool { return v.Kind >= List }

// IntValue returns an Int.
func IntValue(number int64, narrow bool) Value {
	return Value{Kind: Int, Number: uint64(number), Narrow: narrow}
}

// DoubleValue returns a Double.
func DoubleValue(number float64, narrow bool) Value {
	return Value{Kind: Double, Number: math.Float64bits(number), Narrow: narrow}
}

// Shape is how one format reads one type of container. It may rely on the payload having passed its check.
type Shape interface {
	// Enter replaces a container with what a consumer would see under a name in it. If there is nothing, it leaves no telling what.
	Enter(r *Reader, v *Value, name string) bool
	// Next moves the cursor to the next entry that is stored, even one that a later entry overrides.
	Next(r *Reader, in *Value, at *Cursor) bool
	// Declared describes a Record or a Message, and is otherwise nil.
	Declared() *Declaration
}

// Counter is a Shape that can count a list's items without decoding them.
type Counter interface {
	// Count may stop once it is past enough.
	Count(r *Reader, list *Value, enough int) int
}

// Cursor is at one entry of a container. In a Record or a Message, the key's Number is the
// field's index, and an undeclared field has a null key. The items of a List have null keys.
type Cursor struct {
	Key, Value Value
	// These are the Shape's own, and start at zero.
	Pos, Left int
}

// Declaration is what a schema says of a record or a message.
type Declaration struct {
	// Name is empty in JSON, where a field's full name is its path.
	Name   string
	Fields []Field
	byName map[string]int
}

// Add declares a field.
func (d *Declaration) Add(field Field) {
	if d.byName == nil {
		d.byName = map[string]int{}
	}
	d.byName[field.Name], d.Fields = len(d.Fields), append(d.Fields, field)
}

// Index finds the last field of a name.
func (d *Declaration) Index(name string) (i int, found bool) {
	const few = 12 // are quicker to compare than one is to hash
	if len(d.Fields) > few {
		i, found = d.byName[name]
		return i, found
	}
	for i = len(d.Fields) - 1; i >= 0 && d.Fields[i].Name != name; {
		i--
	}
	return i, i >= 0
}

// Field is what a schema says of a field.
type Field struct {
	Name string
	Tags []string
	// Holds are the types with fields that the value may be, or have as items.
	Holds []*Declaration
	// Implicit fields have a value even when none is stored.
	Implicit bool
}
