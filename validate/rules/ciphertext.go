package rules

import (
	"encoding/base64"
	"math"

	"weir/validate/payload"
)

// Each cipher that Confluent's serializers use adds at least a tag of this size.
const shortestCiphertext = 16

// couldBeCiphertext is false of what is too short, or has far too few or too many bytes beyond ASCII.
// By Chernoff's bound, random bytes fail less than once in 10^12 times.
func couldBeCiphertext(data []byte) bool {
	const versionPrefix, surprisingBits = 5, 41
	if len(data) < shortestCiphertext {
		return false
	}
	data = data[versionPrefix:]
	high := 0
	for _, b := range data {
		high += int(b >> 7)
	}
	surprise := 0.0
	for _, count := range [...]int{high, len(data) - high} {
		if count > 0 {
			surprise += float64(count) * math.Log2(2*float64(count)/float64(len(data)))
		}
	}
	return surprise < surprisingBits
}

// holdsCiphertext takes a string, in which ciphertext is in base64, or bytes.
func (m *Machine) holdsCiphertext(value *payload.Value) bool {
	m.spend(len(value.Data))
	if value.Kind == payload.Bytes {
		return couldBeCiphertext(value.Data)
	}
	// The start is enough to tell, and bounds the memory.
	const enough = 1024
	var err error
	m.own.Buffer, err = base64.StdEncoding.AppendDecode(m.own.Buffer[:0], value.Data[:min(len(value.Data), enough)])
	return err == nil && couldBeCiphertext(m.own.Buffer)
}
