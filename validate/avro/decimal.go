package avro

import (
	"math"
	"math/big"
	"sync"
)

// Up to this precision, which is the most that PostgreSQL can declare, digits are counted exactly.
// Past it only bytes are, because a schema may ask for a power of ten that takes minutes to work out.
const maxExactPrecision = 1000

// allNines holds the largest number of each precision, big-endian.
var allNines = sync.OnceValue(func() [][]byte {
	table := make([][]byte, maxExactPrecision+1)
	nines, nine, ten := new(big.Int), big.NewInt(9), big.NewInt(10)
	for precision := range table {
		table[precision] = nines.Bytes()
		nines.Add(nines.Mul(nines, ten), nine)
	}
	return table
})

// decimalFlaw checks an unscaled value: a big-endian integer in two's complement.
func decimalFlaw(number []byte, precision int) flaw {
	if len(number) == 0 {
		return noDigits
	}
	// With this mask a negative number reads as its magnitude less one.
	sign := byte(int8(number[0]) >> 7)
	for len(number) > 0 && number[0] == sign {
		number = number[1:]
	}
	if precision > maxExactPrecision {
		return tooManyDigits.when(float64(len(number)-1) > float64(precision)*math.Log2(10)/8)
	}
	largest := allNines()[precision]
	if len(number) != len(largest) {
		return tooManyDigits.when(len(number) > len(largest))
	}
	for i, limit := range largest {
		if b := number[i] ^ sign; b != limit {
			return tooManyDigits.when(b > limit)
		}
	}
	return tooManyDigits.when(sign != 0)
}

// bigDecimalFlaw checks that the bytes hold an unscaled value as bytes, a scale as an int, and no more.
func bigDecimalFlaw(content []byte) flaw {
	start, end, flaw := readSpan(content, 0)
	if flaw != none || start == end {
		return notBigDecimal
	}
	_, end, flaw = readInt(content, end)
	return notBigDecimal.when(flaw != none || end != len(content))
}
