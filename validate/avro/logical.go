package avro

import (
	"encoding/binary"
	"math"
)

const (
	millisPerDay = 24 * 60 * 60 * 1000
	microsPerDay = millisPerDay * 1000
	uuidLength   = 36
)

var timestampDigits = map[string]uint8{"timestamp-millis": 3, "timestamp-micros": 6, "timestamp-nanos": 9}

// annotate notes a logical type that rules out some values of its underlying type. The others
// (dates, timestamps, duration, uuid on fixed) rule out none, and invalid ones are to be ignored.
func (n *node) annotate(schema object) {
	switch name, _ := schema.text("logicalType"); {
	case name == "uuid" && n.kind == kindString:
		n.logical = kindUUID
	case name == "time-millis" && n.kind == kindInt:
		n.logical = kindTimeMillis
	case name == "time-micros" && n.kind == kindLong:
		n.logical = kindTimeMicros
	case n.kind == kindLong:
		n.digits = timestampDigits[name]
	case name == "big-decimal" && n.kind == kindBytes:
		n.logical = kindBigDecimal
	case name == "decimal" && (n.kind == kindBytes || n.kind == kindFixed):
		n.annotateDecimal(schema)
	}
}

func (n *node) annotateDecimal(schema object) {
	precision, ok := schema.count("precision")
	if !ok || precision == 0 {
		return
	}
	scale, ok := schema.count("scale")
	if _, given := schema["scale"]; given && (!ok || scale > precision) {
		return
	}
	if n.kind == kindFixed && float64(precision) > math.Log10(2)*(8*float64(n.size)-1) {
		return
	}
	n.logical, n.precision, n.scale = kindDecimal, precision, scale
}

// seal takes the logical type from the strings and bytes of a field. A named type is not the field's own.
func (n *node) seal() {
	if n == nil || n.space != nil {
		return
	}
	if n.kind == kindString || n.kind == kindBytes {
		n.logical = kindNull
	}
	for _, inner := range n.members {
		inner.node.seal()
	}
}

// isUUID accepts the 8-4-4-4-12 form of RFC 4122, in either case and of any version.
func isUUID(text *[uuidLength]byte) bool {
	word, half := binary.LittleEndian.Uint64, binary.LittleEndian.Uint32
	hex := hexDigits(word(text[:])) &
		hexDigits(uint64(half(text[9:]))|uint64(half(text[14:]))<<32) &
		hexDigits(uint64(half(text[19:]))|uint64(half(text[24:]))<<32) &
		hexDigits(word(text[28:]))
	return hex&highBits == highBits && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
}

// hexDigits sets all eight high bits only if all eight bytes are hexadecimal digits.
// Adding 0x80-n to an ASCII byte sets its high bit if the byte is n or more.
func hexDigits(word uint64) uint64 {
	lower := word | 0x20*eachByte
	digits := (word + (0x80-'0')*eachByte) &^ (word + (0x80-'9'-1)*eachByte)
	letters := (lower + (0x80-'a')*eachByte) &^ (lower + (0x80-'f'-1)*eachByte)
	return (digits | letters) &^ word
}
