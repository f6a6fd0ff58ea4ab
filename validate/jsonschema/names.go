package jsonschema

import (
	"encoding/binary"
	"math/bits"
)

// nameTable finds a text's index in a list that is fixed at compile time.
type nameTable struct {
	names []name
	slots []uint32 // an index plus one; open addressing, at most a quarter full
}

type name struct {
	fingerprint uint64
	text        string
}

// isAt says whether the name, unescaped, and a closing quote are at pos.
func (n *name) isAt(data []byte, pos int) bool {
	end := pos + len(n.text)
	if end+8 > len(data) || data[end] != '"' {
		return false
	}
	if len(n.text) > 8 {
		return string(data[pos:end]) == n.text
	}
	return (binary.LittleEndian.Uint64(data[pos:])^n.fingerprint)<<(uint(64-8*len(n.text))) == 0
}

const golden = 0x9E3779B97F4A7C15

// fingerprint tells apart all texts of one length up to eight bytes, and most longer ones.
func fingerprint(text []byte) uint64 {
	if len(text) <= 8 {
		return word(text[:cap(text)], 0) & (1<<uint(8*len(text)) - 1)
	}
	sum := binary.LittleEndian.Uint64(text[len(text)-8:])
	for ; len(text) > 8; text = text[8:] {
		sum = bits.RotateLeft64(sum*golden, 29) ^ binary.LittleEndian.Uint64(text)
	}
	return sum
}

func scatter(fingerprint uint64) uint32 {
	high, low := bits.Mul64(fingerprint, golden)
	return uint32((high ^ low) >> 24)
}

func newNameTable(texts []string) nameTable {
	if len(texts) == 0 {
		return nameTable{}
	}
	t := nameTable{names: make([]name, len(texts)), slots: make([]uint32, 4<<bits.Len(uint(len(texts)-1)))}
	mask := uint32(len(t.slots) - 1)
	for i, text := range texts {
		t.names[i] = name{fingerprint([]byte(text)), text}
		slot := scatter(t.names[i].fingerprint)
		for t.slots[slot&mask] != 0 {
			slot++
		}
		t.slots[slot&mask] = uint32(i + 1)
	}
	return t
}

// find returns -1 for a text that is not listed.
func (t *nameTable) find(text []byte) int { return t.lookup(text, fingerprint(text)) }

func (t *nameTable) lookup(text []byte, wanted uint64) int {
	for slot := scatter(wanted); len(t.slots) > 0; slot++ {
		i := int(t.slots[slot&uint32(len(t.slots)-1)]) - 1
		if i < 0 {
			break
		}
		if n := &t.names[i]; n.fingerprint == wanted && len(n.text) == len(text) && (len(text) <= 8 || n.text == string(text)) {
			return i
		}
	}
	return -1
}
