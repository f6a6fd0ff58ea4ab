package avro

import "weir/validate/payload"

// scalar checks a value with no other inside it, and returns its end.
func (p *Program) scalar(data []byte, pos int, op op) (end int, flaw flaw) {
	var number int64
	switch op.code {
	case opBoolean:
		if end, flaw = readFixed(data, pos, 1); flaw == none {
			flaw = notBoolean.when(data[pos] > 1)
		}
	case opInt:
		_, end, flaw = readInt(data, pos)
	case opLong:
		_, end, flaw = readLong(data, pos)
	case opEnum:
		_, end, flaw = readIndex(data, pos, op.arg)
	case opFixed:
		end, flaw = readFixed(data, pos, op.arg)
	case opTimeMillis:
		if number, end, flaw = readInt(data, pos); flaw == none {
			flaw = notTimeOfDay.when(uint64(number) >= millisPerDay)
		}
	case opTimeMicros:
		if number, end, flaw = readLong(data, pos); flaw == none {
			flaw = notTimeOfDay.when(uint64(number) >= microsPerDay)
		}
	case opFixedDecimal:
		decimal := p.fixedDecimals[op.arg]
		if end, flaw = readFixed(data, pos, decimal.size); flaw == none {
			flaw = decimalFlaw(data[pos:end], int(decimal.precision))
		}
	case opEndless:
		flaw = endless
	default:
		if pos, end, flaw = readSpan(data, pos); flaw == none {
			flaw = contentFlaw(data, pos, end, op)
		}
	}
	return end, flaw
}

// contentFlaw checks what follows the length of a string or bytes.
func contentFlaw(data []byte, start, end int, op op) flaw {
	switch op.code {
	case opString:
		return notText.when(!payload.IsText(data, start, end))
	case opUUID:
		return notUUID.when(end-start != uuidLength || !isUUID((*[uuidLength]byte)(data[start:])))
	case opDecimal:
		return decimalFlaw(data[start:end], int(op.arg))
	case opBigDecimal:
		return bigDecimalFlaw(data[start:end])
	default:
		return none
	}
}
