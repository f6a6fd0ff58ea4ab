package avro

// A kind is an Avro type, or a logical type that constrains its values.
type kind uint8

const (
	kindNull kind = iota
	kindBoolean
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindBytes
	kindString
	kindRecord
	kindEnum
	kindArray
	kindMap
	kindUnion
	kindFixed
	kindUUID
	kindTimeMillis
	kindTimeMicros
	kindDecimal
	kindBigDecimal
	kindMapKey
)

var kindNames = [...]string{
	kindNull: "null", kindBoolean: "boolean", kindInt: "int", kindLong: "long", kindFloat: "float",
	kindDouble: "double", kindBytes: "bytes", kindString: "string", kindRecord: "record", kindEnum: "enum",
	kindArray: "array", kindMap: "map", kindUnion: "union", kindFixed: "fixed", kindUUID: "uuid",
	kindTimeMillis: "time-millis", kindTimeMicros: "time-micros", kindDecimal: "decimal",
	kindBigDecimal: "big-decimal", kindMapKey: "map key",
}

var primitives = map[string]kind{
	"null": kindNull, "boolean": kindBoolean, "int": kindInt, "long": kindLong,
	"float": kindFloat, "double": kindDouble, "bytes": kindBytes, "string": kindString,
}

// A node is a type as a schema defines it. Every use of a named type is the same node.
type node struct {
	kind      kind
	logical   kind   // kindNull unless a logical type constrains the values
	name      string // a named type's own name, without its namespace
	space     *namespace
	size      int   // a fixed's bytes, or an enum's symbols
	precision int   // of a decimal
	digits    uint8 // of a timestamp, after the second
	scale     int
	symbols   []string
	members   []member // a record's fields, a union's branches, or the one item type of an array or map
}

// A member is a type inside another. Only fields have names.
type member struct {
	name string
	tags []string
	node *node
}

// A namespace holds named types by their short names, so that a long one is not copied into each full name.
type namespace struct {
	name  string
	types map[string]*node
}

func (s *namespace) fullName(name string) string {
	if s.name == "" {
		return name
	}
	return s.name + "." + name
}
