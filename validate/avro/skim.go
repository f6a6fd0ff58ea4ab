package avro

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"weir/validate/payload"
)

// A varint whose first byte has neither of these bits is that one byte, and is not negative.
const longOrNegative = 0x81

// skim steps over values that are right at a glance, and stops before the first op that needs more:
// one that nests, the routine's last end, or a value that is unusual or wrong. It never condemns.
//
// It calls nothing that is not inlined, so its state stays in registers. Where data varies (lengths,
// nulls) it uses arithmetic, because a wrong guess at a branch costs as much as several values.
// Slices of a constant capacity spare it further checks.
func skim(ops []op, data []byte, pc, pos, count int) (stopPC, stopPos, left int) {
	data = slices.Clip(data)
	for {
		op := &ops[pc]
		at := pos + int(op.lead)
		if uint(at) >= uint(len(data)) {
			return pc, pos, count
		}
		first := int(data[at])
		end := at + 1

		switch op.code {
		case opEnd:
			if count > 1 {
				pc, pos, count = int(op.arg), at, count-1
				continue
			}

		case opString:
			start, size := at+1, first>>1
			switch end += size; {
			case first&longOrNegative != 0 || end > len(data):
			case size > 16:
				if inset := payload.Inset(size); payload.EndsAreASCII(data, start, end) && payload.EndsAreASCII(data, start+inset, end-inset) {
					goto next
				}
			case start+16 <= len(data):
				if payload.HeadIsASCII((*[16]byte)(data[start:start+16:start+16]), size) {
					goto next
				}
			case end >= 16:
				if payload.TailIsASCII((*[16]byte)(data[end-16:end:end]), size) {
					goto next
				}
			}

		case opInt, opLong:
			if at+9 > len(data) {
				if first < 0x80 {
					goto next
				}
				// Near the end, the window is the last eight bytes, less those before the number.
				if len(data) >= 8 {
					ends := lastBytes(data[len(data)-8:]) >> (8 * (at + 8 - len(data)) & 63)
					if more := bits.TrailingZeros64(ends) >> 3; ends != 0 && more < int(op.arg) {
						end += more
						goto next
					}
				}
			} else if window := data[at : at+9 : at+9]; lastBytes(window) != 0 {
				if more := bits.TrailingZeros64(lastBytes(window)) >> 3; more < int(op.arg) {
					end += more
					goto next
				}
			} else if end += 8; op.code == opLong && window[8] < 0x80 {
				goto next
			}

		case opBoolean:
			if first <= 1 {
				goto next
			}

		case opEnum:
			if first&longOrNegative == 0 && uint32(first>>1) < op.arg {
				goto next
			}

		case opBytes:
			if end += first >> 1; first&longOrNegative == 0 && end <= len(data) {
				goto next
			}

		case opDecimal: // a byte adds less than 2.5 digits
			if end += first >> 1; first&longOrNegative == 0 && first != 0 && end <= len(data) && uint32(first>>1*5/2) < op.arg {
				goto next
			}

		case opOptionalFixed:
			if end += int(op.arg) & op.present(first); first&^2 == 0 && end <= len(data) {
				goto next
			}

		case opOptionalString:
			if first&^2 == 0 && at+18 <= len(data) {
				window, present := data[at:at+18:at+18], op.present(first)
				length := int(window[1]) & present
				if length&1 == 0 && length <= 2*16 && payload.HeadIsASCII((*[16]byte)(window[2:]), length>>1) {
					pc, pos = pc+2, end+present&1+length>>1
					continue
				}
			}
			goto optional

		case opOptionalNumber:
			if first&^2 == 0 && at+9 <= len(data) {
				size := (bits.TrailingZeros64(lastBytes(data[at+1:at+9:at+9]))>>3 + 1) & op.present(first)
				if size <= int(op.arg) {
					pc, pos = pc+2, end+size
					continue
				}
			}
			goto optional

		case opOptional:
			goto optional
		}
		return pc, pos, count

	optional:
		if first&^2 != 0 {
			return pc, pos, count
		}
		pc += 1 + op.present(first) // null passes over the value's op
	next:
		pc, pos = pc+1, end
	}
}

// present is -1 if the union index, encoded as 0 or 2, is not null's, and 0 if it is.
func (o *op) present(index int) int { return -((index ^ int(o.aux)) >> 1) }

// lastBytes has a bit set in each of the first eight bytes that could end a varint.
func lastBytes(window []byte) uint64 { return ^binary.LittleEndian.Uint64(window) & highBits }
