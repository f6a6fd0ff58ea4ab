package payload

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// agreesWithUTF8 surrounds the text with bytes that would spoil it, or complete it, if they were counted in.
func agreesWithUTF8(t *testing.T, text []byte, before, after int) {
	data := slices.Concat(bytes.Repeat([]byte{0xc2}, before), text, bytes.Repeat([]byte{0x80}, after))
	if got := IsText(slices.Clip(data), before, before+len(text)); got != utf8.Valid(text) {
		t.Fatalf("IsText is %v for %x with %d bytes before and %d after", got, text, before, after)
	}
}

func TestIsTextSeesEveryByteOfEveryLength(t *testing.T) {
	for size := range 140 {
		for _, margins := range [][2]int{{0, 0}, {0, 7}, {7, 0}, {16, 0}, {0, 16}, {70, 70}} {
			agreesWithUTF8(t, bytes.Repeat([]byte{'a'}, size), margins[0], margins[1])
			for at := range size {
				for _, odd := range []string{"\x80", "\xc3", "é", "語", "😀"} {
					text := bytes.Repeat([]byte{'a'}, size)
					copy(text[at:], odd)
					agreesWithUTF8(t, text, margins[0], margins[1])
				}
			}
		}
	}
}

func TestIsTextKnowsEverySequence(t *testing.T) {
	edges := []byte{0x7f, 0x80, 0xbf, 0xc0}
	for lead := 0x80; lead <= 0xff; lead++ {
		for second := range 256 {
			for _, third := range edges {
				for _, fourth := range edges {
					agreesWithUTF8(t, []byte{byte(lead), byte(second), third, fourth}, 0, 0)
				}
			}
		}
	}
}

func TestIsTextDoesNotJoinACharacterAcrossASCII(t *testing.T) {
	for before := range 40 {
		for gap := range 70 {
			text := "é" + strings.Repeat("a", before) + "\xc3" + strings.Repeat("a", gap) + "\xa9" + strings.Repeat("a", 70)
			agreesWithUTF8(t, []byte(text), 0, 0)
		}
	}
}

func FuzzIsText(f *testing.F) {
	for _, seed := range []string{"", "plain", "\xed\xa0\x80", "\xf4\x90\x80\x80", strings.Repeat("胡桃木 desk ", 9)} {
		f.Add([]byte(seed), uint8(3), uint8(20))
	}
	f.Fuzz(func(t *testing.T, text []byte, before, after uint8) {
		agreesWithUTF8(t, text, int(before), int(after))
	})
}
