package jsonschema

import (
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"
)

// readString returns the content of the string that starts at pos, and the position after it.
// Content that had escapes lives in s.text.
func (s *Scratch) readString(pos int) (text []byte, end int) {
	data := s.data
	for end = pos + 1; ; end += 8 {
		if flags := special(word(data, end)); flags != 0 {
			end += firstFlagged(flags)
			break
		}
	}
	if at(data, end) == '"' {
		return data[pos+1 : end], end + 1
	}
	return s.readRichString(pos+1, end)
}

// readRichString goes on from the first byte that is not plain ASCII.
func (s *Scratch) readRichString(start, pos int) (text []byte, end int) {
	data := s.data
	copied := start // what comes before is in s.text
	s.text = s.text[:0]
	for {
		run := pos
		var beyondASCII uint64
		for ; ; pos += 8 {
			w := word(data, pos)
			beyondASCII |= w
			if flags := special(w) &^ w; flags != 0 {
				pos += firstFlagged(flags)
				break
			}
		}
		if beyondASCII&highs != 0 && !utf8.Valid(data[run:pos]) {
			return nil, s.malformed(start-1, "must be valid UTF-8")
		}
		switch c := at(data, pos); {
		case c == '"' && copied == start:
			return data[start:pos], pos + 1
		case c == '"':
			s.text = append(s.text, data[copied:pos]...)
			return s.text, pos + 1
		case c != '\\':
			return nil, s.malformed(pos, "is not JSON: the control character at byte {count} must be escaped")
		}
		r, width := unescape(data[pos:])
		if width == 0 {
			return nil, s.malformed(pos, "is not JSON: the escape at byte {count} is malformed, or half of a surrogate pair")
		}
		s.text = utf8.AppendRune(append(s.text, data[copied:pos]...), r)
		pos += width
		copied = pos
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape returns a width of 0 for a bad escape.
func unescape(escape []byte) (r rune, width int) {
	if c := shortEscapes[at(escape, 1)]; c != 0 {
		return rune(c), 2
	}
	r, ok := codeUnit(escape)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(escape[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func codeUnit(escape []byte) (unit rune, ok bool) {
	if len(escape) < 6 || escape[0] != '\\' || escape[1] != 'u' {
		return 0, false
	}
	var pair [2]byte
	if _, err := hex.Decode(pair[:], escape[2:6]); err != nil {
		return 0, false
	}
	return rune(pair[0])<<8 | rune(pair[1]), true
}
