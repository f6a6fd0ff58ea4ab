package envelope

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/validate"
	"weir/validate/keys"
)

const letter = "Dear customer, the balance of your account DE02 1203 0000 0000 2020 51 is 1,250.00 EUR."

func newSecret() *keys.Secret {
	secret, err := keys.Parse(keys.Generate())
	if err != nil {
		panic(err)
	}
	return secret
}

var current, retired, stranger = newSecret(), newSecret(), newSecret()

func newChecker() *Checker {
	return &Checker{Header: "key-fingerprint", Keys: []Key{
		{Name: "current", Slot: keys.Filled(current)},
		{Name: "theirs", Fingerprint: new(keys.NewFingerprint("9f86d081"))},
		{Name: "old", Slot: keys.Filled(retired), Retired: true},
	}}
}

func label(fingerprints ...string) *Label {
	var l Label
	for _, fingerprint := range fingerprints {
		l.Add([]byte(fingerprint))
	}
	return &l
}

func labelOf(secret *keys.Secret) *Label { return label(secret.Fingerprint().String()) }

// outcome is a code, "undecided", "unopened", or the plaintext.
func outcome(plaintext []byte, violation *validate.Violation) string {
	switch {
	case violation == validate.Undecided:
		return "undecided"
	case violation != nil:
		return string(violation.Code)
	case plaintext == nil:
		return "unopened"
	}
	return string(plaintext)
}

func TestOpen(t *testing.T) {
	sealed, name := current.Seal([]byte(letter)), current.Fingerprint().String()
	for title, c := range map[string]struct {
		envelope       []byte
		label          *Label
		produce, fetch string
	}{
		"sealed":                  {sealed, label(name), letter, letter},
		"upper case":              {sealed, label(strings.ToUpper(name)), letter, letter},
		"header repeated":         {sealed, label(name, name), letter, letter},
		"empty plaintext":         {current.Seal(nil), label(name), "", ""},
		"headers disagree":        {sealed, label("9f86d081", name), "bad_envelope", "bad_envelope"},
		"no header":               {sealed, label(), "not_encrypted", "not_encrypted"},
		"empty header":            {sealed, label(""), "unknown_key", "unknown_key"},
		"empty":                   {[]byte{}, label(name), "not_encrypted", "not_encrypted"},
		"too short":               {sealed[:keys.Overhead-1], label("9f86d081"), "not_encrypted", "not_encrypted"},
		"cut":                     {sealed[:len(sealed)-1], label(name), "bad_envelope", "bad_envelope"},
		"plaintext":               {[]byte(letter), label(name), "not_encrypted", "not_encrypted"},
		"under another key":       {stranger.Seal([]byte(letter)), label(name), "bad_envelope", "bad_envelope"},
		"a stranger's":            {stranger.Seal([]byte(letter)), labelOf(stranger), "unknown_key", "unknown_key"},
		"retired":                 {retired.Seal([]byte(letter)), labelOf(retired), "unknown_key", letter},
		"by fingerprint":          {sealed, label("9F86D081"), "unopened", "unopened"},
		"plaintext, with a label": {[]byte(letter), label("9f86d081"), "not_encrypted", "not_encrypted"},
	} {
		for stored, want := range map[bool]string{false: c.produce, true: c.fetch} {
			var s Scratch
			s.Begin(nil, stored)
			if got := outcome(newChecker().Open(c.envelope, c.label, &s)); got != want {
				t.Errorf("%s, stored %v: got %q, want %q", title, stored, got, want)
			}
			if got := outcome(newChecker().OpenText(base64.StdEncoding.AppendEncode(nil, c.envelope), c.label, &s)); got != want {
				t.Errorf("%s in base64, stored %v: got %q, want %q", title, stored, got, want)
			}
		}
	}
}

