package avro

import (
	"weir/validate/payload"
)

// A walker is one call of Check.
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
	for pc := int(r.start); ; {
		pc, pos, count = skim(w.ops, data, pc, pos, count)
		op := w.ops[pc]
		switch pos += int(op.lead); {
		case pos > len(data):
			site := w.places.siteAt(pc, int(op.lead)-(pos-len(data)))
			return 0, count, w.places.locate(cutShort.of(site.kind), site.path)
		case op.code == opEnd:
			if count--; count == 0 {
				return pos, 0, nil
			}
			pc = int(r.start)
		case op.code == opString && pos < len(data) && data[pos]&longOrNegative == 0:
			// Short text that is not ASCII is too much for skim, and too common to go the long way.
			if end := pos + 1 + int(data[pos]>>1); end <= len(data) && payload.IsText(data, pos+1, end) {
				pc, pos = pc+1, end
				continue
			}
			fallthrough
		default:
			var fault *payload.Fault
			if pos, pc, fault = w.step(data, pos, pc, depth); fault != nil {
				return 0, count, fault
			}
		}
	}
}

// step carries out one op in full, its lead apart, and returns where its value ends and which op is next.
func (w *walker) step(data []byte, pos, pc, depth int) (end, next int, fault *payload.Fault) {
	op := w.ops[pc]
	depth += int(op.aux) // only the ops that nest use it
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
	case opOptional, opOptionalString, opOptionalNumber:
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
		return end, pc + 1, nil
	}
	site := w.places.siteAt(pc, int(op.lead))
	if fault == nil {
		fault = flaw.of(site.kind)
	}
	return 0, 0, w.places.locate(fault, site.path)
}
