package avro

import (
	"math"

	"weir/validate/payload"
)

// maxItems is the most that a Java reader can hold in one array or map. Only items
// that take no bytes can reach it, and they cost a consumer memory all the same.
const maxItems = math.MaxInt32 - 8

// blocks checks an array or a map that lies depth levels down, counting itself.
func (w *walker) blocks(data []byte, pos int, kind kind, items *routine, depth int) (int, *payload.Fault) {
	if depth > w.maxDepth {
		return 0, tooDeep(w.maxDepth)
	}
	for total := 0; ; {
		if pos < len(data) && data[pos] == 0 {
			return pos + 1, nil
		}
		count, size, start, flaw := readBlockHead(data, pos)
		switch {
		case flaw != none:
			return 0, flaw.of(kind)
		case count == 0:
			return start, nil
		case count > uint64(maxItems-total):
			return 0, tooManyItems.of(kind)
		}
		total += int(count)

		// Items of one width are stepped over together. The last, or the first that does not fit, stands for them all.
		left, from := int(count), start
		if first := w.ops[items.start]; first.code == opEnd && depth+int(items.height) <= w.maxDepth {
			skipped := left - 1
			if first.lead > 0 {
				skipped = min(skipped, (len(data)-start)/int(first.lead))
			}
			from, left = start+skipped*int(first.lead), left-skipped
		}
		var fault *payload.Fault
		pos, left, fault = w.run(data, from, items, left, depth)
		switch {
		case fault != nil && kind == kindMap:
			return 0, fault.InEntry()
		case fault != nil:
			return 0, fault.InIndex(total - left)
		case size != unstated && size != int64(pos-start):
			return 0, badBlockSize.of(kind)
		}
	}
}

const unstated = -1

// readBlockHead returns a block's item count, the size that follows a negative count, and where the items start.
func readBlockHead(data []byte, pos int) (count uint64, size int64, start int, _ flaw) {
	signed, start, flaw := readLong(data, pos)
	if flaw == past64Bits {
		flaw = badCount
	}
	if signed >= 0 {
		return uint64(signed), unstated, start, flaw
	}
	if size, start, flaw = readLong(data, start); flaw == past64Bits || size < 0 {
		flaw = badBlockSize
	}
	return -uint64(signed), size, start, flaw
}
