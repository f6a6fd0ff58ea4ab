package rules

import (
	"encoding/base64"

	"weir/validate/payload"
)

// Each cipher that Confluent's serializers use adds at least a tag of this size.
const shortestCiphertext = 16

// couldBeCiphertext is false of what is too short, or has far too few or too many bytes beyond ASCII.
// By Hoeffding's bound, random bytes fail less than once in 10^13 times.
func couldBeCiphertext(data []byte) bool {
	const prefix = 10 // a key's version and ID may come first
	high := 0
	for _, b := range data {
		high += int(b >> 7)
	}
	off := max(0, max(len(data)/2-high, high-len(data)/2)-prefix/2-1)
	return len(data) >= shortestCiphertext && off*off <= 16*len(data)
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
