package avro_test

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// A writer writes one valid value, and remembers the path of each byte.
type writer struct {
	*generator
	data  []byte
	paths []string
}

// Past this size a value takes the shortest way out of recursive types.
const valueBudget = 400

func (g *generator) value(s *shape) []byte {
	w := writer{generator: g}
	w.write(s, "$")
	return w.data
}

func (w *writer) put(path string, data []byte) {
	w.data, w.paths = append(w.data, data...), append(w.paths, slices.Repeat([]string{path}, len(data))...)
}

func (w *writer) spent(path string) bool { return len(w.data) > valueBudget || len(path) > 40 }

func (w *writer) write(s *shape, path string) {
	switch s.kind {
	case "record":
		for i, member := range s.members {
			w.write(member, fmt.Sprint(path, ".f", i))
		}
	case "union":
		index := w.IntN(len(s.members))
		if null := slices.IndexFunc(s.members, func(m *shape) bool { return m.kind == "null" }); null >= 0 && w.spent(path) {
			index = null
		}
		w.put(path, long(int64(index)))
		w.write(s.members[index], path)
	case "array", "map":
		w.writeBlocks(s, path)
	default:
		w.put(path, w.scalarValue(s))
	}
}

func (w *writer) writeBlocks(s *shape, path string) {
	for index := 0; w.IntN(3) > 0 && !w.spent(path); {
		count, start := int64(1+w.IntN(3)), len(w.data)
		for range count {
			itemPath := fmt.Sprintf("%s[%d]", path, index)
			if index++; s.kind == "map" {
				itemPath = path + ".*"
				w.put(itemPath, text(w.words()))
			}
			w.write(s.members[0], itemPath)
		}
		head := long(count)
		if w.IntN(3) == 0 {
			head = join(long(-count), long(int64(len(w.data)-start)))
		}
		w.data = slices.Insert(w.data, start, head...)
		w.paths = slices.Insert(w.paths, start, slices.Repeat([]string{path}, len(head))...)
	}
	w.put(path, long(0))
}

func (g *generator) scalarValue(s *shape) []byte {
	switch s.kind {
	case "boolean":
		return []byte{byte(g.IntN(2))}
	case "int":
		return long(int64(int32(g.Uint32()) >> g.IntN(32)))
	case "long":
		return long(int64(g.Uint64()) >> g.IntN(64))
	case "float":
		return g.bytes(4)
	case "double":
		return g.bytes(8)
	case "fixed":
		return g.bytes(s.size)
	case "bytes":
		return blob(g.bytes(g.IntN(pick(g, 5, 90))))
	case "string":
		return text(g.words())
	case "enum":
		return long(g.Int64N(int64(s.size)))
	case "uuid":
		return text(fmt.Sprintf(pick(g, "%x-%x-%x-%x-%x", "%X-%X-%X-%X-%X"), g.bytes(4), g.bytes(2), g.bytes(2), g.bytes(2), g.bytes(6)))
	case "time-millis":
		return long(pick(g, 0, 86_399_999, g.Int64N(86_400_000)))
	case "time-micros":
		return long(pick(g, 0, 86_399_999_999, g.Int64N(86_400_000_000)))
	case "big-decimal":
		return blob(join(blob(g.bytes(1+g.IntN(9))), long(g.Int64N(200)-100)))
	case "decimal":
		return g.decimalValue(s)
	default:
		return nil
	}
}

func (g *generator) decimalValue(s *shape) []byte {
	limit := powerOfTen(s.precision)
	number := new(big.Int).SetBytes(g.bytes(g.IntN(s.precision)))
	if g.IntN(3) == 0 {
		number.SetInt64(-1) // the largest, once reduced
	}
	if number.Mod(number, limit); g.IntN(2) == 0 {
		number.Neg(number)
	}
	if s.size > 0 {
		return twosComplement(number, s.size)
	}
	return blob(twosComplement(number, number.BitLen()/8+1+g.IntN(2)))
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

func twosComplement(number *big.Int, size int) []byte {
	return new(big.Int).Mod(number, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(zeros(size))
}

func (g *generator) bytes(size int) []byte {
	data := zeros(size)
	for i := range data {
		data[i] = byte(g.Uint32())
	}
	return data
}

func (g *generator) words() string {
	words := strings.Repeat("w", g.IntN(pick(g, 4, 18, 18, 70, 140)))
	for g.IntN(4) == 0 {
		words += pick(g, "é", "胡桃木", "😀", "\x00", "\ufffd", " and more")
	}
	return words
}

// damage changes a value a little, which may leave it valid.
func (g *generator) damage(value []byte) []byte {
	if len(value) == 0 {
		return g.bytes(1)
	}
	value, at := slices.Clone(value), g.IntN(len(value))
	switch g.IntN(10) {
	case 0:
		return value[:at]
	case 1:
		return slices.Delete(value, at, at+1)
	case 2:
		return slices.Insert(value, at+g.IntN(2), byte(g.Uint32()))
	case 3: // pads a varint, if one ends here
		value[at] |= 0x80
		return slices.Insert(value, at+1, append(bytes.Repeat([]byte{0x80}, g.IntN(10)), pick[byte](g, 0, 0, 1, 2, 0x10))...)
	case 4:
		value[at] = pick[byte](g, 0, 1, 2, 4, 0x7f, 0x80, 0xff, '+', '-')
	case 5, 6:
		value[at] += pick[byte](g, 1, 2, 0xfe, 0xff)
	default:
		value[at] ^= 1 << g.IntN(8)
	}
	return value
}
