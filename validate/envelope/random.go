package envelope

import (
	"math"
	"strings"
	"unicode/utf8"

	"weir/validate/keys"
)

// plainlyNotCiphertext is the only test there is without the key. It trusts nothing in the nonce,
// which may be a counter. Each half refuses true ciphertext with a chance below 2^-65.
func plainlyNotCiphertext(envelope []byte) bool {
	// Under 0.57^n of all strings of n bytes are UTF-8, and at least 85 of these are random.
	const longText = 100
	return len(envelope) >= longText && utf8.Valid(envelope) || predictable(envelope[keys.NonceSize:])
}

// predictable bets on each byte in turn, favouring those that are common in records and those
// that it has seen. On random bytes every bet is fair, so by Ville's inequality the stake ever
// grows n-fold with a chance of 1/n at most, whatever the odds below are.
func predictable(data []byte) bool {
	const won, lost = 1 << 65, 1.0 / (1 << 48)
	var seen [256]uint8
	stake := 1.0
	for i, b := range data[:min(len(data), len(payouts))] {
		stake *= (expected[b] + float64(seen[b])) * payouts[i]
		if stake >= won || stake <= lost {
			break
		}
		seen[b]++
	}
	return stake >= won
}

// The odds start as if this many bytes of typical records had been seen.
const priorBytes = 128

// expected is how many of priorBytes have each value. payouts[i] makes the bet on byte i fair.
var expected, payouts = odds()

func odds() (expected [256]float64, payouts [math.MaxUint8]float64) {
	total := 0.0
	for b := range expected {
		expected[b] = weight(byte(b))
		total += expected[b]
	}
	for b := range expected {
		expected[b] *= priorBytes / total
	}
	for i := range payouts {
		payouts[i] = 256 / float64(priorBytes+i)
	}
	return expected, payouts
}

// weight is a rough share, in thousandths, of text, JSON, Avro and Protobuf.
func weight(b byte) float64 {
	switch {
	case b == 0:
		return 40
	case '0' <= b && b <= '9':
		return 18
	case 'a' <= b && b <= 'z', strings.IndexByte(` ":,.-`, b) >= 0:
		return 14
	case 'A' <= b && b <= 'Z':
		return 6
	case b < utf8.RuneSelf:
		return 2
	}
	return 0.7
}
