package jsonschema

// These functions move about in text that the evaluator checks, before or
// after. They judge nothing, and where the text is malformed they just stop.

// nextEntry goes from a container's start, or the end of a value in it, to
// the next name or item. If there is none, it returns the position after the container.
func nextEntry(data []byte, pos int, first bool) (next int, found bool) {
	if pos = skipSpace(data, pos); !first && at(data, pos) != ',' {
		return pos + 1, false
	}
	if pos = skipSpace(data, pos+1); kindStartedBy[at(data, pos)] == 0 {
		return pos + 1, false
	}
	return pos, true
}

// valueOf goes from the start of a name to the start of its value.
func valueOf(data []byte, key int) int {
	return skipSpace(data, skipSpace(data, skipString(data, key))+1)
}

func skipString(data []byte, pos int) int {
	for pos++; pos < len(data); {
		w := word(data, pos)
		flags := special(w) &^ w
		if pos += firstFlagged(flags); flags == 0 {
			continue
		}
		if at(data, pos) != '\\' {
			return pos + 1
		}
		pos += 2
	}
	return pos
}

func skipValue(data []byte, pos int) int {
	for depth := 0; pos < len(data); {
		switch data[pos] {
		case '"':
			pos = skipString(data, pos)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return pos
			}
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return pos
			}
		}
		pos++
	}
	return pos
}
