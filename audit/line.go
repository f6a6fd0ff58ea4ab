package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
)

// Text is a string as a line holds it, with JSON's escapes. It borrows the line's bytes.
type Text []byte

// String undoes the escapes.
func (t Text) String() string {
	var plain string
	if bytes.IndexByte(t, '\\') < 0 || json.Unmarshal([]byte(`"`+string(t)+`"`), &plain) != nil {
		return string(t)
	}
	return plain
}

// Is compares without allocating.
func (t Text) Is(kind Kind) bool { return string(t) == string(kind) }

// Time is the zero time if the text is no time.
func (t Text) Time() time.Time {
	parsed, _ := time.Parse(time.RFC3339, string(t))
	return parsed
}

// Line is a line of the log, read in place: encoding/json alone would take longer than a report may.
type Line struct {
	Seq, Count, Coarse int64
	Sums
	Time, Instance, Kind, Since                Text
	Principal, Address, ClientID, Topic        Text
	Direction, Action, Code, Rule, Path        Text
	API, Resource, Detail                      Text
	Mechanism, Result, Digest, Version, Reason Text

	v, through                           int64
	log, prev, command, before, key, sig Text
	hash                                 hash
	body                                 []byte // what the hash covers
}

// Failed tells whether the line's result is a failure.
func (l *Line) Failed() bool { return string(l.Result) == string(Failure) }

var (
	errNotALine    = errors.New("not a line of the audit log")
	errLaterFormat = errors.New("written in a later format than this weir knows; use a newer weir")
)

// parse takes only what weir writes: one flat object with no spaces, and the hash last.
func (l *Line) parse(text []byte) error {
	*l = Line{}
	end := len(text) - len(lineClosing) - len(l.hash) - len(hashField)
	if end < len(lineOpening) || !bytes.HasPrefix(text, []byte(lineOpening)) ||
		!bytes.HasPrefix(text[end:], []byte(hashField)) || !bytes.HasSuffix(text, []byte(lineClosing)) {
		return errNotALine
	}
	l.body, l.hash = text[:end], hash(text[end+len(hashField):])
	// Each field is read with the comma after it.
	for rest := text[1 : end+1]; len(rest) > 0; {
		name, value, size := cutField(rest)
		if size == 0 || !l.set(name, value) {
			return errNotALine
		}
		rest = rest[size:]
	}
	switch {
	case l.v > formatVersion:
		return errLaterFormat
	case l.v < 1 || l.Seq < 1 || len(l.Time) == 0 || len(l.Instance) == 0 || len(l.Kind) == 0,
		len(l.prev) != 0 && len(l.prev) != len(l.hash):
		return errNotALine
	}
	return nil
}

// cutField reads `"name":value,` from text that ends in a comma. The size is 0 if that is not there.
func cutField(text []byte) (name, value []byte, size int) {
	colon := bytes.IndexByte(text, ':')
	if colon < 2 || text[0] != '"' || text[colon-1] != '"' {
		return nil, nil, 0
	}
	name, start := text[1:colon-1], colon+1
	if text[start] != '"' {
		end := start + bytes.IndexByte(text[start:], ',')
		return name, text[start:end], end + 1
	}
	for end := start + 1; ; end++ {
		quote := bytes.IndexByte(text[end:], '"')
		if quote < 0 {
			return nil, nil, 0
		}
		end += quote
		backslashes := 0
		for text[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 1 {
			continue
		}
		if text[end+1] != ',' {
			return nil, nil, 0
		}
		return name, text[start+1 : end], end + 2
	}
}

// set passes over fields that it does not know, which a later release may add.
func (l *Line) set(name, value []byte) bool {
	switch string(name) {
	case "v":
		return setNumber(&l.v, value)
	case "seq":
		return setNumber(&l.Seq, value)
	case "count":
		return setNumber(&l.Count, value)
	case "coarse":
		return setNumber(&l.Coarse, value)
	case "checked":
		return setNumber(&l.Checked, value)
	case "unchecked":
		return setNumber(&l.Unchecked, value)
	case "retried":
		return setNumber(&l.Retried, value)
	case "fetched":
		return setNumber(&l.Fetched, value)
	case "through":
		return setNumber(&l.through, value)
	case "time":
		l.Time = value
	case "instance":
		l.Instance = value
	case "event":
		l.Kind = value
	case "since":
		l.Since = value
	case "principal":
		l.Principal = value
	case "client_address":
		l.Address = value
	case "client_id":
		l.ClientID = value
	case "topic":
		l.Topic = value
	case "direction":
		l.Direction = value
	case "action":
		l.Action = value
	case "code":
		l.Code = value
	case "rule":
		l.Rule = value
	case "path":
		l.Path = value
	case "api":
		l.API = value
	case "resource":
		l.Resource = value
	case "detail":
		l.Detail = value
	case "mechanism":
		l.Mechanism = value
	case "result":
		l.Result = value
	case "digest":
		l.Digest = value
	case "version":
		l.Version = value
	case "reason":
		l.Reason = value
	case "log":
		l.log = value
	case "prev":
		l.prev = value
	case "command":
		l.command = value
	case "before":
		l.before = value
	case "key":
		l.key = value
	case "signature":
		l.sig = value
	}
	return true
}

func setNumber(into *int64, text []byte) bool {
	const maxDigits = 18
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	*into = 0
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return false
		}
		*into = *into*10 + int64(digit-'0')
	}
	if negative {
		*into = -*into
	}
	return len(digits) > 0 && len(digits) <= maxDigits
}

// isTorn tells whether a write that was cut short could have left this text.
// After a power cut, some file systems show zeros for what they had not stored.
func isTorn(text []byte) bool {
	text = bytes.TrimRight(text, "\x00")
	shared := min(len(text), len(lineOpening))
	return string(text[:shared]) == lineOpening[:shared] && !json.Valid(text)
}
