package avro

import "math"

// A record of up to this many values is copied into each place that uses it, and a larger one is called.
// The bound keeps programs linear in their schemas. Copying keeps the walk linear in the bytes:
// empty records vanish, chains of wrappers collapse, and every call checks many values.
const maxInlined = 16

// A leaf is a value that takes at least a byte, seen from the record that it has been inlined in.
type leaf struct {
	op   op
	kind kind
	path stepID
}

// A body is what a type flattens to.
type body struct {
	leaves []leaf
	height uint32
}

var plainOps = map[kind]op{
	kindBoolean: {code: opBoolean}, kindInt: {code: opInt, arg: 4}, kindLong: {code: opLong, arg: 8},
	kindFloat: {code: opFixed, arg: 4}, kindDouble: {code: opFixed, arg: 8},
	kindBytes: {code: opBytes}, kindString: {code: opString}, kindUUID: {code: opUUID},
	kindTimeMillis: {code: opTimeMillis}, kindTimeMicros: {code: opTimeMicros}, kindBigDecimal: {code: opBigDecimal},
}

func single(kind kind, op op) body { return body{leaves: []leaf{{op: op, kind: kind}}} }

// flatten follows only fields. What lies under a union, array or map is left for later,
// so to meet a record again on the way down means that it has no finite value.
func (a *assembler) flatten(n *node) body {
	if n.kind != kindRecord {
		return a.flattenValue(n)
	}
	if known, ok := a.records[n]; ok {
		return known
	}
	a.records[n] = single(kindRecord, op{code: opEndless})
	var record body
	for _, field := range n.members {
		inner := a.inline(field.node)
		record.height = max(record.height, inner.height)
		name := a.addName(field.name)
		for _, leaf := range inner.leaves {
			leaf.path = a.program.places.addStep(name, leaf.path)
			if leaf.op.code.nests() && leaf.op.aux < math.MaxUint16 {
				leaf.op.aux++
			}
			record.leaves = append(record.leaves, leaf)
		}
	}
	record.height++
	a.records[n] = record
	return record
}

// inline returns what stands for a type inside another.
func (a *assembler) inline(n *node) body {
	if flat := a.flatten(n); len(flat.leaves) <= maxInlined {
		return flat
	}
	return a.call(n)
}

func (a *assembler) call(record *node) body {
	return single(kindRecord, op{code: opRecord, arg: a.reserve(task{node: record})})
}

func (a *assembler) flattenValue(n *node) body {
	kind := n.kind
	if n.logical != kindNull {
		kind = n.logical
	}
	switch {
	case kind == kindNull, kind == kindFixed && n.size == 0:
		return body{}
	case kind == kindFixed:
		return single(kind, op{code: opFixed, arg: uint32(n.size)})
	case kind == kindEnum:
		return single(kind, op{code: opEnum, arg: uint32(n.size)})
	case kind == kindDecimal && n.kind == kindBytes:
		return single(kind, op{code: opDecimal, arg: uint32(n.precision)})
	case kind == kindDecimal:
		a.program.fixedDecimals = append(a.program.fixedDecimals, fixedDecimal{uint32(n.size), uint32(n.precision)})
		return single(kind, op{code: opFixedDecimal, arg: uint32(len(a.program.fixedDecimals) - 1)})
	case kind == kindArray:
		return single(kind, op{code: opArray, arg: a.reserve(task{node: n.members[0].node})})
	case kind == kindMap:
		return single(kind, op{code: opMap, arg: a.reserve(task{node: n.members[0].node, keyed: true})})
	case kind == kindUnion:
		return a.flattenUnion(n.members)
	default:
		return single(kind, plainOps[kind])
	}
}

func (a *assembler) flattenUnion(branches []member) body {
	if len(branches) == 0 {
		return single(kindUnion, op{code: opEnum}) // no index is right
	}
	for null, branch := range branches {
		if len(branches) == 2 && branch.node.kind == kindNull {
			if optional, ok := a.flattenOptional(branches[1-null].node, uint16(2*null)); ok {
				return optional
			}
		}
	}
	first := uint32(len(a.program.routines))
	for _, branch := range branches {
		a.reserve(task{node: branch.node})
	}
	a.program.routines[first].branches = uint32(len(branches))
	return single(kindUnion, op{code: opUnion, arg: first})
}

// flattenOptional gives the commonest union, of null and one other type, ops that need no call.
func (a *assembler) flattenOptional(other *node, encodedNull uint16) (body, bool) {
	var value body
	switch other.kind {
	case kindUnion:
		return body{}, false
	case kindRecord:
		value = a.call(other)
	default:
		value = a.flattenValue(other)
	}
	if len(value.leaves) == 0 {
		return body{}, false
	}
	present := value.leaves[0]
	choice := op{code: opOptional, aux: encodedNull, arg: present.op.arg}
	switch present.op.code {
	case opFixed:
		choice.code = opOptionalFixed
		return single(present.kind, choice), true
	case opString:
		choice.code = opOptionalString
	case opInt, opLong:
		choice.code = opOptionalNumber
	}
	return body{leaves: []leaf{{op: choice, kind: kindUnion}, present}}, true
}
