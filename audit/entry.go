package audit

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode"
	"unicode/utf16"
)

const (
	formatVersion = 1
	timeLayout    = "2006-01-02T15:04:05.000Z"

	// Within a JSON string quotes are escaped, so no client's text can imitate these.
	lineOpening    = `{"v":`
	signatureField = `,"signature":"`
	hashField      = `,"hash":"`
	lineClosing    = `"}`
)

// entry is an event with what the log adds to it.
type entry struct {
	V        int    `json:"v"`
	Seq      int64  `json:"seq"`
	Time     string `json:"time"`
	Instance string `json:"instance"`
	Log      string `json:"log,omitempty"`
	Prev     string `json:"prev,omitempty"`
	Event
	Since  string `json:"since,omitempty"`
	Coarse int    `json:"coarse,omitempty"`
	Sums
	Command string `json:"command,omitempty"`
	// File, Through and Before say what was pruned: lines up to that seq, all older than that time.
	File    string `json:"file,omitempty"`
	Through int64  `json:"through,omitempty"`
	Before  string `json:"before,omitempty"`
	Key     string `json:"key,omitempty"`
}

func stamp(t time.Time) string { return t.UTC().Format(timeLayout) }

// hash is a SHA-256 in hex, as lines hold it.
type hash [2 * sha256.Size]byte

// origin stands for the hash before a chain's first line.
var origin = hash(bytes.Repeat([]byte("0"), len(hash{})))

func (h hash) String() string { return string(h[:]) }

func hashOf(prevAndBody []byte) (h hash) {
	sum := sha256.Sum256(prevAndBody)
	hex.Encode(h[:], sum[:])
	return h
}

// head is a chain's last line.
type head struct {
	log  string // empty on standard output, where the instance names the chain
	seq  int64
	hash hash
}

// author is the process that writes.
type author struct {
	instance string
	key      ed25519.PrivateKey // nil for none
	copy     io.Writer
}

// publish passes on lines that are written.
func (a author) publish(lines []byte) {
	if a.copy == nil {
		return
	}
	for line := range bytes.Lines(lines) {
		_, _ = a.copy.Write(line) // the log does not depend on its copy
	}
}

// closed ends a write with a checkpoint. As no whole write leaves a line unsigned,
// a verifier can refuse every unsigned line.
func (a author) closed(entries []entry) []entry {
	if a.key == nil && len(entries) > 0 {
		return entries
	}
	return append(slices.Clip(entries), entry{Event: Event{Kind: Checkpoint}})
}

// line encodes the entry that follows a head, and returns the new head.
func (a author) line(e entry, after head, now time.Time) ([]byte, head, error) {
	e.V, e.Seq, e.Time, e.Instance, e.Log = formatVersion, after.seq+1, stamp(now), a.instance, after.log
	signed := e.Kind == Checkpoint && a.key != nil
	if signed {
		e.Key = KeyID(a.key.Public().(ed25519.PublicKey))
	}
	object, err := json.Marshal(e)
	if err != nil {
		return nil, after, err
	}
	text := appendPrintable(bytes.Clone(after.hash[:]), object[:len(object)-1])
	if signed {
		signature := ed25519.Sign(a.key, text)
		text = append(base64.StdEncoding.AppendEncode(append(text, signatureField...), signature), '"')
	}
	next := head{after.log, e.Seq, hashOf(text)}
	return fmt.Appendf(text[len(origin):], "%s%s%s\n", hashField, next.hash, lineClosing), next, nil
}

// appendPrintable escapes what encoding/json leaves, and a terminal would obey.
func appendPrintable(out, text []byte) []byte {
	for _, r := range string(text) {
		if unicode.IsPrint(r) {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
