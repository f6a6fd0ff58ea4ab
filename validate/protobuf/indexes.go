package protobuf

import (
	"encoding/binary"
	"slices"

	"weir/validate/payload"
)

// indexNode is what a list of message indexes leads to, and what one more index would.
type indexNode struct {
	message *Message // nil for a map entry
	nested  []indexNode
}

// Select reads the message indexes that follow a schema ID, and returns the message that they name.
func (p *Program) Select(data []byte) (m *Message, rest []byte, fault *payload.Fault) {
	if len(data) > 0 && data[0] == 0 && len(p.indexes) > 0 && p.indexes[0].message != nil {
		return p.indexes[0].message, data[1:], nil
	}
	count, size := binary.Varint(data)
	if size <= 0 || count < 0 {
		return nil, nil, &payload.Fault{Reason: malformedIndexes}
	}
	node, rest := indexNode{nested: p.indexes}, data[size:]
	for range max(count, 1) {
		var index int64 // a count of 0 is short for [0]
		if count > 0 {
			if index, size = binary.Varint(rest); size <= 0 || index < 0 {
				return nil, nil, &payload.Fault{Reason: malformedIndexes}
			}
			rest = rest[size:]
		}
		if index >= int64(len(node.nested)) {
			return nil, nil, &payload.Fault{Reason: noSuchMessage}
		}
		node = node.nested[index]
	}
	if node.message == nil {
		return nil, nil, &payload.Fault{Reason: noSuchMessage}
	}
	return node.message, rest, nil
}

const (
	malformedIndexes = "message indexes are cut short or malformed"
	noSuchMessage    = "message indexes name no message of the schema"
)

// IndexesLeftOut explains a fault of Select, or of the Check after it. Given the bytes that Select was given, it
// reports whether they are a bare message. Indexes do not read as one: their count would be a tag for field 0.
func (p *Program) IndexesLeftOut(data []byte, o Options, s *Scratch) bool {
	return anything.Check(data, o, s) == nil
}

// ambiguity is a list of indexes with two meanings. Both is made from the others once they are filled.
type ambiguity struct{ both, first, second *Message }

// indexTree numbers messages in the two ways that writers do: all counts the entries
// of map fields among a message's nested types, and plain does not.
func (b *builder) indexTree(all, plain []*declaration, preferAll bool) []indexNode {
	plain = slices.DeleteFunc(slices.Clone(plain), (*declaration).isMapEntry)
	nodes := make([]indexNode, max(len(all), len(plain)))
	for i := range nodes {
		second, nestedAll := b.indexed(all, i)
		first, nestedPlain := b.indexed(plain, i)
		if first == nil || preferAll && second != nil {
			first, second = second, first
		}
		nodes[i] = indexNode{message: first, nested: b.indexTree(nestedAll, nestedPlain, preferAll)}
		if second != nil && second != first {
			nodes[i].message = new(Message)
			b.ambiguous = append(b.ambiguous, ambiguity{nodes[i].message, first, second})
		}
	}
	return nodes
}

func (b *builder) indexed(siblings []*declaration, i int) (_ *Message, nested []*declaration) {
	if i >= len(siblings) || siblings[i].isMapEntry() {
		return nil, nil
	}
	return b.message(siblings[i]), siblings[i].nested
}

// indexed is the file whose messages the indexes count: a file that
// does nothing but import one other publicly stands for that one.
func (f *file) indexed() *file {
	for seen := map[*file]bool{}; len(f.messages)+len(f.proto.GetEnumType()) == 0 && len(f.public) == 1 && !seen[f]; {
		seen[f] = true
		f = f.public[0]
	}
	return f
}
