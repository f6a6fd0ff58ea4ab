package report

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
)

const (
	// A counter that holds more than either forgets all but the largest quarter.
	counterKeys  = 16_000
	counterBytes = 2 << 20
)

// With a seed that nobody knows, two of a counter's keys share a hash about once in 10^11 fillings.
var seed = maphash.MakeSeed()

// counter adds up by key in bounded memory. It holds no pointers per key, so a log in
// which every line is new costs neither allocations nor the collector's time.
type counter struct {
	// slots is a hash table, at most half full, and small enough for the processor's cache, as a map is not.
	slots       [1 << 15]slot
	counts      []counted
	keys, spare []byte
	forgot      bool
}

// slot holds some bits of a hash, and a place in counts, plus 1.
type slot struct{ tag, place uint16 }

type counted struct {
	hash       uint64
	count      int64
	start, end int32
}

func (c *counter) keyOf(one counted) []byte { return c.keys[one.start:one.end] }

func (c *counter) add(key []byte, count int64) {
	hash := maphash.Bytes(seed, key)
	if place := c.slotOf(hash).place; place > 0 {
		c.counts[place-1].count += count
		return
	}
	if len(c.counts) >= counterKeys || len(c.keys) >= counterBytes {
		c.forget()
	}
	c.hold(hash, key, count)
}

// slotOf returns the hash's slot, or the empty one where it belongs.
func (c *counter) slotOf(hash uint64) *slot {
	for i := hash; ; i++ {
		s := &c.slots[i%uint64(len(c.slots))]
		if s.place == 0 || s.tag == uint16(hash>>48) && c.counts[s.place-1].hash == hash {
			return s
		}
	}
}

func (c *counter) hold(hash uint64, key []byte, count int64) {
	*c.slotOf(hash) = slot{uint16(hash >> 48), uint16(len(c.counts) + 1)}
	c.counts = append(c.counts, counted{hash, count, int32(len(c.keys)), int32(len(c.keys) + len(key))})
	c.keys = append(c.keys, key...)
}

func (c *counter) forget() {
	all, keys := c.counts, c.keys
	slices.SortFunc(all, func(a, b counted) int { return cmp.Compare(b.count, a.count) })
	clear(c.slots[:])
	c.counts, c.keys, c.spare, c.forgot = all[:0], c.spare[:0], keys, true
	for _, one := range all[:len(all)/4] {
		if len(c.keys) < counterBytes/4 {
			c.hold(one.hash, keys[one.start:one.end], one.count)
		}
	}
}

// top ends the counting.
func (c *counter) top(n int) []counted {
	counts := slices.DeleteFunc(c.counts, func(one counted) bool { return one.count <= 0 })
	slices.SortFunc(counts, func(a, b counted) int {
		return cmp.Or(cmp.Compare(b.count, a.count), bytes.Compare(c.keyOf(a), c.keyOf(b)))
	})
	return counts[:min(n, len(counts))]
}
