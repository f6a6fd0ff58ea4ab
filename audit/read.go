package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	gzipMagic  = "\x1f\x8b" // standard input has no name to go by
	ownOpening = lineOpening + "1,"
)

// eachLine lends out each line without its line break, until visit returns false. An overlong line comes in pieces.
func eachLine(path string, in io.Reader, visit func(text []byte, number int, ended bool) bool) error {
	stored := bufio.NewReaderSize(in, maxLine)
	start, err := stored.Peek(len(gzipMagic))
	if in = stored; string(start) == gzipMagic {
		in, err = gzip.NewReader(stored)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	lines := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxLine)
	for number := 1; ; {
		text, err := lines.ReadSlice('\n')
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd && !errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("%s: %w", path, err)
		}
		if text = bytes.TrimSpace(text); len(text) > 0 && !visit(text, number, !atEnd) || atEnd {
			return nil
		}
		if err == nil {
			number++
		}
	}
}

// unwrap takes a line out of what a log collector put around it: a prefix, a JSON object, or both.
// It returns nil if the text holds nothing of weir's.
func unwrap(text []byte) (inner []byte, wrapped bool) {
	if start := bytes.LastIndex(text, []byte(ownOpening)); start >= 0 {
		return text[start:], start > 0
	}
	if bytes.HasPrefix(text, []byte(lineOpening)) && bytes.Contains(text, []byte(hashField)) {
		return text, false // of another version
	}
	var object struct{ Log, Message, Line, Body, TextPayload string }
	if text[0] == '{' {
		_ = json.Unmarshal(text, &object) // a field of another type leaves the rest filled in
	}
	held := strings.TrimSpace(cmp.Or(object.Log, object.Message, object.Line, object.Body, object.TextPayload))
	if held = held[max(0, strings.LastIndex(held, ownOpening)):]; !strings.HasPrefix(held, lineOpening) {
		return nil, true
	}
	return []byte(held), true
}
