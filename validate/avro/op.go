package avro

// An op checks one value. Values of a fixed width have nothing to check but that they are
// there, so they get no op: the next one steps over them as its lead.
type op struct {
	code opcode
	lead uint8
	aux  uint16
	arg  uint32
}

type opcode uint8

const (
	opEnd    opcode = iota // closes a routine; arg: where it starts
	opString               // also a map key
	opInt                  // arg: up to how many bytes any encoding is in range
	opLong                 // arg: the same
	opBoolean
	opEnum // arg: how many symbols
	opBytes
	opUUID
	opFixed          // arg: bytes, too many for a lead
	opOptional       // a union of null and the next op; aux: null's index as encoded
	opOptionalString // opOptional before opString
	opOptionalNumber // opOptional before opInt or opLong; arg: that one's arg
	opOptionalFixed  // a union of null and arg bytes; aux: as above
	opTimeMillis
	opTimeMicros
	opDecimal      // arg: precision
	opFixedDecimal // arg: an index of Program.fixedDecimals
	opBigDecimal
	opEndless // a record that contains itself unconditionally

	// These run the routine numbered arg. Their aux counts the inlined records around them.
	opRecord
	opUnion // one routine per branch, from arg on
	opArray
	opMap
)

func (c opcode) nests() bool { return c >= opRecord }

// A routine is the run of ops, up to an opEnd, that checks one record, branch, item or entry.
type routine struct {
	start    uint32
	height   uint32 // how deep the records inlined in it nest
	branches uint32 // in a union's first routine, how many it has
}

// A fixedDecimal has more parameters than an op has room for.
type fixedDecimal struct{ size, precision uint32 }
