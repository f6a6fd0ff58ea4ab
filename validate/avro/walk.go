package avro

import (
	"encoding/binary"
	"math/bits"

	"weir/validate/payload"
)

type walker struct {
	*Program
	*Scratch
}

// run checks count values of a routine, one after another, that lie inside depth levels.
// It returns where they end, or a fault and how many were left, the faulty one included.
func (w *walker) run(data []byte, pos int, r *routine, count, depth int) (end, left int, _ *payload.Fault) {
	if depth+int(r.height) > w.maxDepth {
		return 0, count, tooDeep(w.maxDepth)
	}
	ops := w.ops
	for pc := int(r.start); ; pc++ {
		op := &ops[pc]
		pos += int(op.lead)
		if uint(pos) >= uint(len(data)) {
			if op.code == opEnd && pos == len(data) {
				if count--; count == 0 {
					return pos, 0, nil
				}
				pc = int(r.start) - 1
				continue
			}
			return 0, count, w.ranOut(pc, pos-len(data))
		}
		first := data[pos]
		switch op.code {
		case opEnd:
			if count--; count == 0 {
				return pos, 0, nil
			}
			pc = int(r.start) - 1
			continue
		case opString:
			if end := pos + 1 + int(first>>1); first&0x81 == 0 && end <= len(data) && payload.IsText(data, pos+1, end) {
				pos = end
				continue
			}
		case opInt, opLong:
			if pos+8 <= len(data) {
				if size := bits.TrailingZeros64(^binary.LittleEndian.Uint64(data[pos:])&highBits) / 8; size < 4 {
					pos += size + 1
					continue
				}
			}
		}
		var fault *payload.Fault
		if pos, pc, fault = w.step(data, pos, pc, depth); fault != nil {
			return 0, count, fault
		}
	}
}

// ranOut explains an op whose lead ends so many bytes past the data, or with it.
func (w *walker) ranOut(pc, past int) *payload.Fault {
	op := w.ops[pc]
	site := w.places.siteAt(pc, int(op.lead)-past)
	flaw, kind := cutShort, site.kind
	switch {
	case past > 0:
	case op.code == opEndless:
		flaw = endless
	case op.code == opOptionalFixed:
		kind = kindUnion
	}
	return w.places.locate(flaw.of(kind), site.path)
}

func (w *walker) step(data []byte, pos, pc, depth int) (end, last int, fault *payload.Fault) {
	op := w.ops[pc]
	depth += int(op.aux)
	var flaw flaw
	var index int
	switch op.code {
	case opRecord:
		end, _, fault = w.run(data, pos, &w.routines[op.arg], 1, depth)
	case opArray:
		end, fault = w.blocks(data, pos, kindArray, &w.routines[op.arg], depth+1)
	case opMap:
		end, fault = w.blocks(data, pos, kindMap, &w.routines[op.arg], depth+1)
	case opUnion:
		branches := w.routines[op.arg:]
		if index, end, flaw = readIndex(data, pos, branches[0].branches); flaw == none {
			end, _, fault = w.run(data, end, &branches[index], 1, depth)
		}
	case opOptional:
		if index, end, flaw = readIndex(data, pos, 2); flaw == none && 2*index == int(op.aux) {
			pc++
		}
	case opOptionalFixed:
		if index, end, flaw = readIndex(data, pos, 2); flaw != none {
			fault = flaw.of(kindUnion)
		} else if 2*index != int(op.aux) {
			end, flaw = readFixed(data, end, op.arg)
		}
	default:
		end, flaw = w.scalar(data, pos, op)
	}
	if fault == nil && flaw == none {
		return end, pc, nil
	}
	site := w.places.siteAt(pc, int(op.lead))
	if fault == nil {
		fault = flaw.of(site.kind)
	}
	return 0, 0, w.places.locate(fault, site.path)
}
