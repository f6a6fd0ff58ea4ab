package sensitive

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// A phrase has at most this many characters, which bounds the work at each word of a text.
const longestPhrase = 100

// Words is a list of words and phrases. They match whole, in any case, whatever stands between a phrase's words.
type Words struct {
	root trie
	// starts says which ASCII characters begin a phrase, so that most words are passed over at a glance.
	starts [utf8.RuneSelf]bool
}

type trie struct {
	next map[rune]*trie // by folded character, with gap between words
	ends bool
}

const gap = ' '

// NewWords prepares a list.
func NewWords(phrases []string) (*Words, error) {
	w := new(Words)
	for i, phrase := range phrases {
		at, count, apart := &w.root, 0, false
		for _, r := range phrase {
			if !isInWord(r) {
				apart = true
				continue
			}
			if count == 0 && fold(r) < utf8.RuneSelf {
				w.starts[fold(r)], w.starts[unicode.ToUpper(fold(r))] = true, true
			}
			if apart && count > 0 {
				at = at.add(gap)
			}
			at, count, apart = at.add(fold(r)), count+1, false
		}
		if count == 0 || count > longestPhrase {
			return nil, fmt.Errorf("word %d of the list must have from 1 to %d letters or digits", i+1, longestPhrase)
		}
		at.ends = true
	}
	return w, nil
}

func (t *trie) add(r rune) *trie {
	if t.next == nil {
		t.next = map[rune]*trie{}
	}
	if t.next[r] == nil {
		t.next[r] = new(trie)
	}
	return t.next[r]
}

// In reports whether the text holds one of the words.
func (w *Words) In(text []byte) bool {
	var check binaryCheck
	previous := rune(gap)
	for pos := 0; pos < len(text); {
		if c := text[pos]; c < utf8.RuneSelf && !w.starts[c] {
			pos, previous = pos+1, rune(c)
			continue
		}
		r, size := utf8.DecodeRune(text[pos:])
		if isInWord(r) && !joins(previous, r) {
			if length := w.root.longest(text[pos:]); length >= shortestWordInBinary || length > 0 && !check.isBinary(text) {
				return true
			}
		}
		pos, previous = pos+size, r
	}
	return false
}

// longest is the length of the longest phrase that the text starts with, or zero.
func (t *trie) longest(text []byte) (length int) {
	previous := rune(gap)
	for pos := 0; t != nil; {
		r, size := utf8.DecodeRune(text[pos:])
		if t.ends && !joins(previous, r) {
			length = pos
		}
		switch {
		case size == 0:
			return length
		case isInWord(r):
			t = t.next[fold(r)]
		case isInWord(previous):
			t = t.next[gap]
		}
		pos, previous = pos+size, r
	}
	return length
}

func isInWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isDigit(byte(r)) || byte(r)|0x20-'a' <= 'z'-'a'
	}
	return isAlphanumeric(r) || unicode.IsMark(r)
}

// joins reports whether two characters are of one word. Some scripts put no space between words, so any of their characters may start one.
func joins(a, b rune) bool { return isInWord(a) && isInWord(b) && !isUnspaced(a) && !isUnspaced(b) }

func isUnspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func fold(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }
