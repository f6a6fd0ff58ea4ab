package payload

import "encoding/binary"

const highBits = 0x8080808080808080

// IsText reports whether data[start:end] is UTF-8.
//
// It takes the whole buffer because a short string is quickest to check by reading a fixed
// window around it: no branch then depends on its exact length. It never reads past len(data).
func IsText(data []byte, start, end int) bool {
	switch size := end - start; {
	case size > 64:
		for end-start > 32 && EndsAreASCII(data, start, start+32) {
			start += 32
		}
		if end-start <= 32 && EndsAreASCII(data, end-32, end) {
			return true
		}
	case size > 16:
		if inset := Inset(size); EndsAreASCII(data, start, end) && EndsAreASCII(data, start+inset, end-inset) {
			return true
		}
	case start+16 <= len(data):
		if HeadIsASCII((*[16]byte)(data[start:]), size) {
			return true
		}
	case end >= 16:
		if TailIsASCII((*[16]byte)(data[end-16:]), size) {
			return true
		}
	}
	return isUTF8(data[start:end])
}

// The functions below are IsText's quick cases. Each is small
// enough to be inlined in a loop that cannot afford a call.

// HeadIsASCII reports whether the first size bytes of the window, 16 at most, are ASCII.
func HeadIsASCII(window *[16]byte, size int) bool {
	mask := &firstBytes[size&31]
	return binary.LittleEndian.Uint64(window[:])&mask[0]|binary.LittleEndian.Uint64(window[8:])&mask[1] == 0
}

// TailIsASCII reports whether the last size bytes of the window, 16 at most, are ASCII.
func TailIsASCII(window *[16]byte, size int) bool {
	mask := &firstBytes[(16-size)&31]
	return (binary.LittleEndian.Uint64(window[:])&^mask[0]|binary.LittleEndian.Uint64(window[8:])&^mask[1])&highBits == 0
}

// EndsAreASCII reports whether the first 16 and the last 16 bytes of data[start:end] are ASCII.
func EndsAreASCII(data []byte, start, end int) bool {
	first, last := data[start:start+16:start+16], data[end-16:end:end]
	return (binary.LittleEndian.Uint64(first)|binary.LittleEndian.Uint64(first[8:])|
		binary.LittleEndian.Uint64(last)|binary.LittleEndian.Uint64(last[8:]))&highBits == 0
}

// Inset is how far to move in from both ends of a text of 16 to 64 bytes
// so that a second call of EndsAreASCII covers what the first did not.
func Inset(size int) int { return (size - 16) * 11 >> 5 }

// firstBytes[n] has the high bit set in its first n bytes.
var firstBytes = func() (masks [32][2]uint64) {
	for n := range masks {
		for b := range min(n, 16) {
			masks[n][b/8] |= 0x80 << (b % 8 * 8)
		}
	}
	return masks
}()
