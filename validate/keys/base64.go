package keys

import (
	"bytes"
	"encoding/base64"
)

// AppendBase64 decodes either alphabet, with or without padding and line breaks.
func AppendBase64(buffer, text []byte) ([]byte, error) {
	text = bytes.TrimRight(text, "=\r\n")
	encoding := base64.RawStdEncoding
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		encoding = base64.RawURLEncoding
	}
	return encoding.AppendDecode(buffer, text)
}
