package budget

import (
	"math/bits"
	"sync"
)

// Buffers from 4 KiB to 64 MiB come in powers of two, and are recycled.
const (
	smallestClass = 12
	largestClass  = 26
)

var recycled [largestClass + 1]sync.Pool

type buffer struct{ bytes []byte }

func classOf(size int) int { return max(smallestClass, bits.Len(uint(size-1))) }

func roundUp(size int) int {
	if class := classOf(size); class <= largestClass {
		return 1 << class
	}
	return size
}

// newBuffer takes a size that roundUp gave. The bytes are not zeroed.
func newBuffer(size int) *buffer {
	if class := classOf(size); class <= largestClass {
		if b, ok := recycled[class].Get().(*buffer); ok {
			return b
		}
	}
	return &buffer{make([]byte, size)}
}

func (b *buffer) recycle() {
	if class := classOf(len(b.bytes)); class <= largestClass {
		recycled[class].Put(b)
	}
}

func (b *buffer) startsAt(slice []byte) bool {
	return cap(slice) > 0 && &slice[:1][0] == &b.bytes[0]
}