func TestPromise4DoubtIsNotAVerdict_OnlyRecordsThatMayNeedAnUnfetchedKeyWait(t *testing.T) {
	sealed := stranger.Seal([]byte(letter))
	for title, c := range map[string]struct {
		unfetched Key
		stored    bool
		envelope  []byte
		label     *Label
		want      string
	}{
		"may be its digest":       {Key{}, false, sealed, labelOf(stranger), "undecided"},
		"is no digest":            {Key{}, false, sealed, label("nonsense"), "unknown_key"},
		"is another key's":        {Key{}, false, current.Seal([]byte(letter)), labelOf(current), letter},
		"is plaintext":            {Key{}, false, []byte(letter), labelOf(stranger), "not_encrypted"},
		"has its given name":      {Key{Fingerprint: new(keys.NewFingerprint("v7"))}, false, sealed, label("v7"), "undecided"},
		"lacks its given name":    {Key{Fingerprint: new(keys.NewFingerprint("v7"))}, false, sealed, labelOf(stranger), "unknown_key"},
		"would be refused anyway": {Key{Retired: true}, false, sealed, labelOf(stranger), "unknown_key"},
		"is stored":               {Key{Retired: true}, true, sealed, labelOf(stranger), "undecided"},
	} {
		checker := newChecker()
		c.unfetched.Slot = new(keys.Slot)
		checker.Keys = append(checker.Keys, c.unfetched)
		var s Scratch
		s.Begin(nil, c.stored)
		got := outcome(checker.Open(c.envelope, c.label, &s))
		if got != c.want || slices.Contains(s.Missing, c.unfetched.Slot) != (got == "undecided") {
			t.Errorf("%s: got %q with %d keys missing, want %q", title, got, len(s.Missing), c.want)
		}
	}
}

// lendingSpace keeps every buffer that it has lent.
type lendingSpace struct {
	lent [][]byte
	err  error
}

func (l *lendingSpace) Grow(buf []byte, capacity int) ([]byte, error) {
	l.lent = append(l.lent, make([]byte, capacity))
	return append(l.lent[len(l.lent)-1][:0], buf...), l.err
}

func TestPromise7PayloadsStayPrivate_BuffersGoBackWiped(t *testing.T) {
	var space lendingSpace
	var s Scratch
	s.Begin(&space, false)
	for _, copies := range []int{3, 1, 200, 2} {
		want := strings.Repeat(letter, copies)
		if got := outcome(newChecker().Open(current.Seal([]byte(want)), labelOf(current), &s)); got != want {
			t.Fatalf("got %.40q", got)
		}
	}
	s.End()
	if len(space.lent) != 2 || len(bytes.Trim(bytes.Join(space.lent, nil), "\x00")) > 0 {
		t.Errorf("want 2 buffers, both wiped; there are %d", len(space.lent))
	}
}

func TestNoMemoryIsNoVerdict(t *testing.T) {
	var s Scratch
	s.Begin(&lendingSpace{err: errors.New("closed")}, false)
	if got := outcome(newChecker().Open(current.Seal(nil), labelOf(current), &s)); got != "undecided" || s.Err == nil {
		t.Errorf("got %q, %v", got, s.Err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(letter), "9f86d081")
	f.Add(base64.StdEncoding.AppendEncode(nil, stranger.Seal(nil)), current.Fingerprint().String())
	f.Fuzz(func(t *testing.T, data []byte, fingerprint string) {
		var s Scratch
		checker := newChecker()
		plaintext, _ := checker.Open(data, label(fingerprint), &s)
		if decoded, _ := checker.OpenText(data, label(fingerprint), &s); plaintext != nil || decoded != nil {
			t.Error("opened what no held key sealed")
		}
		if got := outcome(checker.Open(current.Seal(data), labelOf(current), &s)); got != string(data) {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for _, size := range []int{100, 1 << 10, 1 << 20} {
		for name, l := range map[string]*Label{"key": labelOf(current), "fingerprint": label("9f86d081")} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				checker, envelope := newChecker(), current.Seal(make([]byte, size))
				var s Scratch
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					if _, violation := checker.Open(envelope, l, &s); violation != nil {
						b.Fatal(violation)
					}
				}
			})
		}
	}
}
