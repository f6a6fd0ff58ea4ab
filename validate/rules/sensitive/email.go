// Package sensitive finds e-mail addresses, card numbers and listed words in text, in linear time and without allocating.
package sensitive

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Binary data spells short things by chance. In it, only what has at least this many bytes counts.
const (
	shortestEmailInBinary = 14
	shortestWordInBinary  = 6
)

// These endings make "logo@2x.png" a file, and are no top-level domain.
var fileEndings = []string{"png", "jpg", "jpeg", "gif", "svg", "webp"}

// HasEmail reports whether the text holds a name, an @, and a domain with a dot.
func HasEmail(text []byte) bool {
	var check binaryCheck
	for from := 0; ; {
		at := bytes.IndexByte(text[from:], '@')
		if at < 0 {
			return false
		}
		at += from
		local, domain := localLength(text[from:at]), domainLength(text[at+1:])
		if local > 0 && domain > 0 && (local+1+domain >= shortestEmailInBinary || !check.isBinary(text)) {
			return true
		}
		from = at + 1
	}
}

// binaryCheck looks at a text once, and only when it must.
type binaryCheck struct{ done, binary bool }

func (c *binaryCheck) isBinary(text []byte) bool {
	if !c.done {
		c.done, c.binary = true, !utf8.Valid(text)
	}
	return c.binary
}

func localLength(before []byte) (length int) {
	for {
		r, size := utf8.DecodeLastRune(before[:len(before)-length])
		if !isAlphanumeric(r) && !strings.ContainsRune("._%+-'", r) {
			return length
		}
		length += size
	}
}

// domainLength is that of the longest domain that the text starts with, or zero.
func domainLength(text []byte) (length int) {
	for start, labels := 0, 1; ; labels++ {
		end, letters := start, 0
		for {
			r, size := utf8.DecodeRune(text[end:])
			if unicode.IsLetter(r) && letters == end-start {
				letters += size
			} else if !isAlphanumeric(r) && r != '-' {
				break
			}
			end += size
		}
		if labels > 1 && letters >= 2 && !isFileEnding(text[start:end]) {
			length = start + letters
		}
		if end == start || end == len(text) || text[end] != '.' {
			return length
		}
		start = end + 1
	}
}

func isFileEnding(label []byte) bool {
	for _, ending := range fileEndings {
		if len(label) == len(ending) && strings.EqualFold(string(label), ending) {
			return true
		}
	}
	return false
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
