// Package audittest makes audit logs for tests. It follows docs/audit.md, and shares no code with
// the real writer, so whatever verifies its logs shows that the page is right.
package audittest

import (
	"bufio"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"
)

// Key signs every log of this package.
var Key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// Writer chains lines.
type Writer struct {
	Now  time.Time
	out  *bufio.Writer
	seq  int
	prev string
	text []byte
}

// NewWriter starts a file's chain on 4 January 2027.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{Now: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC), out: bufio.NewWriterSize(out, 1<<20), prev: strings.Repeat("0", 64)}
	w.Line("start", `,"digest":"5e884898da28047151d0e56f8dc62927"`)
	return w
}

// Line writes an event. Each of its fields begins with a comma.
func (w *Writer) Line(event, fields string, args ...any) {
	w.seq++
	w.text = fmt.Appendf(w.text[:0], `%s{"v":1,"seq":%d,"time":"%s","instance":"gateway-0/k3v5q2xw7a","log":"m4zt6rb2hd","event":"%s"`,
		w.prev, w.seq, w.Now.Format(time.RFC3339Nano), event)
	w.text = fmt.Appendf(w.text, fields, args...)
	if event == "checkpoint" {
		w.text = fmt.Appendf(w.text, `,"signature":"%s"`, base64.StdEncoding.EncodeToString(ed25519.Sign(Key, w.text)))
	}
	sum := sha256.Sum256(w.text)
	w.prev = hex.EncodeToString(sum[:])
	fmt.Fprintf(w.out, "%s,\"hash\":\"%s\"}\n", w.text[len(w.prev):], w.prev)
}

// Checkpoint signs the chain.
func (w *Writer) Checkpoint() {
	id := sha256.Sum256(Key.Public().(ed25519.PublicKey))
	w.Line("checkpoint", `,"key":"%x"`, id[:8])
}

// Close ends the chain.
func (w *Writer) Close() error {
	w.Line("stop", "")
	w.Checkpoint()
	return w.out.Flush()
}

// Violation writes so many bad records of a producer.
func (w *Writer) Violation(principal, clientID, topic, code, path, action string, count int) {
	w.Line("violation", `,"principal":"%s","client_address":"10.4.1.17:52114","client_id":"%s","topic":"%s","partition":3,"direction":"produce",`+
		`"action":"%s","contract":"*","code":"%s","path":"%s","schema_id":12,"reason":"%[5]s: value %[6]s: int is cut short (schema 12, %[3]s-value v3)","count":%[7]d`,
		principal, clientID, topic, action, code, path, count)
}
