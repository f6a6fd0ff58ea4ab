package decimal

import (
	"math/big"
	"math/bits"
)

// Divisor tells the multiples of a positive number.
type Divisor struct {
	digits *big.Int
	scale  int64
}

// NewDivisor prepares a positive number.
func NewDivisor(n Number) *Divisor {
	digits, _ := new(big.Int).SetString(string(n.digits), 10)
	return &Divisor{digits: digits, scale: n.scale()}
}

// Cost is roughly how many nanoseconds Divides takes.
func (d *Divisor) Cost(n Number) int {
	return (len(n.digits) + d.digits.BitLen()) * (4 + d.digits.BitLen()/64)
}

// Divides says whether n is a whole multiple. It allocates only for a divisor of over 19 digits.
func (d *Divisor) Divides(n Number) bool {
	if n.sign == 0 || n.scale() < d.scale {
		return n.sign == 0
	}
	// The divisor has fewer factors of 2 or 5 than bits, so further zeros change nothing.
	length := len(n.digits) + int(min(n.scale()-d.scale, int64(d.digits.BitLen())))
	var small uint64
	var large big.Int
	for i := 0; i < length; {
		chunk, shift := uint64(0), uint64(1)
		for ; i < length && shift < 1e18; i++ {
			chunk, shift = chunk*10, shift*10
			if i < len(n.digits) {
				chunk += uint64(n.digits[i] - '0')
			}
		}
		if d.digits.IsUint64() {
			high, low := bits.Mul64(small, shift)
			low, carry := bits.Add64(low, chunk, 0)
			small = bits.Rem64(high+carry, low, d.digits.Uint64())
		} else {
			large.Mul(&large, big.NewInt(int64(shift))).Add(&large, big.NewInt(int64(chunk))).Mod(&large, d.digits)
		}
	}
	return small == 0 && large.Sign() == 0
}
