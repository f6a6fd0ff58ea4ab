package avro

import (
	"fmt"

	"weir/validate/payload"
)

// A flaw is what is wrong with one value.
type flaw uint8

const (
	none flaw = iota
	cutShort
	past32Bits
	past64Bits
	badLength
	badIndex
	notBoolean
	notText
	notUUID
	notTimeOfDay
	noDigits
	tooManyDigits
	notBigDecimal
	endless
	badCount
	badBlockSize
	tooManyItems
)

// Each follows the name of a type.
var flawTexts = [...]string{
	cutShort:      "is cut short",
	past32Bits:    "does not fit in 32 bits",
	past64Bits:    "does not fit in 64 bits",
	badLength:     "has a negative or malformed length",
	badIndex:      "index is out of range",
	notBoolean:    "is neither 0 nor 1",
	notText:       "is not UTF-8",
	notUUID:       "is not 8-4-4-4-12 hexadecimal digits",
	notTimeOfDay:  "is not a time of day",
	noDigits:      "is empty",
	tooManyDigits: "has more digits than its precision allows",
	notBigDecimal: "is not an unscaled value followed by a scale",
	endless:       "always contains itself, so it has no finite value",
	badCount:      "has a malformed block count",
	badBlockSize:  "has a block whose stated size is wrong",
	tooManyItems:  fmt.Sprintf("has more than %d items", maxItems),
}

func (f flaw) when(found bool) flaw {
	if found {
		return f
	}
	return none
}

func (f flaw) of(k kind) *payload.Fault {
	return &payload.Fault{Reason: kindNames[k] + " " + flawTexts[f]}
}

func tooDeep(maxDepth int) *payload.Fault {
	return &payload.Fault{Reason: fmt.Sprintf("value is nested more than %d deep", maxDepth)}
}
