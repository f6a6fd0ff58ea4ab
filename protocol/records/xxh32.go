package records

import "math/bits"

const (
	xxPrime1 uint32 = 2654435761
	xxPrime2 uint32 = 2246822519
	xxPrime3 uint32 = 3266489917
	xxPrime4 uint32 = 668265263
	xxPrime5 uint32 = 374761393
)

// xxh32 is XXH32 with seed 0, the checksum of LZ4 frames. The LZ4 library does not export its own.
func xxh32(data []byte) uint32 {
	sum, size := xxPrime5, uint32(len(data))
	if len(data) >= 16 {
		a, b, c, d := xxPrime1, xxPrime2, uint32(0), uint32(0)
		a, d = a+b, d-a
		for ; len(data) >= 16; data = data[16:] {
			a = xxRound(a, le.Uint32(data[0:4]))
			b = xxRound(b, le.Uint32(data[4:8]))
			c = xxRound(c, le.Uint32(data[8:12]))
			d = xxRound(d, le.Uint32(data[12:16]))
		}
		sum = bits.RotateLeft32(a, 1) + bits.RotateLeft32(b, 7) + bits.RotateLeft32(c, 12) + bits.RotateLeft32(d, 18)
	}
	sum += size
	for ; len(data) >= 4; data = data[4:] {
		sum = bits.RotateLeft32(sum+le.Uint32(data)*xxPrime3, 17) * xxPrime4
	}
	for _, c := range data {
		sum = bits.RotateLeft32(sum+uint32(c)*xxPrime5, 11) * xxPrime1
	}
	sum = (sum ^ sum>>15) * xxPrime2
	sum = (sum ^ sum>>13) * xxPrime3
	return sum ^ sum>>16
}

func xxRound(lane, word uint32) uint32 { return bits.RotateLeft32(lane+word*xxPrime2, 13) * xxPrime1 }
