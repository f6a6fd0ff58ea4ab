// Package format checks JSON Schema's string formats in linear time, without allocating.
package format

import (
	"bytes"
	"math"
	"sync"

	"weir/validate/jsonschema/pattern"
)

// Check says whether UTF-8 text has a format.
type Check func(text []byte) bool

// Named returns a format's check, or nil if it has none here.
func Named(name string) Check {
	if build, ok := formats[name]; ok {
		return build()
	}
	return nil
}

// A grammar becomes an automaton when the first schema asks for it.
var formats = map[string]func() Check{
	"date":                  func() Check { return isDate },
	"time":                  func() Check { return isTime },
	"date-time":             func() Check { return isDateTime },
	"uuid":                  func() Check { return isUUID },
	"email":                 sync.OnceValue(email),
	"hostname":              hostname,
	"duration":              grammar(duration),
	"ipv4":                  grammar(ipv4),
	"ipv6":                  grammar(ipv6()),
	"uri":                   grammar(uri("", "", false)),
	"uri-reference":         grammar(uri("", "", true)),
	"iri":                   grammar(uri(international, private, false)),
	"iri-reference":         grammar(uri(international, private, true)),
	"uri-template":          grammar(uriTemplate),
	"json-pointer":          grammar(jsonPointer),
	"relative-json-pointer": grammar(`(0|[1-9]\d*)(#|` + jsonPointer + `)`),
}

func grammar(source string) func() Check {
	return sync.OnceValue(func() Check {
		compiled, err := pattern.Compile("^(" + source + ")$")
		if err != nil {
			panic(err) // the grammars are constants
		}
		return func(text []byte) bool {
			matched, _ := compiled.Match(text, math.MaxInt)
			return matched
		}
	})
}

var hostname = sync.OnceValue(func() Check {
	labels := grammar(label + `(\.` + label + `)*`)()
	return func(text []byte) bool { return len(text) <= 253 && labels(text) }
})

func email() Check {
	local, literal, host := grammar(localPart)(), grammar(`\[(`+ipv4+`|IPv6:`+ipv6()+`)\]`)(), hostname()
	return func(text []byte) bool {
		at := bytes.LastIndexByte(text, '@')
		return at > 0 && at <= 64 && len(text) <= 254 && local(text[:at]) && (host(text[at+1:]) || literal(text[at+1:]))
	}
}

// uuidParts has a bit for hexadecimal digits and one for the hyphen.
var uuidParts = func() (parts [256]byte) {
	for _, c := range "0123456789abcdefABCDEF" {
		parts[c] = 1
	}
	parts['-'] = 2
	return parts
}()

func isUUID(text []byte) bool {
	if len(text) != 36 {
		return false
	}
	four := func(b []byte) byte { return uuidParts[b[0]] & uuidParts[b[1]] & uuidParts[b[2]] & uuidParts[b[3]] }
	digits := four(text) & four(text[4:]) & four(text[9:]) & four(text[14:]) &
		four(text[19:]) & four(text[24:]) & four(text[28:]) & four(text[32:])
	return digits == 1 && uuidParts[text[8]]&uuidParts[text[13]]&uuidParts[text[18]]&uuidParts[text[23]] == 2
}
