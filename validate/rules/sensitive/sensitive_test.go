package sensitive

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func expect(t *testing.T, finds func([]byte) bool, found, passed []string) {
	t.Helper()
	for want, texts := range map[bool][]string{true: found, false: passed} {
		for _, text := range texts {
			for _, before := range []string{"", " ", "x: ", "to (", "and so "} {
				if finds([]byte(before+text)) != want {
					t.Errorf("%q: want %t", before+text, want)
				}
			}
		}
	}
}

func TestEmailAddresses(t *testing.T) {
	expect(t, HasEmail,
		[]string{"a@b.nl", "Ann.O'Neil+x@mail.shop.example.", "<a@b-c.org>", "mailto:a@b.io?x", "jos\u00e9@m\u00fcnchen.de", "@@a@b.co", "\xffann@shop.example", "a@163.com"},
		[]string{"", "@ann", "a@b", "a@b.", "a@.nl", "3 @ 4.50", "lodash@4.17.21", "logo@2x.png", "root@10.0.0.1", "a@b.c", "\xffa@b.nl"})
}

func TestCardNumbers(t *testing.T) {
	expect(t, HasCardNumber,
		[]string{
			"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444.", "3782 822463 10005", "378282246310005", "4222222222222",
			"2223003122003222", "6011111111111117", "3566002020360505", "3056 930902 5904", "card4111111111111111", "2026 4111 1111 1111 1111 123",
		},
		[]string{
			"", "4111111111111112", "1790000000000001", "41111111111111110000", "4111 1111-1111 1111", "4111 1111 1111", "0.4111111111111111",
			"9f86d081a4111111111111111c7d659a", "0000000000000000", "20260504120000",
		})
}

func TestWords(t *testing.T) {
	words, err := NewWords([]string{"ass", "Top Secret", "\u00e9t\u00e9", "\u6a5f\u5bc6", "project-x"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, words.In,
		[]string{"ASS", "an ass.", "top  secret", "top top_secret!", "\u00c9T\u00c9", "\u3053\u308c\u306f\u6a5f\u5bc6\u3067\u3059", "Project X", "\xff top secret"},
		[]string{"", "class", "assess", "top", "top secrets", "topsecret", "soci\u00e9t\u00e9", "project xy", "\xff ass"})
	if _, err := NewWords([]string{"a", "--"}); err == nil {
		t.Error("a word with no letter, which could never match, is taken")
	}
}

func TestIDsAndRandomBytesRaiseNoAlarm(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random, noise := rand.New(source), make([]byte, 4<<20)
	_, _ = source.Read(noise) // it cannot fail
	var ids strings.Builder
	for i := 0; i < len(noise)/4; i += 32 {
		id := noise[i:]
		fmt.Fprintf(&ids, "%x-%x-%x-%x-%x %x %d %v ", id[:4], id[4:6], id[6:8], id[8:10], id[10:16], id[:32], 1_790_000_000_000_000+random.Int64N(1e13), random.Float64())
	}
	words, _ := NewWords([]string{"pin", "secret"})
	for _, data := range [][]byte{noise, []byte(ids.String())} {
		if email, card, word := HasEmail(data), HasCardNumber(data), words.In(data); email || card || word {
			t.Errorf("%.10q: address %t, card %t, word %t", data, email, card, word)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add([]byte("a@b.nl 4111 1111 1111 111"), "top secret")
	f.Fuzz(func(t *testing.T, text []byte, word string) {
		HasEmail(text)
		HasCardNumber(text)
		if !HasCardNumber(append(slices.Clip(text), " : 4111111111111111"...)) {
			t.Error("what comes before a card number hides it")
		}
		if words, err := NewWords([]string{word}); err == nil {
			words.In(text)
		}
	})
}
