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

// eachLine lends out each line without its line break, until visit returns false. An overlong line comes in pieces.
func eachLine(path string, in io.Reader, visit func(text []byte, number int, ended bool) bool) error {
	if strings.HasSuffix(path, gzipSuffix) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		in = unzipped
	}
	lines := bufio.NewReaderSize(transform.NewReader(bufio.NewReaderSize(in, maxLine), unicode.BOMOverride(transform.Nop)), maxLine)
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

// unwrap takes a line out of what a log collector put around it: a prefix, or a JSON object.
// It returns nil if the text holds nothing of weir's.
func unwrap(text []byte) (inner []byte, wrapped bool) {
	if start := bytes.LastIndex(text, []byte(lineOpening+"1,")); start >= 0 {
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
	if !strings.HasPrefix(held, lineOpening) {
		return nil, true
	}
	return []byte(held), true
}
