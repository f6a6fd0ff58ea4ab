// Package decimal compares JSON numbers exactly, in time that depends on their length and not their size.
package decimal

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// MaxExponentDigits is how long an exponent Parse can read, leading zeros aside.
const MaxExponentDigits = 18

// Number is ±0.digits × 10^magnitude. Zero has no digits.
type Number struct {
	digits    []byte // neither the first nor the last is 0
	magnitude int64
	sign      int
}

// Parse reads a well-formed JSON number. Its digits are kept in buffer, which is returned for reuse.
func Parse(text, buffer []byte) (Number, []byte) {
	n := Number{sign: 1}
	if text[0] == '-' {
		n.sign, text = -1, text[1:]
	}
	buffer = buffer[:0]
	whole := int64(1)
	for i, c := range text {
		if c == 'e' || c == 'E' {
			n.magnitude += exponent(text[i+1:])
			break
		}
		switch {
		case c == '.':
			whole = 0
		case c == '0' && len(buffer) == 0:
			n.magnitude += whole - 1
		default:
			n.magnitude += whole
			buffer = append(buffer, c)
		}
	}
	if n.digits = bytes.TrimRight(buffer, "0"); len(n.digits) == 0 {
		return Number{}, buffer
	}
	return n, buffer
}

func exponent(text []byte) (value int64) {
	for _, c := range text {
		if c >= '0' {
			value = value*10 + int64(c-'0')
		}
	}
	if text[0] == '-' {
		return -value
	}
	return value
}

// scale is the power of ten of the last digit.
func (n Number) scale() int64 { return n.magnitude - int64(len(n.digits)) }

// IsInteger is true of 1.0 and 1e3 too.
func (n Number) IsInteger() bool { return n.scale() >= 0 }

// Compare returns -1, 0 or 1 as n is less than, equal to or more than other.
func (n Number) Compare(other Number) int {
	if n.sign != other.sign {
		return cmp.Compare(n.sign, other.sign)
	}
	return n.sign * cmp.Or(cmp.Compare(n.magnitude, other.magnitude), bytes.Compare(n.digits, other.digits))
}

// AppendKey appends bytes that only equal numbers share, and that begin no other number's.
// The first is '+', ',' or '-'.
func (n Number) AppendKey(key []byte) []byte {
	key = binary.AppendVarint(append(key, byte(','-n.sign)), n.magnitude)
	return append(append(key, n.digits...), ';')
}
