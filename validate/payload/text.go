package payload

import "encoding/binary"

const highBits = 0x8080808080808080

// IsText reports whether data[start:end] is UTF-8.
//
// It takes the whole buffer because a short string is quickest to check by reading
// a fixed window around it and masking the rest: no branch then depends on its length.
// It never reads past len(data).
func IsText(data []byte, start, end int) bool {
	size, room := end-start, len(data)-start
	switch {
	case size <= 16 && room >= 16:
		if highBitsOf16((*[16]byte)(data[start:]), size) == 0 {
			return true
		}
	case size <= 64 && room >= 64:
		window := (*[64]byte)(data[start:])
		if highBitsOf32((*[32]byte)(window[:]), size)|highBitsOf32((*[32]byte)(window[32:]), size-32) == 0 {
			return true
		}
	case size <= 8 && end >= 8:
		if binary.LittleEndian.Uint64(data[end-8:end])&highBits>>(64-8*size) == 0 {
			return true
		}
	}
	return isUTF8(data[start:end])
}

// masks[i] has the high bit set in its first i-64 bytes, for every size that a window's part can be given.
var masks = func() (table [128][4]uint64) {
	for i := range table {
		for b := range min(i-64, 32) {
			table[i][b/8] |= 0x80 << (b % 8 * 8)
		}
	}
	return table
}()

// highBitsOf16 is zero if the first size bytes of the window are ASCII.
func highBitsOf16(window *[16]byte, size int) uint64 {
	mask := &masks[min(size, 63)+64]
	return binary.LittleEndian.Uint64(window[:])&mask[0] | binary.LittleEndian.Uint64(window[8:])&mask[1]
}

// highBitsOf32 is zero if the first size bytes of the window are ASCII.
func highBitsOf32(window *[32]byte, size int) uint64 {
	mask := &masks[min(size, 63)+64]
	return binary.LittleEndian.Uint64(window[:])&mask[0] | binary.LittleEndian.Uint64(window[8:])&mask[1] |
		binary.LittleEndian.Uint64(window[16:])&mask[2] | binary.LittleEndian.Uint64(window[24:])&mask[3]
}
